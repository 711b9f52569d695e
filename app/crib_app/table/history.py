"""What a player's past games add up to. Replays of the same deals are kept out of the figures."""

import json
import math
import time
from typing import Any

from pydantic import BaseModel, computed_field, field_validator

from crib_agents.review import judge_version
from crib_app.table.opponents import level_name
from crib_app.table.store import Store
from crib_env.engine import rules
from crib_env.errors import BadInput

TREND_GAMES = 100
# What each level gives up in a two-handed decision, on average. From `python benchmarks/coach.py levels`.
LEVEL_COSTS = {"greedy": 0.0053, "guide": 0.0026, "expert": 0.00082, "net": 0.00061}
LEAST_DECISIONS = 60
_LEVEL_GAMES = 20
_COUNTING_SECONDS = 0.3
# The first two values of each query are the player, and an opponent or NULL for all.
_OWN = "own_games WHERE player = ?1 AND coalesce(?2 = opponent, 1)"


class Opponent(BaseModel):
    opponent: str  # what games are filed under

    @computed_field  # type: ignore[prop-decorator]
    @property
    def level(self) -> str:
        return level_name(self.opponent)


class MatchScore(BaseModel):
    best_of: int
    won: list[int]  # the games of each side, the player's own first
    over: bool
    outcome: int | None  # 1 for a win and -1 for a loss. None until then, or if it was called off.


class PastGame(Opponent):
    id: str
    started: str
    players: int
    target: int
    seat: int
    step: int
    scores: list[int]
    outcome: int | None
    cost: float | None
    match: str | None
    number: int
    replay: bool
    written: bool
    shared: bool  # Other people have seats in it.
    first_played: str | None  # the game that a replay has the deals of
    match_score: MatchScore | None  # if the match is of more than one game

    @field_validator("scores", mode="before")
    @classmethod
    def _from_json(cls, given: Any) -> Any:
        return json.loads(given) if isinstance(given, str) else given


class PastMatch(Opponent):
    started: str
    players: int
    score: MatchScore
    games: list[str]  # the ids of those that the player has
    unfinished: str | None


class Tally(Opponent):
    players: int
    won: int
    lost: int
    skunks: int
    double_skunks: int
    skunked: int
    double_skunked: int


class Averages(BaseModel):
    games: int
    win_rate: float | None
    spread: float | None
    hand: float | None
    crib: float | None
    pegging: float | None
    uncounted: int  # games from an earlier version that are still to be added up


class Cost(BaseModel):
    id: str
    started: str
    cost: float
    stale: bool  # An earlier coach reviewed it.


class Standard(BaseModel):
    """The level whose errors are nearest to the player's. It has no name until there are enough to tell."""

    decisions: int
    needed: int = LEAST_DECISIONS
    name: str | None = None
    cost: float | None = None
    levels_cost: float | None = None


class History:
    """One player's games, against one opponent or all."""

    def __init__(self, store: Store, player: int, opponent: str | None = None) -> None:
        self._store = store
        self._player = player
        self._opponent = opponent

    def count(self) -> int:
        return int(self._rows(f"SELECT count(*) AS games FROM {_OWN}")[0]["games"])

    def has(self, game_id: str) -> bool:
        return bool(self._rows(f"SELECT 1 FROM {_OWN} AND id = ?3", game_id))

    def latest(self, limit: int, skip: int = 0, unfinished: bool = False) -> list[PastGame]:
        """Games, newest first. A written one cannot be carried on, so it is never `unfinished`."""
        query = f"""
            SELECT * FROM {_OWN} AND (NOT ?3 OR outcome IS NULL AND NOT written)
            ORDER BY started DESC, number DESC LIMIT ?4 OFFSET ?5
        """
        others = "SELECT count(*) FROM seats WHERE game = ? AND player != ?"
        return [
            PastGame(
                **row,
                shared=bool(self._store.value(others, row["id"], self._player)),
                first_played=self.first_played(row["id"]),
                match_score=self._match_score(row),
            )
            for row in self._rows(query, unfinished, limit, skip)
        ]

    def matches(self, limit: int) -> list[PastMatch]:
        """The latest matches of more than one game."""
        # With max(), SQLite takes the other columns from the match's latest game.
        query = f"""
            SELECT *, max(number) FROM {_OWN} AND match IN (SELECT id FROM matches WHERE best_of > 1)
            GROUP BY match ORDER BY started DESC LIMIT ?3
        """
        games = "SELECT id FROM own_games WHERE match = ? AND player = ? ORDER BY number"
        return [
            PastMatch.model_validate(
                row
                | {
                    "score": self._match_score(row),
                    "games": [game["id"] for game in self._store.rows(games, row["match"], self._player)],
                    "unfinished": row["id"] if row["outcome"] is None else None,
                }
            )
            for row in self._rows(query, limit)
        ]

    def tallies(self) -> list[Tally]:
        """Finished games, by opponent and size of table."""
        query = f"""
            SELECT opponent, players, sum(outcome > 0) AS won, sum(outcome < 0) AS lost,
                sum(outcome = 2) AS skunks, sum(outcome = 3) AS double_skunks,
                sum(outcome = -2) AS skunked, sum(outcome = -3) AS double_skunked
            FROM {_OWN} AND outcome IS NOT NULL AND NOT replay
            GROUP BY opponent, players ORDER BY count(*) DESC LIMIT 50
        """
        return [Tally(**row) for row in self._rows(query)]

    def opponents(self) -> list[Opponent]:
        query = "SELECT opponent FROM own_games WHERE player = ? GROUP BY 1 ORDER BY count(*) DESC LIMIT 500"
        return [Opponent(**row) for row in self._store.rows(query, self._player)]

    def averages(self) -> Averages:
        """The averages of finished games. Each call adds up some more of those from an earlier version."""
        uncounted = "own_games WHERE player = ?1 AND spread IS NULL AND outcome IS NOT NULL"
        until = time.monotonic() + _COUNTING_SECONDS
        for row in self._store.rows(f"SELECT id FROM {uncounted} LIMIT 1000", self._player):
            self._add_up(row["id"])
            if time.monotonic() > until:
                break
        query = f"""
            SELECT count(*) AS games, avg(outcome > 0) AS win_rate, avg(spread) AS spread,
                1.0 * sum(hand_points) / sum(hands) AS hand, 1.0 * sum(crib_points) / sum(cribs) AS crib,
                1.0 * sum(play_points) / sum(plays) AS pegging,
                (SELECT count(*) FROM {uncounted}) AS uncounted
            FROM {_OWN} AND outcome IS NOT NULL AND NOT replay
        """
        return Averages(**self._rows(query)[0])

    def costs(self) -> list[Cost]:
        """What the player's errors cost in the latest reviewed games, oldest first.

        Only games played to the target count, since one that was resigned had fewer moves to err in.
        """
        query = f"""
            SELECT * FROM {_OWN} AND cost IS NOT NULL AND NOT replay
                AND (SELECT max(value) FROM json_each(scores)) >= target
            ORDER BY started DESC LIMIT ?3
        """
        rows = reversed(self._rows(query, TREND_GAMES))
        return [Cost(**row, stale=row["judge"] != judge_version(row["players"])) for row in rows]

    def standard(self) -> Standard:
        query = f"""
            SELECT total(cost) AS cost, total(decisions) AS decisions FROM (
                SELECT * FROM {_OWN} AND judge = ?3 AND decisions AND players = 2 AND NOT replay
                ORDER BY started DESC LIMIT ?4
            )
        """
        (sums,) = self._rows(query, judge_version(2), _LEVEL_GAMES)
        decisions = int(sums["decisions"])
        if decisions < LEAST_DECISIONS:
            return Standard(decisions=decisions)
        cost = sums["cost"] / decisions
        nearest = min(LEVEL_COSTS, key=lambda label: abs(math.log(max(cost, 1e-6) / LEVEL_COSTS[label])))
        return Standard(
            decisions=decisions, name=level_name(nearest), cost=cost, levels_cost=LEVEL_COSTS[nearest]
        )

    def first_played(self, game_id: str) -> str | None:
        """The game that a replay has the deals of, if the player still has it."""
        query = """
            SELECT first.id FROM games AS again CROSS JOIN own_games AS first USING (seed_hash)
            WHERE again.id = ? AND again.replay
                AND +first.player = ? AND NOT first.replay AND first.outcome IS NOT NULL
            ORDER BY first.started LIMIT 1
        """
        found: str | None = self._store.value(query, game_id, self._player)
        return found

    def _match_score(self, game: dict[str, Any]) -> MatchScore | None:
        if not game["match"] or (match := self._store.match(game["match"])).best_of == 1:
            return None
        sides = rules.side_count(game["players"])
        side = rules.side_of(game["players"], game["seat"])
        won = match.won(sides)
        outcome = (1 if won[side] == max(won) else -1) if match.decided(sides) else None
        return MatchScore(
            best_of=match.best_of, won=won[side:] + won[:side], over=match.over, outcome=outcome
        )

    def _add_up(self, game_id: str) -> None:
        try:
            self._store.add_up(self._store.game(game_id))
        except BadInput:  # A damaged record says so when it is opened, and does not stop the history.
            with self._store.transaction() as db:
                db.execute("UPDATE seats SET spread = 0 WHERE game = ?", (game_id,))

    def _rows(self, query: str, *values: object) -> list[dict[str, Any]]:
        return self._store.rows(query, self._player, self._opponent, *values)
