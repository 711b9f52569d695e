"""For the hottest row functions. Passing an array takes seven words, which can cost more than the work."""

from typing import TypeVar

Compiled = TypeVar("Compiled")


def inlined(compiled: Compiled) -> Compiled:
    """Put above `@row_function` or `@Kernel`, to have LLVM always inline the function into its callers."""
    # With NUMBA_DISABLE_JIT it is a plain function, which has no options.
    getattr(getattr(compiled, "row", compiled), "targetoptions", {})["forceinline"] = True
    return compiled
