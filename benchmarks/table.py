"""How long a player waits at the table, and how it bears a crowd and a long history.

Run: python benchmarks/table.py
"""

import argparse
import asyncio
import contextlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx
import psutil

from crib_app.table.sitting import Sitting
from crib_app.table.store import Store
from crib_records.record import parse_record
from crib_records.replay import RecordedGame


@contextlib.contextmanager
def table(folder: Path) -> Iterator[tuple[httpx.Client, float, psutil.Process]]:
    """A client of a new `crib play` that is ready to move, the seconds until its page was up, and it."""
    command = [sys.executable, "-m", "crib_app", "play", "--no-browser", "--port", "0", "--data", str(folder)]
    command += ["--share", "127.0.0.1:0"]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            address = server.stdout.readline().split()[-1]
            limits = httpx.Limits(max_keepalive_connections=0)
            with httpx.Client(base_url=address, timeout=600, trust_env=False, limits=limits) as client:
                client.get("/").raise_for_status()
                page_up = time.perf_counter() - began
                while not client.get("/api/table").json()["ready"]:
                    time.sleep(0.1)
                yield client, page_up, psutil.Process(server.pid)
        finally:
            server.terminate()


def timed(client: httpx.Client, method: str, path: str, body: Any = None) -> tuple[Any, float]:
    began = time.perf_counter()
    answer = client.request(method, f"/api/{path}", json=body).raise_for_status().json()
    return answer, time.perf_counter() - began


def play(client: httpx.Client, players: int, opponent: str) -> tuple[str, list[float]]:
    """A game to 121 with the person's first legal cards. Returns its id and the agents' times."""
    game_id = timed(client, "POST", "games", {"players": players, "opponent": opponent})[0]["id"]
    game, waits = timed(client, "GET", f"games/{game_id}")[0], []
    while game["outcome"] is None:
        move = {"cards": game["legal"][: game["cards_wanted"]]} if game["legal"] else {}
        by_agent, path = game["turn"] is not None and not move, "move" if move else "advance"
        game, seconds = timed(client, "POST", f"games/{game_id}/{path}", {"step": game["step"]} | move)
        waits += [seconds] * by_agent
    return game_id, waits


async def play_seat(client: httpx.AsyncClient, here: str, pause: float) -> list[float]:
    """Follow a game's events and make the first legal move, as a page would. Returns each move's seconds."""
    done, waits = 0, []
    async with client.stream("GET", f"{here}/events") as events:
        async for line in events.raise_for_status().aiter_lines():
            game = json.loads(line[5:]) if line.startswith("data:") else {"asked": None}
            if game["asked"] == "end":
                return waits
            if game["asked"] and game["step"] >= done:
                await asyncio.sleep(pause)
                cards = (
                    game["legal"][:1] if game["asked"] == "lay" else game["hand"][: game["cards_to_throw"]]
                )
                path, move = ("next", {}) if game["asked"] == "deal" else ("move", {"cards": cards})
                reply = await client.post(f"{here}/{path}", json={"step": game["step"]} | move)
                done = reply.raise_for_status().json()["step"]
                waits.append(reply.elapsed.total_seconds())
    raise RuntimeError("the events stopped before the game did")


async def play_shared(address: httpx.URL, players: int, pause: float) -> list[float]:
    """A game to 61 between the owner and a friend, with agents in any other seats."""
    # No certificates are needed, and each client would take 20 ms to load them.
    options: dict[str, Any] = {"timeout": 600, "trust_env": False, "verify": False}
    options["limits"] = httpx.Limits(keepalive_expiry=1)
    async with httpx.AsyncClient(base_url=address, **options) as owner:
        terms = {"players": players, "target": 61, "friends": [1], "opponent": "greedy"}
        here = f"api/games/{(await owner.post('api/games', json=terms)).json()['id']}"
        url, token = (await owner.post(f"{here}/seats/1/link")).json()["url"].split("#/join?seat=")
        async with httpx.AsyncClient(
            base_url=url, headers={"Authorization": f"Bearer {token}"}, **options
        ) as guest:
            seats = await asyncio.gather(play_seat(owner, here, pause), play_seat(guest, here, pause))
    return [*seats[0], *seats[1]]


async def shared_crowd(address: httpx.URL, games: int, pause: float) -> list[float]:
    played = await asyncio.gather(*(play_shared(address, 2 + game % 3, pause) for game in range(games)))
    return [wait for waits in played for wait in waits]


def shared_rounds(games: int, rounds: int, pause: float) -> None:
    with tempfile.TemporaryDirectory() as name, table(Path(name)) as (client, _, server):
        print(f"Before: {server.memory_info().rss / 1e6:.0f} MB", flush=True)
        for _round in range(rounds):
            began, used = time.perf_counter(), sum(server.cpu_times()[:2])
            waits = asyncio.run(shared_crowd(client.base_url, games, pause))
            print(
                f"{games} shared games at once ended with no error in {time.perf_counter() - began:.0f} s: "
                f"{len(waits)} moves, median {1000 * statistics.median(waits):.0f} ms; the server used "
                f"{sum(server.cpu_times()[:2]) - used:.0f} s and has {server.memory_info().rss / 1e6:.0f} MB",
                flush=True,
            )


def review_seconds(client: httpx.Client, game_id: str) -> float:
    began = time.perf_counter()
    while not timed(client, "POST", f"games/{game_id}/review")[0]["review"]:
        time.sleep(0.2)
    return time.perf_counter() - began


def history_ms(client: httpx.Client) -> float:
    return 1000 * statistics.median(timed(client, "GET", "history")[1] for _ in range(21))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--crowd", type=int, default=50, help="games at once")
    parser.add_argument("--crowd-opponent", default="net", help="their level")
    parser.add_argument("--stored", type=int, default=10_000, help="games in the long history")
    parser.add_argument("--shared", type=int, help="instead, play this many games with friends at once")
    parser.add_argument("--rounds", type=int, default=3, help="of those, to see whether memory grows")
    parser.add_argument("--pause", type=float, default=0.1, help="seconds that each person takes to move")
    asked = parser.parse_args()
    if asked.shared:
        shared_rounds(asked.shared, asked.rounds, asked.pause)
        return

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

            began = time.perf_counter()
            with ThreadPoolExecutor(asked.crowd) as pool:
                games = list(
                    pool.map(lambda n: play(client, 2 + n % 3, asked.crowd_opponent), range(asked.crowd))
                )
            print(f"{len(games)} games at once ended with no error in {time.perf_counter() - began:.0f} s")

            played = RecordedGame(parse_record(client.get(f"/api/games/{game_id}/record").text))
            with contextlib.closing(Store(folder)) as store:
                for copy in range(store.count(), asked.stored):
                    store.add(Sitting(f"copy{copy}", played))
                stored = store.count()
            print(
                f"History: {short_history:.0f} ms with 3 games, {history_ms(client):.0f} ms with {stored:,}"
            )


if __name__ == "__main__":
    main()
