"""Errors as the page is told of them."""

import logging

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from crib_app.table.database import StoreFailed
from crib_app.table.host import StaleMove
from crib_app.table.players import Player
from crib_app.table.seating import DeadLink, SeatTaken
from crib_app.table.stored_game import NoSuchGame
from crib_app.web.queues import Busy
from crib_env.errors import BadInput
from crib_records.notes.position import BadField


class Forbidden(BadInput):
    """The table knows who is asking, and this is not theirs to do."""


_STATUS: dict[type[Exception], int] = {
    Forbidden: 403,
    NoSuchGame: 404,
    StaleMove: 409,
    SeatTaken: 409,
    DeadLink: 410,
    Busy: 429,
    StoreFailed: 503,
}


def refusal(error: Exception, player: Player | None) -> tuple[int, str]:
    """The status and the words for an error."""
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"][1:])) or "the request"
        return 422, f"{where:.60}: {fault['msg'].removeprefix('Value error, ')}"
    if isinstance(error, StoreFailed) and not (player and player.owner):  # The cause names the owner's files.
        logging.getLogger(__name__).error("%s", error)
        return 503, "the table could not do that, and its terminal says why"
    return _STATUS.get(type(error), 400), str(error)


async def refuse(request: Request, error: Exception) -> JSONResponse:
    status, cause = refusal(error, request.scope["state"].get("player"))
    place = {"field": error.field, "choices": error.choices} if isinstance(error, BadField) else {}
    headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}.get(status)
    return JSONResponse({"error": cause.encode(errors="backslashreplace").decode()} | place, status, headers)
