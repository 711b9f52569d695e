"""Simulated visitors play `net` at once at `crib serve`: first alone, then under a flood of reviews.

The server is then killed, and every move that it acknowledged must be in its database.
Run: python benchmarks/crowd.py
"""

import argparse
import asyncio
import contextlib
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import psutil

from crib_app.table.archive import read_games
from crib_app.table.dealing import Terms
from crib_app.table.host import Host
from crib_app.table.opponents import Opponents
from crib_app.table.players import Players
from crib_app.table.store import Store

FLOODERS = 40  # more than the queue of reviews holds


@dataclass
class Log:
    replies: list[float] = field(default_factory=list)  # seconds from a move to its reply
    answers: list[float] = field(default_factory=list)  # and to the next turn, after all the agent's moves
    steps: dict[str, int] = field(default_factory=dict)  # by game, the latest that was acknowledged
    finished: int = 0
    reviews: int = 0
    refusals: int = 0


def client(address: str, token: str = "") -> httpx.AsyncClient:
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    # Nothing here is HTTPS, and each client would take 20 ms to load certificates.
    limits = httpx.Limits(keepalive_expiry=4)
    return httpx.AsyncClient(
        base_url=f"{address}api", headers=headers, timeout=60, trust_env=False, verify=False, limits=limits
    )


async def visit(address: str, number: int, pace: float, log: Log) -> None:
    """Play game after game as the page does. Half are to 61, so that some end during the run."""
    draw = random.Random(number)
    await asyncio.sleep(draw.uniform(0, pace))
    async with client(address) as browser:
        welcome = await browser.post("players", json={"name": f"Visitor {number}"})
        browser.headers["Authorization"] = f"Bearer {welcome.raise_for_status().json()['token']}"
        while True:
            started = await browser.post("games", json={"target": (61, 121)[number % 2]})
            await play(browser, started.raise_for_status().json()["id"], draw, pace, log)
            log.finished += 1


async def play(browser: httpx.AsyncClient, game_id: str, draw: random.Random, pace: float, log: Log) -> None:
    sent = None
    async with browser.stream("GET", f"games/{game_id}/events") as events:
        async for line in events.raise_for_status().aiter_lines():
            if not line.startswith("data:"):
                continue
            game = json.loads(line.removeprefix("data:"))
            if not game["asked"] or game["step"] < log.steps.get(game_id, 0):
                continue
            if sent:
                log.answers.append(time.perf_counter() - sent)
            if game["asked"] == "end":
                return
            await asyncio.sleep(draw.uniform(0.3, 1.7) * pace)
            path, body = request_for(game, draw)
            sent = time.perf_counter()
            reply = await browser.post(f"games/{game_id}/{path}", json=body)
            log.steps[game_id] = reply.raise_for_status().json()["step"]
            log.replies.append(time.perf_counter() - sent)
    raise RuntimeError("the events stopped before the game did")


def request_for(game: dict[str, Any], draw: random.Random) -> tuple[str, dict[str, Any]]:
    if game["asked"] == "deal":
        return "next", {"step": game["step"]}
    choices, wanted = (game["legal"], 1) if game["asked"] == "lay" else (game["hand"], game["cards_to_throw"])
    return "move", {"step": game["step"], "cards": draw.sample(choices, wanted)}


async def flood(address: str, token: str, game_id: str, log: Log) -> None:
    await asyncio.sleep(random.Random(game_id).random())
    async with client(address, token) as browser:
        while True:
            reply = await browser.post(f"games/{game_id}/review")
            if reply.status_code == 429:
                log.refusals += 1
            elif reply.raise_for_status().json()["review"]:
                log.reviews += 1
                return
            await asyncio.sleep(1)


def games_to_review(folder: Path) -> list[tuple[str, str]]:
    """Tokens of players who each have a finished game, and those games' ids."""
    found = []
    with contextlib.closing(Store(folder)) as store:
        host = Host(store, Opponents("net"))
        for number in range(FLOODERS):
            player, token = Players(store).add(f"Reviewer {number}")
            with host.changing(host.start(Terms(), player.id)) as stored:
                played = stored.played
                while not played.game.over:
                    if played.game.deal_over:
                        played.next_deal()
                    played.move(played.game.legal_cards()[: played.cards_wanted])
            found.append((token, stored.id))
    return found


@contextlib.contextmanager
def server(folder: Path) -> Iterator[tuple[str, psutil.Process]]:
    """The address and the process of a table that is ready to move."""
    command = [
        sys.executable,
        "-m",
        "crib_app",
        "serve",
        "--opponent",
        "net",
        "--port",
        "0",
        "--data",
        folder,
    ]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            address = process.stdout.readline().split()[-1]
            owner = {"Authorization": f"Bearer {(folder / 'owner-token').read_text()}"}
            while not httpx.get(f"{address}api/table", headers=owner, timeout=600, trust_env=False).json()[
                "ready"
            ]:
                time.sleep(0.5)
            yield address, psutil.Process(process.pid)
        finally:
            process.kill()


async def measure(title: str, seconds: float, process: psutil.Process, log: Log) -> None:
    log.replies.clear()
    log.answers.clear()
    used = sum(process.cpu_times()[:2])
    memory = []
    for _ in range(4):
        await asyncio.sleep(seconds / 4)
        memory.append(f"{process.memory_info().rss / 1e6:.0f}")
    used = sum(process.cpu_times()[:2]) - used
    moves = len(log.replies)
    print(
        f"{title}: {moves / seconds:.0f} moves a second, {1000 * used / moves:.1f} ms of processor time each"
    )
    for name, waits in (("the reply", log.replies), ("the agent's answer", log.answers)):
        median, most, longest = 1000 * np.quantile(waits, [0.5, 0.95, 1])
        print(f"  {name}: median {median:.0f} ms, 95% under {most:.0f} ms, longest {longest:.0f} ms")
    print(f"  the server's memory at each quarter: {', '.join(memory)} MB", flush=True)


async def crowd(
    address: str, process: psutil.Process, reviewers: list[tuple[str, str]], asked: argparse.Namespace
) -> Log:
    log = Log()
    async with asyncio.TaskGroup() as group:
        tasks = [
            group.create_task(visit(address, number, asked.pace, log)) for number in range(asked.visitors)
        ]
        await asyncio.sleep(2 * asked.pace)  # Everyone sits down.
        await measure(f"{asked.visitors} visitors", asked.seconds * 2 / 3, process, log)
        tasks += [group.create_task(flood(address, *reviewer, log)) for reviewer in reviewers]
        await measure(f"With {FLOODERS} more asking for reviews", asked.seconds / 3, process, log)
        process.kill()  # with moves on their way
        for task in tasks:
            task.cancel()
    return log


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=200)
    parser.add_argument("--pace", type=float, default=3.0, help="a person's mean seconds for a move")
    parser.add_argument("--seconds", type=float, default=135, help="of play, the last third under the flood")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        reviewers = games_to_review(folder)
        with server(folder) as (address, process):
            log = asyncio.run(crowd(address, process, reviewers, asked))
        print(
            f"{log.finished} games finished. {log.reviews} reviews made, and {log.refusals} requests put off."
        )
        kept = {game.id: game.played.step for game in read_games(folder)}
        lost = sum(kept.get(game_id, 0) < step for game_id, step in log.steps.items())
        print(f"After a kill, {lost} of {len(log.steps)} games lack a move that was acknowledged.")
        sys.exit(lost > 0)


if __name__ == "__main__":
    main()
