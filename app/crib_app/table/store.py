"""Games in an SQLite file. Each move is on disk before anyone is told of it."""

import contextlib
import json
import sqlite3
import threading
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import platformdirs

from crib_app.table.telling import outcome
from crib_env.errors import BadInput
from crib_env.formats.files import user_path
from crib_env.formats.record import parse_record
from crib_env.formats.replay import RecordedGame

VERSION = 1
FILE_NAME = "games.sqlite"
TREND_GAMES = 100
_CACHED_GAMES = 200

# The bulky columns have tables of their own, so that the history reads few pages.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS games (
    id TEXT PRIMARY KEY, started TEXT NOT NULL, players INTEGER NOT NULL, target INTEGER NOT NULL,
    opponent TEXT NOT NULL, seat INTEGER NOT NULL, step INTEGER NOT NULL, scores TEXT NOT NULL,
    outcome INTEGER, cost REAL
);
CREATE INDEX IF NOT EXISTS games_by_date ON games (started);
CREATE INDEX IF NOT EXISTS games_by_opponent ON games (opponent, players, outcome);
CREATE TABLE IF NOT EXISTS records (
    id TEXT PRIMARY KEY REFERENCES games ON DELETE CASCADE, record TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS reviews (
    id TEXT PRIMARY KEY REFERENCES games ON DELETE CASCADE, review BLOB NOT NULL
);
PRAGMA user_version = {VERSION};
COMMIT;
"""


class NoSuchGame(BadInput):
    def __init__(self) -> None:
        super().__init__("there is no such game at this table")


class StaleMove(BadInput):
    def __init__(self) -> None:
        super().__init__("the game has moved on, perhaps in another window, so that move was not made")


class StoreFailed(BadInput):
    """The file cannot be read or written: a full disk, say."""


class Store:
    def __init__(self, folder: Path | None = None) -> None:
        self.folder = user_path(folder or platformdirs.user_data_dir("cribbage-rl"))
        self._lock = threading.Lock()
        self._replayed: dict[str, RecordedGame] = {}
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(self.folder / FILE_NAME, timeout=10, check_same_thread=False)
        except (OSError, sqlite3.Error) as error:
            raise self._failure(error) from None
        self._db.row_factory = sqlite3.Row
        with self._transaction() as db:
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version > VERSION:
                raise StoreFailed(f"{self.folder / FILE_NAME} was written by a newer version of this program")
            db.executescript("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON;")
            if not version:
                db.executescript(_SCHEMA)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def add(self, game_id: str, played: RecordedGame) -> bool:
        """False, with nothing changed, if the id is taken."""
        record = played.record
        started = (record.started or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="milliseconds")
        row = (
            game_id,
            started,
            record.players,
            record.target,
            record.opponent,
            record.seat,
            *_standing(played),
        )
        with self._transaction() as db:
            if not db.execute("INSERT OR IGNORE INTO games VALUES (?,?,?,?,?,?,?,?,?,NULL)", row).rowcount:
                return False
            db.execute("INSERT INTO records VALUES (?, ?)", (game_id, record.as_text()))
        return True

    def load(self, game_id: str) -> RecordedGame:
        rows = self._rows("SELECT step, record FROM games JOIN records USING (id) WHERE id = ?", game_id)
        if not rows:
            raise NoSuchGame
        played = self._replayed.get(game_id)
        if played is None or played.step != rows[0]["step"]:
            played = RecordedGame(parse_record(rows[0]["record"]))
        return played.clone()

    def save(self, game_id: str, played: RecordedGame) -> None:
        """Save a game that is one step on from the stored one. Of two rival steps, the second is stale."""
        update = "UPDATE games SET step = ?, scores = ?, outcome = ? WHERE id = ? AND step = ?"
        with self._transaction() as db:
            if not db.execute(update, (*_standing(played), game_id, played.step - 1)).rowcount:
                raise StaleMove
            db.execute("UPDATE records SET record = ? WHERE id = ?", (played.record.as_text(), game_id))
        if len(self._replayed) >= _CACHED_GAMES:
            self._replayed.clear()
        self._replayed[game_id] = played.clone()

    def delete(self, game_id: str) -> None:
        with self._transaction() as db:
            if not db.execute("DELETE FROM games WHERE id = ?", (game_id,)).rowcount:
                raise NoSuchGame
        self._replayed.pop(game_id, None)

    def review(self, game_id: str) -> Any:
        rows = self._rows("SELECT review FROM reviews WHERE id = ?", game_id)
        return json.loads(zlib.decompress(rows[0]["review"])) if rows else None

    def save_review(self, game_id: str, review: dict[str, Any], cost: float) -> None:
        packed = zlib.compress(json.dumps(review).encode())
        with self._transaction() as db:
            if db.execute("UPDATE games SET cost = ? WHERE id = ?", (cost, game_id)).rowcount:
                db.execute("INSERT OR REPLACE INTO reviews VALUES (?, ?)", (game_id, packed))

    def count(self) -> int:
        return int(self._rows("SELECT count(*) AS games FROM games")[0]["games"])

    def latest(self, limit: int, skip: int = 0, unfinished: bool = False) -> list[dict[str, Any]]:
        query = "SELECT * FROM games WHERE NOT ? OR outcome IS NULL ORDER BY started DESC LIMIT ? OFFSET ?"
        return [
            row | {"scores": json.loads(row["scores"])} for row in self._rows(query, unfinished, limit, skip)
        ]

    def tallies(self) -> list[dict[str, Any]]:
        """Finished games, by opponent and size of table."""
        return self._rows("""
            SELECT opponent, players, sum(outcome > 0) AS won, sum(outcome < 0) AS lost,
                sum(outcome = 2) AS skunks, sum(outcome = 3) AS double_skunks,
                sum(outcome = -2) AS skunked, sum(outcome = -3) AS double_skunked
            FROM games WHERE outcome IS NOT NULL GROUP BY opponent, players ORDER BY count(*) DESC LIMIT 50
        """)

    def costs(self) -> list[dict[str, Any]]:
        """What the player's errors cost in the latest games that have been reviewed, oldest first."""
        query = "SELECT id, started, cost FROM games WHERE cost IS NOT NULL ORDER BY started DESC LIMIT ?"
        return self._rows(query, TREND_GAMES)[::-1]

    def _rows(self, query: str, *values: object) -> list[dict[str, Any]]:
        with self._transaction() as db:
            return list(map(dict, db.execute(query, values)))

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._db:
                yield self._db
        except sqlite3.Error as error:
            raise self._failure(error) from None

    def _failure(self, error: Exception) -> StoreFailed:
        cause = getattr(error, "strerror", None) or error
        return StoreFailed(
            f"cannot keep games in {self.folder / FILE_NAME}: {cause}. --data names another folder"
        )


def _standing(played: RecordedGame) -> tuple[int, str, int | None]:
    return played.step, json.dumps(played.game.scores), outcome(played)
