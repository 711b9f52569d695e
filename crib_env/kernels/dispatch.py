"""Which versions of a row function Numba compiles. The compiler is Numba's own, as under `njit`.

Left to itself, `njit` compiles a callee again for each literal and each width of integer that it is given,
and wraps every version for Python, which seldom calls it. That doubles the wait on a first run.
"""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core.registry import CPUDispatcher

# Without reference counts (_nrt), passing a row costs nothing and threads share tables freely.
_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


class RowFunction(CPUDispatcher):  # type: ignore[misc]
    """A row function as Python calls it. Compiled code that names it gets `callee` in its place."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, targetoptions=_OPTIONS.copy())
        self.callee = _Callee(function, targetoptions=_OPTIONS | {"no_cpython_wrapper": True})

    @property
    def _numba_type_(self) -> Any:
        return types.Dispatcher(self.callee)


class _Callee(CPUDispatcher):  # type: ignore[misc]
    """A row function as compiled code calls it: every integer arrives as an int64."""

    def get_call_template(self, args: Any, keywords: Any) -> Any:
        widened = [types.int64 if isinstance(kind, types.Integer) else types.unliteral(kind) for kind in args]
        return super().get_call_template(tuple(widened), keywords)
