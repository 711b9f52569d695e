"""Rewrite the tables of docs/benchmark.md from the files in benchmarks/results.

To add a row:

    crib benchmark AGENT --out benchmarks/results/NAME.json
    python benchmarks/page.py
"""

import re
from collections.abc import Callable
from pathlib import Path

from crib_training.arena import Benchmark, read_benchmark
from crib_training.arena.benchmark.protocol import PROTOCOL
from crib_training.arena.benchmark.report import exploitabilities, win_rates

RESULTS = Path(__file__).parent / "results"
PAGE = Path(__file__).parents[1] / "docs" / "benchmark.md"
# The page marks a table's place with <!-- table: NAME --> and <!-- end -->.
_PLACE = re.compile(r"(<!-- table: ([\w ]+) -->\n).*?(<!-- end -->)", re.DOTALL)
_TABLES: dict[str, Callable[[Benchmark], dict[str, str]]] = {
    "exploitability": exploitabilities,
    "win rates": lambda found: {f"Wins against `{name}`, %": cell for name, cell in win_rates(found).items()},
}


def read_results(folder: Path = RESULTS) -> dict[str, Benchmark]:
    """By the file's name, least exploitable first. Results of other protocols are left out."""
    results = {path.stem: read_benchmark(path) for path in sorted(folder.glob("*.json"))}
    current = [(name, found) for name, found in results.items() if found.protocol == PROTOCOL]
    current.sort(key=lambda row: row[1].exploitability.exploitability if row[1].exploitability else 1e9)
    return dict(current)


def with_tables(page: str, results: dict[str, Benchmark]) -> str:
    return _PLACE.sub(lambda place: place[1] + _table(_TABLES[place[2]], results) + place[3], page)


def _table(cells_of: Callable[[Benchmark], dict[str, str]], results: dict[str, Benchmark]) -> str:
    rows = [{"Agent": f"`{name}`", **cells_of(found)} for name, found in results.items()]
    if not rows:
        return ""
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


if __name__ == "__main__":
    PAGE.write_text(with_tables(PAGE.read_text(encoding="utf-8"), read_results()), encoding="utf-8")
