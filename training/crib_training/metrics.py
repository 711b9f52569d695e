"""A run's figures, for TensorBoard and in metrics.csv."""

import contextlib
import csv
import io
from pathlib import Path
from typing import Any

from torch.utils.tensorboard import SummaryWriter

from crib_env.errors import BadInput
from crib_env.formats.files import read_text, write_atomically

VERSION = 1
_MAX_BYTES = 1 << 28


class Curves:
    """TensorBoard scalars, by the number of deals."""

    def __init__(self, folder: Path, deals: int) -> None:
        """TensorBoard drops what was logged after `deals`: a killed run plays that stretch again."""
        self._writer: Any = SummaryWriter(folder, purge_step=deals + 1)

    def add(self, deals: int, figures: dict[str, float]) -> None:
        for tag, figure in figures.items():
            self._writer.add_scalar(tag, figure, deals)
        self._writer.flush()  # This also raises any error of the writer's thread, such as a full disk.

    def close(self) -> None:
        with contextlib.suppress(OSError):  # `add` has already raised it.
            self._writer.close()


class MetricsFile:
    """A row for each moment and a column for each figure, blank where it was not measured."""

    def __init__(self, path: Path, deals: int) -> None:
        """Rows from after `deals` are dropped: a killed run plays that stretch again."""
        self._path = path
        self._columns: list[str] = []
        self._unwritten: list[dict[str, str]] = []
        if path.exists():
            self._rewrite([row for row in self._read() if int(row["deals"]) <= deals])

    def add(self, figures: dict[str, float]) -> None:
        self._unwritten.append(
            {name: str(figure) for name, figure in (figures | {"version": VERSION}).items()}
        )
        # On Windows, a spreadsheet that shows the file keeps us out. The rows can wait for it.
        with contextlib.suppress(PermissionError):
            fits = all(row.keys() <= set(self._columns) for row in self._unwritten)
            with self._path.open("a", encoding="utf-8", newline="") as file:
                if fits:
                    csv.DictWriter(file, self._columns, lineterminator="\n").writerows(self._unwritten)
            if not fits:
                self._rewrite(self._read() + self._unwritten)
            self._unwritten = []

    def _read(self) -> list[dict[str, str]]:
        refusal = BadInput(f"{self._path} is not a run's metrics of version {VERSION}: move it away")
        try:
            reader = csv.DictReader(io.StringIO(read_text(self._path, _MAX_BYTES)))
            rows = list(reader)
        except csv.Error:
            raise refusal from None
        if reader.fieldnames and not {"deals", "version"} <= set(reader.fieldnames):
            raise refusal
        if rows and not rows[-1]["version"]:  # The last column is missing if a write was cut short.
            rows.pop()
        if any(None in row or row["version"] != str(VERSION) or not row["deals"].isdecimal() for row in rows):
            raise refusal
        return rows

    def _rewrite(self, rows: list[dict[str, str]]) -> None:
        names = dict.fromkeys(name for row in rows for name in row if name != "version")
        columns = [*(names or ["deals"]), "version"]
        text = io.StringIO()
        writer = csv.DictWriter(text, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        write_atomically(self._path, text.getvalue().encode())
        self._columns = columns
