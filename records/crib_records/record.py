"""A game as a file: the cards dealt and every move. `replay.py` checks one against the rules."""

import functools
import hashlib
import json
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import pydantic
from pydantic import AwareDatetime, BeforeValidator, Field, PlainSerializer, StrictBool

from crib_env.deck.cards import card_text, parse_card, parse_cards
from crib_env.engine.checks import check_table, checked_scores
from crib_env.errors import BadInput
from crib_env.formats.files import parse_json, plain_keys, read_text, validated
from crib_env.formats.position import Number

VERSION = 2
MAX_BYTES = 256 * 1024
MAX_DEALS = 200
MAX_NAME = 40
MAX_SPEC = 200
_ADDED_IN_2 = ("shuffle", "first_dealer", "muggins", "resigned", "start", "notes")

_known_card = functools.lru_cache(256)(parse_card)


def _card(value: Any) -> int:
    return _known_card(value) if isinstance(value, str) else parse_card(value)


def _card_list(value: Any) -> Any:
    return list(map(card_text, parse_cards(value))) if isinstance(value, str) else value


def _folded(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _one_line(value: Any) -> Any:
    """Names reach terminals, where a control character would be a command."""
    if not isinstance(value, str):
        return value
    if found := re.search("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff]", value):
        raise ValueError(f"it holds the control character {found[0]!a}")
    return " ".join(value.split())


Card = Annotated[int, BeforeValidator(_card), PlainSerializer(card_text)]
Cards = Annotated[list[Card], Field(max_length=6), BeforeValidator(_card_list)]
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME), BeforeValidator(_one_line)]
Spec = Annotated[str, Field(max_length=MAX_SPEC), BeforeValidator(_one_line)]
Note = Annotated[str, Field(max_length=600), BeforeValidator(_one_line)]
# Dates at the calendar's ends overflow when their time zone is changed.
Started = Annotated[
    AwareDatetime, Field(gt=datetime(1600, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC))
]
Seed = Annotated[str, Field(pattern="^[0-9a-f]{32}$"), BeforeValidator(_folded)]
SeedHash = Annotated[str, Field(pattern="^[0-9a-f]{64}$"), BeforeValidator(_folded)]


class _Part(pydantic.BaseModel, extra="forbid"):
    @pydantic.model_validator(mode="before")
    @classmethod
    def _fold_keys(cls, given: Any) -> Any:
        return plain_keys(given)


class Deal(_Part):
    dealer: Number
    hands: list[Cards] = Field(max_length=4)  # by seat, as dealt
    starter: Card
    crib: Card | None = None  # from the deck, with three players
    discards: list[Cards] = Field(max_length=4)  # by seat
    plays: list[tuple[Number, Card]] = Field(default=[], max_length=16)
    claims: list[Number] | None = Field(default=None, max_length=5)  # under muggins, in the show's order
    scores: list[Number] | None = Field(default=None, max_length=4)  # by seat, after the last move
    as_pegged: StrictBool | None = (
        None  # The scores are a real board's, and stand whatever the cards come to.
    )
    unseen: list[Card] | None = Field(default=None, max_length=52)  # made up, for cards that nobody noted


class Record(_Part):
    version: Number
    players: Number
    target: Number
    names: list[Name] = Field(max_length=4)
    seat: Number = 0  # whose record it is
    opponent: Spec = ""  # a label, never loaded
    started: Started | None = None
    seed: Seed | None = None
    seed_hash: SeedHash | None = None
    rematch: StrictBool = False  # the seed was known from an earlier game
    shuffle: Number | None = None  # the version whose shuffle dealt the cards, if not the record's own
    first_dealer: Number | None = None  # where there was no cut for deal, as later in a match
    muggins: StrictBool | None = None
    resigned: Number | None = None  # the seat that did, after the last move
    start: list[Number] | None = Field(
        default=None, max_length=4
    )  # by seat, the scores before the first deal
    notes: list[Note] | None = Field(
        default=None, max_length=3 * MAX_DEALS
    )  # what was supposed in reading it
    deals: list[Deal] = Field(max_length=MAX_DEALS)

    @pydantic.model_validator(mode="after")
    def _fits_the_table(self) -> "Record":
        check_table(self.players, self.target)
        if len(self.names) != self.players:
            raise ValueError(f"there are {self.players} players but {len(self.names)} names")
        for seat in (self.seat, self.first_dealer, self.resigned):
            if seat is not None and seat >= self.players:
                raise ValueError(f"there is no seat {seat} with {self.players} players")
        if self.start is not None:
            checked_scores(self.start, self.players, self.target)
        if self.seed and (self.start or any(deal.as_pegged or deal.unseen for deal in self.deals)):
            raise ValueError("a game dealt from a seed starts at 0, and has no miscounts or unseen cards")
        if self.shuffle not in (None, 1, 2):
            raise ValueError(f"the shuffle is 1 or 2, not {self.shuffle}")
        for key in _ADDED_IN_2 if self.version == 1 else ():
            if getattr(self, key) is not None:
                raise ValueError(f'"{key}" needs "version": 2')
        return self

    @property
    def keyed(self) -> bool:
        """Whether the seed deals by `shuffle.py`. In version 1 it dealt as the environments do."""
        return (self.shuffle or self.version) > 1

    def as_text(self) -> str:
        """JSON with a line for each deal."""
        head = self.model_dump(mode="json", exclude_none=True)
        deals = ",\n".join(f"    {json.dumps(deal)}" for deal in head.pop("deals"))
        lines = "".join(f"  {json.dumps(key)}: {json.dumps(value)},\n" for key, value in head.items())
        return f'{{\n{lines}  "deals": [\n{deals}\n  ]\n}}\n'


def hash_of_seed(seed: str) -> str:
    return hashlib.sha256(seed.encode("ascii")).hexdigest()


def read_record(path: Path) -> Record:
    return parse_record(read_text(path, MAX_BYTES))


def parse_record(text: str) -> Record:
    """A well-formed record. Whether its moves were possible is not checked here."""
    given = parse_json(text)
    if not isinstance(given, dict):
        raise BadInput("a record is a JSON object, as the table exports it")
    version = plain_keys(given).get("version")
    if version is None:
        raise BadInput(f'this is not a game record: it has no "version": {VERSION}')
    if version not in (1, 2, "1", "2"):
        raise BadInput(f"the record is of version {version!s:.20}, and this program reads up to {VERSION}")
    return validated(Record, given)
