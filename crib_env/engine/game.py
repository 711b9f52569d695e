"""One game, a card at a time, with checked moves and events."""

import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from crib_env import layout as at
from crib_env.deck.cards import ranks_text
from crib_env.engine import dealing, reading, rules
from crib_env.engine.checks import check_table, checked_card, checked_ranks, whole_number
from crib_env.engine.events import Event, events_between
from crib_env.engine.guessing import replayed, state_behind
from crib_env.engine.observing import views_from
from crib_env.engine.scoring import rank_points
from crib_env.engine.short_deck import short_ranks
from crib_env.engine.views import view_as_seated, view_of
from crib_env.errors import BadInput, IllegalMove
from crib_env.kernels.rng import mix, seed_key
from crib_env.layout import Row

_LEDGER = slice(at.HEELS, at.CARDS)  # the fields that say what has been scored in this deal


class Game:
    """One game in progress. After each show, call `next_deal`.

    The cards of deal n depend on the seed and n alone.
    """

    def __init__(
        self, players: int = 2, target: int = 121, seed: int = 0, number: int = 0, ranks: str | None = None
    ) -> None:
        """A seed has many games, and `number` picks one. With `ranks`, a game is one deal of a short deck."""
        check_table(players, target)
        rank_set = checked_ranks(ranks, players, target)
        self.players = int(players)
        self.target = int(target)
        self.key = mix(seed_key(seed), whole_number("number", number, 0, 1 << 62))
        self.deal_number = 0
        self.state: Row = np.zeros(at.SIZE, np.int8)
        dealing.start_game(self.state, self.players, self.target, self.key, rank_set)

    @classmethod
    def from_observation(cls, observation: ArrayLike, seed: int = 0) -> Self:
        """A game that fits a seat's observation. What it has not seen is drawn as in `redeal`."""
        if np.ndim(observation) != 1:
            raise BadInput('this takes one observation, such as seen["observation"]: not a dict, or a batch')
        (view,) = views_from(np.asarray(observation)[None])
        if view[at.PHASE] > at.PLAYING:
            raise BadInput("this observation is of a deal that is over, so there is nothing to play on from")
        game = cls(int(view[at.PLAYERS]), int(view[at.TARGET]))
        game.key = seed_key(seed, "redeal")
        game.state = state_behind(view, mix(game.key, 0))
        game.state[_LEDGER] = replayed(game.state)[_LEDGER]
        return game

    def __repr__(self) -> str:
        """Only what every seat can see."""
        stage = "over" if self.over else "shown" if self.deal_over else f"seat {self.turn} to move"
        game = f"on {self.ranks}" if self.ranks else f"to {self.target}"
        return (
            f"<Game {game}: scores {self.scores}, deal {self.deal_number + 1}, "
            f"dealer {self.dealer}, count {self.state[at.COUNT]}, {stage}>"
        )

    @property
    def ranks(self) -> str | None:
        """A short deck's ranks, or None in the full game."""
        return ranks_text(short_ranks(self.state)) or None

    @property
    def turn(self) -> int:
        return int(self.state[at.TURN])

    @property
    def dealer(self) -> int:
        return int(self.state[at.DEALER])

    @property
    def scores(self) -> list[int]:
        return reading.scores(self.state)

    @property
    def deal_over(self) -> bool:
        return bool(self.state[at.PHASE] >= at.DEAL_OVER)

    @property
    def over(self) -> bool:
        return self.deal_over if short_ranks(self.state) else bool(self.state[at.PHASE] == at.GAME_OVER)

    def legal_cards(self) -> list[int]:
        """The cards that the seat to move may choose, named as in its view."""
        row = view_as_seated(self.state, self.turn) if short_ranks(self.state) else self.state
        return reading.hand(row, self.turn)[: rules.legal_count(row)]  # A hand is sorted, lowest first.

    def view(self, seat: int) -> Row:
        return view_of(self.state, whole_number("seat", seat, 0, self.players - 1))

    def play(self, card: int) -> list[Event]:
        """Discard or lay one card for the seat to move."""
        before = self.state.copy()
        rules.step(self.state, checked_card(self.state, card), rank_points())
        return events_between(before, self.state)

    def next_deal(self) -> None:
        if self.over or not self.deal_over:
            raise IllegalMove("the game is over" if self.over else "this deal is not finished")
        self.deal_number += 1
        dealing.next_deal(self.state, self.key, self.deal_number)

    def clone(self) -> Self:
        twin = copy.copy(self)
        twin.state = self.state.copy()
        return twin

    def redeal(self, seat: int, seed: int) -> Self:
        """A clone in which all that `seat` has not seen, later deals too, is drawn afresh from its view."""
        if self.deal_over:
            raise IllegalMove("the deal is over, so there is nothing to redeal")
        twin = self.clone()
        twin.key = seed_key(seed, "redeal")
        view = view_as_seated(self.state, whole_number("seat", seat, 0, self.players - 1))
        twin.state = state_behind(view, mix(twin.key, self.deal_number))
        twin.state[_LEDGER] = self.state[_LEDGER]
        return twin
