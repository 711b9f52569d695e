"""Another program, spoken to a line at a time, and stopped with all that it started."""

import contextlib
import io
import os
import queue
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from typing import cast

import psutil

from crib_agents.external.answers import Failure
from crib_agents.external.serving import MAX_LINE
from crib_env.errors import BadInput
from crib_env.formats.files import read_lines

_GRACE = 1.0


class Program:
    """It starts at once, and again when asked after a `stop`."""

    def __init__(self, words: list[str]) -> None:
        self._words = words
        self._start()

    def exchange(self, request: str, wait: Callable[[Callable[[float], object]], None]) -> str:
        """`wait` calls what it is given, with the seconds that it may block for, until that says yes."""
        if not self.stop.alive:
            self._start()
        self._requests.put(f"{request}\n".encode())
        replies = []

        def has_answered(seconds: float) -> bool:
            with contextlib.suppress(queue.Empty):
                replies.append(self._replies.get(timeout=seconds))
            return bool(replies)

        wait(has_answered)
        if (reply := replies[0]) is None:
            try:
                raise Failure(f"exited with status {self.process.wait(_GRACE)} before it answered")
            except subprocess.TimeoutExpired:
                raise Failure("closed its output before it answered") from None
        if isinstance(reply, BadInput):
            raise Failure(f"answered nonsense: {reply}")
        return reply

    def _start(self) -> None:
        """Threads do the reading and writing, since either can block for ever."""
        try:
            self.process = subprocess.Popen(
                self._words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
            )
        except (OSError, ValueError) as error:
            raise BadInput(f"cannot start {self._words[0]!r}: {getattr(error, 'strerror', error)}") from None
        self._requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[str | BadInput | None] = queue.SimpleQueue()
        self.stop = weakref.finalize(self, _stop, self.process, self._requests, os.getpid())
        threading.Thread(target=_write, args=(self.process, self._requests), daemon=True).start()
        threading.Thread(target=_read, args=(self.process, self._replies), daemon=True).start()


def _write(process: subprocess.Popen[bytes], requests: queue.SimpleQueue[bytes]) -> None:
    assert process.stdin
    with contextlib.suppress(OSError), process.stdin:
        while request := requests.get():
            process.stdin.write(request)
            process.stdin.flush()


def _read(process: subprocess.Popen[bytes], replies: queue.SimpleQueue[str | BadInput | None]) -> None:
    with cast(io.BufferedReader, process.stdout) as output:
        for line in read_lines(output, MAX_LINE):
            replies.put(line)
            if replies.qsize() > 2:  # It talks unasked, and must not fill our memory.
                break
    replies.put(None)


def _stop(process: subprocess.Popen[bytes], requests: queue.SimpleQueue[bytes], owner: int) -> None:
    """End its input, give it a moment, and kill whatever is left of it and of what it started."""
    if os.getpid() != owner:  # A forked child has a copy of this, but the program is its parent's.
        return
    family = []
    with contextlib.suppress(psutil.Error):
        if process.poll() is None:  # Once it has gone, nothing says whose its children were.
            family = psutil.Process(process.pid).children(recursive=True)
    requests.put(b"")
    try:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_GRACE)
    finally:
        process.kill()
        for member in family:
            with contextlib.suppress(psutil.Error):
                member.kill()
        if sys.platform != "win32":  # Its group also holds those that it has lost.
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()
