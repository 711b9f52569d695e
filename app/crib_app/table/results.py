"""Each agent's record against people, from the games in a data folder."""

import collections
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from crib_app.table.archive import ArchivedGame
from crib_app.table.board import outcome
from crib_env.engine import rules
from crib_env.engine.reading import Row
from crib_records.record import Record
from crib_records.replay import RecordedGame
from crib_training.arena.intervals import Interval, freedom_of, mean_interval, rate_interval, student
from crib_training.arena.luck import luck_of_deals, without_luck

ABANDONED_AFTER = timedelta(minutes=30)
Values = NDArray[np.float64]


@dataclass(frozen=True)
class Estimate:
    win_rate: float
    interval: Interval  # 95%


@dataclass(frozen=True)
class AgentRecord:
    """The games of one agent at one kind of table. Wins are those of the agent's side."""

    agent: str
    players: int
    target: int
    people: int  # who started a game
    games: int  # that were finished
    wins: int
    losses: int
    resigned: int  # of the wins
    hinted: int  # of the finished games, those in which the person took a hint
    abandoned: int
    abandoned_behind: int  # of those, the games that the person left while behind
    in_progress: int
    win_rate: float | None
    interval: Interval | None
    adjusted: Estimate | None  # with the luck of the cards taken out
    without_hints: Estimate | None
    with_abandoned: (
        Interval | None
    )  # the win rate had the agent lost every abandoned game, and had it won them


@dataclass(frozen=True)
class Results:
    agents: list[AgentRecord]
    left_out: dict[str, int]  # games, by the reason


def results(games: Iterable[ArchivedGame]) -> Results:
    by_table = collections.defaultdict[tuple[str, int, int], list[ArchivedGame]](list)
    left_out = collections.Counter[str]()
    for game in games:
        if reason := _why_left_out(game):
            left_out[reason] += 1
        else:
            by_table[game.agent, game.played.record.players, game.played.record.target].append(game)
    return Results([_agent_record(*table, by_table[table]) for table in sorted(by_table)], dict(left_out))


def estimate(wins: Values, people: Sequence[object], adjusted: bool = False) -> Estimate:
    """A win rate and its interval, which is widened as far as one person's games come out alike.

    The widening is by the design effect (Kish, Survey Sampling, 1965), with each person as a cluster.
    """
    if adjusted:
        rate, (low, high) = mean_interval(wins, ordinary_spread=0.5)
    else:
        rate, (low, high) = rate_interval(wins, 1)
    errors = wins - wins.mean()
    by_person = np.bincount(np.unique(np.array(people), return_inverse=True)[1], errors)
    widening = 1.0
    if (clusters := len(by_person)) > 1 and errors.any():
        design_effect = clusters / (clusters - 1) * float(by_person @ by_person) / float(errors @ errors)
        fewer_degrees = student(freedom_of(clusters)) / student(freedom_of(len(wins)))
        widening = max(1.0, math.sqrt(design_effect) * fewer_degrees)
    rate, low, high = np.clip([rate, rate - widening * (rate - low), rate + widening * (high - rate)], 0, 1)
    return Estimate(float(rate), (float(low), float(high)))


def _why_left_out(game: ArchivedGame) -> str | None:
    if game.imported:
        return "imported"
    if game.with_friends:
        return "with friends"
    return "replayed deals" if game.played.record.rematch else None


def _agent_record(agent: str, players: int, target: int, games: list[ArchivedGame]) -> AgentRecord:
    finished = [game for game in games if game.played.game.over]
    quiet_since = datetime.now(UTC) - ABANDONED_AFTER
    unfinished = [game for game in games if not game.played.game.over]
    abandoned = [game for game in unfinished if game.deleted or game.moved < quiet_since]
    wins = np.array([(outcome(game.played, game.played.record.seat) or 0) < 0 for game in finished], float)
    people = np.array([_person(game) for game in finished])
    unaided = np.array([not game.hints for game in finished], bool)
    won = int(wins.sum())
    plain = adjusted = None
    if finished:
        plain = estimate(wins, people.tolist())
        adjusted = estimate(without_luck(wins, _agents_luck(finished)), people.tolist(), adjusted=True)
    ended = len(finished) + len(abandoned)
    return AgentRecord(
        agent=agent,
        players=players,
        target=target,
        people=len(set(map(_person, games))),
        games=len(finished),
        wins=won,
        losses=len(finished) - won,
        resigned=sum(game.played.record.resigned is not None for game in finished),
        hinted=int((~unaided).sum()),
        abandoned=len(abandoned),
        abandoned_behind=sum(_is_behind(game.played) for game in abandoned),
        in_progress=len(unfinished) - len(abandoned),
        win_rate=plain.win_rate if plain else None,
        interval=plain.interval if plain else None,
        adjusted=adjusted,
        without_hints=estimate(wins[unaided], people[unaided].tolist()) if unaided.any() else None,
        with_abandoned=(won / ended, (won + len(abandoned)) / ended) if ended else None,
    )


def _person(game: ArchivedGame) -> int | None:
    return game.people[game.played.record.seat]


def _is_behind(played: RecordedGame) -> bool:
    return played.game.scores[played.record.seat] < max(played.game.scores)


def _agents_luck(games: list[ArchivedGame]) -> Values:
    """(games, 1): what each game's cards did for the agent, which is what they did against the person."""
    starts = [_deals_as_dealt(game.played.record) for game in games]
    game_of = np.repeat(np.arange(len(games)), list(map(len, starts)))
    sides = np.array([rules.side_of(game.played.record.players, game.played.record.seat) for game in games])
    luck = luck_of_deals(np.concatenate(starts), sides[game_of])
    return -np.bincount(game_of, luck).astype(float)[:, np.newaxis]


def _deals_as_dealt(record: Record) -> list[Row]:
    """The state at the start of each deal: its cards, at the game's real scores."""
    table = record.model_dump(include={"version", "players", "target", "names"})
    starts = []
    scores = None
    for deal in record.deals:
        untouched: dict[str, object] = {
            "discards": [[] for _ in deal.hands],
            "plays": [],
            "claims": None,
            "scores": None,
        }
        fresh = Record(**table, deals=[]).model_copy(
            update={"start": scores, "deals": [deal.model_copy(update=untouched)]}
        )
        starts.append(RecordedGame(fresh).game.state)
        scores = deal.scores
    return starts
