"""Two learning rates, three seeds each, and the difference between them on the same cards.

python examples/seed_sweep.py [CONFIG [GAMES]]

Each run has its folder in runs/sweep/. After Ctrl-C, the same command carries on.
"""

import sys

import crib_training
from crib_training.arena import evaluate
from crib_training.arena.comparing import compare

CONFIG = sys.argv[1] if sys.argv[1:] else "quick"
GAMES = int(sys.argv[2]) if sys.argv[2:] else 20_000


def result_of(rate, seed):
    def log(figures):  # Or wandb.log, or any other logger.
        print(f"\r{rate=} {seed=}: {figures['deals']:,} deals", end="", file=sys.stderr)

    out = f"runs/sweep/rate-{rate}-seed-{seed}"
    agent = crib_training.train(CONFIG, out, log, resume=True, learning_rate=rate, seed=seed)
    result = evaluate(agent, "expected", GAMES, seed=0, adjust=False)  # One seed, so one set of cards.
    low, high = result.ci95
    print(f"\n{out}: {result.win_rate:.1%} ({low:.1%} to {high:.1%}) of {result.games:,} games")
    return result


high_rate, low_rate = ([result_of(rate, seed) for seed in range(3)] for rate in (3e-3, 3e-4))
print(f"The higher rate gains {compare(high_rate, low_rate)}")
