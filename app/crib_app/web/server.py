"""The web application: one for the owner, guests and visitors alike."""

import contextlib
import mimetypes
import threading
from collections.abc import AsyncIterator
from pathlib import Path

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from crib_agents.analysis import analyze
from crib_app.table.host import Host
from crib_app.web import importing, practice, study
from crib_app.web.asking import AS_A_CHORE, AS_A_HINT, OWNER_ONLY, STARTERS_ONLY, Table
from crib_app.web.guard import Guard
from crib_app.web.refusals import refuse
from crib_app.web.routes import games, history, people, seat
from crib_env.engine.game import Game
from crib_env.engine.reading import View
from crib_env.errors import BadInput
from crib_env.kernels.compiled import on_first_compile

# Each router, with what all its routes depend on. The busiest is first, since routes are tried in order.
_ROUTING = [
    (seat.router, []),
    (games.router, []),
    (people.router, []),
    (history.router, []),
    (study.router, [AS_A_CHORE]),
    (importing.router, [OWNER_ONLY]),
    (practice.router, [STARTERS_ONLY, AS_A_HINT]),
]
ROUTERS = [router for router, _ in _ROUTING]


def create_app(host: Host, players: int = 2, target: int = 121, share_url: str | None = None) -> FastAPI:
    """`players` and `target` are what the page offers first. `share_url` is where links lead."""
    table = Table(host, players, target, share_url)

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        threading.Thread(target=_warm_up, args=(table,), daemon=True).start()
        table.reviews.start()
        with table.live.running(), contextlib.closing(table.reviews):
            yield

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.state.table = table
    for router, dependencies in _ROUTING:
        app.include_router(router, dependencies=dependencies)
    # Windows takes these from its registry, where they are often wrong, and browsers then refuse the files.
    for suffix, kind in {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}.items():
        mimetypes.add_type(kind, suffix)
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "page", html=True))
    for refusal in (BadInput, RequestValidationError, HTTPException):
        app.add_exception_handler(refusal, refuse)
    app.add_middleware(Guard, table=table)
    return app


def _warm_up(table: Table) -> None:
    """Load and compile what a game needs, while people are still choosing one."""
    opponents = table.host.opponents
    on_first_compile(lambda: setattr(table, "compiling", True))
    try:
        # At a blind table, a slow first move would tell which agent had been drawn.
        for label in opponents.levels if opponents.blind else [opponents.default]:
            with contextlib.suppress(BadInput):  # The page is told of it when it asks for a game.
                _first_moves(table, label)
    finally:
        table.ready = True


def _first_moves(table: Table, label: str) -> None:
    agent = table.host.opponents.agent(label)
    agent.check_players(table.offered_players)
    game = Game(table.offered_players)
    while not View(game.view(0)).plays:
        game.play(int(agent.choose(game.view(game.turn)[None])[0, 0]))
    for position in (Game(table.offered_players), game):
        analyze(position.view(position.turn), rollouts=32)
