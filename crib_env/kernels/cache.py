"""Compiled code on disk: a file for each function and signature. One that is damaged is compiled afresh."""

import contextlib
import functools
import hashlib
import importlib
import os
import pickle
import sys
import tempfile
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import compiler, serialize

from crib_env.kernels.fingerprints import fingerprint

_CHECKSUM_BYTES = 32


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


class CodeCache:
    """A cache keyed by content. It stands in for a Numba dispatcher's own, and has the same methods."""

    _suffix = "code"

    def __init__(self, dispatcher: Any, root: Path) -> None:
        self._dispatcher = dispatcher
        self.cache_path = root / "compiled"

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        try:
            stored = self._file(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if checksum != hashlib.sha256(code).digest():
            return None
        return self._rebuilt(context, *pickle.loads(code))

    def save_overload(self, signature: Any, result: Any) -> None:
        if not self._can_keep(result):
            return
        file = self._file(signature, result.codegen)
        code = serialize.dumps(self._reduced(result))
        partial = file.with_suffix(f".{os.getpid()}")
        with contextlib.suppress(OSError):  # A full disk costs only the time to compile again.
            try:
                self.cache_path.mkdir(exist_ok=True)
                partial.write_bytes(hashlib.sha256(code).digest() + code)
                partial.replace(file)
            finally:
                partial.unlink(missing_ok=True)

    def flush(self) -> None:
        """Nothing to forget: changed code has another file."""

    def _can_keep(self, result: Any) -> bool:
        """Code that holds addresses in this process is of no use to another."""
        return not result.library.has_dynamic_globals

    def _reduced(self, result: Any) -> Any:
        return result._reduce()

    def _rebuilt(self, context: Any, *stored: Any) -> Any:
        return compiler.CompileResult._rebuild(context, *stored)

    def _compilers(self) -> tuple[str, ...]:
        return sys.version, numba.__version__, llvmlite.__version__, np.__version__

    def _file(self, signature: Any, codegen: Any) -> Path:
        """A file named by a hash of all that decides the compiled code."""
        function = self._dispatcher.py_func
        made_by = self._compilers(), codegen.magic_tuple()
        options = sorted(self._dispatcher.targetoptions.items()), numba.config.BOUNDSCHECK, numba.config.OPT
        key = repr((fingerprint(function), str(signature), made_by, options))
        digest = hashlib.sha256(key.encode()).hexdigest()[:24]
        return self.cache_path / f"{function.__name__}-{digest}.{self._suffix}"


class CudaCache(CodeCache):
    """A kernel is kept as the GPU's own code. The key's `magic_tuple` says which GPU and CUDA."""

    _suffix = "cuda.code"

    def _can_keep(self, result: Any) -> bool:
        return True

    def _reduced(self, result: Any) -> Any:
        return type(result), result._reduce_states()

    def _rebuilt(self, context: Any, *stored: Any) -> Any:
        kind, states = stored
        return kind._rebuild(**states)

    def _compilers(self) -> tuple[str, ...]:
        return *super()._compilers(), importlib.import_module("numba_cuda").__version__
