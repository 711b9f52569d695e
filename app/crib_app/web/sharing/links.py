"""The owner's routes for friends' seats."""

import segno
from fastapi import APIRouter

from crib_app.table import seating
from crib_app.web.seat import Table
from crib_app.web.snapshots import Json
from crib_env.errors import BadInput


def link_routes(table: Table) -> APIRouter:
    router = APIRouter(prefix="/api/games/{game_id}/seats/{seat}")

    @router.post("/link", status_code=201)
    def new_link(game_id: str, seat: int) -> Json:
        if table.share_url is None:
            raise BadInput("friends cannot reach this table: start it with crib play --share")
        # Browsers send no fragment, so the token is in no proxy's log of addresses.
        url = f"{table.share_url}#/join?seat={seating.new_link(table.host, game_id, seat)}"
        return {"url": url, "qr": segno.make_qr(url).svg_data_uri(light="#fff", omitsize=True)}

    @router.delete("/link")
    def withdraw(game_id: str, seat: int) -> Json:
        seating.withdraw_link(table.host, game_id, seat)
        return {}

    @router.post("/agent")
    def hand_to_agent(game_id: str, seat: int) -> Json:
        seating.hand_to_agent(table.host, game_id, seat)
        return {}

    return router
