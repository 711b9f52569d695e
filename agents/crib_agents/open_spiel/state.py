"""A game in progress. The engine plays it, and chance deals one card at a time."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pyspiel  # type: ignore[import-not-found]

from crib_agents.open_spiel.deals import Deal, actions_of, crib_shuffled
from crib_env import layout as at
from crib_env.deck.cards import card_text, cards_text
from crib_env.engine import dealing, reading, rules
from crib_env.engine.checks import checked_card, whole_number
from crib_env.engine.guessing import state_behind
from crib_env.engine.scoring import rank_points
from crib_env.engine.views import view_of
from crib_env.envs.rewards import step_and_pay
from crib_env.errors import BadInput, IllegalMove
from crib_env.layout import Row

# What comes next. Chance draws the first dealer, deals to each seat and a three-handed crib, and cuts.
DRAWING, DEALING, MOVING, CUTTING, OVER = range(5)
_CHANCE = int(pyspiel.PlayerId.CHANCE)
_TERMINAL = int(pyspiel.PlayerId.TERMINAL)


class CribbageState(pyspiel.State):  # type: ignore[misc]
    """`row` is the engine's state, with NONE for the cards that chance has yet to give."""

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        settings = game.settings
        self._reward = settings.reward
        self._one_deal = settings.one_deal
        self._pay_as_pegged = game.pay_as_pegged
        self.row: Row = np.zeros(at.SIZE, np.int8)
        self.row[at.PLAYERS] = settings.players
        self.row[at.TARGET] = settings.target
        self.finished: tuple[Deal, ...] = ()
        self._rewards = np.zeros(settings.players, np.float32)  # earned since the last move
        self._returns = np.zeros(settings.players, np.float32)  # earned in all
        self._uncut = b""  # the row before the dealer's last discard, and that card
        self._opening_scores = bytes(at.MAX_SEATS)
        self._begin_deal(0)
        self.stage = DRAWING

    def current_player(self) -> int:
        if self.stage == MOVING:
            return int(self.row.item(at.TURN))
        return _TERMINAL if self.stage == OVER else _CHANCE

    def is_terminal(self) -> bool:
        return self.stage == OVER

    def rewards(self) -> Any:
        return self._rewards.tolist() if self._pay_as_pegged else self.returns()

    def returns(self) -> Any:
        is_paid = self._pay_as_pegged or self.stage == OVER
        return self._returns.tolist() if is_paid else [0.0] * len(self._returns)

    def chance_outcomes(self) -> list[tuple[int, float]]:
        if self.stage == DRAWING:
            outcomes = list(range(self.num_players()))
        else:
            outcomes = [card for card in range(52) if card not in self.drawn]
        return [(outcome, 1 / len(outcomes)) for outcome in outcomes]

    def dealt_so_far(self, seat: int) -> list[int]:
        size = rules.cards_dealt(self.num_players())
        return sorted(self.drawn[size * seat : size * (seat + 1)])

    def replay(self, row: Row, seat: int, first_thrown: int, rng: np.random.Generator) -> None:
        """Play a deal from its start until it is `row`, in which `seat` threw that card first."""
        if self.stage == DRAWING:
            self.apply_action(int(row[at.DEALER]))
        for action in actions_of(row, seat, first_thrown, rng):
            self.apply_action(action)

    def resample_from_infostate(self, player_id: int, sampler: Callable[[], float]) -> Self:
        """A state and its history, drawn uniformly from those that the player cannot tell from this."""
        if self.stage != MOVING:
            raise BadInput("only a state in which a player is to move can be resampled")
        seat = whole_number("player_id", player_id, 0, self.num_players() - 1)
        rng = np.random.default_rng(int(sampler() * 2**53))
        rows = [crib_shuffled(deal.row, seat, rng) for deal in self.finished]
        rows.append(state_behind(view_of(self.row, seat), int(rng.integers(2**63))))
        firsts = [*(deal.first_thrown for deal in self.finished), self.first_thrown]
        twin: Self = self.get_game().new_initial_state()
        twin.row[at.SCORES : at.HELD] = list(self._opening_scores)
        for row, first_thrown in zip(rows, firsts, strict=True):
            twin.replay(row, seat, first_thrown[seat], rng)
        return twin

    def __str__(self) -> str:
        row = self.row
        seats = range(self.num_players())
        hands = " / ".join(cards_text(self.dealt_so_far(seat)) for seat in seats)
        thrown = " / ".join(cards_text(reading.discards(row, seat)) for seat in seats)
        return (
            f"deals shown {len(self.finished)}, scores {reading.scores(row)}, dealer {row[at.DEALER]}\n"
            f"dealt {hands}\nthen {cards_text(self.drawn[len(seats) * rules.cards_dealt(len(seats)) :])}\n"
            f"thrown {thrown}\nlaid {cards_text(card for _, card in reading.plays(row))}"
        )

    def _legal_actions(self, player: int) -> list[int]:
        return reading.hand(self.row, player)[: rules.legal_count(self.row)]

    def _action_to_string(self, player: int, action: int) -> str:
        return f"dealer {action}" if player == _CHANCE and self.stage == DRAWING else card_text(action)

    def _apply_action(self, action: int) -> None:
        if self.stage in (MOVING, OVER):
            self._move(checked_card(self.row, action))
            return
        self._check_outcome(action)
        if self.stage == DRAWING:
            self._opening_scores = self.row[at.SCORES : at.HELD].tobytes()
            self._begin_deal(action)
        else:
            self.drawn += bytes([action])
            if self.stage == DEALING:
                self._take_hands_if_dealt()
            else:
                self._cut(action)

    def _check_outcome(self, action: int) -> None:
        if not 0 <= action < (self.num_players() if self.stage == DRAWING else 52) or action in self.drawn:
            raise IllegalMove(f"{action} is not one of this chance node's outcomes")

    def _begin_deal(self, dealer: int) -> None:
        dealing.clear_table(self.row, dealer)
        self.stage = DEALING
        self.drawn = b""  # the cards that chance has given in this deal
        self.first_thrown: tuple[int, ...] = (at.NONE,) * at.MAX_SEATS

    def _take_hands_if_dealt(self) -> None:
        row = self.row
        players = row.item(at.PLAYERS)
        if len(self.drawn) == players * row.item(at.HELD) + (players == 3):
            for seat in range(players):
                row[rules.hand_at(seat) :][: row[at.HELD]] = self.dealt_so_far(seat)
            row[at.CRIB_EXTRA] = self.drawn[-1] if players == 3 else at.NONE
            self.stage = MOVING

    def _move(self, card: int) -> None:
        row = self.row
        seat = row.item(at.TURN)
        self._rewards[:] = 0
        discarding = row.item(at.PHASE) == at.DISCARDING
        before = row.tobytes()
        if self.first_thrown[seat] == at.NONE:
            self.first_thrown = (*self.first_thrown[:seat], card, *self.first_thrown[seat + 1 :])
        self._step(card)
        if discarding and row.item(at.PHASE) != at.DISCARDING:
            self.stage = CUTTING
            self._uncut = before + bytes([card])

    def _cut(self, starter: int) -> None:
        """The engine turns the starter up with the last discard, so that discard is made again."""
        *self.row[:], card = np.frombuffer(self._uncut, np.int8).tolist()
        self.row[at.STARTER] = starter
        self.stage = MOVING
        self._uncut = b""
        self._step(card)

    def _step(self, card: int) -> None:
        paid = np.zeros_like(self._rewards)
        step_and_pay(self.row, card, self._reward, rank_points(), paid)
        self._rewards += paid
        self._returns += paid
        if self.row.item(at.PHASE) > at.PLAYING:
            self._end_deal()

    def _end_deal(self) -> None:
        self.finished += (Deal(self.row, self.first_thrown),)
        if self.row.item(at.PHASE) == at.GAME_OVER or self._one_deal:
            self.stage = OVER
        else:
            self._begin_deal(rules.seat_after(self.num_players(), self.row.item(at.DEALER), 1))
