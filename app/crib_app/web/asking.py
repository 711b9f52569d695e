"""What a route can depend on: the table, the player who is asking, and a turn in a queue."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Depends, Request

from crib_app.table.host import Host
from crib_app.table.players import Player, Players
from crib_app.web import limits
from crib_app.web.live import Live
from crib_app.web.queues import Allowances, Queue
from crib_app.web.refusals import Forbidden
from crib_app.web.reviews import Reviews
from crib_env.kernels.devices import usable_cores


class Table:
    """All that the server holds."""

    def __init__(self, host: Host, players: int, target: int, share_url: str | None) -> None:
        self.host = host
        self.offered_players = players
        self.offered_target = target
        self.share_url = share_url
        self.open = host.opponents.public  # Any visitor may become a player, and start games.
        self.shared = self.open or share_url is not None  # Others can reach it.
        self.ready = False
        self.compiling = False
        self.players = Players(host.store)
        self.allowances = Allowances(limits.RATE, limits.BURST)
        self.newcomers = Allowances(limits.JOINING_RATE, limits.JOINING_BURST)
        # Moves wait for nothing but each other. One can work while another waits for the disk.
        self.moves = Queue(2, limits.MOVE_PLACES)
        self.hints = Queue(max(1, usable_cores() - 1), limits.HINT_PLACES)
        self.chores = Queue(2, limits.MOVE_PLACES)
        self.live = Live(host, self.moves)
        self.reviews = Reviews(host, apart=self.open)

    def may_start(self, player: Player) -> bool:
        """Whether the player may start games and study. A guest at a private table plays where invited."""
        return self.open or player.owner

    def charge(self, player: Player, cost: float) -> None:
        if not player.owner:
            self.allowances.spend(player.id, cost)


async def _table(request: Request) -> Table:
    table: Table = request.app.state.table
    return table


async def _asker(request: Request) -> Player:
    player: Player = request.state.player  # The guard has turned away anyone else.
    return player


async def _anyone(request: Request) -> Player | None:
    player: Player | None = request.state.player
    return player


AtTable = Annotated[Table, Depends(_table)]
Asker = Annotated[Player, Depends(_asker)]
Anyone = Annotated[Player | None, Depends(_anyone)]


async def _is_owner(player: Asker) -> None:
    if not player.owner:
        raise Forbidden("only the table's owner can do that")


async def _may_start(table: AtTable, player: Asker) -> None:
    if not table.may_start(player):
        raise Forbidden("at this table, only its owner can do that")


async def _heavy(table: AtTable, player: Asker) -> None:
    table.charge(player, limits.HEAVY_COST - 1)


async def _as_a_chore(request: Request, table: AtTable, player: Anyone) -> AsyncIterator[None]:
    async with table.chores.turn(player or request.client):
        yield


async def _as_a_hint(table: AtTable, player: Asker) -> AsyncIterator[None]:
    async with table.hints.turn(player):
        yield


OWNER_ONLY = Depends(_is_owner)
STARTERS_ONLY = Depends(_may_start)
HEAVY = Depends(_heavy)
# A turn ends when the route returns, and not when a slow client has read the reply.
AS_A_CHORE = Depends(_as_a_chore, scope="function")
AS_A_HINT = Depends(_as_a_hint, scope="function")
