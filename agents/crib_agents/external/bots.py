"""The asking side of the bot protocol: another program as an agent."""

import contextlib
import io
import json
import os
import queue
import shlex
import shutil
import signal
import subprocess
import sys
import sysconfig
import threading
import weakref
from typing import Any, cast

from crib_agents.external.guarded import TIMEOUT, Failure, GuardedAgent, Hang
from crib_agents.external.serving import MAX_LINE
from crib_env.deck.cards import parse_card, parse_cards
from crib_env.errors import BadInput
from crib_env.formats.files import parse_json, plain_keys, read_lines
from crib_env.formats.position import Position
from crib_env.layout import Rows

_GRACE = 1.0


class BotAgent(GuardedAgent):
    def __init__(self, command: str, timeout: float = TIMEOUT) -> None:
        super().__init__(f"cmd:{command}", timeout)
        self._words = _words(command)
        self._bot: _Process | None = _Process(self._words)

    def ask(self, views: Rows) -> list[list[int]]:
        bot = self._bot = self._bot or _Process(self._words)
        request = json.dumps([Position.from_view(view).as_json() for view in views])
        try:
            return _moves(bot.exchange(request, self.timeout), len(views))
        except BaseException:
            self.close()  # Its later replies could belong to any request.
            raise

    def close(self) -> None:
        bot, self._bot = self._bot, None
        if bot:
            bot.stop()


class _Process:
    """Threads do the reading and writing, since either can block for ever."""

    def __init__(self, words: list[str]) -> None:
        try:
            self._process = subprocess.Popen(
                words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
            )
        except (OSError, ValueError) as error:
            raise BadInput(f"cannot start {words[0]!r}: {getattr(error, 'strerror', error)}") from None
        self._requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[str | BadInput | None] = queue.SimpleQueue()
        self.stop = weakref.finalize(self, _stop, self._process, self._requests)
        threading.Thread(target=_write, args=(self._process, self._requests), daemon=True).start()
        threading.Thread(target=_read, args=(self._process, self._replies), daemon=True).start()

    def exchange(self, request: str, timeout: float) -> str:
        self._requests.put(f"{request}\n".encode())
        try:
            reply = self._replies.get(timeout=timeout)
        except queue.Empty:
            raise Hang(timeout) from None
        if reply is None:
            try:
                raise Failure(f"exited with status {self._process.wait(_GRACE)} before it answered")
            except subprocess.TimeoutExpired:
                raise Failure("closed its output before it answered") from None
        if isinstance(reply, BadInput):
            raise Failure(f"answered nonsense: {reply}")
        return reply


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


def _stop(process: subprocess.Popen[bytes], requests: queue.SimpleQueue[bytes]) -> None:
    """End its input, and kill it and what it started if that is not enough."""
    requests.put(b"")
    try:
        process.wait(_GRACE)
    except subprocess.TimeoutExpired:
        if sys.platform == "win32":
            process.kill()
        else:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _words(command: str) -> list[str]:
    try:
        # On Windows a backslash is part of a path.
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise BadInput(f"cannot split the command {command!r:.200} into words: {error}") from None
    if not words:
        raise BadInput("cmd: needs a command after it, as in 'cmd:python my_bot.py'")
    # `cmd:crib bot net` should work from an environment that was never activated.
    program = os.path.expanduser(words[0])  # noqa: PTH111 (Path would drop a leading ./)
    found = shutil.which(program) or shutil.which(program, path=sysconfig.get_path("scripts"))
    return [found or program, *words[1:]]


def _moves(line: str, count: int) -> list[list[int]]:
    try:
        reply = parse_json(line)
    except BadInput:
        reply = None
    if not isinstance(reply, list):
        raise Failure(f"answered {line[:80]!r}, which is not a JSON array (logs belong on stderr)")
    if len(reply) != count:
        raise Failure(f"answered {count} position{'s' * (count > 1)} with {len(reply)} moves: {line[:80]!r}")
    return [_cards(move, index) for index, move in enumerate(reply)]


def _cards(move: Any, index: int) -> list[int]:
    try:
        move = plain_keys(move)
        if isinstance(move, dict) and move.get("error"):
            raise Failure(f"reported an error: {move['error']!r:.300}", index)
        if not isinstance(move, dict) or not isinstance(cards := move.get("cards"), list | str):
            raise BadInput('a move looks like {"cards": ["4C"]}')
        return parse_cards(cards) if isinstance(cards, str) else list(map(parse_card, cards))
    except BadInput as error:
        raise Failure(f"answered {json.dumps(move):.80}: {error}", index) from None
