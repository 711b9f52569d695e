"""New games: the terms that a person chooses, and the first deal from a fresh shuffle."""

import hashlib
import secrets
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, Field, StrictBool, StrictInt

from crib_app.table.opponents import seat_name
from crib_env.engine.checks import check_table
from crib_env.errors import BadInput
from crib_env.formats.files import validated
from crib_records.record import MAX_NAME, MAX_SPEC, VERSION, Record, hash_of_seed
from crib_records.replay import RecordedGame


class Terms(BaseModel, extra="forbid"):
    """What a person chooses for a game or a match, in which they have seat 0."""

    players: StrictInt = 2
    target: StrictInt = 121
    opponent: str | None = Field(default=None, max_length=MAX_SPEC)
    name: str = Field(default="", max_length=MAX_NAME)
    friends: list[StrictInt] = Field(default=[], max_length=3)  # their seats
    best_of: StrictInt = 1
    skunks: StrictBool = False
    muggins: StrictBool = False
    hints: StrictBool = False  # between people

    def check(self) -> None:
        check_table(self.players, self.target)
        if self.best_of not in (1, 3, 5, 7):
            raise BadInput(f"a match is the best of 3, 5 or 7 games, not {self.best_of}")
        if not set(self.friends) <= set(range(1, self.players)):
            raise BadInput(f"friends have seats from 1 to {self.players - 1}, not {self.friends}")

    def names(self, agent: str) -> list[str]:
        """A name for each seat, until friends come and give their own."""
        names = [self.name.strip() or ("Host" if self.friends else "You"), *other_names(self.players, agent)]
        if self.friends and self.players == 2:
            names[1] = "Friend"
        elif self.friends and self.players == 4:  # "Partner" would be true only for the host.
            names[2] = "North"
        return names


def other_names(players: int, agent: str) -> list[str]:
    """The names of the agent's seats, from the person's left."""
    return {2: [seat_name(agent)], 3: ["West", "East"], 4: ["West", "Partner", "East"]}[players]


def dealt(**fields: Any) -> RecordedGame:
    """A game whose record has these fields, and a new seed unless they give one."""
    seed = fields.get("seed") or secrets.token_hex(16)
    sealed: dict[str, Any] = {
        "started": datetime.now(UTC),
        "seed": seed,
        "seed_hash": hash_of_seed(seed),
        "deals": [],
    }
    return RecordedGame(validated(Record, {"version": VERSION} | fields | sealed))


def id_of(record: Record, salt: str = "") -> str:
    """An id that a game shares with its export, so that importing one twice counts it once."""
    cards = record.seed_hash if record.started and record.seed_hash else record.as_text()
    return hashlib.sha256(f"{record.started} {record.seat} {cards}{salt}".encode()).hexdigest()[:16]
