"""Our simulators beside their peers, on one core: `python benchmarks/environments.py`.

The contenders take turns and each keeps its median, so that a busy moment hurts none alone.
Times are this process's CPU time.
"""

import argparse
import contextlib
import io
import random
import statistics
import time
import tracemalloc
from collections.abc import Callable

import pyspiel
from pettingzoo import AECEnv
from pettingzoo.classic.connect_four.connect_four import env as connect_four_v3
from pettingzoo.test import performance_benchmark

import crib_env

Work = Callable[[], float]  # does a little, and says how many games or steps that was


def rate(work: Work, seconds: float) -> float:
    done = 0.0
    start = time.process_time()
    while (spent := time.process_time() - start) < seconds:
        done += work()
    return done / spent


def median_rates(contenders: dict[str, Work], seconds: float, rounds: int) -> dict[str, float]:
    for work in contenders.values():
        work()
    rates = [{name: rate(work, seconds) for name, work in contenders.items()} for _ in range(rounds)]
    return {name: statistics.median(each[name] for each in rates) for name in contenders}


def open_spiel_from_python() -> Work:
    game = pyspiel.load_game("cribbage")

    def work() -> float:
        state = game.new_initial_state()
        while not state.is_terminal():  # Deals are uniform too, and this is faster than `chance_outcomes`.
            state.apply_action(random.choice(state.legal_actions()))
        return 1

    return work


def open_spiel_in_cpp() -> Work:
    """One call plays a whole game, with both bots in C++."""
    game = pyspiel.load_game("cribbage")
    bots = [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(2)]

    def work() -> float:
        pyspiel.evaluate_bots(game.new_initial_state(), bots, random.getrandbits(31))
        return 1

    return work


def playouts() -> Work:
    game = crib_env.Game()
    return lambda: len(crib_env.random_playouts(game, 5000, random.getrandbits(32)))


def batch_steps(games: int, threads: int = 1) -> Work:
    env = crib_env.BatchEnv(games, threads=threads)
    env.reset()
    return lambda: len(env.step(env.random_actions()).done)


def batch_games(games: int) -> Work:
    env = crib_env.BatchEnv(games)
    env.reset()
    for _ in range(1000):  # Until the games are out of step with one another, they end in waves.
        env.step(env.random_actions())
    return lambda: int(env.step(env.random_actions()).done.sum())


def turns_a_second(env: AECEnv) -> float:
    """PettingZoo's own benchmark, which runs for 5 seconds by the clock."""
    cpu, clock = time.process_time(), time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        performance_benchmark(env)
    turns = next(float(line.split()[0]) for line in printed.getvalue().splitlines() if "turns" in line)
    return turns * (time.perf_counter() - clock) / (time.process_time() - cpu)


def bytes_a_game(games: int) -> float:
    tracemalloc.start()
    env = crib_env.BatchEnv(games)
    steps = [env.reset()]
    for _ in range(5):
        steps[0] = env.step(env.random_actions())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / games


def compare(name: str, ours: float, peer_name: str, peer: float, unit: str) -> None:
    print(f"{name:<16}{ours:>9,.0f} {unit}/s   {peer_name:<22}{peer:>7,.0f}   {ours / peer:5.1f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.5, help="for each contender in each round")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--threads", type=int, default=2, help="for the last line, which goes by the clock")
    args = parser.parse_args()

    sizes = (1_000, 10_000, 100_000)
    contenders = {
        "python": open_spiel_from_python(),
        "batch": batch_games(4096),
        "c++": open_spiel_in_cpp(),
        "playouts": playouts(),
        **{str(size): batch_steps(size) for size in sizes},
    }
    ours = crib_env.env()
    ours.reset()
    ours.step(ours.last()[0]["action_mask"].argmax())
    rates = median_rates(contenders, args.seconds, args.rounds)

    compare("BatchEnv(4096)", rates["batch"], "OpenSpiel from Python", rates["python"], "games")
    compare("random_playouts", rates["playouts"], "OpenSpiel in C++", rates["c++"], "games")
    turns = [(turns_a_second(ours), turns_a_second(connect_four_v3())) for _ in range(args.rounds)]
    own_turns, peers_turns = map(statistics.median, zip(*turns, strict=True))
    compare("env()", own_turns, "connect_four_v3", peers_turns, "turns")
    for size in sizes:
        cost = 1e9 / rates[str(size)]
        memory = bytes_a_game(size)
        print(f"BatchEnv({size:>7,}) {cost:4.0f} ns a step a game, {memory:,.0f} bytes a game")

    work = batch_steps(sizes[-1], args.threads)
    start = time.perf_counter()
    steps = sum(work() for _ in range(50))
    cost = 1e9 * (time.perf_counter() - start) / steps
    print(f"BatchEnv({sizes[-1]:>7,}) {cost:4.0f} ns on {args.threads} threads")


if __name__ == "__main__":
    main()
