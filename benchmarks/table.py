"""How long a player waits at the table, and how it bears a long history. crowd.py has many players.

Run: python benchmarks/table.py
"""

import argparse
import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx

from crib_app.table.history import History
from crib_app.table.store import Store
from crib_app.table.stored_game import OWNER, StoredGame
from crib_records.record import parse_record
from crib_records.replay import RecordedGame


@contextlib.contextmanager
def table(folder: Path) -> Iterator[tuple[httpx.Client, float, int]]:
    """A client of a new `crib play` that is ready to move, the seconds until its page was up, and its pid."""
    command = [sys.executable, "-m", "crib_app", "play", "--no-browser", "--port", "0", "--data", str(folder)]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            address, token = server.stdout.readline().split()[-1].split("#token=")
            owner = {"Authorization": f"Bearer {token}"}
            limits = httpx.Limits(max_keepalive_connections=0)
            with httpx.Client(
                base_url=address, headers=owner, timeout=600, trust_env=False, limits=limits
            ) as client:
                client.get("/").raise_for_status()
                page_up = time.perf_counter() - began
                while not client.get("/api/table").json()["ready"]:
                    time.sleep(0.1)
                yield client, page_up, server.pid
        finally:
            server.terminate()


def timed(client: httpx.Client, method: str, path: str, body: Any = None) -> tuple[Any, float]:
    began = time.perf_counter()
    answer = client.request(method, f"/api/{path}", json=body).raise_for_status().json()
    return answer, time.perf_counter() - began


def play(client: httpx.Client, players: int, opponent: str, pause: float = 0) -> tuple[str, list[float]]:
    """A game to 121 with the person's first legal cards. Returns its id and the agents' times.

    The person takes `pause` seconds over their first card of each deal.
    """
    game_id = timed(client, "POST", "games", {"players": players, "opponent": opponent})[0]["id"]
    game = timed(client, "GET", f"games/{game_id}")[0]
    waits = []
    while game["outcome"] is None:
        move = {"cards": game["legal"][: game["cards_wanted"]]} if game["legal"] else {}
        by_agent = game["turn"] is not None and not move
        path = "move" if move else "advance"
        if move and len(game["hand"]) == 4:
            time.sleep(pause)
        game, seconds = timed(client, "POST", f"games/{game_id}/{path}", {"step": game["step"]} | move)
        waits += [seconds] * by_agent
    return game_id, waits


def review_seconds(client: httpx.Client, game_id: str) -> float:
    began = time.perf_counter()
    while not timed(client, "POST", f"games/{game_id}/review")[0]["review"]:
        time.sleep(0.2)
    return time.perf_counter() - began


def history_ms(client: httpx.Client) -> float:
    return 1000 * statistics.median(timed(client, "GET", "history")[1] for _ in range(21))


def solver_waits(games: int, pause: float) -> None:
    with tempfile.TemporaryDirectory() as name, table(Path(name)) as (client, _, pid):
        waits = [wait for _ in range(games) for wait in play(client, 2, "solver", pause)[1]]
        peak = int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1000
    moves = f"median {statistics.median(waits):.2f} s, slowest of {len(waits)} {max(waits):.2f} s"
    print(f"With a pause of {pause} s: solver's move {moves}; the table's peak memory {peak:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stored", type=int, default=10_000, help="games in the long history")
    parser.add_argument("--solver-games", type=int, default=5)
    asked = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with table(folder):
            pass  # Anything that needs compiling is compiled here.
        with table(folder) as (client, page_up, _):
            print(f"Page up after {page_up:.1f} s")
            for players in (2, 3, 4):
                game_id, waits = play(client, players, "best")
                moves = f"median {statistics.median(waits):.2f} s, slowest of {len(waits)} {max(waits):.2f} s"
                print(
                    f"{players} players: best's move {moves}; review {review_seconds(client, game_id):.1f} s"
                )
            short_history = history_ms(client)

            played = RecordedGame(parse_record(client.get(f"/api/games/{game_id}/record").text))
            with contextlib.closing(Store(folder)) as store:
                for copy in range(History(store, OWNER).count(), asked.stored):
                    store.add(StoredGame.alone(f"copy{copy}", played))
                stored = History(store, OWNER).count()
            print(
                f"History: {short_history:.0f} ms with 3 games, {history_ms(client):.0f} ms with {stored:,}"
            )
    for pause in (0, 2):
        solver_waits(asked.solver_games, pause)


if __name__ == "__main__":
    main()
