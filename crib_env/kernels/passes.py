"""Numba's front end, cut down to what a row function needs: numbers, tuples and entries of arrays."""

import inspect
import operator
from typing import Any, ClassVar

from numba.core import cgutils, lowering, typed_passes, types, untyped_passes
from numba.core.compiler_machinery import PassManager, register_pass


def row_passes(code: Any) -> Any:
    has_closures = any(map(inspect.iscode, code.co_consts))
    passes = PassManager("nopython")
    for each in (
        untyped_passes.TranslateByteCode,
        untyped_passes.FixupArgs,
        untyped_passes.IRProcessing,
        *[untyped_passes.InlineClosureLikes] * has_closures,
        untyped_passes.GenericRewrites,
        untyped_passes.ReconstructSSA,
        untyped_passes.DeadBranchPrune,
        typed_passes.NopythonTypeInference,
        typed_passes.PreLowerStripPhis,
        typed_passes.IRLegalization,
        typed_passes.AnnotateTypes,
        _Lowering,
        typed_passes.NoPythonBackend,
    ):
        passes.add_pass(each)
    passes.finalize()
    return passes


class Remembering:
    """Numba's typing context, which would try all its overloads of `+` at every `+` that it meets."""

    _signatures: ClassVar[dict[Any, Any]] = {}

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, args: Any, keywords: Any) -> Any:
        if keywords or not isinstance(function, types.Function | types.Dispatcher):
            return self._context.resolve_function_type(function, args, keywords)
        if (call := (function, *args)) not in self._signatures:
            self._signatures[call] = self._context.resolve_function_type(function, args, keywords)
        return self._signatures[call]


class _Lower(lowering.Lower):  # type: ignore[misc]
    """Writes the commonest steps in a few instructions each, where Numba takes dozens."""

    def lower_getitem(self, kind: Any, expression: Any, array: Any, index: Any, signature: Any) -> Any:
        if (entry := self._entry(array, index)) is None:
            return super().lower_getitem(kind, expression, array, index, signature)
        held = self.typeof(array.name).dtype
        value = self.context.unpack_value(self.builder, held, entry)
        return self.context.cast(self.builder, value, held, kind)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        if (entry := self._entry(array, index)) is None:
            return super().lower_setitem(array, index, value, signature)
        held = self.typeof(array.name).dtype
        return self.context.pack_value(self.builder, held, self._cast_var(value, held), entry)

    def lower_binop(self, kind: Any, expression: Any, operation: Any) -> Any:
        """Of numbers, only a power gains by knowing that an operand is a constant."""
        signature = self.fndesc.calltypes[expression]
        if operation is operator.pow or not all(isinstance(one, types.Number) for one in signature.args):
            return super().lower_binop(kind, expression, operation)
        operands = list(map(self._cast_var, (expression.lhs, expression.rhs), signature.args))
        value = self.context.get_function(operation, signature)(self.builder, operands)
        return self.context.cast(self.builder, value, signature.return_type, kind)

    def lower_assign(self, kind: Any, assignment: Any) -> Any:
        """A callee is known by its type. Its address in this process would keep the code out of the cache."""
        if isinstance(kind, types.Dispatcher):
            return self.context.get_dummy_value()
        return super().lower_assign(kind, assignment)

    def alloca_lltype(self, name: str, kind: Any, datamodel: Any = None) -> Any:
        """Numba would measure each variable, slowly, for a debugger."""
        return cgutils.alloca_once(self.builder, kind, name=name)

    def storevar(self, value: Any, name: str, argidx: int | None = None) -> None:
        """And each argument."""
        super().storevar(value, name)

    def delvar(self, *_: Any) -> None:
        """There are no references to count."""

    incref = decref = delvar

    def _entry(self, array: Any, index: Any) -> Any:
        """The address of one number, or None if the index is of some other kind."""
        context, builder = self.context, self.builder
        kind, index_kind = self.typeof(array.name), self.typeof(index.name)
        several = isinstance(index_kind, types.containers.BaseTuple)
        kinds = list(index_kind) if several else [index_kind]
        plain = isinstance(kind, types.Array) and kind.aligned and kind.layout == "C"
        if not (plain and len(kinds) == kind.ndim and all(isinstance(one, types.Integer) for one in kinds)):
            return None
        given = (
            cgutils.unpack_tuple(builder, self.loadvar(index.name)) if several else [self.loadvar(index.name)]
        )
        places = [context.cast(builder, *each, types.intp) for each in zip(given, kinds, strict=True)]
        fields, model = self.loadvar(array.name), context.data_model_manager[kind]
        data, shape = (model.get(builder, fields, name) for name in ("data", "shape"))
        # Allowing for an index from the end would cost the engine a fifth of its speed, and it uses none.
        from_end = not self.fndesc.modname.startswith("crib_env.")
        shape = cgutils.unpack_tuple(builder, shape)
        return cgutils.get_item_pointer2(
            context, builder, data, shape, None, "C", places, from_end, context.enable_boundscheck
        )


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "row_lowering"
    lowering_class = _Lower
