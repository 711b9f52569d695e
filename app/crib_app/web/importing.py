"""The owner's routes for bringing games in."""

from typing import Any

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from crib_app.table.opponents import level_name
from crib_app.table.store import Store
from crib_app.web.asking import Asker, AtTable
from crib_env.formats.files import decode_text
from crib_records.notes.game import read_game
from crib_records.record import MAX_BYTES, Record, parse_record
from crib_records.scoresheet import scoresheet

_COMPARED = 200

router = APIRouter(prefix="/api")


@router.post("/records")
async def add_record(request: Request, table: AtTable, player: Asker) -> dict[str, Any]:
    def add(text: str) -> dict[str, Any]:
        record = read_game(text).record
        game_id, new = table.host.add_record(player.id, record)
        like = earlier_draft(table.host.store, player.id, game_id, record) if new else None
        return {"id": game_id, "new": new, "notes": record.notes or [], "like": like}

    return await run_in_threadpool(add, await _text_of(request))


@router.post("/records/check")
async def check_record(request: Request) -> dict[str, Any]:
    """How a game that is being entered stands. Nothing is kept."""
    played = await run_in_threadpool(read_game, await _text_of(request))
    return {"deals": [line.as_json() for line in scoresheet(played)], "over": played.game.over}


async def _text_of(request: Request) -> str:
    if int(request.headers.get("content-length", "0")) > MAX_BYTES:
        raise HTTPException(
            413, f"that is over the limit of {MAX_BYTES:,} bytes, far more than any game needs"
        )
    return decode_text(await request.body())


def earlier_draft(store: Store, player: int, game_id: str, record: Record) -> dict[str, Any] | None:
    """Another written game that this one looks like a correction of."""
    query = """
        SELECT id, started, opponent, record FROM own_games JOIN records USING (id)
        WHERE player = ? AND written AND id != ? AND players = ? ORDER BY moved DESC LIMIT ?
    """
    parts = _parts(record)
    for row in store.rows(query, player, game_id, record.players, _COMPARED) if record.seed is None else ():
        pairs = [
            pair for pair in zip(parts, _parts(parse_record(row.pop("record"))), strict=False) if all(pair)
        ]
        if 2 * sum(one == other for one, other in pairs) >= len(pairs) > 1:
            return row | {"level": level_name(row["opponent"])}
    return None


def _parts(record: Record) -> list[list[int]]:
    """The ranks of each hand and of each play, where they were noted."""
    return [
        [card // 4 for card in cards if card not in (deal.unseen or ())]
        for deal in record.deals
        for cards in (*map(sorted, deal.hands), *map(sorted, deal.discards), [card for _, card in deal.plays])
    ]
