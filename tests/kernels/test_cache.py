"""The compile cache, and the private parts of Numba that we lean on."""

import os
import shutil
import subprocess
import sys

import numba
import numpy as np
import pytest

from crib_env.engine.bits import from_rank, rank_of, remove_slot, suit_of
from crib_env.kernels.compiled import inlined, row_function

FILES = {
    "toys/__init__.py": "from toys.callee import pegs",
    "toys/numbers.py": "BONUS = 0",
    "toys/callee.py": """
from crib_env.kernels.compiled import row_function
from toys import numbers

@row_function
def pegs(count):
    return count + numbers.BONUS + 2
""",
    "caller.py": """
import numpy as np
from crib_env.kernels.compiled import Kernel, on_first_compile
from toys import pegs

@Kernel
def peg_all(i, out):
    out[i] = pegs(i)

on_first_compile(lambda: print("compiled"))
peg_all(1, out := np.zeros(1, int))
print(out[0])
""",
}


def python(folder, *words):
    variables = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True, cwd=folder, env=variables)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.fixture(scope="module")
def compiled_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compiled")
    (folder / "toys").mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text)
    assert python(folder, "caller.py") == ["compiled", "2"]
    return folder


@pytest.fixture
def folder(compiled_once, tmp_path):
    return shutil.copytree(compiled_once, tmp_path / "copy")


@pytest.mark.slow
def test_a_caller_is_compiled_again_when_what_it_calls_changes(folder):
    callee = folder / "toys/callee.py"
    callee.write_text("# A comment changes nothing.\n" + callee.read_text())
    assert python(folder, "caller.py") == ["2"]
    callee.write_text(callee.read_text().replace("+ 2", "+ 3"))
    assert python(folder, "caller.py") == ["compiled", "3"]
    (folder / "toys/numbers.py").write_text("BONUS = 10")
    assert python(folder, "caller.py") == ["compiled", "13"]


@pytest.mark.slow
def test_damaged_code_is_compiled_afresh(folder):
    empty, cut, zeroed = sorted(folder.rglob("*.code"))
    empty.write_bytes(b"")
    cut.write_bytes(cut.read_bytes()[:-100])
    zeroed.write_bytes(zeroed.read_bytes()[:500] + bytes(500) + zeroed.read_bytes()[1000:])
    assert python(folder, "caller.py") == ["compiled", "2"]
    assert python(folder, "caller.py") == ["2"]


@pytest.mark.skipif(os.name == "nt", reason="no limit on the size of a file here")
@pytest.mark.slow
def test_a_full_disk_costs_only_time(folder):
    (folder / "toys/numbers.py").write_text("BONUS = 1")
    before = set(folder.rglob("*"))
    code = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)); import caller"
    assert python(folder, "-c", code) == ["compiled", "3"]
    assert set(folder.rglob("*")) == before


@pytest.mark.slow
def test_a_row_function_can_be_typed_at_a_prompt(tmp_path):
    code = "from crib_env.kernels.compiled import row_function as f\n"
    code += "print(f(lambda n: n + 1)(1), f(lambda n: n * 7)(1))"
    assert python(tmp_path, "-c", code) == ["2", "7"]


def test_numba_still_compiles_without_reference_counts():
    with pytest.raises(numba.core.errors.NumbaError, match="NRT"):
        row_function(lambda size: np.zeros(size))(3)


def test_numba_still_lets_us_widen_and_inline_a_callee():
    scope = {}
    exec("def double(n): return 2 * n\ndef both(row): return double(row[0]) + double(3)", scope)
    double = scope["double"] = inlined(row_function(scope["double"]))
    assert row_function(scope["both"])(np.ones(1, np.int8)) == 8
    assert double.callee.signatures == [(numba.int64,)]
    assert "alwaysinline" in double.callee.inspect_llvm(double.callee.signatures[0])
    assert double.signatures == [], "a function that Python never calls needs no wrapper for it"


@pytest.mark.slow
def test_a_new_caller_compiles_only_itself(folder):
    code = "from crib_env.kernels.compiled import row_function\nfrom toys import pegs\n"
    code += "print(row_function(lambda: pegs(5))(), len(pegs.callee.stats.cache_hits))"
    assert python(folder, "-c", code) == ["7", "1"]


@pytest.mark.slow
def test_a_users_own_numba_function_can_call_ours(tmp_path):
    """Twice, since the second process takes the callee and all that it calls from the cache."""
    code = "import numba; from crib_env.engine.scoring import peg_points as pegs\n"
    code += "print(numba.njit(lambda: pegs(5, 5, 4) + pegs(5, 5, 9))())"
    assert python(tmp_path, "-c", code) == python(tmp_path, "-c", code) == ["4"]


@pytest.mark.parametrize("module", ["mine", "crib_env.mine"])
def test_an_index_means_what_it_does_in_numpy_and_can_be_checked(module, monkeypatch):
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", 1)
    entry = row_function(eval("lambda row, place: row[place]", {"__name__": module}))
    assert entry(np.arange(3), -1) == 2
    with pytest.raises(IndexError):
        entry(np.arange(3), 3)


def test_the_bit_tricks_give_the_same_compiled_as_in_python():
    def tricks(card, packed):
        return rank_of(card), suit_of(card), remove_slot(packed, 1), from_rank(packed, 2)

    assert row_function(tricks)(47, 0x4321) == tricks(47, 0x4321) == (11, 3, 0x431, 0x4300)
