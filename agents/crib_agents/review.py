"""A recorded game's mistakes, and its result split into luck and skill.

A decision costs the chance of winning that it gave up against the best move, judged on what the seat had
seen. A side's skill is what the others gave up, less what it did. Its luck is the rest of its result.
"""

import functools
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from crib_agents.analysis import REVIEW_ROLLOUTS, Analysis, MoveAnalysis, analyze, win_chances
from crib_agents.network.net import ShippedNet
from crib_env import layout as at
from crib_env.deck.cards import card_text
from crib_env.engine import reading, rules
from crib_env.errors import BadInput
from crib_env.kernels.devices import usable_cores
from crib_env.layout import Row
from crib_records.replay import RecordedGame, Turn
from crib_records.scoresheet import KINDS, Line, scoresheet

_METHOD = 3  # Raise this with any change to the coach's figures, and stored reviews will be redone.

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

    @property
    def grade(self) -> str:
        return grade_of(self.played, self.analysis)

    @property
    def loss(self) -> str:
        """What an error gave up, in words. Nothing for a sound move."""
        return behind_text(self.played, self.analysis) if self.grade in GRADES else ""

    def as_json(self) -> dict[str, Any]:
        view = self.turn.view
        return {
            "deal": self.turn.deal + 1,
            "seat": self.turn.seat,
            "phase": "discard" if view[at.PHASE] == at.DISCARDING else "play",
            "hand": list(map(card_text, reading.hand(view, self.turn.seat))),
            "dealer": int(view[at.DEALER]),
            "scores": reading.scores(view),
            "count": int(view[at.COUNT]),
            "laid": list(map(card_text, reading.cards_in_count(view))),
            "played": list(map(card_text, self.turn.cards)),
            "best": list(map(card_text, self.best.cards)),
            "win_probability": self.played.win_probability,
            "best_win_probability": self.best.win_probability,
            "noise": self.played.noise,
            "cost": self.cost,
            "decided": self.analysis.decided,
            "points_cost": points_cost_of(self.played),
            "loss": self.loss,
            "grade": self.grade,
        }


@dataclass(frozen=True)
class Review:
    played: RecordedGame
    decisions: tuple[Decision, ...]  # of every seat, in order; forced moves and unseen hands are left out
    chances: tuple[Sequence[float], ...]  # by seat: at each deal's start, and last the result

    @property
    def notes(self) -> list[str]:
        record, game = self.played.record, self.played.game
        place = f"{'after' if game.deal_over else 'in'} deal {len(record.deals)}"
        stops = f"The record stops {place}, before the game ends."
        return [*(record.notes or ()), *[stops] * (not game.over)]

    def as_json(self) -> dict[str, Any]:
        record, sheet = self.played.record, scoresheet(self.played)
        return {
            "judge": judge_version(record.players),
            "names": record.names,
            "seat": record.seat,
            "target": record.target,
            "started": record.started and record.started.isoformat(),
            "finished": self.played.game.over,
            "notes": self.notes,
            "scores": self.played.game.scores,
            "sides": [self._side(side, sheet) for side in range(rules.side_count(record.players))],
            "seats": [self._errors([seat]) for seat in range(record.players)],
            "deals": [
                line.as_json() | {"win_probability": list(chances)}
                for line, chances in zip(sheet, self.chances, strict=False)
            ],
            "decisions": [decision.as_json() for decision in self.decisions],
        }

    def _side(self, side: int, sheet: list[Line]) -> dict[str, Any]:
        """`start + luck + skill` is `result`. A side's number is also its first seat."""
        record = self.played.record
        sides = rules.side_count(record.players)
        seats = [seat for seat in range(record.players) if rules.side_of(record.players, seat) == side]
        skill = [0.0] * len(record.deals)
        for decision in self.decisions:
            skill[decision.turn.deal] += decision.cost * (
                -1 if decision.turn.seat in seats else 1 / (sides - 1)
            )
        # A game starts even, so the cut for the first deal is part of that deal's luck.
        path = [chances[side] for chances in self.chances]
        path[0] = path[0] if record.start else 1 / sides
        luck = [path[deal + 1] - path[deal] - gained for deal, gained in enumerate(skill)]
        return {
            "seats": seats,
            "start": path[0],
            "luck": sum(luck),
            "skill": sum(skill),
            "result": path[-1],
            "luck_by_deal": luck,
            **self._errors(seats),
            "points": {kind: sum(line.pegged[side][kind] for line in sheet) for kind in KINDS},
        }

    def _errors(self, seats: list[int]) -> dict[str, Any]:
        own = [decision for decision in self.decisions if decision.turn.seat in seats]
        return {
            "decisions": len(own),
            "errors": sum(decision.grade in GRADES for decision in own),
            "cost": sum(decision.cost for decision in own),
        }


def review(
    played: RecordedGame,
    rollouts: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Review:
    """Analyse every decision of a game, as far as it goes, calling `progress(done, total)` along the way."""
    if played.record.seed and not played.game.over:
        raise BadInput("the game is not finished, and a review would show cards that are still hidden")
    turns = [known for turn in played.turns if has_choice(turn.view) and (known := _as_noted(turn, played))]
    # A larger table has more decisions.
    effort = rollouts or (REVIEW_ROLLOUTS if played.game.players == 2 else REVIEW_ROLLOUTS * 2 // 3)
    decisions: list[Decision] = []
    progress(0, len(turns))
    with ThreadPoolExecutor(usable_cores()) as pool:
        for decision in pool.map(lambda turn: Decision(turn, analyze(turn.view, effort)), turns):
            decisions.append(decision)
            progress(len(decisions), len(turns))
    game = played.game
    chances = [win_chances(line.before, line.dealer, game.target) for line in scoresheet(played)]
    if game.over:
        chances.append([float(seat in played.winners) for seat in range(game.players)])
    elif game.deal_over:
        chances.append(win_chances(game.scores, (game.dealer + 1) % game.players, game.target))
    else:
        chances.append(chances[-1])
    return Review(played, tuple(decisions), tuple(chances))


@functools.cache
def judge_version(players: int) -> str:
    """It changes whenever a review of the same game would: with the coach's method, or with its network."""
    table = ShippedNet().network(players).checkpoint.tensors
    return f"{_METHOD}-{zlib.crc32(b''.join(table[name].tobytes() for name in sorted(table))):08x}"


def has_choice(view: Row) -> bool:
    legal = reading.hand(view, int(view[at.TURN]))[: rules.legal_count(view)]
    return bool(view[at.PHASE] == at.DISCARDING) or len({card // 4 for card in legal}) > 1


def _as_noted(turn: Turn, played: RecordedGame) -> Turn | None:
    """With a throw that was made up taken out of the view. None if cards in the hand were made up too."""
    unseen = set(played.record.deals[turn.deal].unseen or ())
    if unseen & set(reading.hand(turn.view, turn.seat)):
        return None
    view = turn.view.copy()
    if unseen & set(reading.discards(view, turn.seat)):
        view[rules.hand_at(turn.seat) :][at.KEPT : at.MAX_DEALT] = at.NONE
    return turn._replace(view=view)
