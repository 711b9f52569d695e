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
from crib_app.table.board import filed_under, outcome, totals
from crib_app.table.sitting import Match, Seat, Sitting
from crib_env.errors import BadInput
from crib_env.formats.files import user_path
from crib_records.record import parse_record
from crib_records.replay import RecordedGame

FILE_NAME = "games.sqlite"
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
        game = (sitting.id, started, record.players, record.target, filed_under(record), record.seat)
        with self.transaction() as db:
            if self.rows("SELECT 1 FROM games WHERE id = ?", sitting.id):
                return False
            if match:
                terms = (match.id, match.agent, match.best_of, match.skunks, match.hints)
                db.execute("INSERT OR IGNORE INTO matches VALUES (?,?,?,?,?,'[]')", terms)
            place = (match and match.id, sitting.number, record.seed_hash, record.rematch)
            columns = (
                "id, started, players, target, opponent, seat, match, number, seed_hash, replay, step, scores"
            )
            db.execute(f"INSERT INTO games ({columns}) VALUES (?,?,?,?,?,?,?,?,?,?,0,'')", game + place)
            db.execute("INSERT INTO records VALUES (?, '')", (sitting.id,))
            self.save(sitting)
        return True

    def sitting(self, game_id: str) -> Sitting:
        """The caller's own copy, to change and save within one `transaction`."""
        with self.transaction(writing=False):
            rows = self.rows("SELECT * FROM games JOIN records USING (id) WHERE id = ?", game_id)
            if not rows:
                raise NoSuchGame
            game = rows[0]
            match = self._match(game["match"]) if game["match"] else None
            later = "SELECT id FROM games WHERE match = ? AND number > ? ORDER BY number LIMIT 1"
            following = self.rows(later, game["match"], game["number"]) if match else []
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
            if played.game.over:
                self.add_up(sitting.id, played)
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

    def add_up(self, game_id: str, played: RecordedGame | None = None) -> None:
        """Keep a finished game's sums, so that the history need not play it again."""
        try:
            sums = totals(played or self.load(game_id))
        except BadInput:  # A damaged record says so when it is opened, and does not stop the history.
            sums = {"spread": 0}
        with self.transaction() as db:
            db.execute(
                f"UPDATE games SET {', '.join(f'{name} = :{name}' for name in sums)} WHERE id = :id",
                sums | {"id": game_id},
            )

    def delete(self, game_id: str) -> str | None:
        """Returns the game's match, which goes with its last game, and takes its links with it."""
        with self.transaction() as db:
            if not (rows := self.rows("SELECT match FROM games WHERE id = ?", game_id)):
                raise NoSuchGame
            match: str | None = rows[0]["match"]
            db.execute("DELETE FROM games WHERE id = ?", (game_id,))
            if match and not self.latest_in(match):
                db.execute("DELETE FROM matches WHERE id = ?", (match,))
            self._replayed.pop(game_id, None)
        return match

    def seat_of(self, link: str) -> tuple[str, int] | None:
        """The match and the seat whose token has this hash."""
        rows = self.rows("SELECT match, seat FROM seats WHERE link = ?", link)
        return (rows[0]["match"], rows[0]["seat"]) if rows else None

    def latest_in(self, match: str) -> str | None:
        rows = self.rows("SELECT id FROM games WHERE match = ? ORDER BY number DESC LIMIT 1", match)
        return rows[0]["id"] if rows else None

    def review(self, game_id: str) -> Any:
        """None if there is none, or it is damaged."""
        rows = self.rows("SELECT review FROM reviews WHERE id = ?", game_id)
        with contextlib.suppress(zlib.error, ValueError, TypeError):
            return json.loads(zlib.decompress(rows[0]["review"])) if rows else None

    def save_review(self, game_id: str, review: dict[str, Any], seat: int) -> None:
        packed, own = zlib.compress(json.dumps(review).encode()), review["seats"][seat]
        summary = (own["cost"], own["decisions"], review["judge"], game_id)
        with self.transaction() as db:
            if db.execute(
                "UPDATE games SET cost = ?, decisions = ?, judge = ? WHERE id = ?", summary
            ).rowcount:
                db.execute("INSERT OR REPLACE INTO reviews VALUES (?, ?)", (game_id, packed))

    def count(self, opponent: str | None = None) -> int:
        return int(
            self.rows("SELECT count(*) AS games FROM games WHERE coalesce(? = opponent, 1)", opponent)[0][
                "games"
            ]
        )

    def latest(
        self, limit: int, skip: int = 0, unfinished: bool = False, opponent: str | None = None
    ) -> list[dict[str, Any]]:
        """A game that was written down cannot be carried on, so it is never `unfinished`."""
        query = """
            SELECT id, started, players, target, opponent, seat, step, scores, outcome, cost, match, number,
                replay, seed_hash IS NULL AS written
            FROM games WHERE (NOT ? OR outcome IS NULL AND NOT written) AND coalesce(? = opponent, 1)
            ORDER BY started DESC LIMIT ? OFFSET ?
        """
        rows = self.rows(query, unfinished, opponent, limit, skip)
        return [row | {"scores": json.loads(row["scores"])} for row in rows]

    def _match(self, match_id: str) -> Match:
        seats = {
            row["seat"]: Seat(row["link"], bool(row["joined"]), bool(row["behind"]))
            for row in self.rows("SELECT * FROM seats WHERE match = ?", match_id)
        }
        row = self.rows("SELECT * FROM matches WHERE id = ?", match_id)[0]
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

    def rows(self, query: str, *values: object) -> list[dict[str, Any]]:
        with self.transaction(writing=False) as db:
            return list(map(dict, db.execute(query, values)))

    def _failure(self, error: Exception) -> StoreFailed:
        cause = getattr(error, "strerror", None) or error
        return StoreFailed(
            f"cannot keep games in {self.folder / FILE_NAME}: {cause}. --data names another folder"
        )
