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

from crib_app.table import schema
from crib_app.table.board import outcome
from crib_app.table.sitting import Match, Seat, Sitting
from crib_env.errors import BadInput
from crib_env.formats.files import user_path
from crib_env.formats.record import parse_record
from crib_env.formats.replay import RecordedGame

FILE_NAME = "games.sqlite"
TREND_GAMES = 100
_CACHED_GAMES = 200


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
        self._lock = threading.RLock()
        self._replayed: dict[str, tuple[str, RecordedGame]] = {}  # unfinished games, with their records' text
        path = self.folder / FILE_NAME
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(path, timeout=10, isolation_level=None, check_same_thread=False)
            self._db.row_factory = sqlite3.Row
            if (version := schema.version_of(self._db)) > schema.VERSION:
                raise StoreFailed(f"{path} was written by a newer version of this program")
            self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON;")
            if version < schema.VERSION:
                with self.transaction() as db:
                    schema.migrate(db, path)
        except (OSError, sqlite3.Error) as error:
            raise self._failure(error) from None

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextlib.contextmanager
    def transaction(self, writing: bool = True) -> Iterator[sqlite3.Connection]:
        """All that is read and saved within it is one change, which no thread or process can come between."""
        try:
            with self._lock:
                if self._db.in_transaction:
                    yield self._db
                    return
                self._db.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
                with self._db:
                    yield self._db
        except sqlite3.Error as error:
            raise self._failure(error) from None

    def add(self, sitting: Sitting) -> bool:
        """False, with nothing changed, if the id is taken."""
        record, match = sitting.played.record, sitting.match
        started = (record.started or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="milliseconds")
        game = (sitting.id, started, record.players, record.target, record.opponent, record.seat)
        with self.transaction() as db:
            if self._rows("SELECT 1 FROM games WHERE id = ?", sitting.id):
                return False
            if match:
                terms = (match.id, match.agent, match.best_of, match.skunks, match.hints)
                db.execute("INSERT OR IGNORE INTO matches VALUES (?,?,?,?,?,'[]')", terms)
            place = (match and match.id, sitting.number)
            db.execute("INSERT INTO games VALUES (?,?,?,?,?,?,0,'',NULL,NULL,?,?)", game + place)
            db.execute("INSERT INTO records VALUES (?, '')", (sitting.id,))
            self.save(sitting)
        return True

    def sitting(self, game_id: str) -> Sitting:
        """The caller's own copy, to change and save within one `transaction`."""
        with self.transaction(writing=False):
            rows = self._rows("SELECT * FROM games JOIN records USING (id) WHERE id = ?", game_id)
            if not rows:
                raise NoSuchGame
            game = rows[0]
            match = self._match(game["match"]) if game["match"] else None
            later = "SELECT id FROM games WHERE match = ? AND number > ? ORDER BY number LIMIT 1"
            following = self._rows(later, game["match"], game["number"]) if match else []
            text, played = self._replayed.get(game_id, ("", None))
        if played is None or text != game["record"]:
            played = RecordedGame(parse_record(game["record"]))
            self._remember(game_id, game["record"], played)
        return Sitting(
            game_id, played.clone(), match, game["number"], following[0]["id"] if following else None
        )

    def load(self, game_id: str) -> RecordedGame:
        return self.sitting(game_id).played

    def save(self, sitting: Sitting) -> None:
        played, match, text = sitting.played, sitting.match, sitting.played.record.as_text()
        standing = (played.step, json.dumps(played.game.scores), outcome(played, sitting.owner))
        with self.transaction() as db:
            db.execute(
                "UPDATE games SET step = ?, scores = ?, outcome = ? WHERE id = ?", (*standing, sitting.id)
            )
            db.execute("UPDATE records SET record = ? WHERE id = ?", (text, sitting.id))
            if match:
                db.execute(
                    "UPDATE matches SET results = ? WHERE id = ?", (json.dumps(match.results), match.id)
                )
                db.execute("DELETE FROM seats WHERE match = ?", (match.id,))
                seats = [
                    (match.id, seat, one.link, one.joined, one.behind) for seat, one in match.seats.items()
                ]
                db.executemany("INSERT INTO seats VALUES (?,?,?,?,?)", seats)
        self._remember(sitting.id, text, played.clone())

    def delete(self, game_id: str) -> str | None:
        """Returns the game's match, which goes with its last game, and takes its links with it."""
        with self.transaction() as db:
            if not (rows := self._rows("SELECT match FROM games WHERE id = ?", game_id)):
                raise NoSuchGame
            match: str | None = rows[0]["match"]
            db.execute("DELETE FROM games WHERE id = ?", (game_id,))
            if match and not self.latest_in(match):
                db.execute("DELETE FROM matches WHERE id = ?", (match,))
            self._replayed.pop(game_id, None)
        return match

    def seat_of(self, link: str) -> tuple[str, int] | None:
        """The match and the seat whose token has this hash."""
        rows = self._rows("SELECT match, seat FROM seats WHERE link = ?", link)
        return (rows[0]["match"], rows[0]["seat"]) if rows else None

    def latest_in(self, match: str) -> str | None:
        rows = self._rows("SELECT id FROM games WHERE match = ? ORDER BY number DESC LIMIT 1", match)
        return rows[0]["id"] if rows else None

    def review(self, game_id: str) -> Any:
        rows = self._rows("SELECT review FROM reviews WHERE id = ?", game_id)
        return json.loads(zlib.decompress(rows[0]["review"])) if rows else None

    def save_review(self, game_id: str, review: dict[str, Any], cost: float) -> None:
        packed = zlib.compress(json.dumps(review).encode())
        with self.transaction() as db:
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

    def _match(self, match_id: str) -> Match:
        seats = {
            row["seat"]: Seat(row["link"], bool(row["joined"]), bool(row["behind"]))
            for row in self._rows("SELECT * FROM seats WHERE match = ?", match_id)
        }
        row = self._rows("SELECT * FROM matches WHERE id = ?", match_id)[0]
        terms = (row["agent"], row["best_of"], bool(row["skunks"]), bool(row["hints"]))
        return Match(match_id, *terms, seats, json.loads(row["results"]))

    def _remember(self, game_id: str, text: str, played: RecordedGame) -> None:
        """The text is what is trusted, so a save that is rolled back does no harm here."""
        with self._lock:
            self._replayed.pop(game_id, None)
            if not played.game.over:
                self._replayed[game_id] = (text, played)
            if len(self._replayed) > _CACHED_GAMES:
                del self._replayed[next(iter(self._replayed))]

    def _rows(self, query: str, *values: object) -> list[dict[str, Any]]:
        with self.transaction(writing=False) as db:
            return list(map(dict, db.execute(query, values)))

    def _failure(self, error: Exception) -> StoreFailed:
        cause = getattr(error, "strerror", None) or error
        return StoreFailed(
            f"cannot keep games in {self.folder / FILE_NAME}: {cause}. --data names another folder"
        )
