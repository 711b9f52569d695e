"""Stopping a run where it can be saved whole."""

import contextlib
import signal
import threading
from collections.abc import Iterator

_STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextlib.contextmanager
def stop_signals() -> Iterator[list[int]]:
    """Put off Ctrl-C, SIGTERM and SIGHUP to the end of the block, which then raises.

    The block should finish soon after the list fills. A second Ctrl-C or SIGTERM stops it at once.
    """
    received: list[int] = []

    def note(number: int, _: object) -> None:
        if received and number in (signal.SIGINT, signal.SIGTERM):  # A closing terminal hangs up twice.
            raise _stop(number)
        received.append(number)

    numbers = _STOPS if threading.current_thread() is threading.main_thread() else []
    heeded = [number for number in numbers if signal.getsignal(number) not in (signal.SIG_IGN, None)]
    usual = {number: signal.signal(number, note) for number in heeded}
    try:
        yield received
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
    if received:
        usual_handler = usual[received[0]]
        if callable(usual_handler):
            usual_handler(received[0], None)
        raise _stop(received[0])


def _stop(number: int) -> BaseException:
    """Neither is an `Exception`, so a sweep that skips failed runs still stops."""
    return KeyboardInterrupt() if number == signal.SIGINT else SystemExit(128 + number)
