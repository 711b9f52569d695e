"""Our shortened compiler gives what Numba's own does."""

import gc

import numba
import numpy as np
import pytest

from crib_env.kernels.compiled import row_function

SOURCE = """
def halves(n):
    return 0 if n < 2 else 1 + halves(n // 2)

def mixed(cards, odds, flags, out):
    def twice(n):
        return 2 * n

    for i in range(-len(cards), len(cards)):
        low, high = min(cards[i], 3), (cards[i] >> 1, odds[i % 2, -1] ** 2)
        flags[i] = cards[i] * 100 > 127 and not flags[i - 1 if i > 0 else i]
        out[i, 0] += twice(low) / 3 + high[0] % 5 - high[1] + flags[i]
        out[i][1] = halves(abs(cards[i])) + odds.T[0, 1] + cards[::2][np.uint8(1)] // np.float32(1.5)
"""


def test_arithmetic_indexing_closures_and_recursion():
    def result(compiler):
        scope = {"np": np}
        exec(SOURCE, scope)
        scope["halves"] = compiler(scope["halves"])
        flags, out = np.zeros(4, np.bool_), np.zeros((4, 2), np.float32)
        compiler(scope["mixed"])(np.int8([-128, 1, 51, 127]), np.float32([[0.1, 2], [3, 0.7]]), flags, out)
        return flags.tolist(), out.tolist()

    assert result(row_function) == result(numba.njit)
    assert gc.isenabled()


@pytest.mark.parametrize(("module", "place"), [("mine", 2), ("crib_env.mine", -1)])
def test_bounds_can_be_checked_and_the_engine_may_not_count_from_the_end(module, place, monkeypatch):
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", 1)
    with pytest.raises(IndexError):
        row_function(eval("lambda row, place: row[place]", {"__name__": module}))(np.zeros(2), place)
