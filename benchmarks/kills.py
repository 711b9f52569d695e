"""Kill a run at random moments, resume it each time, and compare it with an unbroken run.

python benchmarks/kills.py [--kills 20] [--deals 200000]
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from crib_agents.network.checkpoints import read_checkpoint


def saved_deals(run: Path) -> int:
    state = run / "state.safetensors"
    return read_checkpoint(state).header.deals if state.exists() else 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--deals", type=int, default=200_000)
    options = parser.parse_args()
    rng = random.Random(0)
    # Saving all the time makes it likely that some kills land in the middle of a write.
    train = [sys.executable, "-m", "crib_app", "train", "quick", "--resume", "--games", "0"]
    # A large share for the lookahead puts some of the kills in that stage.
    for setting in ("checkpoint_seconds=0", "evaluations=0", "table_deals=1000", "lookahead_share=0.7"):
        train += ["--set", setting]
    train += ["--deals", str(options.deals), "--out"]
    with tempfile.TemporaryDirectory() as scratch:
        broken = Path(scratch, "broken")
        whole = Path(scratch, "whole")
        saved = [0]
        for kill in range(options.kills):
            with subprocess.Popen([*train, broken], stderr=subprocess.DEVNULL) as process:
                # One kill in five comes during start-up.
                while kill % 5 and process.poll() is None and saved_deals(broken) == saved[-1]:
                    time.sleep(0.2)
                time.sleep(rng.uniform(0, 0.6 if kill % 5 else 5))
                if process.poll() is not None:
                    sys.exit(f"the run ended by itself, with status {process.returncode}; try more --deals")
                process.kill()
            saved.append(saved_deals(broken))
        for run in (broken, whole):
            subprocess.run([*train, run], stderr=subprocess.DEVNULL, check=True)
        first, second = read_checkpoint(broken).tensors, read_checkpoint(whole).tensors
    same = all(np.array_equal(first[name], second[name]) for name in first)
    print(f"Deals saved at each kill: {saved[1:]}")
    print(f"The weights {'are identical to' if same else 'DIFFER from'} the unbroken run's.")
    sys.exit(not same or saved != sorted(saved))


if __name__ == "__main__":
    main()
