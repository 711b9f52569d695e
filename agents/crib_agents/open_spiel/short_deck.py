"""A short-deck deal in progress. It has as few histories as the game allows, for the tabular algorithms."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crib_agents.open_spiel.deals import actions_of
from crib_agents.open_spiel.state import DEALING, OVER, CribbageState
from crib_env import layout as at
from crib_env.deck.cards import RANKS
from crib_env.engine import reading, rules
from crib_env.engine.bits import rank_of
from crib_env.engine.short_deck import set_short_ranks
from crib_env.errors import IllegalMove
from crib_env.layout import Row
from crib_env.observation import DISCARDS, HELD, Mask, Observation

DEALER = 1
_SUITS = 4


class ShortDeckState(CribbageState):
    """Player 1 deals. A rank is one action, its lowest card, and the lower of two discards goes first."""

    def __init__(self, game: Any) -> None:
        self._rank_set = game.settings.ranks
        super().__init__(game)
        self.stage = DEALING

    def chance_outcomes(self) -> list[tuple[int, float]]:
        undrawn = _SUITS * self._rank_set.bit_count() - len(self.drawn)
        cards = (_SUITS * rank for rank in range(len(RANKS)))
        return [(card, copies / undrawn) for card in cards if (copies := self._copies_left(card))]

    def dealt_so_far(self, seat: int) -> list[int]:
        """Suits go in order within each rank, as in the seat's view."""
        cards = super().dealt_so_far(seat)
        return [card + cards[:slot].count(card) for slot, card in enumerate(cards)]

    def replay(self, row: Row, seat: int, first_thrown: int, rng: np.random.Generator) -> None:
        actions = [_lowest_of_rank(card) for card in actions_of(row, seat, at.NONE, rng)]
        for first in (2 * at.MAX_DEALT, 2 * at.MAX_DEALT + 2):  # where each seat's discard begins
            actions[first : first + 2] = sorted(actions[first : first + 2])
        for action in actions:
            self.apply_action(action)

    def _legal_actions(self, player: int) -> list[int]:
        cards = reading.hand(self.row, player)[: rules.legal_count(self.row)]
        if len(cards) == at.MAX_DEALT:
            cards.pop()  # No higher card could follow it.
        elif len(cards) > at.KEPT:
            # Only an agent's own `policy` can be asked what follows the highest card.
            cards = [card for card in cards if card >= _lowest_of_rank(self.first_thrown[player])] or cards
        return sorted({_lowest_of_rank(card) for card in cards})

    def _action_to_string(self, player: int, action: int) -> str:
        return RANKS[rank_of(action)]

    def _check_outcome(self, action: int) -> None:
        if not (0 <= action < 52 and action == _lowest_of_rank(action) and self._copies_left(action)):
            raise IllegalMove(f"{action} is not one of this chance node's outcomes")

    def _copies_left(self, card: int) -> int:
        is_in_deck = self._rank_set & (1 << rank_of(card))
        return _SUITS - self.drawn.count(card) if is_in_deck else 0

    def _begin_deal(self, dealer: int) -> None:
        super()._begin_deal(DEALER)
        set_short_ranks(self.row, self._rank_set)

    def _end_deal(self) -> None:
        self.stage = OVER


def legal_actions_masks(observations: Observation, masks: Mask) -> NDArray[np.bool_]:
    """The game's legal actions for a batch of the environment's observations, to ask a network about."""
    cards = np.arange(52)
    legal = masks != 0
    held = observations[:, HELD]
    highest = (legal * cards).max(axis=1)
    legal &= (held != at.MAX_DEALT)[:, None] | (cards < highest[:, None])
    first_thrown = observations[:, DISCARDS : DISCARDS + 52].argmax(axis=1)
    least = np.where(held == at.MAX_DEALT - 1, _SUITS * rank_of(first_thrown), 0)
    in_order: NDArray[np.bool_] = legal & (cards >= least[:, None]) & (cards % _SUITS == 0)
    return in_order


def _lowest_of_rank(card: int) -> int:
    return _SUITS * rank_of(card)
