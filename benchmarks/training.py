"""Self-play's speed by cores, device and workers, and where its time goes.

python benchmarks/training.py [--config quick] [--seconds 10] [--cluster]
"""

import argparse
import contextlib
import pickle
import time
from collections.abc import Callable
from typing import Any

import torch

from crib_env.kernels.devices import CPU, usable_cores
from crib_training.selfplay.config import Config, load_config
from crib_training.selfplay.experience import act
from crib_training.selfplay.trainer import Trainer
from crib_training.torch_device import choose_device

WARM_UP_ITERATIONS = 3


def warmed_up(config: Config) -> Trainer:
    trainer = Trainer(config, choose_device(config.device, print))
    trainer.prepare()
    for _ in range(WARM_UP_ITERATIONS):
        trainer.iterate()
    return trainer


def deals_a_second(config: Config, seconds: float) -> float:
    with contextlib.closing(warmed_up(config)) as trainer:
        deals = trainer.progress.deals
        started = time.perf_counter()
        while time.perf_counter() - started < seconds:
            trainer.iterate()
        return (trainer.progress.deals - deals) / (time.perf_counter() - started)


def timed(work: Callable[[], Any], repeats: int = 5) -> float:
    started = time.process_time()
    for _ in range(repeats):
        work()
    return (time.process_time() - started) / repeats


def print_costs(config: Config) -> None:
    """The parts of one iteration on one core, and what they imply for a cluster."""
    with contextlib.closing(warmed_up(config)) as trainer:
        assert trainer.device is CPU
        agent = trainer.agent()
        experience = trainer.pending
        deals = config.deals_per_iteration
        task = trainer.task(experience.finished, 0)
        asked = []
        acting = timed(lambda: act(agent, agent.table, task))
        learning = timed(lambda: trainer.learner.learn(experience, 0))
        values = agent.values
        agent.values = lambda views: asked.append(views) or values(views)
        act(agent, agent.table, task)
        network = timed(lambda: [values(views) for views in asked])
        parts = {
            "acting: features and network": network,
            "acting: rules and targets": acting - network,
            "learning": learning,
            "copying the weights for the actors": timed(trainer.agent),
        }
        weights = len(pickle.dumps(trainer.model()))
        results = len(pickle.dumps(experience))
    print(f"\nOne core's time, in microseconds a deal ({sum(map(len, asked)) / deals:.0f} decisions each)")
    for name, seconds in parts.items():
        print(f"  {name:36}{1e6 * seconds / deals:6.0f}")
    print(f"\nTo each node: {weights / 1e6:.2f} MB an iteration. Back: {results / deals:,.0f} bytes a deal.")
    print(f"One core of learning keeps up with {acting / learning:.1f} cores of acting.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--config", default="quick")
    parser.add_argument("--seconds", type=float, default=10, help="for each row")
    parser.add_argument("--cluster", action="store_true", help="also on Ray, started on this machine")
    options = parser.parse_args()

    steady = {"deals": 10**12, "table_fits": 0, "table_deals": 1000, "device": "cpu"}
    config = load_config(options.config).changed(steady, "benchmark")
    counts = sorted({min(2**power, usable_cores()) for power in range(11)})
    rows: dict[str, dict[str, Any]] = {f"{count} core(s)": {"cores": count} for count in counts}
    if options.cluster:
        rows |= {f"Ray, {count} worker(s)": {"cores": count, "cluster": "local"} for count in counts}
    if torch.cuda.is_available():
        rows["GPU"] = {"device": "cuda", "deals_per_iteration": 65_536}
    print(f"{'':20}{'deals a second':>15}{'times one core':>16}")
    rates: list[float] = []
    for name, changes in rows.items():
        rates.append(deals_a_second(config.changed(changes, name), options.seconds))
        print(f"{name:20}{rates[-1]:15,.0f}{rates[-1] / rates[0]:16.2f}", flush=True)
    print_costs(config.changed({"cores": 1}, "benchmark"))


if __name__ == "__main__":
    main()
