"""The owner's routes for bringing games in, from files or from Enter a game, and for reopening one."""

import contextlib
import tempfile
from typing import IO

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from crib_app.table.database import StoreFailed
from crib_app.table.host import Host
from crib_app.table.opponents import level_name
from crib_app.table.store import Store
from crib_app.web.asking import Asker, AtTable
from crib_app.web.replies import Reply
from crib_app.web.sheets import DealSheet, deal_sheets
from crib_env.errors import BadInput
from crib_env.formats.files import decode_text
from crib_records.archive import records_in
from crib_records.notes.drafts import is_draft_of, notes_of
from crib_records.notes.game import read_game
from crib_records.record import MAX_BYTES, Record, parse_record

_GAMES_COMPARED = 200
_REFUSALS_NAMED = 20

router = APIRouter(prefix="/api")


class EarlierDraft(Reply):
    id: str
    started: str
    opponent: str
    level: str


class Imported(Reply):
    id: str
    new: bool
    notes: list[str]
    like: EarlierDraft | None


class ImportedZip(Reply):
    added: int
    already_here: int
    refused: int
    causes: list[str]  # for the first few files that were refused


class DealNotes(Reply):
    """A deal as a person would write it. What was not noted is empty."""

    dealer: int
    hands: list[str]
    discards: list[str]
    crib: str
    starter: str
    plays: list[tuple[int, str]]  # a seat, and its card or "go"
    crib_points: str
    scores: str
    remark: str


class GameNotes(Reply):
    players: int
    target: int
    names: list[str]
    opponent: str
    started: str | None
    start: str
    remark: str | None
    deals: list[DealNotes]


class GameSoFar(Reply):
    deals: list[DealSheet]
    over: bool
    deal_over: bool  # The last deal has been counted to its end.
    notes: list[str]
    as_read: GameNotes


@router.post("/records")
async def add_record(request: Request, table: AtTable, player: Asker, replaces: str = "") -> Imported:
    """Keep a game. `replaces` is the noted game that this one was made from, by mending or carrying on."""

    def add(text: str) -> Imported:
        host = table.host
        record = read_game(text).record
        with host.store.transaction():
            game_id, new = host.add_record(player.id, record)
            noted = "SELECT 1 FROM own_games WHERE id = ? AND player = ? AND written"
            if replaces != game_id and host.store.value(noted, replaces, player.id):
                host.delete(replaces, player.id)
        like = earlier_draft(host.store, player.id, game_id, record) if new and not replaces else None
        return Imported(id=game_id, new=new, notes=record.remarks_and_notes, like=like)

    return await run_in_threadpool(add, await _text_of(request))


@router.post("/records/zip")
async def add_records(request: Request, table: AtTable, player: Asker) -> ImportedZip:
    """Keep each game in a zip file, such as Export all gives. One that is refused does not stop the rest."""
    with tempfile.TemporaryFile() as file:
        async for chunk in request.stream():
            file.write(chunk)
        return await run_in_threadpool(_add_all, table.host, player.id, file)


@router.post("/records/check")
async def check_record(request: Request) -> GameSoFar:
    """How a game that is being entered stands. Nothing is kept."""
    played = await run_in_threadpool(read_game, await _text_of(request))
    return GameSoFar(
        deals=deal_sheets(played),
        over=played.game.over,
        deal_over=played.game.deal_over,
        notes=played.record.notes or [],
        as_read=GameNotes.model_validate(notes_of(played)),
    )


@router.get("/games/{game_id}/notes")
def reopen(game_id: str, table: AtTable, player: Asker) -> GameNotes:
    return GameNotes.model_validate(notes_of(table.host.finished(game_id, player.id).played))


def earlier_draft(store: Store, player: int, game_id: str, record: Record) -> EarlierDraft | None:
    """Another noted game that this one looks like a correction of."""
    query = """
        SELECT id, started, opponent, record FROM own_games JOIN records USING (id)
        WHERE player = ? AND written AND id != ? AND players = ? ORDER BY moved DESC LIMIT ?
    """
    for row in [] if record.seed else store.rows(query, player, game_id, record.players, _GAMES_COMPARED):
        with contextlib.suppress(BadInput):  # A damaged record says so when it is opened.
            if is_draft_of(parse_record(row.pop("record")), record):
                return EarlierDraft(level=level_name(row["opponent"]), **row)
    return None


def _add_all(host: Host, player: int, file: IO[bytes]) -> ImportedZip:
    tally = ImportedZip(added=0, already_here=0, refused=0, causes=[])
    for name, read in records_in(file):
        try:
            _, new = host.add_record(player, read_game(read()).record)
        except StoreFailed:
            raise
        except BadInput as error:
            tally.refused += 1
            if tally.refused <= _REFUSALS_NAMED:
                tally.causes.append(f"{name:.100}: {error}".encode(errors="backslashreplace").decode())
        else:
            tally.added += new
            tally.already_here += not new
    return tally


async def _text_of(request: Request) -> str:
    if int(request.headers.get("content-length", "0")) > MAX_BYTES:
        raise HTTPException(413, f"that is over the limit of {MAX_BYTES:,} bytes, far more than a game needs")
    return decode_text(await request.body())
