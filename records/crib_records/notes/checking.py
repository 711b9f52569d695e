"""A noted deal's scores, checked against its cards: exactly where they are known, and else within bounds.

A deal is a row of steps, at each of which one side pegs: his heels, each card, each hand, and the crib.
A step whose cards were not all seen has several possible totals.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from crib_env.deck.cards import JACK
from crib_env.engine import rules
from crib_env.errors import BadInput
from crib_records.club import MAX_CLAIM
from crib_records.notes.deal import NotedDeal
from crib_records.notes.pegging import possessive
from crib_records.record import Deal
from crib_records.totals import possible_totals

# The most that a side is believed to have pegged in a play that was not noted.
MOST_PEGGED = 32
# Up to this, a miscount is as likely as scores that were written the wrong way, so it stands.
_SMALL_MISCOUNT = 3
_DEALS_POINTS = "these may be the deal's points and not the running scores"


class _Step(NamedTuple):
    side: int
    totals: list[int]  # those that are possible, lowest first
    seen: bool = True  # Its ranks are known, so only a flush or nobs could add to the lowest total.


@dataclass(frozen=True)
class Checked:
    """`counts` are in the show's order, with None for one that is not known."""

    counts: list[int | None]
    scores: list[int] | None = None  # the board's, by seat, if they are to stand
    notes: tuple[str, ...] = ()


class ScoreCheck:
    """`before` is by seat. All other scores in here are by side."""

    def __init__(self, noted: NotedDeal, deal: Deal, before: Sequence[int]) -> None:
        self._noted = noted
        self._players = noted.game.players
        self._target = noted.game.target
        self._sides = range(rules.side_count(self._players))
        self._before = list(before[: len(self._sides)])
        self._names = [" & ".join(noted.game.names[side :: len(self._sides)]) for side in self._sides]
        self._play = _play_steps(noted)
        self._show = _show_steps(noted, deal)
        self._unnoted_play = [
            _Step(side, list(range(MOST_PEGGED + 1)), seen=False)
            for side in self._sides
            if not noted.played_out
        ]

    def result(self, is_last: bool) -> Checked:
        """Raises `BadInput` for scores that cannot be a miscount."""
        by_the_cards = Checked([step.totals[0] if step.seen else None for step in self._show])
        if self._noted.scores is None:
            return by_the_cards
        raw = self._noted.scores[: len(self._sides)]
        written = [min(score, self._target) for score in raw]
        stops_in_mid_deal = is_last and not self._noted.played_out and self._target not in written
        if stops_in_mid_deal and written == self._running_scores(self._play)[-1]:
            return by_the_cards
        self._refuse_the_impossible(raw, written)
        steps, errors = self._best_fit(written)
        if any(errors) and self._pegged_on(written):
            note = f"In {self._noted.name}, what was pegged after the winning point is left out."
            return Checked(by_the_cards.counts, None, (note,))
        counts = self._counts(steps, written)
        by_seat = [written[rules.side_of(self._players, seat)] for seat in range(self._players)]
        notes = self._suits_shown(counts)
        if any(errors):
            notes.append(self._miscount(steps, written, errors))
        return Checked(counts, by_seat, tuple(notes))

    def _refuse_the_impossible(self, raw: list[int], written: list[int]) -> None:
        errors = self._best_fit(written)[1]
        everything = self._reachable([*self._play, *self._unnoted_play, *self._show], capped=False)
        # A miscount is at most a whole hand. Where the play was not noted, the bound has room enough.
        allowed = MAX_CLAIM if self._noted.played_out else 0
        advice = self._other_reading(raw) if any(errors) else ""
        for side in self._sides:
            whose = possessive(self._names[side])
            moves = f"{whose} score goes from {self._before[side]} to {raw[side]}"
            if raw[side] < self._before[side]:
                raise BadInput(f"{moves}, which is backwards: {advice or _DEALS_POINTS}")
            if raw[side] > max(everything[side]) + allowed:
                cause = f"{moves}, but {whose} cards make at most {max(everything[side])}"
                raise BadInput(f"{cause}: {advice}" if advice else cause)
        if advice and max(map(abs, errors)) > _SMALL_MISCOUNT:
            raise BadInput(f"the cards do not come to {_dashed(raw)}: {advice}")

    def _other_reading(self, raw: list[int]) -> str:
        """Advice, if the same figures would fit the cards when read in another way."""
        running = [before + points for before, points in zip(self._before, raw, strict=True)]
        if self._fits(running):
            return f"{_DEALS_POINTS}, which would be {_dashed(running)}"
        for order in itertools.permutations(raw):
            if self._fits(order):
                return f"they may be swapped, since {_dashed(order)} would fit"
        return ""

    def _fits(self, raw: Sequence[int]) -> bool:
        return not any(self._best_fit([min(score, self._target) for score in raw])[1])

    def _best_fit(self, written: list[int]) -> tuple[list[_Step], list[int]]:
        """The steps that were pegged before the game ended, if it did, and each side's error after them."""
        # In a play that was not noted, the others may have pegged before the winner did.
        unnoted = sorted(self._unnoted_play, key=lambda step: written[step.side] == self._target)
        steps = [*self._play, *unnoted, *self._show]
        endings = [
            steps[: place + 1]
            for place, step in enumerate(steps)
            if written[step.side] == self._target
            and min(self._reachable(steps[:place])[step.side]) < self._target
        ]
        fits = []
        for pegged in endings or [steps]:
            reachable = self._reachable(pegged)
            errors = [
                min((written[side] - score for score in reachable[side]), key=abs) for side in self._sides
            ]
            fits.append((pegged, errors))
        return min(fits, key=lambda fit: sum(map(abs, fit[1])))

    def _reachable(self, steps: Sequence[_Step], capped: bool = True) -> list[set[int]]:
        """By side, every score that the steps could lead to."""
        scores = [{before} for before in self._before]
        for step in steps:
            scores[step.side] = {score + points for score in scores[step.side] for points in step.totals}
        return [{min(score, self._target) for score in side} for side in scores] if capped else scores

    def _running_scores(self, steps: Sequence[_Step]) -> list[list[int]]:
        """The lowest scores at the start, and after each step."""
        return [list(map(min, self._reachable(steps[:done]))) for done in range(len(steps) + 1)]

    def _pegged_on(self, written: list[int]) -> bool:
        """Whether the cards end the game, and the scores are those of people who played on."""
        steps = [*self._play, *self._show] if self._noted.played_out else self._play
        ended = [scores for scores in self._running_scores(steps) if self._target in scores]
        if not ended or written[ended[0].index(self._target)] < self._target:
            return False
        return (
            written in ended
            or written.count(self._target) > 1
            or all(
                score in reachable for score, reachable in zip(written, self._reachable(steps), strict=True)
            )
        )

    def _counts(self, steps: list[_Step], written: list[int]) -> list[int | None]:
        """The total of each count: the one that the scores call for, and else the lowest that was seen."""
        counts = [step.totals[0] if step.seen else None for step in self._show]
        if not self._noted.played_out:
            return counts
        shown = steps[len(self._play) :]
        after_play = self._running_scores(self._play)[-1]
        for side in self._sides:
            turns = [turn for turn, step in enumerate(shown) if step.side == side]
            fitting = [
                totals
                for totals in itertools.product(*(shown[turn].totals for turn in turns))
                if min(after_play[side] + sum(totals), self._target) == written[side]
            ]
            for turn, total in zip(turns, fitting[0] if fitting else (), strict=False):
                # A crib that wins the game may have had any total that is enough.
                if shown[turn].seen or written[side] < self._target:
                    counts[turn] = total
        return counts

    def _suits_shown(self, counts: list[int | None]) -> list[str]:
        """A note on each count that the scores put above what its ranks make."""
        return [
            f"In {self._noted.name}, the scores give {possessive(self._names[step.side])} cards "
            f"{count - step.totals[0]} more than their ranks make, which is taken for a flush or nobs."
            for step, count in zip(self._show, counts, strict=True)
            if step.seen and count is not None and count > step.totals[0]
        ]

    def _miscount(self, steps: list[_Step], written: list[int], errors: list[int]) -> str:
        reachable = self._reachable(steps)
        clauses = []
        for side in (side for side in self._sides if errors[side]):
            least, most = min(reachable[side]), max(reachable[side])
            if all(step.seen for step in steps if step.side == side):
                make = f"make {least}"
            elif least < written[side] < most:
                make = f"cannot make {written[side]}, whatever the unseen cards were"
            else:
                make = f"make at least {least}" if written[side] < least else f"make at most {most}"
            clauses.append(
                f"{possessive(self._names[side])} cards {make}, but the board said {written[side]}"
            )
        advice = self._other_reading(written)
        standing = f"The board's scores stand, though {advice}." if advice else "The board's scores stand."
        return f"A miscount in {self._noted.name}: {'; '.join(clauses)}. {standing}"


def _play_steps(noted: NotedDeal) -> list[_Step]:
    players = noted.game.players
    scored = [(event.seat, event.points) for event in noted.pegging.events(noted.laid, noted.passing)]
    if noted.starter and noted.starter.rank == JACK:
        scored.insert(0, (noted.dealer, rules.HIS_HEELS))
    return [_Step(int(rules.side_of(players, seat)), [points]) for seat, points in scored if points]


def _show_steps(noted: NotedDeal, deal: Deal) -> list[_Step]:
    players = noted.game.players
    if not all(deal.discards):
        return []
    steps = []
    for seat, cards, is_crib in deal.show:
        totals = sorted(possible_totals(deal, cards, is_crib))
        seen = not set(deal.unseen or ()) & {*cards, deal.starter}
        if is_crib and noted.crib_points is not None:
            if noted.crib_points not in totals:
                could = ", ".join(map(str, totals))
                raise BadInput(
                    f"the crib cannot make {noted.crib_points} with the cards that were seen, only {could}. "
                    "If it was miscounted, give the board's scores instead"
                )
            totals = [noted.crib_points]
        steps.append(_Step(int(rules.side_of(players, seat)), totals, seen or len(totals) == 1))
    return steps


def _dashed(scores: Sequence[int]) -> str:
    return "-".join(map(str, scores))
