"""The data folder, and the SQLite file in it. Each change is on disk before anyone is told of it."""

import contextlib
import sqlite3
import stat
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import platformdirs

from crib_app.table import schema
from crib_env.errors import BadInput
from crib_env.formats.files import user_path

FILE_NAME = "games.sqlite"


class StoreFailed(BadInput):
    """The file cannot be read or written: a full disk, say."""


class Database:
    def __init__(self, folder: Path | None = None, read_only: bool = False) -> None:
        """With `read_only`, this works on a copy in memory, and the folder is left as it is."""
        self.folder = user_path(folder or platformdirs.user_data_dir("cribbage-rl"))
        self._path = self.folder / FILE_NAME
        self._lock = threading.RLock()
        self._read_only = read_only
        try:
            self._db = self._copied() if read_only else self._opened()
            self._db.row_factory = sqlite3.Row
            self._bring_up_to_date()
        except (OSError, sqlite3.Error) as error:
            raise self._failure(error) from None

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextlib.contextmanager
    def transaction(self, writing: bool = True) -> Iterator[sqlite3.Connection]:
        """All that is read and saved within it is one change, which no thread or process can come between."""
        try:
            with self._lock:
                if self._db.in_transaction:
                    yield self._db
                    return
                self._db.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
                with self._db:
                    yield self._db
        except sqlite3.Error as error:
            raise self._failure(error) from None

    def rows(self, query: str, *values: object) -> list[dict[str, Any]]:
        try:
            with self._lock:
                return list(map(dict, self._db.execute(query, values).fetchall()))
        except sqlite3.Error as error:
            raise self._failure(error) from None

    def value(self, query: str, *values: object) -> Any:
        """The first column of the first row, or None if there is no row."""
        rows = self.rows(query, *values)
        return next(iter(rows[0].values())) if rows else None

    def finish_migration(self) -> None:
        """A hook for what SQL alone cannot work out. It runs in the migration's transaction."""

    def _opened(self) -> sqlite3.Connection:
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        if not self._path.exists():
            self._path.touch(0o600)  # SQLite gives its other files the same mode.
        _keep_private(self.folder)
        return sqlite3.connect(self._path, timeout=10, isolation_level=None, check_same_thread=False)

    def _copied(self) -> sqlite3.Connection:
        if not self._path.is_file():
            raise StoreFailed(f"{self.folder} is not a table's data folder: it has no {FILE_NAME}")
        copy = sqlite3.connect(":memory:", isolation_level=None)
        with contextlib.closing(
            sqlite3.connect(f"{self._path.resolve().as_uri()}?mode=ro", uri=True)
        ) as file:
            file.backup(copy)
        return copy

    def _bring_up_to_date(self) -> None:
        if schema.version_of(self._db) > schema.VERSION:
            raise StoreFailed(f"{self._path} was written by a newer version of this program")
        self._db.execute("PRAGMA journal_mode = WAL")
        if schema.version_of(self._db) < schema.VERSION:
            with self.transaction() as db:
                version = schema.version_of(db)  # Another process may have got here first.
                if 0 < version < schema.VERSION and not self._read_only:
                    schema.keep_a_copy(self._path, version)
                schema.migrate(db)
                self.finish_migration()
        self._db.execute("PRAGMA foreign_keys = ON")

    def _failure(self, error: Exception) -> StoreFailed:
        cause = getattr(error, "strerror", None) or error
        if self._read_only:
            return StoreFailed(f"cannot read {self._path}: {cause}")
        return StoreFailed(f"cannot keep games in {self._path}: {cause}. --data names another folder")


def _keep_private(folder: Path) -> None:
    """Shut other users out. A folder that is theirs too, as /tmp is, stays open, but its games do not."""
    modes = dict.fromkeys(folder.glob("games*.sqlite*"), 0o600)
    if not folder.stat().st_mode & stat.S_ISVTX:
        modes[folder] = 0o700
    for path, mode in modes.items():
        with contextlib.suppress(PermissionError, FileNotFoundError):  # another's, or just closed by another
            path.chmod(mode)
