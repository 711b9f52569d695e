"""Games that someone is watching: their agents move unasked, and each change wakes the watchers."""

import contextlib
import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from crib_app.table.host import Host
from crib_app.table.sitting import Sitting
from crib_app.table.store import NoSuchGame, StaleMove
from crib_env.errors import BadInput

MAX_WINDOWS = 4  # for one seat
_THINKERS = 4


@dataclass(eq=False)
class Watcher:
    game_id: str
    seat: int
    wake: Callable[[], object]  # called from any thread
    pushed_out: bool = False


@dataclass
class _Watched:
    watchers: list[Watcher] = field(default_factory=list)
    thinking: bool = False
    changed: bool = False  # since the agents last looked
    fault: str | None = None


class Live:
    def __init__(self, host: Host) -> None:
        self._host, self._lock, self._pool = host, threading.Lock(), ThreadPoolExecutor(_THINKERS)
        self._tables: dict[str, _Watched] = {}
        self.closed = False
        host.listeners.append(self._changed)

    @contextlib.contextmanager
    def watching(self, table_id: str, watcher: Watcher) -> Iterator[None]:
        """A new watcher also makes an agent that failed try again."""
        with self._lock:
            table = self._tables.setdefault(table_id, _Watched())
            table.watchers.append(watcher)
            table.fault = None
            # The oldest go, since a dropped connection can look open for minutes.
            for old in [one for one in table.watchers if one.seat == watcher.seat][:-MAX_WINDOWS]:
                old.pushed_out = True
        try:
            self._changed(table_id)
            yield
        finally:
            with self._lock:
                table.watchers.remove(watcher)
                if not table.watchers:
                    del self._tables[table_id]
            self._changed(table_id)

    def present(self, sitting: Sitting) -> list[int]:
        with self._lock:
            return sorted({one.seat for one in self._tables.get(sitting.table_id, _Watched()).watchers})

    def fault(self, sitting: Sitting) -> str | None:
        """Why an agent could not move."""
        return self._tables.get(sitting.table_id, _Watched()).fault

    def close(self) -> None:
        """Ends every watch, and waits for any agent that is thinking."""
        with self._lock:
            self.closed = True
            for table in self._tables.values():
                _wake(table)
        self._pool.shutdown(cancel_futures=True)

    def _changed(self, table_id: str) -> None:
        with self._lock:
            if self.closed or not (table := self._tables.get(table_id)):
                return
            _wake(table)
            table.changed = True
            if not table.thinking:
                table.thinking = True
                self._pool.submit(self._move_agents, table)

    def _move_agents(self, table: _Watched) -> None:
        while True:
            with self._lock:
                if self.closed or table.fault or not table.changed:
                    table.thinking = False
                    return
                table.changed, games = False, {one.game_id for one in table.watchers}
            try:
                for game_id in games:
                    with contextlib.suppress(StaleMove, NoSuchGame):
                        sitting = self._host.store.sitting(game_id)
                        if due := sitting.agents_due:
                            self._host.move_agent(sitting, due[0])
            except Exception as error:
                if not isinstance(error, BadInput):
                    logging.getLogger(__name__).exception("an agent could not move")
                with self._lock:
                    table.fault = str(error) or type(error).__name__
                    _wake(table)


def _wake(table: _Watched) -> None:
    for watcher in table.watchers:
        watcher.wake()
