"""The plain figures that explain a card: what it pegs, and what is likely to come back."""

from typing import NamedTuple

import numpy as np

from crib_agents.core.keeps import after_move
from crib_agents.core.probs import option_moves
from crib_agents.core.rank_sets import Weights
from crib_agents.core.rollouts import make_moves
from crib_agents.search.opponents import Policy
from crib_env import layout as at
from crib_env.deck.cards import RANKS
from crib_env.engine import rules
from crib_env.engine.bits import from_rank, rank_of
from crib_env.engine.dealing import lowest_card, unseen_cards
from crib_env.engine.views import mover_views
from crib_env.layout import Row, Rows


class Reply(NamedTuple):
    """An opponent's card laid straight on ours."""

    points: float  # on average
    rank: int | None  # the likeliest; None if that is no reply at all
    probability: float  # of that rank, or of no reply


def sure_points(view: Row, card: int) -> int:
    """The points that a card is sure to peg, with any go or last card that nobody could prevent."""
    state = view.copy()
    for seat in range(view[at.PLAYERS]):
        if seat != view[at.VIEWER] and view[at.HELD + seat]:
            # The first slot alone decides whether a seat can follow, so it gets the lowest card possible.
            lowest = lowest_card(from_rank(unseen_cards(view), int(view[at.GO_ROOM + seat])))
            state[rules.hand_at(seat)] = lowest
    rules.move(state, card)
    return int(state[at.PEGGED + view[at.LAID]])


def reply_to(view: Row, card: int, worlds: Rows, weights: Weights, opponent: Policy) -> Reply:
    weights = weights / weights.sum()
    after = after_move(view, worlds, np.array([card, at.NONE], np.int8))
    side = rules.side_of(int(view[at.PLAYERS]), int(view[at.TURN]))
    opponents_turn = after[:, at.TURN] % rules.side_count(int(view[at.PLAYERS])) != side
    replying = (after[:, at.PHASE] == at.PLAYING) & (after[:, at.COUNT] > 0) & opponents_turn
    if not replying.any():
        return Reply(0.0, None, 1.0)
    probs = opponent(mover_views(after[replying])) * weights[replying, None]
    rows, choices = np.nonzero(probs)
    replies = option_moves(after[replying])[rows, choices]
    states = after[replying][rows]
    make_moves(len(states), states, replies)
    points = float(states[:, at.PEGGED + view[at.LAID] + 1] @ probs[rows, choices])
    by_rank = np.bincount(rank_of(replies[:, 0]), probs[rows, choices], len(RANKS))
    no_reply = float(weights[~replying].sum())
    if no_reply > by_rank.max():
        return Reply(points, None, no_reply)
    return Reply(points, int(by_rank.argmax()), min(float(by_rank.max()), 1.0))
