"""The routes for becoming a player, and for the links that lead to a seat or to another device."""

from typing import Annotated

import segno
from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from crib_app.table import seating
from crib_app.table.players import Player
from crib_app.web.asking import AS_A_CHORE, Anyone, Asker, AtTable, Table
from crib_app.web.refusals import Forbidden
from crib_app.web.replies import Done, Reply
from crib_app.web.routes.games import check_reachable
from crib_env.errors import BadInput
from crib_records.record import Name

router = APIRouter(prefix="/api", dependencies=[AS_A_CHORE])


class Introduction(BaseModel, extra="forbid"):
    name: Name


class Opening(BaseModel, extra="forbid"):
    link: Annotated[str, Field(max_length=200)]  # the secret at the end of its address
    name: Name | None = None


class Me(Reply):
    known: bool  # The request had a player's token.
    name: str
    owner: bool
    may_start: bool
    open: bool  # Any visitor may play here.
    blind: bool


class Welcome(Reply):
    token: str | None  # None if the browser keeps the one that it has
    game: str | None = None


class Link(Reply):
    url: str
    qr: str


class LinkTarget(Reply):
    """What a link would do. Only one of these is given."""

    host: str | None = None  # who has kept a seat
    player: str | None = None  # whom this browser would become
    game: str | None = None  # where the player who has used it sits


@router.get("/me")
def me(table: AtTable, player: Anyone) -> Me:
    return Me(
        known=player is not None,
        name=table.players.name_of(player) if player else "",
        owner=player is not None and player.owner,
        may_start=player is not None and table.may_start(player),
        open=table.open,
        blind=table.host.opponents.blind,
    )


@router.post("/me")
def rename(asked: Introduction, table: AtTable, player: Asker) -> Done:
    table.players.rename(player, asked.name)
    return Done()


@router.post("/players", status_code=201)
def sign_up(asked: Introduction, table: AtTable, request: Request) -> Welcome:
    if not table.open:
        raise Forbidden("this table is by invitation: ask its owner for a link")
    return Welcome(token=_new_player(table, request, asked.name)[1])


@router.post("/me/link", status_code=201)
def device_link(table: AtTable, player: Asker, request: Request) -> Link:
    if player.owner:
        raise Forbidden("the owner's token is in the address that the command prints, and no link carries it")
    return _link(table, request, table.players.new_device_link(player))


@router.post("/link")
def look_at_link(asked: Opening, table: AtTable, player: Anyone) -> LinkTarget:
    if holder := table.players.behind_device_link(asked.link):
        return LinkTarget(player=table.players.name_of(holder))
    game, _, accepted_by = seating.invitation(table.host, asked.link, player.id if player else None)
    return LinkTarget(game=game.id) if accepted_by else LinkTarget(host=game.names[game.host_seat])


@router.post("/link/use")
def use_link(asked: Opening, table: AtTable, player: Anyone, request: Request) -> Welcome:
    if token := table.players.use_device_link(asked.link):
        return Welcome(token=token)
    with table.host.store.transaction():
        seating.invitation(table.host, asked.link, player.id if player else None)
        if asked.name is None:
            raise BadInput("give a name to take the seat")
        if player is None:
            player, token = _new_player(table, request, asked.name)
        table.players.rename(player, asked.name)
        return Welcome(token=token, game=seating.accept(table.host, asked.link, player.id, asked.name))


@router.post("/games/{game_id}/seats/{seat}/link", status_code=201)
def invite(
    game_id: str, seat: int, table: AtTable, player: Asker, request: Request, unseat: bool = False
) -> Link:
    table.host.store.game(game_id).seat_of(player.id)
    check_reachable(table)
    return _link(table, request, seating.invite(table.host, game_id, player.id, seat, unseat))


@router.delete("/games/{game_id}/seats/{seat}/link")
def withdraw(game_id: str, seat: int, table: AtTable, player: Asker) -> Done:
    seating.withdraw(table.host, game_id, player.id, seat)
    return Done()


@router.post("/games/{game_id}/seats/{seat}/agent")
def hand_to_agent(game_id: str, seat: int, table: AtTable, player: Asker) -> Done:
    seating.hand_to_agent(table.host, game_id, player.id, seat)
    return Done()


def _new_player(table: Table, request: Request, name: str) -> tuple[Player, str]:
    table.newcomers.spend(request.client.host if request.client else None)
    return table.players.add(name)


def _link(table: Table, request: Request, secret: str) -> Link:
    # An open table may be behind any proxy, and the page that asks knows best where it is.
    page = table.share_url or request.headers.get("referer", str(request.base_url))[:500].partition("#")[0]
    # Browsers send no fragment, so the secret is in no proxy's log of addresses.
    url = f"{page}#/join?seat={secret}"
    return Link(url=url, qr=segno.make_qr(url).svg_data_uri(light="#fff", omitsize=True))
