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

from crib_env.deck.cards import RANKS, card_text, parse_card, parse_cards
from crib_env.engine.bits import rank_of
from crib_env.engine.checks import check_table, checked_scores
from crib_env.errors import BadInput
from crib_env.formats.files import parse_json, plain_keys, read_text, validated
from crib_env.formats.position import Number

VERSION = 3
VERSIONS = (1, 2, 3, "1", "2", "3")
MAX_BYTES = 256 * 1024
MAX_DEALS = 200
MAX_NAME = 40
MAX_SPEC = 200
MAX_NOTE = 600
MAX_NOTES = 3 * MAX_DEALS
MAX_REMARK = 2000
_ADDED_IN_2 = ("shuffle", "first_dealer", "muggins", "resigned", "start", "notes")
_ADDED_IN_3 = ("remark", "counts", "unsuited", "unplaced")

_known_card = functools.lru_cache(256)(parse_card)


def _card(value: Any) -> int:
    return _known_card(value) if isinstance(value, str) else parse_card(value)


def _card_list(value: Any) -> Any:
    return list(map(card_text, parse_cards(value))) if isinstance(value, str) else value


def _folded(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _one_line(value: Any) -> Any:
    """Names and remarks reach terminals, where a control character would be a command."""
    if not isinstance(value, str):
        return value
    if found := re.search("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff]", value):
        raise ValueError(f"it holds the control character {found[0]!a}")
    return " ".join(value.split())


def _not_a_number(value: Any) -> Any:
    """Pydantic would take 20261220 for seconds since 1970. Ten digits or more do mean that."""
    if re.fullmatch(r"\s*[-+]?[0-9]{1,9}(\.[0-9]*)?\s*", str(value)):
        raise ValueError("write a time with its zone, as in 2026-12-20T19:30:00Z")
    return value


Card = Annotated[int, BeforeValidator(_card), PlainSerializer(card_text)]
Cards = Annotated[list[Card], Field(max_length=6), BeforeValidator(_card_list)]
AnyCards = Annotated[list[Card], Field(max_length=52)]
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME), BeforeValidator(_one_line)]
Spec = Annotated[str, Field(max_length=MAX_SPEC), BeforeValidator(_one_line)]
Note = Annotated[str, Field(max_length=MAX_NOTE), BeforeValidator(_one_line)]
Remark = Annotated[str, Field(max_length=MAX_REMARK), BeforeValidator(_one_line)]
# Dates at the calendar's ends overflow when their time zone is changed.
Started = Annotated[
    AwareDatetime,
    Field(gt=datetime(1600, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC)),
    BeforeValidator(_not_a_number),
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

    # The rest is for a deal that was noted at a real board.
    # Whether the scores are the board's, and stand whatever the cards come to.
    as_pegged: StrictBool | None = None
    # Stand-ins for the cards that nobody noted, so that the rules can run. They are never counted.
    unseen: AnyCards | None = None
    # Cards that were noted by rank alone, so that their suits are stand-ins.
    unsuited: AnyCards | None = None
    # Cards that were seen in the crib, with no telling who threw them.
    unplaced: AnyCards | None = None
    # In the show's order, what each hand and the crib pegged, where the cards alone do not say.
    counts: list[Annotated[Number, Field(le=29)] | None] | None = Field(default=None, max_length=5)
    remark: Remark | None = None

    @property
    def kept(self) -> list[list[int]]:
        """By seat, the hand less its discards."""
        return [
            sorted(set(hand) - set(thrown)) for hand, thrown in zip(self.hands, self.discards, strict=True)
        ]

    @property
    def crib_cards(self) -> list[int]:
        thrown = [card for cards in self.discards for card in cards]
        return sorted(thrown if self.crib is None else [*thrown, self.crib])

    @property
    def show(self) -> list[tuple[int, list[int], bool]]:
        """Each count in its turn: who has it, its cards, and whether it is the crib."""
        players, kept = len(self.hands), self.kept
        seats = [(self.dealer + places) % players for places in range(1, players + 1)]
        return [*((seat, kept[seat], False) for seat in seats), (self.dealer, self.crib_cards, True)]

    def noted_count(self, turn: int) -> int | None:
        return self.counts[turn] if self.counts and turn < len(self.counts) else None

    def as_noted(self, card: int) -> str | None:
        """A card's text, or its rank alone if its suit was not noted. None for a stand-in."""
        if card in (self.unseen or ()):
            return None
        return RANKS[rank_of(card)] if card in (self.unsuited or ()) else card_text(card)

    @property
    def is_noted(self) -> bool:
        """Whether the cards alone fail to tell the deal."""
        return bool(self.as_pegged or self.unseen or self.unsuited or self.unplaced or self.counts)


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
    start: list[Number] | None = Field(default=None, max_length=4)  # by seat, before the first deal
    remark: Remark | None = None  # the writer's own words
    notes: list[Note] | None = Field(default=None, max_length=MAX_NOTES)  # what reading it brought up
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
        if self.seed and (self.start or any(deal.is_noted for deal in self.deals)):
            raise ValueError("a game dealt from a seed starts at 0, and has no miscounts or unseen cards")
        if self.muggins and self.version >= 3 and any(deal.is_noted for deal in self.deals):
            raise ValueError("a game with muggins has every card, and no miscounts but its claims")
        if self.shuffle not in (None, 1, 2):
            raise ValueError(f"the shuffle is 1 or 2, not {self.shuffle}")
        for key in _ADDED_IN_2 if self.version == 1 else ():
            if getattr(self, key) is not None:
                raise ValueError(f'"{key}" needs "version": 2')
        for key in _ADDED_IN_3 if self.version < 3 else ():
            if any(getattr(part, key, None) is not None for part in (self, *self.deals)):
                raise ValueError(f'"{key}" needs "version": 3')
        return self

    @property
    def keyed(self) -> bool:
        """Whether the seed deals by `shuffle.py`. In version 1 it dealt as the environments do."""
        return (self.shuffle or self.version) > 1

    @property
    def penalises_excess(self) -> bool:
        """Whether claiming too much costs points under muggins. Before version 3 it was free."""
        return self.version >= 3

    @property
    def remarks_and_notes(self) -> list[str]:
        by_deal = [
            f"Deal {number}: {deal.remark}" for number, deal in enumerate(self.deals, 1) if deal.remark
        ]
        return [*filter(None, [self.remark]), *by_deal, *(self.notes or ())]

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
    if version not in VERSIONS:
        raise BadInput(f"the record is of version {version!r:.40}, and this program reads up to {VERSION}")
    return validated(Record, given)
