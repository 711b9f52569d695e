"""A recorded game's mistakes, and its result split into luck and skill.

A decision costs the chance of winning that it gave up against the best move, judged on what the seat had
seen. A side's skill is what the others gave up, less what it did. Its luck is the rest of its result.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from crib_agents.analysis import REVIEW_ROLLOUTS, Analysis, MoveAnalysis, analyze, win_chances
from crib_env import layout as at
from crib_env.deck.cards import card_text
from crib_env.engine import reading, rules
from crib_env.errors import BadInput
from crib_env.formats.replay import RecordedGame, Turn
from crib_env.kernels.devices import usable_cores
from crib_env.layout import Row

# The least cost of each grade of error. Early in a game, one point is worth about 0.025.
GRADES = {"blunder": 0.03, "mistake": 0.01, "slip": 0.003}
# The same once the game is decided, in points.
GRADES_BY_POINTS = {"blunder": 3.0, "mistake": 1.0, "slip": 0.3}


def cost_of(move: MoveAnalysis, analysis: Analysis) -> float:
    """The chance of winning that a move gives up: none, if the gap is noise or too small to matter."""
    gap = analysis.moves[0].win_probability - move.win_probability
    return gap if gap > move.noise and gap >= GRADES["slip"] else 0.0


def points_cost_of(move: MoveAnalysis) -> float:
    """Likewise the points that it gives up, in a decided game."""
    gap = move.points_behind or 0.0
    return gap if gap > (move.points_noise or 0.0) and gap >= GRADES_BY_POINTS["slip"] else 0.0


def grade_of(move: MoveAnalysis, analysis: Analysis) -> str:
    """One of `GRADES`, or else "best" or "close"."""
    for cost, grades in (cost_of(move, analysis), GRADES), (points_cost_of(move), GRADES_BY_POINTS):
        if cost:
            return next(grade for grade, least in grades.items() if cost >= least)
    as_good = (
        not move.points_behind
        if analysis.decided
        else move.win_probability == analysis.moves[0].win_probability
    )
    return "best" if as_good else "close"


def chance_text(move: MoveAnalysis) -> str:
    """To no more digits than are known, and as a certainty only if it is one."""
    chance, digits = 100 * move.win_probability, _digits(100 * move.margin)
    least = 10.0**-digits
    if chance in (0, 100):
        return f"{chance:.0f}%"
    if not least <= chance <= 100 - least:
        return f"<{least:.{digits}f}%" if chance < least else f">{100 - least:.{digits}f}%"
    return f"{chance:.{digits}f}%"


def margin_text(move: MoveAnalysis) -> str:
    """How far the chance may be out, in points of percentage. Nothing if it would not show."""
    margin = 100 * move.margin
    return f"{margin:.{_digits(margin)}f}" if margin >= 0.05 else ""


def behind_text(move: MoveAnalysis, analysis: Analysis) -> str:
    """The gap to the best move: of chance or, in a decided game, of points."""
    if analysis.decided:
        return f"{move.points_behind or 0:.1f} points"
    gap = 100 * max(analysis.moves[0].win_probability - move.win_probability, 0)
    return f"{gap:.{_digits(100 * move.noise)}f}%"


def _digits(margin: float) -> int:
    return int(margin < 0.95)


@dataclass(frozen=True)
class Decision:
    turn: Turn
    analysis: Analysis

    @property
    def played(self) -> MoveAnalysis:
        return next(move for move in self.analysis.moves if tuple(sorted(move.cards)) == self.turn.cards)

    @property
    def best(self) -> MoveAnalysis:
        return self.analysis.moves[0]

    @property
    def cost(self) -> float:
        return cost_of(self.played, self.analysis)

    def as_json(self) -> dict[str, Any]:
        view = self.turn.view
        return {
            "deal": self.turn.deal + 1,
            "seat": self.turn.seat,
            "phase": "discard" if view[at.PHASE] == at.DISCARDING else "play",
            "hand": list(map(card_text, reading.hand(view, self.turn.seat))),
            "count": int(view[at.COUNT]),
            "played": list(map(card_text, self.turn.cards)),
            "best": list(map(card_text, self.best.cards)),
            "win_probability": self.played.win_probability,
            "best_win_probability": self.best.win_probability,
            "noise": self.played.noise,
            "cost": self.cost,
            "grade": grade_of(self.played, self.analysis),
        }


@dataclass(frozen=True)
class Review:
    played: RecordedGame
    decisions: tuple[Decision, ...]  # of every seat, in order; forced moves are left out
    chances: tuple[Sequence[float], ...]  # by seat: at each deal's start, and last the result

    def as_json(self) -> dict[str, Any]:
        record = self.played.record
        return {
            "names": record.names,
            "seat": record.seat,
            "target": record.target,
            "scores": self.played.game.scores,
            "sides": [self._side(side) for side in range(rules.side_count(record.players))],
            "deals": [
                {"dealer": deal.dealer, "scores": deal.scores, "win_probability": list(chances)}
                for deal, chances in zip(record.deals, self.chances, strict=False)
            ],
            "decisions": [decision.as_json() for decision in self.decisions],
        }

    def _side(self, side: int) -> dict[str, Any]:
        """`start + luck + skill` is `result`. A side's number is also its first seat."""
        players = self.played.record.players
        sides = rules.side_count(players)
        seats = [seat for seat in range(players) if rules.side_of(players, seat) == side]
        skill = [0.0] * len(self.played.record.deals)
        for decision in self.decisions:
            skill[decision.turn.deal] += decision.cost * (
                -1 if decision.turn.seat in seats else 1 / (sides - 1)
            )
        # The game starts even, so the cut for the first deal is part of that deal's luck.
        path = [1 / sides, *(chances[side] for chances in self.chances[1:])]
        luck = [path[deal + 1] - path[deal] - gained for deal, gained in enumerate(skill)]
        own = [decision for decision in self.decisions if decision.turn.seat in seats]
        return {
            "seats": seats,
            "start": path[0],
            "luck": sum(luck),
            "skill": sum(skill),
            "result": path[-1],
            "luck_by_deal": luck,
            "decisions": len(own),
            "errors": sum(decision.cost > 0 for decision in own),
            "cost": sum(decision.cost for decision in own),
            "points": self._points(seats),
        }

    def _points(self, seats: list[int]) -> dict[str, int]:
        points, score = {"play": 0, "hand": 0, "crib": 0}, 0
        for event in (event for turn in self.played.turns for event in turn.events):
            points[event.kind if event.kind in points else "play"] += event.scores[seats[0]] - score
            score = event.scores[seats[0]]
        return points


def review(
    played: RecordedGame,
    rollouts: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Review:
    """Analyse every decision of a finished game, calling `progress(done, total)` along the way."""
    if not played.game.over:
        raise BadInput("the game is not finished, and a review would show cards that are still hidden")
    # A larger table has more decisions, and each takes longer to roll out.
    effort = rollouts or REVIEW_ROLLOUTS // (1 if played.game.players == 2 else 2)
    turns = [turn for turn in played.turns if has_choice(turn.view)]
    decisions: list[Decision] = []
    progress(0, len(turns))
    with ThreadPoolExecutor(usable_cores()) as pool:
        for decision in pool.map(lambda turn: Decision(turn, analyze(turn.view, effort)), turns):
            decisions.append(decision)
            progress(len(decisions), len(turns))
    scores, target, chances = [0] * played.record.players, played.record.target, []
    for deal in played.record.deals:
        chances.append(win_chances(scores, deal.dealer, target))
        scores = deal.scores or scores
    return Review(played, tuple(decisions), (*chances, [float(score == target) for score in scores]))


def has_choice(view: Row) -> bool:
    legal = reading.hand(view, int(view[at.TURN]))[: rules.legal_count(view)]
    return bool(view[at.PHASE] == at.DISCARDING) or len({card // 4 for card in legal}) > 1
