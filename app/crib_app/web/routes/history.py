"""The routes for a player's own past games."""

import math
from typing import Annotated

from fastapi import APIRouter, Query, Response

from crib_app.table import export
from crib_app.table.history import Averages, Cost, History, Opponent, PastGame, PastMatch, Standard, Tally
from crib_app.web.asking import AS_A_CHORE, HEAVY, Asker, AtTable
from crib_app.web.replies import Reply

PAGE_SIZE = 20
_MATCHES_SHOWN = 10
_UNFINISHED_SHOWN = 3

router = APIRouter(prefix="/api", dependencies=[AS_A_CHORE])


class Unfinished(Reply):
    games: list[PastGame]


class Past(Reply):
    total: int
    pages: int
    games: list[PastGame]
    matches: list[PastMatch]
    opponents: list[Opponent]
    tallies: list[Tally]
    averages: Averages
    costs: list[Cost]
    level: Standard


@router.get("/unfinished")
def unfinished(table: AtTable, player: Asker) -> Unfinished:
    return Unfinished(games=History(table.host.store, player.id).latest(_UNFINISHED_SHOWN, unfinished=True))


@router.get("/history")
def past_games(
    table: AtTable,
    player: Asker,
    page: Annotated[int, Query(ge=1, le=10**9)] = 1,
    opponent: str | None = None,
) -> Past:
    history = History(table.host.store, player.id, opponent)
    total = history.count()
    return Past(
        total=total,
        pages=max(1, math.ceil(total / PAGE_SIZE)),
        games=history.latest(PAGE_SIZE, (page - 1) * PAGE_SIZE),
        matches=history.matches(_MATCHES_SHOWN),
        opponents=history.opponents(),
        tallies=history.tallies(),
        averages=history.averages(),
        costs=history.costs(),
        level=history.standard(),
    )


@router.get("/history/export", dependencies=[HEAVY])
def export_everything(table: AtTable, player: Asker) -> Response:
    saved_as = {"Content-Disposition": 'attachment; filename="cribbage-games.zip"'}
    return Response(
        export.everything(table.host.store, player.id), media_type="application/zip", headers=saved_as
    )
