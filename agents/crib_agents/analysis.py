"""Every move in a position, ranked by its chance of winning, with the plain figures behind it."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import check_views
from crib_agents.coach import figures
from crib_agents.coach.renaming import standard_suits
from crib_agents.core import options
from crib_agents.core.keeps import after_move
from crib_agents.core.leaves import PEGGING, STAKE, WIN, hand_scores, show_counts
from crib_agents.core.probs import before_discarding, option_moves
from crib_agents.network.net import NetAgent, ShippedNet
from crib_agents.search import MAX_ROLLOUTS, TABLE_ROLLOUTS, evaluate
from crib_agents.search.fallible import ordinary_player
from crib_agents.search.rollouts import Evaluation
from crib_env import layout as at
from crib_env.deck.cards import JACK, RANKS, card_text
from crib_env.deck.counting import score_hand
from crib_env.engine import reading, rules
from crib_env.engine.bits import rank_of
from crib_env.engine.checks import check_table, checked_scores, whole_number
from crib_env.errors import BadInput
from crib_env.formats.position import Position
from crib_env.layout import Row
from crib_records.notes.position import read_position

REVIEW_ROLLOUTS = 2400

# A game is decided when it is this near to won or lost, and no move changes that by more than this.
_NEARLY_OVER, _NO_DIFFERENCE = 0.005, 0.003
_WORLDS_FOR_A_REPLY = 2000
_TO_95 = 1.96
# A lead before the cut is analysed for 13 starters or more, so each gets this part of the effort.
_STARTERS_AN_EFFORT = 4


@dataclass(frozen=True)
class MoveAnalysis:
    cards: tuple[int, ...]
    win_probability: float  # if the seat plays on well, among ordinary players
    noise: float  # the 95% half-width of the gap to the best move, from sampling the hidden cards
    # For a discard. The crib's other cards are what ordinary players throw.
    hand_average: float | None = None
    hand_least: int | None = None
    hand_most: int | None = None
    crib_average: float | None = None
    # For a card. A reply is an opponent's card laid straight on it.
    points_now: int | None = None  # with a go or last card, if that is certain
    reply_points: float | None = None
    likely_reply: int | None = None  # a rank; None if no reply is likeliest
    likely_reply_chance: float | None = None
    margin: float = 0.0  # the 95% half-width of `win_probability` itself
    pegging: float = 0.0  # in the rest of the play: the seat's side's points, less an opposing side's
    total: float | None = None  # for a discard: hand and pegging, with the crib added or taken off
    # In a decided game: the points given up against the best move, a skunk counting as 20, and their noise.
    points_behind: float | None = None
    points_noise: float | None = None

    def as_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in asdict(self).items() if value is not None}
        if self.points_now is not None:
            fields["likely_reply"] = None if self.likely_reply is None else RANKS[self.likely_reply]
        return fields | {"cards": list(map(card_text, self.cards))}


@dataclass(frozen=True)
class Analysis:
    moves: list[MoveAnalysis]  # best first
    decided: bool = False  # won or lost whatever the move, so the order is by points and the skunk line
    notes: tuple[str, ...] = ()  # what had to be supposed about the position
    view: Row | None = field(default=None, compare=False, repr=False)  # the position, for the explanations

    def as_json(self) -> dict[str, Any]:
        moves = [move.as_json() for move in self.moves]
        return {"moves": moves, "decided": self.decided, "notes": list(self.notes)}


def analyze(position: Position | dict[str, Any] | Row, rollouts: int = TABLE_ROLLOUTS) -> Analysis:
    """Analyse a position, as the bot protocol has it or as a person noted it, or a mover's view.

    Pone's four cards with no starter are a lead, averaged over the starters.
    Results repeat exactly, and do not depend on the names of the suits.
    """
    if isinstance(position, Position):
        position = position.to_view()
    if not isinstance(position, np.ndarray):
        written = read_position(position)
        return replace(analyze(written.view, rollouts), notes=written.notes)
    view = position
    if view.shape == (at.SIZE,) and view[at.PHASE] == at.PLAYING and view[at.STARTER] == at.NONE:
        return _lead_before_the_cut(view, whole_number("rollouts", rollouts, 1, MAX_ROLLOUTS))
    check_views(view[None])
    if view[at.VIEWER] != view[at.TURN] or view[at.PHASE] > at.PLAYING:
        raise BadInput("only the view of a seat that is to move can be analysed")
    effort = whole_number("rollouts", rollouts, 1, MAX_ROLLOUTS)
    effort = max(effort // (int(view[at.PLAYERS]) - 1), 1)  # A larger table takes longer to play out.
    found = _throws(view, effort) if view[at.PHASE] == at.DISCARDING else _cards(view, effort)
    return replace(found, view=view)


def win_chances(scores: list[int], dealer: int, target: int = 121) -> list[float]:
    """Each seat's chance at the start of a deal, between players as good as `net`."""
    players = len(scores)
    check_table(players, target)
    scores, dealer = checked_scores(scores, players, target), whole_number("dealer", dealer, 0, players - 1)
    return ShippedNet().network(players).table.chances(scores, dealer, target)


def _network(view: Row) -> NetAgent:
    """The shipped network without its lookahead, which is too slow for so many positions."""
    return ShippedNet().network(int(view[at.PLAYERS])).trunk


def _evaluate(view: Row, choices: list[int], effort: int) -> Evaluation:
    network = _network(view)
    found = evaluate(view, np.array(choices), ordinary_player(network), network, effort)
    if found is None:
        raise BadInput("no deal could have led to this position")
    return found


def _lead_before_the_cut(view: Row, rollouts: int) -> Analysis:
    """Each lead's figures, averaged over the starters that do not end the game by his heels."""
    starters = _starters_that_differ(view)
    analyses = []
    for starter, _ in starters:
        cut = view.copy()
        cut[at.STARTER] = starter
        rules.peg(cut, int(view[at.DEALER]), rules.HIS_HEELS * (rank_of(starter) == JACK))
        analyses.append(analyze(cut, max(rollouts // _STARTERS_AN_EFFORT, 1)))
    weights = np.array([copies for _, copies in starters]) / sum(copies for _, copies in starters)
    decided = all(analysis.decided for analysis in analyses)
    leads = [
        _averaged([next(move for move in each.moves if move.cards == (card,)) for each in analyses], weights)
        for card in reading.hand(view, int(view[at.VIEWER]))
    ]
    leads.sort(key=lambda lead: (lead.points_behind or 0.0) if decided else -lead.win_probability)
    best = leads[0]
    moves = [
        replace(
            lead,
            noise=0.0 if lead is best else float(np.hypot(lead.noise, best.noise)),
            points_behind=(lead.points_behind or 0.0) - (best.points_behind or 0.0) if decided else None,
            points_noise=lead.points_noise if decided else None,
        )
        for lead in leads
    ]
    return Analysis(moves, decided, view=view)


def _starters_that_differ(view: Row) -> list[tuple[int, int]]:
    """A starter for each rank and each count of the hand, with how many cards it stands for."""
    seat = int(view[at.VIEWER])
    hand = reading.hand(view, seat)
    heels_win = view[at.SCORES + view[at.DEALER]] + rules.HIS_HEELS >= view[at.TARGET]
    alike: dict[tuple[int, int], list[int]] = {}
    for card in sorted(set(range(52)) - {*hand, *reading.discards(view, seat)}):
        if not (heels_win and rank_of(card) == JACK):
            alike.setdefault((rank_of(card), score_hand(hand, card).total), []).append(card)
    return [(cards[0], len(cards)) for cards in alike.values()]


def _averaged(moves: list[MoveAnalysis], weights: NDArray[np.float64]) -> MoveAnalysis:
    def figures(name: str) -> NDArray[np.float64]:
        return np.array([getattr(move, name) or 0.0 for move in moves], np.float64) * weights

    # Each analysis gives only its likeliest reply, so this chance is a lower bound.
    replies: dict[int | None, float] = {}
    for move, chance in zip(moves, figures("likely_reply_chance").tolist(), strict=True):
        replies[move.likely_reply] = replies.get(move.likely_reply, 0.0) + chance
    likeliest = max(replies, key=replies.__getitem__)
    # The margins are averaged, not added as independent, since the starters share their sampled hands.
    averaged = (
        "win_probability",
        "noise",
        "margin",
        "reply_points",
        "pegging",
        "points_behind",
        "points_noise",
    )
    means: dict[str, Any] = {name: round(float(figures(name).sum()), 9) for name in averaged}
    return replace(moves[0], likely_reply=likeliest, likely_reply_chance=replies[likeliest], **means)


def _throws(view: Row, effort: int) -> Analysis:
    (whole,), (gone,) = before_discarding(view[None])
    standard, renamings = standard_suits(whole)
    numbered = {
        frozenset(reading.cards_of(move)): n for n, move in enumerate(option_moves(standard[None])[0])
    }
    throws = [reading.cards_of(move) for move in option_moves(whole[None])[0] if move[0] != at.NONE]
    # Throws that differ only between suits that are alike are one option.
    alike = {
        tuple(card for card in cards if card != gone): min(
            numbered[frozenset(renaming[cards].tolist())] for renaming in renamings
        )
        for cards in throws
        if gone == at.NONE or gone in cards
    }
    choices = sorted(set(alike.values()))
    found = _evaluate(standard, choices, effort)
    moves = option_moves(standard[None])[0, choices]
    cribs = [float(show_counts(after_move(standard, found.worlds, move))[:, -1].mean()) for move in moves]

    players, seat = int(view[at.PLAYERS]), int(view[at.VIEWER])
    own_crib = rules.side_of(players, seat) == rules.side_of(players, int(view[at.DEALER]))
    sign = 1 if own_crib else -1 / (rules.side_count(players) - 1)
    shown = []
    for option, crib, pegging in zip(choices, cribs, found.values[:, PEGGING].tolist(), strict=True):
        scores = hand_scores(standard, option)
        hand = sum(scores) / len(scores)
        spread = {"hand_average": hand, "hand_least": min(scores), "hand_most": max(scores)}
        shown.append(spread | {"crib_average": crib, "total": hand + sign * crib + pegging})
    return _ranked(found, {cards: choices.index(option) for cards, option in alike.items()}, shown, at.NONE)


def _cards(view: Row, effort: int) -> Analysis:
    standard, seat = standard_suits(view)[0], int(view[at.VIEWER])
    choices = [option for option in range(options.option_count(view)) if options.is_open(view, option)]
    found = _evaluate(standard, choices, effort)
    opponent = ordinary_player(_network(view)).cards
    shown = []
    # Two-handed worlds are in the order of their keeps, so the first few are no sample.
    some = slice(None if view[at.PLAYERS] == 2 else _WORLDS_FOR_A_REPLY)
    worlds, weights = found.worlds[some], found.weights[some]
    for option in choices:
        card = reading.hand(standard, seat)[option]
        reply = figures.reply_to(standard, card, worlds, weights, opponent)
        likely = {"likely_reply": reply.rank, "likely_reply_chance": reply.probability}
        shown.append(
            {"points_now": figures.sure_points(standard, card), "reply_points": reply.points} | likely
        )
    ranks = [options.rank_held(view, option) for option in choices]
    cards: dict[tuple[int, ...], int] = {
        (card,): ranks.index(rank_of(card)) for card in reading.hand(view, seat) if rank_of(card) in ranks
    }
    winner = options.pegging_out(view)
    return _ranked(found, cards, shown, at.NONE if winner == at.NONE else choices.index(winner))


def _ranked(found: Evaluation, moves: dict[tuple[int, ...], int], shown: list[Any], winner: int) -> Analysis:
    """`moves` has the place in `found` of each move's cards, and `winner` that of one that pegs out."""
    chances, stakes = found.values[:, WIN].clip(0, 1).round(9), found.values[:, STAKE]
    nearly_over = chances.max() <= _NEARLY_OVER or chances.min() >= 1 - _NEARLY_OVER
    decided = bool(nearly_over and np.ptp(chances) < _NO_DIFFERENCE)
    places = np.arange(len(chances))
    order = np.lexsort((stakes, places == winner, stakes if decided else chances))[::-1].tolist()
    if winner != at.NONE:  # No lead is worth putting off a win for.
        order.sort(key=lambda place: chances[place] < 1)
    best = order[0]
    # The judge measured its gaps from its own favourite, which the stakes may have put second.
    noise = _TO_95 * np.hypot(found.gap_errors, found.gap_errors[best]) * (places != best)[:, None]
    return Analysis(
        [
            MoveAnalysis(
                cards,
                float(chances[place]),
                float(noise[place, WIN]),
                margin=_TO_95 * float(found.errors[place]),
                pegging=float(found.values[place, PEGGING]),
                points_behind=max(float(stakes[best] - stakes[place]), 0.0) if decided else None,
                points_noise=float(noise[place, STAKE]) if decided else None,
                **shown[place],
            )
            for cards, place in sorted(moves.items(), key=lambda move: order.index(move[1]))
        ],
        decided,
    )
