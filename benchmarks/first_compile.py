"""CPU time of a command with nothing compiled, and then again: `python benchmarks/first_compile.py`.

With `--against CHECKOUT`, another version runs the same command in turn, for a ratio.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

COMMAND = ("eval", "best", "random", "--games", "2")
PACKAGE_FOLDERS = ("", "records", "agents", "training", "app")


def first_and_second(checkout: Path, words: list[str]) -> tuple[float, float]:
    """CPU seconds of a checkout's `crib`, with an empty cache and then with what that run compiled."""
    packages = os.pathsep.join(str(checkout.resolve() / part) for part in PACKAGE_FOLDERS)
    seconds = []
    with tempfile.TemporaryDirectory() as cache:
        for _ in range(2):
            before = os.times()
            variables = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONPATH": packages}
            command = [sys.executable, "-m", "crib_app", *words]
            subprocess.run(command, env=variables, cwd=cache, check=True, capture_output=True)
            after = os.times()
            seconds.append(
                after.children_user + after.children_system - before.children_user - before.children_system
            )
    print(f"{checkout}: {seconds[0]:.1f} s at first, and {seconds[1]:.1f} s once compiled")
    return seconds[0], seconds[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path)
    parser.add_argument("words", nargs="*", default=COMMAND, help="after --, what to give crib")
    args = parser.parse_args()
    first, second = first_and_second(Path(__file__).parents[1], args.words)
    if args.against:
        other_first, other_second = first_and_second(args.against, args.words)
        compiling = (first - second) / (other_first - other_second)
        print(f"{first / other_first:.2f} of its time at first, and {compiling:.2f} of its time compiling")


if __name__ == "__main__":
    main()
