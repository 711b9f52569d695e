"""A run's figures, for TensorBoard and in metrics.csv."""

import contextlib
import csv
import io
import time
from pathlib import Path

from tensorboard.compat.proto import event_pb2, summary_pb2
from tensorboard.summary.writer.record_writer import RecordWriter

from crib_env.errors import BadInput
from crib_env.formats.files import read_text, write_atomically

VERSION = 1
_MAX_BYTES = 1 << 28


class Curves:
    """TensorBoard scalars, written at once: the stock writer's thread would hide a full disk from us."""

    def __init__(self, folder: Path, first_step: int) -> None:
        folder.mkdir(exist_ok=True)
        self._file = folder / f"events.out.tfevents.{time.time_ns()}"
        self._write(file_version="brain.Event:2")
        # This tells TensorBoard to drop what a killed run logged after its last checkpoint.
        self._write(step=first_step + 1, session_log=event_pb2.SessionLog(status=event_pb2.SessionLog.START))

    def add(self, step: int, figures: dict[str, float]) -> None:
        values = [summary_pb2.Summary.Value(tag=tag, simple_value=value) for tag, value in figures.items()]
        self._write(step=step, summary=summary_pb2.Summary(value=values))

    def _write(self, **fields: object) -> None:
        with self._file.open("ab") as file:
            RecordWriter(file).write(event_pb2.Event(wall_time=time.time(), **fields).SerializeToString())


class MetricsFile:
    """A row for each moment and a column for each figure, blank where it was not measured."""

    def __init__(self, path: Path, deals: int) -> None:
        """Rows from after `deals` are dropped: a killed run plays that stretch again."""
        self._path, self._columns = path, list[str]()
        self._unwritten: list[dict[str, str]] = []
        if path.exists():
            self._rewrite([row for row in self._read() if int(row["deals"]) <= deals])

    def add(self, figures: dict[str, float]) -> None:
        self._unwritten.append(
            {name: str(figure) for name, figure in (figures | {"version": VERSION}).items()}
        )
        # On Windows, a spreadsheet that shows the file keeps us out. The rows can wait for it.
        with contextlib.suppress(PermissionError):
            with self._path.open("a", encoding="utf-8", newline="") as file:
                if fits := all(row.keys() <= set(self._columns) for row in self._unwritten):
                    csv.DictWriter(file, self._columns, lineterminator="\n").writerows(self._unwritten)
            if not fits:
                self._rewrite(self._read() + self._unwritten)
            self._unwritten = []

    def _read(self) -> list[dict[str, str]]:
        refusal = BadInput(f"{self._path} is not a run's metrics of version {VERSION}: move it away")
        try:
            rows = list(reader := csv.DictReader(io.StringIO(read_text(self._path, _MAX_BYTES))))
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
        writer = csv.DictWriter(text := io.StringIO(), columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        write_atomically(self._path, text.getvalue().encode())
        self._columns = columns
