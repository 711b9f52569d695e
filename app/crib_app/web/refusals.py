"""Errors as the page is told of them."""

import logging

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from crib_app.table.store import NoSuchGame, StaleMove, StoreFailed
from crib_env.errors import BadInput
from crib_records.notes.position import BadField


class NoLink(BadInput):
    def __init__(self) -> None:
        super().__init__("this link is not a seat at the table, or has been withdrawn: ask for a new one")


_STATUS: dict[type[Exception], int] = {NoLink: 401, NoSuchGame: 404, StaleMove: 409, StoreFailed: 503}


def refusal(request: Request, error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"][1:])) or "the request"
        return 422, f"{where:.60}: {fault['msg'].removeprefix('Value error, ')}"
    if isinstance(error, StoreFailed) and not request.app.state.private:  # The cause names the owner's files.
        logging.getLogger(__name__).error("%s", error)
        return 503, "the table could not do that, and its terminal says why"
    return _STATUS.get(type(error), 400), str(error)


async def refuse(request: Request, error: Exception) -> JSONResponse:
    status, cause = refusal(request, error)
    place = {"field": error.field, "choices": error.choices} if isinstance(error, BadField) else {}
    return JSONResponse({"error": cause.encode(errors="backslashreplace").decode()} | place, status)
