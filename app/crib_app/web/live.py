"""Games that someone is watching: their agents move unasked, and each change wakes the watchers.

All of this runs on the event loop. A change made in a thread is passed over to it.
"""

import asyncio
import collections
import contextlib
import logging
from collections.abc import Iterator
from dataclasses import dataclass, field

from crib_app.table.host import Host, StaleMove
from crib_app.table.stored_game import NoSuchGame, StoredGame
from crib_app.web import limits
from crib_app.web.queues import Queue
from crib_env.errors import BadInput

POLL_LEASE_SECONDS = 8.0  # A page that polls counts as watching for this long after each poll.
_ANSWER_SECONDS = 0.1  # Watchers wait this long for an agent's answer, to be sent one snapshot and not two.
_THINKERS = 2  # for each agent


@dataclass(eq=False)
class Watcher:
    game_id: str
    player: int
    streaming: bool = True
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    dismissed: bool = False


@dataclass
class _Watched:
    """A match, or a game outside any."""

    watchers: list[Watcher] = field(default_factory=list)
    mover: asyncio.Task[None] | None = None
    changed: bool = False  # since the agent last looked
    fault: str | None = None
    alarm: asyncio.TimerHandle | None = None  # wakes the watchers if the agent is slow


class Live:
    def __init__(self, host: Host, moves: Queue) -> None:
        self._host = host
        self._moves = moves
        self._tables: dict[str, _Watched] = {}
        self._leases: dict[tuple[str, int], tuple[Watcher, asyncio.TimerHandle]] = {}
        # Each agent has a queue of its own, so that a slow one holds up only its own games.
        self.thinking = collections.defaultdict[str, Queue](lambda: Queue(_THINKERS, limits.MOVE_PLACES))
        self.closed = False

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        loop = asyncio.get_running_loop()

        def listener(table_id: str, agent_due: bool) -> None:
            loop.call_soon_threadsafe(self._changed, table_id, agent_due)

        self._host.listeners.append(listener)
        try:
            yield
        finally:
            self._host.listeners.remove(listener)
            self.close()

    def close(self) -> None:
        """End every watch. An agent that is thinking is left behind, and is asked again after a restart."""
        self.closed = True
        for table in self._tables.values():
            for watcher in table.watchers:
                watcher.dismissed = True
            _wake(table)
            if table.mover:
                table.mover.cancel()

    @contextlib.contextmanager
    def watching(self, table_id: str, watcher: Watcher) -> Iterator[None]:
        self._join(table_id, watcher)
        try:
            yield
        finally:
            self._leave(table_id, watcher)

    def polled(self, stored: StoredGame, player: int) -> None:
        """Start or renew the watch of a page that has no stream."""
        key = (stored.id, player)
        if key in self._leases:
            watcher, timer = self._leases[key]
            timer.cancel()
        else:
            watcher = Watcher(stored.id, player, streaming=False)
            self._join(stored.table_id, watcher)
        timer = asyncio.get_running_loop().call_later(POLL_LEASE_SECONDS, self._expire, stored.table_id, key)
        self._leases[key] = (watcher, timer)
        if stored.agents_due:  # Another program on the same folder may have moved.
            self._move_agents_soon(self._tables[stored.table_id])

    def retry(self, table_id: str) -> None:
        """Ask an agent that failed to move again."""
        if table := self._tables.get(table_id):
            table.fault = None
            self._move_agents_soon(table)
            _wake(table)

    def present(self, stored: StoredGame) -> list[int]:
        """The seats whose people are watching. A thread may call this, and `fault`."""
        players = {watcher.player for watcher in list(self._tables.get(stored.table_id, _Watched()).watchers)}
        return sorted(seat for seat, person in stored.people.items() if person.player in players)

    def fault(self, stored: StoredGame) -> str | None:
        """Why the agent could not move."""
        return self._tables.get(stored.table_id, _Watched()).fault

    def _join(self, table_id: str, watcher: Watcher) -> None:
        table = self._tables.setdefault(table_id, _Watched())
        table.watchers.append(watcher)
        watcher.dismissed = self.closed
        streams = [one for one in table.watchers if one.player == watcher.player and one.streaming]
        # The oldest go, since a dropped connection can look open for minutes.
        for old in streams[: -limits.MAX_STREAMS]:
            old.dismissed = True
        if watcher.streaming:
            table.fault = None
        self._move_agents_soon(table)
        _wake(table)

    def _leave(self, table_id: str, watcher: Watcher) -> None:
        table = self._tables[table_id]
        table.watchers.remove(watcher)
        _wake(table)
        if not table.watchers:
            del self._tables[table_id]

    def _expire(self, table_id: str, key: tuple[str, int]) -> None:
        self._leave(table_id, self._leases.pop(key)[0])

    def _changed(self, table_id: str, agent_due: bool) -> None:
        if (table := self._tables.get(table_id)) is None:
            return
        if not agent_due:
            _wake(table)
            return
        self._move_agents_soon(table)
        table.alarm = table.alarm or asyncio.get_running_loop().call_later(_ANSWER_SECONDS, _wake, table)

    def _move_agents_soon(self, table: _Watched) -> None:
        table.changed = True
        if not self.closed and (table.mover is None or table.mover.done()):
            table.mover = asyncio.create_task(self._move_agents(table))

    async def _move_agents(self, table: _Watched) -> None:
        try:
            while table.changed and not table.fault:
                table.changed = False
                for game_id in {watcher.game_id for watcher in table.watchers}:
                    with contextlib.suppress(StaleMove, NoSuchGame):
                        await self._move_agent(game_id)
        except Exception as error:
            cause = str(error) or type(error).__name__
            logging.getLogger(__name__).error(
                "an agent could not move: %s", cause, exc_info=not isinstance(error, BadInput)
            )
            table.fault = cause
            _wake(table)

    async def _move_agent(self, game_id: str) -> None:
        stored = await self._moves.run(game_id, lambda: self._host.store.game(game_id))
        if due := stored.agents_due:
            await self.thinking[stored.agent].run(game_id, lambda: self._host.move_agent(stored, due[0]))


def _wake(table: _Watched) -> None:
    if table.alarm:
        table.alarm.cancel()
        table.alarm = None
    for watcher in table.watchers:
        watcher.changed.set()
