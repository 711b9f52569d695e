"""The owner's web application."""

import contextlib
import threading
from collections.abc import AsyncIterator
from typing import Any

from fastapi import FastAPI, Request

from crib_agents.analysis import analyze
from crib_app.table.host import Host
from crib_app.table.live import Live
from crib_app.table.sitting import Sitting
from crib_app.web import practice
from crib_app.web.games import game_routes
from crib_app.web.guard import Guard
from crib_app.web.listening import add_page
from crib_app.web.past import past_routes
from crib_app.web.reviews import Reviews
from crib_app.web.seat import Table, seat_routes
from crib_app.web.sharing.links import link_routes
from crib_env.engine.game import Game
from crib_env.engine.reading import View
from crib_env.errors import BadInput
from crib_env.kernels.compiled import on_first_compile


def create_app(host: Host, players: int = 2, target: int = 121, share_url: str | None = None) -> FastAPI:
    """`players` and `target` are what the page offers first. `share_url` is where guests are served."""
    table = Table(host, Live(host), Reviews(host), share_url)
    compiling, ready = threading.Event(), threading.Event()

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
        table.live.close()
        table.reviews.close()

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.state.table = table

    @app.get("/api/table")
    async def offer() -> dict[str, Any]:
        return {
            "ready": ready.is_set(),
            "compiling": compiling.is_set() and not ready.is_set(),
            "levels": [
                {"opponent": label} | level._asdict() for label, level in host.opponents.levels.items()
            ],
            "offered": {"opponent": host.opponents.default, "players": players, "target": target},
            "sharing": share_url is not None,
        }

    app.include_router(seat_routes(table, _owners_seat))
    app.include_router(game_routes(table))
    app.include_router(past_routes(table))
    app.include_router(link_routes(table))
    app.include_router(practice.router)
    add_page(app, private=True)
    app.add_middleware(Guard)
    return app


def _owners_seat(_: Request, sitting: Sitting) -> int:
    return sitting.owner


def _first_moves(host: Host, players: int) -> None:
    """Load and compile what a game needs, while the person is still choosing one."""
    host.opponents.check(host.opponents.default, players)
    game, agent = Game(players), host.opponents.agent(host.opponents.default)
    while not View(game.view(0)).plays:
        game.play(int(agent.choose(game.view(game.turn)[None])[0, 0]))
    for position in (Game(players), game):
        analyze(position.view(position.turn), rollouts=32)
