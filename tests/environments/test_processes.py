import multiprocessing
import os
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import crib_env
from crib_env import BatchEnv

ID = "crib_agents:crib/Cribbage-v0"


def python(code, **variables):
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | variables
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.slow
def test_imports_stay_light():
    code = """
import sys, crib_env
print('numba' in sys.modules)
import crib_agents
crib_env.env, crib_env.BatchEnv, crib_agents.with_features
print('torch' in sys.modules, 'PIL' in sys.modules)
"""
    assert python(code).split() == ["False"] * 3


@pytest.mark.slow
def test_it_runs_from_an_install_with_nowhere_to_write(tmp_path):
    package = tmp_path / "crib_env"
    shutil.copytree(Path(crib_env.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    (blocked := package / "__pycache__").touch()  # Not even root can make a folder under a file.
    places = dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"), str(blocked / "cache"))
    files = sorted(tmp_path.rglob("*"))
    code = "import crib_env; env = crib_env.env(); env.reset(); print(crib_env.__file__)"
    flags = dict.fromkeys(("PYTHONSAFEPATH", "PYTHONDONTWRITEBYTECODE"), "1")
    assert Path(python(code, PYTHONPATH=str(tmp_path), **flags, **places)).parent == package
    assert sorted(tmp_path.rglob("*")) == files


@pytest.mark.parametrize(
    "context", [name for name in ("fork", "spawn") if name in multiprocessing.get_all_start_methods()]
)
@pytest.mark.slow
def test_gymnasium_workers(context):
    results = []
    for mode, options in (("sync", {}), ("async", {"context": context})):
        envs = gymnasium.make_vec(ID, 2, mode, options, opponent="random")
        seen, _ = envs.reset(seed=0)
        for _ in range(20):
            seen = envs.step(seen["action_mask"].argmax(axis=1))[0]
        envs.close()
        results.append(dict(seen))
    np.testing.assert_equal(*results)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork here")
def test_a_threaded_batch_works_on_after_a_fork():
    env, context = BatchEnv(2100, threads=2), multiprocessing.get_context("fork")
    env.reset()
    answer = context.Queue()
    child = context.Process(
        target=lambda: answer.put(env.step(env.random_actions()).action_mask), daemon=True
    )
    child.start()
    np.testing.assert_array_equal(answer.get(timeout=120), env.step(env.random_actions()).action_mask)
    child.join()
