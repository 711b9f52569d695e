"""The routes for what is on offer, and for starting and deleting games."""

from fastapi import APIRouter

from crib_app.table.dealing import Terms
from crib_app.web.asking import AS_A_CHORE, HEAVY, STARTERS_ONLY, Asker, AtTable, Table
from crib_app.web.refusals import Forbidden
from crib_app.web.replies import Done, Reply, Started
from crib_env.errors import BadInput

router = APIRouter(prefix="/api")


class OfferedLevel(Reply):
    opponent: str
    name: str
    about: str
    players: list[int]


class Defaults(Reply):
    opponent: str | None
    players: int
    target: int


class Offer(Reply):
    ready: bool
    compiling: bool
    levels: list[OfferedLevel]  # none at a blind table
    offered: Defaults
    sharing: bool


@router.get("/table")
async def offer(table: AtTable, player: Asker) -> Offer:
    opponents = table.host.opponents
    choosing = table.may_start(player) and not opponents.blind
    levels = [
        OfferedLevel(opponent=opponents.shown_as(label), **level._asdict())
        for label, level in opponents.levels.items()
        if choosing
    ]
    first = opponents.shown_as(opponents.default) if choosing else None
    return Offer(
        ready=table.ready,
        compiling=table.compiling and not table.ready,
        levels=levels,
        offered=Defaults(opponent=first, players=table.offered_players, target=table.offered_target),
        sharing=table.shared,
    )


@router.post("/games", status_code=201, dependencies=[STARTERS_ONLY, HEAVY, AS_A_CHORE])
def start(terms: Terms, table: AtTable, player: Asker) -> Started:
    if terms.friends:
        check_reachable(table)
    if not player.owner and not terms.name.strip():
        terms.name = table.players.name_of(player)
    return Started(id=table.host.start(terms, player.id))


@router.delete("/games/{game_id}", dependencies=[AS_A_CHORE])
def delete(game_id: str, table: AtTable, player: Asker) -> Done:
    table.host.delete(game_id, player.id)
    return Done()


@router.post("/games/{game_id}/rematch", status_code=201, dependencies=[HEAVY, AS_A_CHORE])
def rematch(game_id: str, table: AtTable, player: Asker) -> Started:
    """Between people, a new match in the same seats. Against agents, the same deals from the next seat."""
    if len(table.host.finished(game_id, player.id).people) > 1:
        check_reachable(table)
        return Started(id=table.host.rematch(game_id, player.id))
    if not table.may_start(player):
        raise Forbidden("at this table, only its owner can start a game")
    return Started(id=table.host.replay(game_id, player.id))


def check_reachable(table: Table) -> None:
    if not table.shared:
        raise BadInput("friends cannot reach this table: start it with crib play --share")
