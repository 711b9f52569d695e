"""The routes of a player's seat in one game."""

from collections.abc import AsyncIterator, Callable
from typing import Annotated

from fastapi import APIRouter, Depends, Response
from fastapi.sse import EventSourceResponse
from pydantic import BaseModel, StrictInt

from crib_app.table.export import record_text
from crib_app.table.players import Player
from crib_app.table.stored_game import StoredGame
from crib_app.web import judged, limits
from crib_app.web.asking import AS_A_CHORE, AS_A_HINT, HEAVY, Asker, AtTable, Table
from crib_app.web.live import Watcher
from crib_app.web.refusals import refusal
from crib_app.web.replies import Done, Refused, Reply
from crib_app.web.reviews import Pending
from crib_app.web.routes.showing import options, shown
from crib_app.web.snapshots import Deal, Snapshot, last_deal
from crib_env.errors import BadInput
from crib_records.record import Cards

router = APIRouter(prefix="/api/games/{game_id}")


class Step(BaseModel, extra="forbid"):
    """`step` is that of the snapshot which the page acted on."""

    step: StrictInt


class Move(Step):
    cards: Cards


class Claim(Step):
    points: StrictInt


class ReviewAnswer(Reply):
    """The review or, until it is ready, how many of the game's decisions have been judged."""

    review: judged.Review | None = None
    done: int = 0
    total: int = 0


@router.get("")
async def look(game_id: str, table: AtTable, player: Asker) -> Snapshot:
    return await table.moves.run(player, lambda: shown(table, table.host.store.game(game_id), player))


@router.get("/poll")
async def poll(game_id: str, table: AtTable, player: Asker) -> Snapshot:
    """For a page with no stream. Like one, this marks the player present and sets the agent moving."""
    stored = await _own_game(table, game_id, player)
    table.live.polled(stored, player.id)
    return await table.moves.run(player, lambda: shown(table, stored, player))


async def _watch(game_id: str, table: AtTable, player: Asker) -> AsyncIterator[Watcher]:
    stored = await _own_game(table, game_id, player)
    watcher = Watcher(game_id, player.id)
    with table.live.watching(stored.table_id, watcher):
        yield watcher


@router.get("/events", response_class=EventSourceResponse)
async def events(
    game_id: str, table: AtTable, player: Asker, watcher: Annotated[Watcher, Depends(_watch)]
) -> AsyncIterator[Snapshot | Refused]:
    """The seat's whole snapshot, now and after each change, so that a missed one does not matter."""
    sent = None
    while not watcher.dismissed:
        watcher.changed.clear()
        try:
            now = await look(game_id, table, player)
        except BadInput as error:
            status, cause = refusal(error, player)
            yield Refused(error=cause, status=status)
            return
        if now != sent:
            yield now
        sent = now
        await watcher.changed.wait()
    if not table.live.closed:
        yield Refused(error=f"this seat is open in {limits.MAX_STREAMS} newer windows", status=429)


@router.post("/move")
async def move(game_id: str, asked: Move, table: AtTable, player: Asker) -> Snapshot:
    return await _act(
        table, game_id, player, lambda seat: table.host.move(game_id, seat, asked.step, asked.cards)
    )


@router.post("/claim")
async def claim(game_id: str, asked: Claim, table: AtTable, player: Asker) -> Snapshot:
    return await _act(
        table, game_id, player, lambda seat: table.host.claim(game_id, seat, asked.step, asked.points)
    )


@router.post("/next")
async def move_on(game_id: str, asked: Step, table: AtTable, player: Asker) -> Snapshot:
    return await _act(table, game_id, player, lambda seat: table.host.move_on(game_id, seat, asked.step))


@router.post("/resign")
async def resign(game_id: str, table: AtTable, player: Asker) -> Snapshot:
    return await _act(table, game_id, player, lambda seat: table.host.resign(game_id, seat))


@router.post("/advance")
async def advance(game_id: str, asked: Step, table: AtTable, player: Asker) -> Snapshot:
    """For a client that does not watch, and so takes the agent's moves one at a time."""
    stored = await _own_game(table, game_id, player)
    seat = stored.seat_of(player.id)
    return await table.live.thinking[stored.agent].run(
        player, lambda: shown(table, table.host.advance(game_id, seat, asked.step), player)
    )


@router.post("/retry")
async def retry(game_id: str, table: AtTable, player: Asker) -> Done:
    """Ask an agent that could not move to try again."""
    table.live.retry((await _own_game(table, game_id, player)).table_id)
    return Done()


@router.post("/hint", dependencies=[HEAVY, AS_A_HINT])
def hint(game_id: str, asked: Step, table: AtTable, player: Asker) -> judged.Hint:
    stored = table.host.store.game(game_id)
    return judged.hint_for(table.host.view_for_hint(stored, stored.seat_of(player.id), asked.step))


@router.get("/last-deal", dependencies=[AS_A_CHORE])
def look_back(game_id: str, table: AtTable, player: Asker) -> Deal:
    stored = table.host.store.game(game_id)
    return last_deal(stored, stored.seat_of(player.id))


@router.post("/review", dependencies=[AS_A_CHORE])
def review(game_id: str, table: AtTable, player: Asker) -> ReviewAnswer:
    found = table.reviews.ask(game_id, player.id)
    if isinstance(found, Pending):
        return ReviewAnswer(done=found.done, total=found.total)
    table.charge(player, limits.HEAVY_COST)
    stored = table.host.finished(game_id, player.id)
    choices = vars(options(table, stored, player))
    return ReviewAnswer(
        review=judged.review_from_seat(found, stored.played, stored.seat_of(player.id), choices)
    )


@router.get("/record", dependencies=[AS_A_CHORE])
def export(game_id: str, table: AtTable, player: Asker) -> Response:
    stored = table.host.finished(game_id, player.id)
    saved_as = {"Content-Disposition": f'attachment; filename="cribbage-{stored.id}.json"'}
    text = record_text(stored.played.record, stored.seat_of(player.id))
    return Response(text, media_type="application/json", headers=saved_as)


async def _own_game(table: Table, game_id: str, player: Player) -> StoredGame:
    stored = await table.moves.run(player, lambda: table.host.store.game(game_id))
    stored.seat_of(player.id)
    return stored


async def _act(table: Table, game_id: str, player: Player, action: Callable[[int], StoredGame]) -> Snapshot:
    """Do something in the player's seat, in one transaction with the check that it is still theirs."""

    def job() -> Snapshot:
        with table.host.store.transaction():
            stored = action(table.host.store.game(game_id).seat_of(player.id))
        return shown(table, stored, player)

    return await table.moves.run(player, job)
