"""Row functions, and the kernels that run one over many rows on the CPU or the GPU.

A row function allocates nothing and takes its tables as arguments, so that CUDA can compile it too.
Nothing in one is bounds-checked: validate before the call.
"""

import functools
import math
import os
import types
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from crib_env.errors import BadInput, MissingExtra
from crib_env.kernels.cache import CodeCache, CudaCache, cache_root
from crib_env.kernels.dispatch import RowFunction

Function = TypeVar("Function", bound=Callable[..., Any])
Compiled = TypeVar("Compiled")

_THREADS_PER_BLOCK = 128


def row_function(function: Function) -> Function:
    """Compile `function` on its first call, and keep the result on disk."""
    return cast(Function, _compile(function, function))


class Kernel:
    """Decorates a row function `f(i, *args)`; `kernel(n, *args)` then runs it for each `i` below `n`."""

    def __init__(self, function: Callable[..., None]) -> None:
        self.name = f"{function.__module__}.{function.__name__}"
        self.row: Any = row_function(function)
        # `span(start, stop, args)` runs it for the rows from `start` up to `stop`.
        self.span: Callable[..., None] = _compile(self._bound(_loop), function)

    def __call__(self, rows: int, *args: Any) -> None:
        self.span(0, rows, args)

    def on_cuda(self, rows: int, *args: Any) -> None:
        if rows:
            self._configured(math.ceil(rows / _THREADS_PER_BLOCK))(rows, args)

    def cuda_source(self) -> Callable[..., None]:
        """The function `(rows, args)` that CUDA compiles."""
        return self._bound(_launch, cuda=import_cuda(), numba=numba)

    @functools.cached_property
    def _cuda_kernel(self) -> Any:
        kernel = import_cuda().jit(self.cuda_source())
        _keep_on_disk(kernel, CudaCache, self.row.py_func)
        return kernel

    def _configured(self, blocks: int) -> Any:
        """The kernel, ready to launch. Some launches have to be small, so Numba may not warn of that."""
        kernel = self._cuda_kernel
        config = import_cuda().config
        warns = config.CUDA_LOW_OCCUPANCY_WARNINGS
        config.CUDA_LOW_OCCUPANCY_WARNINGS = 0
        try:
            return kernel[blocks, _THREADS_PER_BLOCK]
        finally:
            config.CUDA_LOW_OCCUPANCY_WARNINGS = warns

    def _bound(self, template: Callable[..., None], **names: Any) -> Callable[..., None]:
        """A copy of `_loop` or `_launch` whose `_row` is this kernel's row function."""
        # A closure would do, but each kernel needs a name of its own in the compiled code.
        scope = {"__name__": __name__, "_row": self.row, **names}
        function = types.FunctionType(template.__code__, scope)
        function.__qualname__ = function.__name__ = self.name.replace(".", "_") + template.__name__
        return function


def inlined(compiled: Compiled) -> Compiled:
    """Put this above `@row_function` or `@Kernel` in a hot loop, where a call can cost more than the work."""
    function = compiled.row if isinstance(compiled, Kernel) else compiled
    if isinstance(function, RowFunction):  # With NUMBA_DISABLE_JIT it is a plain function.
        function.targetoptions["forceinline"] = function.callee.targetoptions["forceinline"] = True
    return compiled


_row: Any = None  # These two are bound for each kernel by `Kernel._bound`.
cuda: Any = None


def _loop(start: int, stop: int, args: tuple[Any, ...]) -> None:
    for i in range(max(start, 0), stop):  # Known not to be negative, `i` needs no test as an index.
        _row(i, *args)


def _launch(rows: int, args: tuple[Any, ...]) -> None:
    i = numba.int64(cuda.grid(1))
    if i < rows:
        _row(i, *args)


def import_cuda() -> Any:
    try:
        __import__("numba_cuda")
    except ImportError:
        raise MissingExtra("the GPU", "cuda") from None
    return __import__("numba.cuda").cuda


def require_gpu() -> Any:
    """`numba.cuda`, or an error that says what is missing."""
    module = import_cuda()
    if module.is_available():
        return module
    if not module.cudadrv.nvvm.is_available():
        raise BadInput(
            "CUDA's compiler, NVVM, cannot be loaded, so nothing can run on a GPU. "
            'It comes with the cuda extra, which needs CUDA 13: pip install ".[cuda]"'
        )
    raise BadInput("the device 'cuda' was asked for, but this machine has no CUDA GPU: use 'cpu'")


def on_first_compile(announce: Callable[[], None]) -> None:
    """Call `announce` once, when a function is not in the cache and has to be compiled."""
    pending = [announce]

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            while pending:
                pending.pop()()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Listener())


def _compile(function: Callable[..., Any], source: Callable[..., Any]) -> Any:
    """`source` is the function that was written: `function` itself, or the one that it loops over."""
    if numba.config.DISABLE_JIT:
        return function
    compiled = RowFunction(function)
    _keep_on_disk(compiled, CodeCache, source)
    _keep_on_disk(compiled.callee, CodeCache, source)
    return compiled


def _keep_on_disk(dispatcher: Any, cache: type[CodeCache], source: Callable[..., Any]) -> None:
    # Code typed at a prompt or in a notebook is redefined under one name, so it is not kept.
    if (root := cache_root()) and os.path.isfile(source.__code__.co_filename):  # noqa: PTH113 (Path can raise)
        dispatcher._cache = cache(dispatcher, root)
