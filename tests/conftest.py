import gc
import io
import json
import os
import signal
import sys
from typing import NamedTuple

import pytest
from hypothesis import settings

# Tests run in several processes at once, so threads inside one only get in the way.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Tianshou and TorchRL import Ray, which must then already know to stay on loopback and report to nobody.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["RAY_USAGE_STATS_REPORT_URL"] = "disabled:"
os.environ["RAY_worker_niceness"] = "0"  # noqa: SIM112 (Beside other tests, Ray's workers would hardly run.)

# A run that was started in the background would ignore the signals that some tests send.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"):
    signal.signal(signal.SIGHUP, signal.SIG_DFL)

# With torch and Numba loaded, collecting garbage at the usual rate takes much of the tests' time.
gc.set_threshold(50_000)

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

# The first three start together, so they should have different code to compile.
SLOW_FILES = """gpu solver explanations best examples cluster install browser layout study_browser running
commands teaching endings cache run_folders docs"""


def pytest_collection_modifyitems(items):
    """Slow files go first, so that no core waits for one at the end."""
    places = {f"test_{name}": place for place, name in enumerate(SLOW_FILES.split())}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def crib(capsys, monkeypatch, tmp_path):
    """Runs the `crib` command in this process, in an empty folder."""
    from crib_app.cli import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def run(*words, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin)), "utf-8"))
        with pytest.raises(SystemExit) as exit_:
            main([str(word) for word in words])
        return Ran(exit_.value.code or 0, *capsys.readouterr())

    return run
