"""The plain figures that explain a card: what it pegs, and what is likely to come back."""

from typing import NamedTuple

import numpy as np

from crib_agents.coach.hidden import as_moves
from crib_agents.coach.ordinary import card_odds
from crib_agents.core.probs import option_moves
from crib_agents.core.rank_sets import Weights
from crib_agents.core.rollouts import make_moves
from crib_env import layout as at
from crib_env.deck.cards import RANKS
from crib_env.engine import rules
from crib_env.engine.dealing import lowest_card, unseen_cards
from crib_env.engine.views import mover_views
from crib_env.layout import Row, Rows


class Reply(NamedTuple):
    """An opponent's card laid straight on ours."""

    points: float
    rank: int | None  # the likeliest; None if that is no reply at all
    chance: float


def sure_points(view: Row, card: int) -> int:
    """What a card pegs whatever the others hold, so with a go or last card that nobody could prevent."""
    state = view.copy()
    for seat in range(view[at.PLAYERS]):
        if seat != view[at.VIEWER] and view[at.HELD + seat]:
            ruled_out = 4 * int(view[at.GO_ROOM + seat])
            state[rules.hand_at(seat)] = lowest_card(unseen_cards(view) >> ruled_out << ruled_out)
    rules.move(state, card)
    return int(state[at.PEGGED + view[at.LAID]])


def reply_to(view: Row, card: int, worlds: Rows, weights: Weights) -> Reply:
    after, weights = worlds.copy(), weights / weights.sum()
    make_moves(len(after), after, as_moves(np.full((len(after), 1), card)))
    opponents_turn = (after[:, at.TURN] - view[at.TURN]) % rules.side_count(int(view[at.PLAYERS])) != 0
    replying = (after[:, at.PHASE] == at.PLAYING) & (after[:, at.COUNT] > 0) & opponents_turn
    states = after[replying]
    odds = card_odds(mover_views(states)) * weights[replying, None]
    rows, choices = np.nonzero(odds)
    states, replies, odds = states[rows], option_moves(states)[rows, choices], odds[rows, choices]
    make_moves(len(states), states, replies)
    chances = np.append(np.bincount(replies[:, 0] >> 2, odds, len(RANKS)), weights[~replying].sum())
    likeliest = int(chances.argmax())
    points = float(states[:, at.PEGGED + view[at.LAID] + 1] @ odds)
    return Reply(points, None if likeliest == len(RANKS) else likeliest, min(float(chances.max()), 1.0))
