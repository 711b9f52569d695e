"""Games, with their seats, matches and reviews, in the database."""

import contextlib
import json
import zlib
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from crib_app.table.board import outcome, totals
from crib_app.table.database import Database
from crib_app.table.opponents import FRIENDS
from crib_app.table.stored_game import Match, NoSuchGame, Seat, StoredGame
from crib_env.errors import BadInput
from crib_records.record import parse_record
from crib_records.replay import RecordedGame

# Replaying a record takes far longer than a move, so this many games are kept replayed.
_CACHED_GAMES = {False: 500, True: 50}  # in play, and finished


class Store(Database):
    def __init__(self, folder: Path | None = None, read_only: bool = False) -> None:
        # By whether it is over, and then by id, each game with its record's text.
        self._replayed: dict[bool, dict[str, tuple[str, RecordedGame]]] = {False: {}, True: {}}
        super().__init__(folder, read_only)

    def finish_migration(self) -> None:
        """Games with friends were once filed under no names, and had no results for the guests."""
        for row in self.rows("SELECT DISTINCT game FROM seats WHERE opponent = ?", FRIENDS):
            with contextlib.suppress(BadInput):  # A damaged record says so when it is opened.
                self._save_seats(self.game(row["game"]))

    def add(self, stored: StoredGame) -> bool:
        """Keep a new game. Returns False, with nothing changed, if its id is taken."""
        record = stored.played.record
        query = """
            INSERT INTO games VALUES (
                :id, :started, '', :players, :target, :agent, 0, '', :match, :number, :seed_hash, :replay,
                :imported, 0
            )
        """
        columns = {
            "id": stored.id,
            "started": timestamp(record.started),
            "players": record.players,
            "target": record.target,
            "agent": stored.agent,
            "match": stored.match and stored.match.id,
            "number": stored.number,
            "seed_hash": record.seed_hash,
            "replay": record.rematch,
            "imported": stored.imported,
        }
        with self.transaction() as db:
            if self.value("SELECT 1 FROM games WHERE id = ?", stored.id):
                return False
            if stored.match:
                self.save_match(stored.match)
            db.execute(query, columns)
            db.execute("INSERT INTO records VALUES (?, '')", (stored.id,))
            self.save(stored)
        return True

    def game(self, game_id: str) -> StoredGame:
        """The caller's own copy of a game, to change and save within one `transaction`."""
        with self.transaction(writing=False):
            rows = self.rows("SELECT * FROM games JOIN records USING (id) WHERE id = ?", game_id)
            if not rows:
                raise NoSuchGame
            (game,) = rows
            seats = self.rows("SELECT seat, player, link, behind, removed FROM seats WHERE game = ?", game_id)
            match = following = None
            if game["match"]:
                match = self.match(game["match"])
                later = "SELECT id FROM games WHERE match = ? AND number > ? ORDER BY number LIMIT 1"
                following = self.value(later, match.id, game["number"])
            cached = self._replayed[False].get(game_id) or self._replayed[True].get(game_id)
        if cached and cached[0] == game["record"]:
            played = cached[1]
        else:
            played = RecordedGame(parse_record(game["record"]))
            self._remember(game_id, game["record"], played)
        people = {
            row["seat"]: Seat(row["player"], row["link"], bool(row["behind"]), bool(row["removed"]))
            for row in seats
        }
        flags = {name: bool(game[name]) for name in ("imported", "handed_over")}
        return StoredGame(
            game_id, played.clone(), game["agent"], people, match, game["number"], following, **flags
        )

    def load(self, game_id: str) -> RecordedGame:
        return self.game(game_id).played

    def save(self, stored: StoredGame) -> None:
        played = stored.played
        text = played.record.as_text()
        with self.transaction() as db:
            db.execute(
                "UPDATE games SET moved = ?, step = ?, scores = ?, handed_over = ? WHERE id = ?",
                (timestamp(), played.step, json.dumps(played.game.scores), stored.handed_over, stored.id),
            )
            db.execute("UPDATE records SET record = ? WHERE id = ?", (text, stored.id))
            self._save_seats(stored)
            if stored.match:
                self.save_match(stored.match)
        self._remember(stored.id, text, played.clone())

    def add_up(self, stored: StoredGame) -> None:
        """Keep each person's sums for a finished game, so that the history need not play it again."""
        with self.transaction() as db:
            for seat in stored.people:
                sums = totals(stored.played, seat)
                columns = ", ".join(f"{name} = :{name}" for name in sums)
                db.execute(
                    f"UPDATE seats SET {columns} WHERE game = :game AND seat = :seat",
                    sums | {"game": stored.id, "seat": seat},
                )

    def delete(self, game_id: str) -> None:
        """Delete a game for everyone. A match goes with its last game."""
        with self.transaction() as db:
            match = self.value("SELECT match FROM games WHERE id = ?", game_id)
            db.execute("DELETE FROM games WHERE id = ?", (game_id,))
            if match and not self.games_in(match):
                db.execute("DELETE FROM matches WHERE id = ?", (match,))

    def match(self, match_id: str) -> Match:
        (row,) = self.rows("SELECT * FROM matches WHERE id = ?", match_id)
        row |= {name: bool(row[name]) for name in ("skunks", "hints", "blind", "over")}
        row |= {name: json.loads(row[name]) for name in ("names", "results")}
        return Match(**row)

    def save_match(self, match: Match) -> None:
        query = """
            INSERT INTO matches
            VALUES (:id, :best_of, :skunks, :hints, :blind, :over, :rematch, :names, :results)
            ON CONFLICT (id) DO UPDATE
            SET over = :over, rematch = :rematch, names = :names, results = :results
        """
        lists = {"names": json.dumps(match.names), "results": json.dumps(match.results)}
        with self.transaction() as db:
            db.execute(query, asdict(match) | lists)

    def games_in(self, match_id: str) -> list[str]:
        """The ids of a match's games, in order."""
        return [
            row["id"] for row in self.rows("SELECT id FROM games WHERE match = ? ORDER BY number", match_id)
        ]

    def note_hint(self, game_id: str, seat: int) -> None:
        with self.transaction() as db:
            db.execute("UPDATE seats SET hints = hints + 1 WHERE game = ? AND seat = ?", (game_id, seat))

    def review(self, game_id: str) -> Any:
        """A game's stored review. None if there is none, or it is damaged."""
        packed = self.value("SELECT review FROM reviews WHERE id = ?", game_id)
        with contextlib.suppress(zlib.error, ValueError, TypeError):
            return json.loads(zlib.decompress(packed)) if packed else None

    def save_review(self, game_id: str, review: dict[str, Any]) -> None:
        """A seat that made no decision has no cost, where a cost of 0 would count as a flawless game."""
        packed = zlib.compress(json.dumps(review).encode())
        query = "UPDATE seats SET cost = ?, decisions = ?, judge = ? WHERE game = ? AND seat = ?"
        with self.transaction() as db:
            for seat, own in enumerate(review["seats"]):
                cost = own["cost"] if own["decisions"] else None
                db.execute(query, (cost, own["decisions"], review["judge"], game_id, seat))
            db.execute(
                "INSERT OR REPLACE INTO reviews SELECT id, ? FROM games WHERE id = ?", (packed, game_id)
            )

    def _save_seats(self, stored: StoredGame) -> None:
        query = """
            INSERT INTO seats (game, seat, player, link, behind, removed, opponent, outcome)
            VALUES (:game, :seat, :player, :link, :behind, :removed, :opponent, :outcome)
            ON CONFLICT (game, seat) DO UPDATE SET player = :player, link = :link, behind = :behind,
                removed = :removed, opponent = :opponent, outcome = :outcome
        """
        with self.transaction() as db:
            for seat, person in stored.people.items():
                filing = {"opponent": stored.filed_under(seat), "outcome": outcome(stored.played, seat)}
                db.execute(query, vars(person) | filing | {"game": stored.id, "seat": seat})
            if stored.match:  # A friend's seat may have gone to the agent.
                kept = ", ".join(map(str, stored.people))
                db.execute(f"DELETE FROM seats WHERE game = ? AND seat NOT IN ({kept})", (stored.id,))
            if stored.played.game.over:
                self.add_up(stored)

    def _remember(self, game_id: str, text: str, played: RecordedGame) -> None:
        """The text is what is trusted, so a save that is rolled back does no harm here."""
        with self._lock:
            self._replayed[False].pop(game_id, None)
            cache = self._replayed[played.game.over]
            cache[game_id] = (text, played)
            if len(cache) > _CACHED_GAMES[played.game.over]:
                del cache[next(iter(cache))]


def timestamp(time: datetime | None = None) -> str:
    """A time, by default now, as the database has it: text that sorts in order."""
    return (time or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="milliseconds")
