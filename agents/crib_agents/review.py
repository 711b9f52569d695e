"""A recorded game's mistakes, and its result split into luck and skill.

A decision costs the chance of winning that it gave up against the best move, judged on what the seat had
seen. Under muggins, a wrong claim has a cost too. A side's skill is what the others gave up, less what it
did. Its luck is the rest of its result.
"""

import functools
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from crib_agents.analysis import REVIEW_ROLLOUTS, Analysis, MoveAnalysis, analyze, win_chances
from crib_agents.explanations.explain import explain
from crib_agents.explanations.grades import GRADES, behind_text, cost_of, grade_of, points_cost_of
from crib_agents.network.net import ShippedNet
from crib_env import layout as at
from crib_env.deck.cards import card_text
from crib_env.engine import reading, rules
from crib_env.engine.bits import rank_of
from crib_env.errors import BadInput
from crib_env.kernels.devices import usable_cores
from crib_env.layout import Row
from crib_records.club import Claim, uncounted
from crib_records.replay import RecordedGame, Turn
from crib_records.scoresheet import KINDS, Line, scoresheet
from crib_records.totals import possible_totals

_METHOD = 4  # Raise this with any change to the coach's figures, and stored reviews will be redone.
_LEAST_CHANCE = 1e-9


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
            "why": explain(self.analysis, self.played) if self.grade in GRADES else [],
        }


@dataclass(frozen=True)
class WrongClaim:
    """Under muggins, a claim that was not the true count."""

    deal: int  # from 0
    claim: Claim
    changes: tuple[float, ...]  # by seat, what it did to the chance of winning

    @property
    def cost(self) -> float:
        return max(-self.changes[self.claim.seat], 0.0)

    def as_json(self) -> dict[str, Any]:
        return {
            "deal": self.deal + 1,
            "seat": self.claim.seat,
            "kind": self.claim.kind,
            "cards": list(map(card_text, self.claim.cards)),
            "claimed": self.claim.claimed,
            "points": self.claim.points,
            "cost": self.cost,
        }


@dataclass(frozen=True)
class Review:
    played: RecordedGame
    decisions: tuple[Decision, ...]  # of every seat, in order; forced moves and unseen hands are left out
    chances: tuple[Sequence[float], ...]  # by seat: at each deal's start, and last at the record's end
    wrong_claims: tuple[WrongClaim, ...] = ()

    @property
    def notes(self) -> list[str]:
        record = self.played.record
        game = self.played.game
        place = f"{'after' if game.deal_over else 'in'} deal {len(record.deals)}"
        stops = f"The record stops {place}, before the game ends."
        return record.remarks_and_notes + ([] if game.over else [stops])

    def as_json(self) -> dict[str, Any]:
        record = self.played.record
        sheet = scoresheet(self.played)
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
            "wrong_claims": [wrong.as_json() for wrong in self.wrong_claims],
        }

    def _side(self, side: int, sheet: list[Line]) -> dict[str, Any]:
        """`start + luck + skill` is `result`. A side's number is also its first seat."""
        record = self.played.record
        sides = rules.side_count(record.players)
        seats = [seat for seat in range(record.players) if rules.side_of(record.players, seat) == side]
        skill = [0.0] * len(record.deals)
        for decision in self.decisions:
            share = -1 if decision.turn.seat in seats else 1 / (sides - 1)
            skill[decision.turn.deal] += share * decision.cost
        for wrong in self.wrong_claims:
            skill[wrong.deal] += wrong.changes[side]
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
            "claims_cost": sum(wrong.cost for wrong in self.wrong_claims if wrong.claim.seat in seats),
        }


def review(
    played: RecordedGame,
    rollouts: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
    threads: bool = True,
) -> Review:
    """Analyse every decision of a game, as far as it goes, calling `progress(done, total)` along the way.

    Without `threads`, one core does the work, and it waits for each call of `progress`.
    """
    if played.record.seed and not played.game.over:
        raise BadInput("the game is not finished, and a review would show cards that are still hidden")
    turns = [known for turn in played.turns if has_choice(turn.view) and (known := _as_noted(turn, played))]
    # A larger table has more decisions.
    effort = rollouts or (REVIEW_ROLLOUTS if played.game.players == 2 else REVIEW_ROLLOUTS * 2 // 3)
    decisions: list[Decision] = []
    progress(0, len(turns))
    with ThreadPoolExecutor(usable_cores()) as pool:
        spread: Callable[..., Iterator[Decision]] = pool.map if threads else map
        for decision in spread(lambda turn: Decision(turn, analyze(turn.view, effort)), turns):
            decisions.append(decision)
            progress(len(decisions), len(turns))
    chances = [win_chances(line.before, line.dealer, played.game.target) for line in scoresheet(played)]
    chances.append(_chances_at_the_end(played, decisions, effort) or chances[-1])
    return Review(played, tuple(decisions), tuple(chances), tuple(_wrong_claims(played)))


def _chances_at_the_end(played: RecordedGame, decisions: list[Decision], effort: int) -> list[float] | None:
    """By seat, where the record stops. None if nothing can be said of its last deal."""
    game = played.game
    if game.over:
        return [float(seat in played.winners) for seat in range(game.players)]
    if game.deal_over:
        return _chances_after(game.state, [])
    if played.to_claim:
        return _chances_after(game.state, [(count.seat, count.points) for count in uncounted(game.state)])
    if played.showing:  # The crib was not seen, so take each that it could have been.
        deal = played.record.deals[-1]
        ways = possible_totals(deal, deal.crib_cards, crib=True)
        by_total = [_chances_after(game.state, [(deal.dealer, total)]) for total in ways]
        return list(map(float, np.average(by_total, axis=0, weights=list(ways.values()))))
    return _chances_in_mid_deal(played, decisions, effort)


def _chances_in_mid_deal(played: RecordedGame, decisions: list[Decision], effort: int) -> list[float] | None:
    """From the seat to move, if its hand is known, and else from the deal's last decision."""
    game = played.game
    to_move = Turn(game.deal_number, game.turn, game.view(game.turn), (), ())
    was_cut = played.record.deals[-1].as_noted(int(game.state[at.STARTER])) is not None
    if was_cut and not played.discarding and (turn := _as_noted(to_move, played)):
        chance = analyze(turn.view, effort).moves[0].win_probability
    elif decisions and decisions[-1].turn.deal == game.deal_number:
        turn = decisions[-1].turn
        chance = decisions[-1].played.win_probability
    else:
        return None
    # The other sides share the rest as they did when the deal began.
    start = win_chances(scoresheet(played)[-1].before, game.dealer, game.target)
    own_side = rules.side_of(game.players, turn.seat)
    others = [side for side in range(rules.side_count(game.players)) if side != own_side]
    weights = {side: start[side] + _LEAST_CHANCE for side in others}
    by_side = {side: (1 - chance) * weight / sum(weights.values()) for side, weight in weights.items()}
    return [by_side.get(rules.side_of(game.players, seat), chance) for seat in range(game.players)]


def _chances_after(state: Row, counts: Sequence[tuple[int, int]]) -> list[float]:
    """By seat, once each (seat, points) of `counts` is pegged in turn and the deal has passed."""
    state = state.copy()
    for seat, points in counts:
        if not reading.winners(state):
            rules.peg(state, seat, points)
    players = int(state[at.PLAYERS])
    if winners := reading.winners(state):
        return [float(seat in winners) for seat in range(players)]
    return win_chances(reading.scores(state), (int(state[at.DEALER]) + 1) % players, int(state[at.TARGET]))


def _wrong_claims(played: RecordedGame) -> Iterator[WrongClaim]:
    """Each is weighed against the true claim, with the rest of that show counted truly after both."""
    sheet = scoresheet(played)
    for turn in played.turns:
        claims = [event for event in turn.events if isinstance(event, Claim)]
        if not claims:
            continue
        line = sheet[turn.deal]
        show = [
            (seat, (line.crib if is_crib else line.hands[seat]).points or 0)
            for seat, _, is_crib in played.record.deals[turn.deal].show
        ]
        state = turn.view.copy()
        scores = state[at.SCORES : at.SCORES + played.game.players]
        scores[:] = turn.events[turn.events.index(claims[0]) - 1].scores
        for number, claim in enumerate(claims):
            if_true = _chances_after(state, show[number:])
            scores[:] = claim.scores
            if claim.claimed != claim.points:
                changes = np.subtract(_chances_after(state, show[number + 1 :]), if_true)
                yield WrongClaim(turn.deal, claim, tuple(changes.tolist()))


@functools.cache
def judge_version(players: int) -> str:
    """It changes whenever a review of the same game would: with the coach's method, or with its network."""
    table = ShippedNet().network(players).checkpoint.tensors
    return f"{_METHOD}-{zlib.crc32(b''.join(table[name].tobytes() for name in sorted(table))):08x}"


def has_choice(view: Row) -> bool:
    legal = reading.hand(view, int(view[at.TURN]))[: rules.legal_count(view)]
    return bool(view[at.PHASE] == at.DISCARDING) or len(set(map(rank_of, legal))) > 1


def _as_noted(turn: Turn, played: RecordedGame) -> Turn | None:
    """The turn with an unknown throw taken out of its view. None if cards in the hand are unknown too."""
    deal = played.record.deals[turn.deal]
    unknown = {*(deal.unseen or ()), *(deal.unplaced or ())}
    if unknown & set(reading.hand(turn.view, turn.seat)):
        return None
    view = turn.view.copy()
    if unknown & set(reading.discards(view, turn.seat)):
        view[rules.hand_at(turn.seat) :][at.KEPT : at.MAX_DEALT] = at.NONE
    return turn._replace(view=view)
