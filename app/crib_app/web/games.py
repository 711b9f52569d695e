"""The owner's routes for starting and deleting games."""

from fastapi import APIRouter

from crib_app.table.host import Terms
from crib_app.web.seat import Step, Table
from crib_app.web.snapshots import Json
from crib_env.errors import BadInput


def game_routes(table: Table) -> APIRouter:
    router, host = APIRouter(prefix="/api"), table.host

    @router.post("/games", status_code=201)
    def start(terms: Terms) -> Json:
        if terms.friends and not table.share_url:
            raise BadInput("friends cannot reach this table: start it with crib play --share")
        return {"id": host.start(terms)}

    @router.delete("/games/{game_id}")
    def delete(game_id: str) -> Json:
        host.delete(game_id)
        return {}

    @router.post("/games/{game_id}/advance")
    def advance(game_id: str, asked: Step) -> Json:
        """For a client that follows no events, and so takes the agents' moves one at a time."""
        sitting = host.advance(game_id, asked.step)
        return table.shown(sitting, sitting.owner)

    @router.post("/games/{game_id}/rematch", status_code=201)
    def rematch(game_id: str) -> Json:
        return {"id": host.rematch(game_id)}

    return router
