"""How Numba compiles a row function: as a part for other compiled code, or whole for a call from Python.

Left alone, Numba optimises every function together with all its callees, wraps it for Python and makes
machine code of it, though most are only ever inlined. Here a part stops at tidied LLVM code, and the rest is
done once, for the function that Python calls.
"""

import gc
from collections.abc import Iterable
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.core import codegen, compiler, compiler_lock, registry

from crib_env.kernels.passes import Remembering, row_passes


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        if hasattr(passes, "add_sroa_pass"):  # Before Numba 0.62 this has to wait for the whole.
            passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._builder())

    def _builder(self) -> Any:
        options = llvm.create_pipeline_tuning_options(speed_level=int(numba.config.OPT))
        options.loop_vectorization, options.loop_interleaving, options.slp_vectorization = True, False, False
        return llvm.create_pass_builder(self._codegen._tm, options)

    def _callees(self) -> dict[str, bytes]:
        """The LLVM code of all that this calls, however deeply, with each function after a caller."""
        found: dict[str, bytes] = {}
        for library in dict.fromkeys(self._linking_libraries):
            if isinstance(library, PartLibrary):
                found |= library.bitcodes
            else:  # One of Numba's own, such as `min`.
                found |= _by_name(library._get_module_for_linking())
            self._dynamic_globals += library._dynamic_globals
        return found


class PartLibrary(_Library):
    bitcodes: dict[str, bytes]

    @classmethod
    def of(cls, generator: Any, name: str, bitcodes: dict[str, bytes]) -> "PartLibrary":
        library = cls(generator, name)
        library.bitcodes, library._finalized = bitcodes, True
        return library

    def finalize(self) -> None:
        self._finalize_dynamic_globals()
        self.bitcodes, self._finalized = _by_name(self._final_module) | self._callees(), True

    def _get_module_for_linking(self) -> Any:
        """For a caller that is Numba's usual kind of function, which expects the callees to come too."""
        module, *callees = map(llvm.parse_bitcode, self.bitcodes.values())
        for callee in callees:
            module.link_in(callee)
        for function in _defined(module):
            function.linkage = "linkonce_odr"
        return module


class _WholeLibrary(_Library):
    def finalize(self) -> None:
        module = self._final_module
        for function in _defined(module):
            # Python's way in is long and runs once a call, so it is neither optimised nor given a copy.
            if function.name.startswith("_ZN7cpython"):
                function.add_function_attribute("optnone")
            if b"alwaysinline" not in b"".join(function.attributes):
                function.add_function_attribute("noinline")
        own = {function.name for function in _defined(module)}
        for bitcode in self._callees().values():
            module.link_in(llvm.parse_bitcode(bitcode))
        for function in _defined(module):
            if function.name not in own:
                function.linkage = "internal"
        builder = self._builder()
        builder.getModulePassManager().run(module, builder)
        self._finalize_final_module()


def _defined(module: Any) -> Iterable[Any]:
    return (function for function in module.functions if not function.is_declaration)


def _by_name(module: Any) -> dict[str, bytes]:
    return {" ".join(function.name for function in _defined(module)): module.as_bitcode()}


class _WholePipeline(compiler.Compiler):  # type: ignore[misc]
    library: type[_Library] = _WholeLibrary

    def define_pipelines(self) -> Any:
        state = self.state
        state.library = self.library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        state.typingctx = Remembering(state.typingctx)
        return [row_passes(state.func_id.code)]


class _PartPipeline(_WholePipeline):
    library = PartLibrary

    def define_pipelines(self) -> Any:
        self.state.flags.no_compile = self.state.flags.no_cpython_wrapper = True
        return super().define_pipelines()


class Part(registry.CPUDispatcher):  # type: ignore[misc]
    """A row function as compiled code calls it."""

    def get_call_template(self, args: Any, keywords: Any) -> Any:
        """Numba would compile again for each literal and each width of int that it is called with."""
        return super().get_call_template(tuple(map(_widened, args)), keywords)

    def add_overload(self, result: Any) -> None:
        """With no machine code to be known by, it is known by its description."""
        self.targetctx.insert_user_function(result.fndesc, result.fndesc, [result.library])
        self.overloads[tuple(result.signature.args)] = result._replace(entry_point=result.fndesc)


class Whole(registry.CPUDispatcher):  # type: ignore[misc]
    """A row function as Python calls it."""

    def __init__(self, function: Any, **options: Any) -> None:
        super().__init__(function, targetoptions=options, pipeline_class=_WholePipeline)
        self.part = Part(function, targetoptions=options, pipeline_class=_PartPipeline)

    @property
    def _numba_type_(self) -> Any:
        return numba.types.Dispatcher(self.part)

    def compile(self, signature: Any) -> Any:
        """Compiling makes millions of objects, so the collector would walk all of Numba again and again."""
        with compiler_lock.global_compiler_lock:
            collecting = gc.isenabled()
            gc.disable()
            try:
                return super().compile(signature)
            finally:
                if collecting:
                    gc.enable()


def _widened(kind: Any) -> Any:
    return numba.int64 if isinstance(kind, numba.types.Integer) else numba.types.unliteral(kind)
