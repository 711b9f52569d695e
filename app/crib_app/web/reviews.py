"""Reviews, worked out one at a time in the background, and then kept."""

import contextlib
import logging
import multiprocessing
import queue
import signal
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

import psutil

from crib_agents.review import judge_version
from crib_app.table.database import StoreFailed
from crib_app.table.host import Host, NotFinished
from crib_app.table.stored_game import NoSuchGame, StoredGame
from crib_app.web import judged, limits
from crib_app.web.queues import Busy
from crib_env.errors import BadInput
from crib_records.record import parse_record
from crib_records.replay import RecordedGame

Progress = Callable[[int, int], None]

_BUSY_SERVER = 30  # % of a core
_RESTS = 6  # While the server is busy, a review rests so many times as long as it works.


@dataclass
class Pending:
    player: int
    done: int = 0
    total: int = 0


class Reviews:
    def __init__(self, host: Host, apart: bool) -> None:
        """With `apart`, the work is done in a process of the lowest priority, so that it delays no move."""
        self._store = host.store
        self._review = _Apart().review if apart else judged.review_body
        self._waiting = queue.SimpleQueue[str | None]()
        self._pending: dict[str, Pending] = {}  # by game
        self._failures: dict[str, str] = {}
        self._asking = threading.Lock()
        self._closed = False

    def start(self) -> None:
        threading.Thread(target=self._work, daemon=True).start()

    def close(self) -> None:
        self._closed = True
        self._waiting.put(None)

    def ask(self, game_id: str, player: int) -> dict[str, Any] | Pending:
        """The review of one of the player's finished games if it is ready, or else how far it has got.

        A player has one place in the queue. Asking for a second review starts it once the first is done.
        Pages ask again and again, so this replays no game.
        """
        query = "SELECT players, outcome OR written AS done FROM own_games WHERE id = ? AND player = ?"
        if not (games := self._store.rows(query, game_id, player)):
            raise NoSuchGame
        if not games[0]["done"]:
            raise NotFinished
        with self._asking:
            # The worker saves before it clears its place, so look in the opposite order.
            if pending := self._pending.get(game_id):
                return pending
            if found := self.kept(game_id, games[0]["players"]):
                return found
            if failure := self._failures.pop(game_id, None):
                raise StoreFailed(f"the review failed: {failure}")
            if any(pending.player == player for pending in list(self._pending.values())):
                return Pending(player)
            if len(self._pending) >= limits.REVIEW_PLACES:
                raise Busy("many games are waiting for their reviews")
            pending = self._pending[game_id] = Pending(player)
            self._waiting.put(game_id)
            return pending

    def kept(self, game_id: str, players: int) -> dict[str, Any] | None:
        """The stored review, unless it is damaged or an earlier judge made it."""
        found = self._store.review(game_id)
        return found if isinstance(found, dict) and found.get("judge") == judge_version(players) else None

    def _work(self) -> None:
        while (game_id := self._waiting.get()) and not self._closed:
            try:
                self._store.save_review(game_id, self._reviewed(self._store.game(game_id)))
            except Exception as error:
                if not isinstance(error, BadInput) and not self._closed:
                    logging.getLogger(__name__).exception("a review failed")
                self._failures[game_id] = str(error) or type(error).__name__
            finally:
                del self._pending[game_id]

    def _reviewed(self, stored: StoredGame) -> dict[str, Any]:
        pending = self._pending[stored.id]

        def note(done: int, total: int) -> None:
            if self._closed:
                raise BadInput("the table has closed")
            pending.done = done
            pending.total = total

        return self._review(stored.played, list(stored.people), note)


class _Apart:
    """Reviews in a second process. It is started when first needed, and ends when its pipe closes."""

    _pipe: Connection | None = None

    def review(self, played: RecordedGame, seats: list[int], progress: Progress) -> dict[str, Any]:
        if self._pipe is None:
            context = multiprocessing.get_context("spawn")
            self._pipe, theirs = context.Pipe()
            with theirs:
                process = context.Process(target=_serve_reviews, args=(theirs,), daemon=True)
                process.start()
            # Set from here, so that its seconds of importing are at the lowest priority too.
            psutil.Process(process.pid).nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
        try:
            self._pipe.send((played.record.as_text(), seats))
            while isinstance(reply := self._pipe.recv(), tuple):
                progress(*reply)
        except (EOFError, OSError):
            self._pipe = None
            raise BadInput("the process that makes reviews has stopped") from None
        body: dict[str, Any] = reply
        return body


def _serve_reviews(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The server ends this process.
    server = psutil.Process().parent() or psutil.Process()
    worked = time.process_time()

    def report_and_rest(done: int, total: int) -> None:
        # A low priority is not enough: two cores are often two threads of one, and each slows the other.
        nonlocal worked
        pipe.send((done, total))
        if done and server.cpu_percent() > _BUSY_SERVER:
            time.sleep(min(_RESTS * (time.process_time() - worked), 3))
        worked = time.process_time()

    with contextlib.suppress(EOFError, OSError, psutil.NoSuchProcess):
        while True:
            text, seats = pipe.recv()
            played = RecordedGame(parse_record(text))
            pipe.send(judged.review_body(played, seats, report_and_rest, threads=False))
