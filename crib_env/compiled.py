"""Row functions, and the kernels that run one over many rows on the CPU or the GPU.

A row function allocates nothing and takes its tables as arguments, so that CUDA can compile it too.
Nothing in one is bounds-checked: validate before the call.
"""

import functools
import hashlib
import os
import re
import sys
import tempfile
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event

from crib_env.errors import BadInput, MissingExtra

Function = TypeVar("Function", bound=Callable[..., Any])
Compiled = TypeVar("Compiled")

_IMPORT = re.compile(r"^from (crib_\w+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_THREADS_PER_BLOCK = 128


def row_function(function: Function) -> Function:
    """Compile `function` on its first call, and keep the result on disk."""
    return cast(Function, _compile(function, function.__module__))


class Kernel:
    """Decorates a row function `f(i, *args)`; `kernel(n, *args)` then runs it for each `i` below `n`."""

    def __init__(self, function: Callable[..., None]) -> None:
        self.name = f"{function.__module__}.{function.__name__}"
        self.row = row_function(function)
        self.span: Callable[..., None] = _compile(self._bound(_loop), function.__module__)

    def __call__(self, rows: int, *args: Any) -> None:
        self.span(0, rows, args)

    def on_cuda(self, rows: int, *args: Any) -> None:
        if rows:
            self._cuda_kernel[-(-rows // _THREADS_PER_BLOCK), _THREADS_PER_BLOCK](rows, args)

    def cuda_source(self) -> Callable[..., None]:
        """The function `(rows, args)` that CUDA compiles."""
        return self._bound(_launch, cuda=import_cuda(), numba=numba)

    @functools.cached_property
    def _cuda_kernel(self) -> Any:
        return import_cuda().jit(self.cuda_source())

    def _bound(self, template: Callable[..., None], **names: Any) -> Callable[..., None]:
        # A closure would do, but Numba cannot find one again in its cache.
        scope = {"__name__": __name__, "_row": self.row, **names}
        function = types.FunctionType(template.__code__, scope)
        function.__qualname__ = function.__name__ = self.name.replace(".", "_") + template.__name__
        return function


def inlined(compiled: Compiled) -> Compiled:
    """Above `@row_function` or `@Kernel`, for the hottest: passing an array can cost more than the work."""
    # With NUMBA_DISABLE_JIT it is a plain function, which has no options.
    getattr(getattr(compiled, "row", compiled), "targetoptions", {})["forceinline"] = True
    return compiled


_row: Any = None  # These two are bound for each kernel by `Kernel._bound`.
cuda: Any = None


def _loop(start: int, stop: int, args: tuple[Any, ...]) -> None:
    for i in range(start, stop):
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
    if not module.is_available():
        raise BadInput("the device 'cuda' was asked for, but this machine has no CUDA GPU: use 'cpu'")
    return module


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


def _compile(function: Callable[..., Any], module: str) -> Any:
    # Without reference counts (_nrt), passing a row costs nothing and threads share tables freely.
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)(function)
    # Numba would compile a callee again for each literal and each width of int that it is called with.
    resolve = getattr(dispatcher, "get_call_template", None)
    if resolve:
        dispatcher.get_call_template = lambda args, kws: resolve(tuple(map(_widened, args)), kws)
    if (root := cache_root()) and not numba.config.DISABLE_JIT:
        usual = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(root / _fingerprint(module))
        try:
            dispatcher.enable_caching()
        finally:
            numba.config.CACHE_DIR = usual
    return dispatcher


def _widened(kind: Any) -> Any:
    return numba.int64 if isinstance(kind, numba.types.Integer) else numba.types.unliteral(kind)


@functools.cache
def cache_root() -> Path | None:
    """The first writable place for compiled code. With none, each process compiles afresh."""
    for folder in (os.environ.get("NUMBA_CACHE_DIR"), platformdirs.user_cache_dir("cribbage-rl")):
        if folder:
            try:
                Path(folder).mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()
            except OSError:
                continue
            return Path(folder)
    return None


@functools.cache
def _fingerprint(module: str) -> str:
    """A hash of a module and all of ours that it imports: Numba itself misses changes to those."""
    files, waiting = set(), [Path(str(sys.modules[module].__file__))]
    while waiting:
        if (file := waiting.pop()) not in files:
            files.add(file)
            waiting += _imported_by(file)
    digest = hashlib.sha256(str(numba.config.BOUNDSCHECK).encode())
    for file in sorted(files):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


@functools.cache
def _imported_by(file: Path) -> list[Path]:
    found = []
    for package, inner, names in _IMPORT.findall(file.read_text(encoding="utf-8")):
        if package in sys.modules:
            base = Path(str(sys.modules[package].__file__)).parent.joinpath(*inner.split("."))
            found += [base.with_suffix(".py"), *(base / f"{name}.py" for name in re.findall(r"\w+", names))]
    return [path for path in found if path.is_file()]
