"""Every move in a position, ranked by its chance of winning, with the plain figures behind it."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from crib_agents.agent import no_moves
from crib_agents.core import options
from crib_agents.core.averages import CRIB_SCALE, crib_totals
from crib_agents.core.ranges import Weights
from crib_agents.core.rollouts import make_moves
from crib_agents.network.net import NetAgent, ShippedNet
from crib_agents.search import MAX_ROLLOUTS, TABLE_ROLLOUTS, hand_scores, search
from crib_env import layout as at
from crib_env.deck.cards import RANKS, card_text
from crib_env.engine import reading, rules
from crib_env.engine.checks import check_table, checked_scores, whole_number
from crib_env.engine.scoring import peg_points
from crib_env.engine.views import mover_views
from crib_env.errors import BadInput
from crib_env.formats.position import Position, parse_position
from crib_env.layout import Row, Rows

REVIEW_ROLLOUTS = 2400


@dataclass(frozen=True)
class MoveAnalysis:
    cards: tuple[int, ...]
    win_probability: float  # if everyone plays on as `net` does
    noise: float  # the 95% half-width of the gap to the best move, from sampling the hidden cards
    # For a discard. The crib's other cards are taken as random.
    hand_average: float | None = None
    hand_least: int | None = None
    hand_most: int | None = None
    crib_average: float | None = None
    # For a card. A reply is an opponent's card laid straight on it.
    points_now: int | None = None
    reply_points: float | None = None
    likely_reply: int | None = None  # a rank; None if no reply is likeliest
    likely_reply_chance: float | None = None

    def as_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in asdict(self).items() if value is not None}
        if self.points_now is not None:
            fields["likely_reply"] = None if self.likely_reply is None else RANKS[self.likely_reply]
        return fields | {"cards": list(map(card_text, self.cards))}


@dataclass(frozen=True)
class Analysis:
    moves: list[MoveAnalysis]  # best first

    def as_json(self) -> dict[str, Any]:
        return {"moves": [move.as_json() for move in self.moves]}


def analyze(position: Position | dict[str, Any] | Row, rollouts: int = TABLE_ROLLOUTS) -> Analysis:
    """Analyse a position, as the bot protocol has it, or a mover's view. Results repeat exactly."""
    if not isinstance(position, np.ndarray):
        position = (position if isinstance(position, Position) else parse_position(position)).to_view()
    view = position
    if view.shape != (at.SIZE,) or view[at.VIEWER] != view[at.TURN] or view[at.PHASE] > at.PLAYING:
        raise BadInput("only the view of a seat that is to move can be analysed")
    net = ShippedNet().network(int(view[at.PLAYERS]))
    choices = np.array(
        [option for option in range(options.option_count(view)) if options.is_open(view, option)]
    )
    found = search(net, view, choices, whole_number("rollouts", rollouts, 1, MAX_ROLLOUTS))
    if found is None:
        raise BadInput("no deal could have led to this position")

    moves, after = [], found.after.reshape(len(choices), -1, at.SIZE)
    hand, winner = reading.hand(view, int(view[at.TURN])), options.pegging_out(view)
    for index in np.lexsort((found.points, choices == winner, found.chances))[::-1]:
        option, chance = int(choices[index]), (float(found.chances[index]), 1.96 * float(found.noise[index]))
        if view[at.PHASE] == at.DISCARDING:
            move = no_moves(1)[0]
            options.write_move(view, option, move)
            moves.append(MoveAnalysis(tuple(move[move != at.NONE].tolist()), *chance, **_throw(view, option)))
        else:
            rank = hand[option] // 4
            figures = _card(net, view, rank, after[index], found.worlds.weights)
            moves += [MoveAnalysis((card,), *chance, **figures) for card in hand if card // 4 == rank]
    return Analysis(moves)


def win_chances(scores: list[int], dealer: int, target: int = 121) -> list[float]:
    """Each seat's chance at the start of a deal, between players as good as `net`."""
    players = len(scores)
    check_table(players, target)
    scores, dealer = checked_scores(scores, players, target), whole_number("dealer", dealer, 0, players - 1)
    return ShippedNet().network(players).table.chances(scores, dealer, target)


def _throw(view: Row, option: int) -> dict[str, Any]:
    scores, thrown = hand_scores(view, option), options.thrown_cards(view, options.dealt_cards(view), option)
    return {
        "hand_average": sum(scores) / len(scores),
        "hand_least": min(scores),
        "hand_most": max(scores),
        "crib_average": float(crib_totals()[thrown] / CRIB_SCALE),
    }


def _card(net: NetAgent, view: Row, rank: int, after: Rows, weights: Weights) -> dict[str, Any]:
    sides = rules.side_count(int(view[at.PLAYERS]))
    opponents_turn = (after[:, at.TURN] - view[at.TURN]) % sides != 0
    replying = (after[:, at.PHASE] == at.PLAYING) & (after[:, at.COUNT] > 0) & opponents_turn
    states = after[replying]
    replies = net.choose(mover_views(states))
    make_moves(len(states), states, replies)
    chances = np.append(np.bincount(replies[:, 0] // 4, weights[replying], 13), weights[~replying].sum())
    return {
        "points_now": peg_points(rules.history_of(view), int(view[at.COUNT]), rank),
        "reply_points": float(states[:, at.PEGGED + view[at.LAID] + 1] @ weights[replying]),
        "likely_reply": None if chances.argmax() == len(RANKS) else int(chances.argmax()),
        "likely_reply_chance": min(float(chances.max()), 1.0),
    }
