"""The table's web application, and the loopback server that runs it."""

import contextlib
import errno
import mimetypes
import os
import socket
import threading
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from crib_agents.analysis import analyze
from crib_app.table.host import Host
from crib_app.table.store import NoSuchGame, StaleMove, StoreFailed
from crib_app.web import practice
from crib_app.web.games import game_routes
from crib_app.web.guard import Guard
from crib_app.web.reviews import Reviews
from crib_env.engine.game import Game
from crib_env.engine.reading import View
from crib_env.errors import BadInput
from crib_env.kernels.compiled import on_first_compile

DEFAULT_PORT = 8121
_PORTS_TO_TRY = 20
_STATUS = {NoSuchGame: 404, StaleMove: 409, StoreFailed: 503}


def create_app(host: Host, players: int = 2, target: int = 121) -> FastAPI:
    """`players` and `target` are what the page offers first."""
    reviews, compiling, ready = Reviews(host), threading.Event(), threading.Event()

    def warm_up() -> None:
        on_first_compile(compiling.set)
        try:
            with contextlib.suppress(BadInput):  # The page is told of it when it asks for a game.
                _first_moves(host, players)
        finally:
            ready.set()

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        threading.Thread(target=warm_up, daemon=True).start()
        yield
        reviews.close()

    app = FastAPI(lifespan=lifespan, openapi_url=None)

    @app.get("/api/table")
    async def table() -> dict[str, Any]:
        return {
            "ready": ready.is_set(),
            "compiling": compiling.is_set() and not ready.is_set(),
            "levels": [
                {"opponent": label} | level._asdict() for label, level in host.opponents.levels.items()
            ],
            "offered": {"opponent": host.opponents.default, "players": players, "target": target},
        }

    app.include_router(game_routes(host, reviews))
    app.include_router(practice.router)
    # Windows takes these from its registry, where they are often wrong, and browsers then refuse the files.
    for suffix, kind in {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}.items():
        mimetypes.add_type(kind, suffix)
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "page", html=True))
    for refusal in (BadInput, RequestValidationError, HTTPException):
        app.add_exception_handler(refusal, _refuse)
    app.add_middleware(Guard)
    return app


def listen(port: int | None) -> socket.socket:
    """A socket on loopback: at `port`, or else at the first free one from the default."""
    # A steady port keeps the page's settings, which the browser stores by address.
    for candidate in [*range(DEFAULT_PORT, DEFAULT_PORT + _PORTS_TO_TRY), 0] if port is None else [port]:
        try:
            listener = socket.create_server(("127.0.0.1", candidate), backlog=256)
        except OSError as error:
            cause = "it is in use" if error.errno == errno.EADDRINUSE else os.strerror(error.errno or 0)
        else:
            # Connections inherit this. Without it, each reply waits 40 ms between its head and its body.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise BadInput(f"cannot open port {port or 0}: {cause}. Choose another, or leave --port out")


def serve(app: FastAPI, listener: socket.socket) -> None:
    """Until Ctrl-C."""
    config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=2)
    with contextlib.suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _first_moves(host: Host, players: int) -> None:
    """Load and compile what a game needs, while the person is still choosing one."""
    game, agent = Game(players), host.opponents.agent(host.opponents.default)
    while not View(game.view(0)).plays:
        game.play(int(agent.choose(game.view(game.turn)[None])[0, 0]))
    for position in (Game(players), game):
        analyze(position.view(position.turn), rollouts=32)


async def _refuse(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        status, cause = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"][1:])) or "the request"
        status, cause = 422, f"{where:.60}: {fault['msg'].removeprefix('Value error, ')}"
    else:
        status, cause = _STATUS.get(type(error), 400), str(error)  # type: ignore[arg-type]
    return JSONResponse({"error": cause.encode(errors="backslashreplace").decode()}, status)
