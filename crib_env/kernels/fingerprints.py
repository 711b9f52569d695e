"""A hash of all that a compiled function is made from: its code, its constants and its callees.

Numba's own cache looks at the function's file alone, so a caller would go on running a stale callee. This
follows the objects themselves, however they were imported. Other edits to a file change nothing.
"""

import functools
import hashlib
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

# The cache is kept by the versions of these, so their names say enough.
_LIBRARIES = ("builtins", "llvmlite", "math", "numba", "numpy")


def fingerprint(function: Callable[..., Any]) -> str:
    """A hash of a function, and of all that it calls however deeply."""
    digest = hashlib.sha256()
    reached = [function]
    for each in reached:  # The list grows as callees are found.
        own, callees = _made_from(each)
        digest.update(own)
        reached += [callee for callee in callees if callee not in reached]
    return digest.hexdigest()


@functools.cache
def _made_from(function: FunctionType) -> tuple[bytes, list[FunctionType]]:
    """A hash of the function alone, and the functions that it names."""
    codes = list(_codes_in(function.__code__))
    names = sorted({name for code in codes for name in code.co_names})
    used = [function, function.__defaults__, *(cell.cell_contents for cell in function.__closure__ or ())]
    for code in codes:
        used += [code.co_code, code.co_names, code.co_argcount, code.co_consts]
    scopes = [function.__globals__]
    for scope in scopes:
        for name in filter(scope.__contains__, names):
            if not isinstance(value := scope[name], ModuleType):
                used.append((name, value))
            elif _from_library(value.__name__):
                used.append((name, value.__name__))
            elif not any(vars(value) is known for known in scopes):
                scopes.append(vars(value))  # For `module.name`.
    callees: list[FunctionType] = []
    return hashlib.sha256(repr(_described(tuple(used), callees)).encode()).digest(), callees


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes_in(constant)


def _described(value: Any, callees: list[FunctionType]) -> Any:
    """Something whose `repr` is the same in every process. Functions are added to `callees`."""
    if isinstance(value, tuple):
        return [_described(item, callees) for item in value]
    if isinstance(value, frozenset):
        return sorted(map(repr, value))
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, CodeType):
        return value.co_name
    if hasattr(value, "py_func"):
        return _described(value.py_func, callees), sorted(value.targetoptions.items())
    if hasattr(value, "row") or hasattr(value, "_defn"):  # A kernel, or an intrinsic.
        return _described(getattr(value, "row", None) or value._defn, callees)
    if isinstance(value, FunctionType) and not _from_library(value.__module__ or ""):
        callees.append(value)
    if hasattr(value, "__qualname__"):
        return getattr(value, "__module__", ""), value.__qualname__, getattr(value, "_fields", ())
    return str(value) if _from_library(type(value).__module__) and not isinstance(value, str) else value


def _from_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES
