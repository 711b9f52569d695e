"""Long measurements save each part as it ends, so that a stopped one can resume."""

import contextlib
import hashlib
import json
import os
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from crib_env import __version__
from crib_env.errors import BadInput
from crib_env.formats.files import user_path

SUFFIX = ".progress"


class Journal:
    """The finished parts of a measurement, as a line of JSON each. With no path, nothing is saved.

    A part is filed under everything that determines it, the package's version included. So a part that was
    measured with other settings, or of an agent that has since changed, is never reused.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = None if path is None else user_path(path)
        self._lock = threading.Lock()
        self._saved: dict[str, Any] = {}
        if self.path and self.path.exists():
            for line in self.path.read_bytes().splitlines():
                with contextlib.suppress(ValueError, TypeError, KeyError):  # A kill can cut a line short.
                    entry = json.loads(line)
                    self._saved[entry["key"]] = entry["value"]

    def __contains__(self, key: Any) -> bool:
        return _digest([__version__, key]) in self._saved

    def part(self, key: Any, compute: Callable[[], Any]) -> Any:
        """What was saved under `key`, or else what `compute` gives. Threads may call this at once.

        Both must be JSON, but for NumPy's arrays and numbers in the value, which come back as Python's.
        """
        if self.path is None:
            return compute()
        name = _digest([__version__, key])
        if name in self._saved:
            return self._saved[name]
        line = json.dumps({"key": name, "value": compute()}, default=lambda array: array.tolist())
        with self._lock, self.path.open("a", encoding="utf-8") as file:
            file.write(f"\n{line}")  # The line before may have no end.
        return json.loads(line)["value"]


@contextlib.contextmanager
def journal_for(
    command: str, settings: Any, resume: bool = False, overwrite: bool = False, folder: Path = Path()
) -> Iterator[Journal]:
    """The journal of one command line, which is deleted if the block ends well.

    Its name comes from `settings`, so that different measurements can run side by side in one folder.
    """
    path = folder / f"{command}-{_digest(settings)[:8]}{SUFFIX}"
    check_writable(path)
    if path.exists() and not resume:
        if not overwrite:
            raise BadInput(
                f"this was begun before, and {path} has its progress: "
                "add --resume to carry on, or --overwrite to start again"
            )
        path.unlink()
    yield Journal(path)
    path.unlink(missing_ok=True)


def check_new_file(path: Path, overwrite: bool) -> None:
    """Find out before the work, not after it, that its result cannot be saved or would replace another."""
    if path.is_dir():
        raise BadInput(f"{path} is a folder: name a file")
    if path.exists() and not overwrite:
        raise BadInput(f"{path} already exists: name another file, or add --overwrite to replace it")
    check_writable(path)


def check_writable(path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from None


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]
