"""Shape inference for graphs, through the same rules that size outputs during a run."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from math import prod
from typing import Any

from paddle_core.core.desc import BlockDesc, OpDesc
from paddle_core.core.errors import PaddleCoreError, UnsupportedError
from paddle_core.core.op_calls import call_by_slot, in_context
from paddle_core.core.op_values import TensorSpec
from paddle_core.core.registry import EMPTY_NAME, Composite, NumpyKernel, OpDef
from paddle_core.core.vartype import VarType, dtype_name, element_type
from paddle_core.graph.binding import SHAPED, BoundOp, bind, bind_op, declared_spec, definition_of, is_list_attr
from paddle_core.graph.half_precision import infer_widened
from paddle_core.graph.native_shapes import infer_native
from paddle_core.ops.composite import Emitter

Specs = dict[str, list[TensorSpec | None]]
Lookup = Callable[[str], TensorSpec | None]

_LONGEST_UNKNOWN_LIST = 1024


def infer_op(block: BlockDesc, op: OpDesc) -> None:
    """Set type, dtype, shape and lod_level of the op's outputs, where its inputs' are known."""
    inferred = infer_outputs(op, lambda name: declared_spec(block.find_var_recursive(name)))
    if not inferred:
        return
    sources = [block.find_var_recursive(name) for name in op.input_arg_names()]
    sequences = [desc for desc in sources if desc and desc.type() == VarType.DENSE_TENSOR and desc.lod_level()]
    for name, spec in inferred.items():
        desc = block.find_var_recursive(name)
        if desc is None or desc.type() not in SHAPED:
            continue
        if spec.kind != VarType.DENSE_TENSOR:
            desc.set_type(spec.kind)
        desc.set_dtype(element_type(spec.dtype))
        desc.set_shape([int(dim) for dim in spec.shape])
        rows = list(spec.shape[:1])
        levels = next((source.lod_level() for source in sequences if list(source.shape()[:1]) == rows), 0)
        if levels and desc.type() != VarType.SELECTED_ROWS:
            desc.set_lod_level(levels)


def infer_outputs(op: OpDesc, lookup: Lookup) -> dict[str, TensorSpec]:
    """The specs that can be worked out for the op's outputs, by variable name."""
    definition = definition_of(op.type())
    if definition.kernel is None:
        return {}
    try:
        bound = bind_op(definition, op)
        specs = infer_bound(definition, bound, lookup, _result_type(definition, op, bound))
    except Exception as error:
        known = {name: lookup(name) for name in op.input_arg_names()}
        shown = ", ".join(f"{name!r} {spec.describe()}" for name, spec in known.items() if spec)
        context = f"op {op.type()!r}{f' (inputs {shown})' if shown else ''}: "
        raise in_context(error, context) from (None if isinstance(error, PaddleCoreError) else error)
    return {
        name: spec
        for slot, names in bound.outputs.items()
        for name, spec in zip(names, specs[slot], strict=True)
        if spec is not None and name != EMPTY_NAME
    }


def infer_specs(
    op_type: str,
    inputs: Mapping[str, Sequence[TensorSpec]],
    attrs: Mapping[str, Any],
    output_counts: Mapping[str, int],
) -> Specs:
    """The outputs' specs by slot, for an op that is in no program. None where one cannot be told."""
    definition = definition_of(op_type)
    names = {slot: [f"{slot}.{index}" for index in range(len(specs))] for slot, specs in inputs.items()}
    known = {name: spec for slot in inputs for name, spec in zip(names[slot], inputs[slot], strict=True)}
    outputs = {slot: [slot] * count for slot, count in output_counts.items()}
    return infer_bound(definition, bind(definition, names, outputs, attrs, {}), known.get)


def _result_type(definition: OpDef, op: OpDesc, bound: BoundOp) -> VarType | None:
    """For a recipe, which may go by the declaration of its first output, as it does in the planner."""
    if not isinstance(definition.kernel, Composite):
        return None
    first = next((name for names in bound.outputs.values() for name in names), EMPTY_NAME)
    spec = declared_spec(op.block().find_var_recursive(first))
    return None if spec is None else element_type(spec.dtype)


def infer_bound(definition: OpDef, bound: BoundOp, lookup: Lookup, result_type: VarType | None = None) -> Specs:
    """The outputs' specs by slot, for an op that is already bound."""
    counts = [len(names) for names in bound.outputs.values()]
    unknown: Specs = {slot: [None] * len(names) for slot, names in bound.outputs.items()}
    inputs = [_all_known(names, lookup) for names in bound.inputs.values()]
    known_inputs = [specs for specs in inputs if specs is not None]
    attrs = _read_tensor_attrs(definition, bound, lookup)
    if attrs is None or len(known_inputs) < len(inputs) or definition.kernel is None:
        return unknown
    flat = [spec for specs in known_inputs for spec in specs]
    if not definition.raw and any(spec.kind != VarType.DENSE_TENSOR for spec in flat):
        return unknown
    specs = infer_widened(definition, known_inputs, attrs, partial(_apply_rule, definition, counts, result_type))
    return dict(zip(bound.outputs, specs, strict=True))


def _apply_rule(
    definition: OpDef,
    counts: list[int],
    result_type: VarType | None,
    inputs: list[list[TensorSpec]],
    attrs: dict[str, Any],
) -> list[list[TensorSpec | None]]:
    first = next((spec for specs in inputs for spec in specs), None)
    if first is not None and definition.dtypes is not None and element_type(first.dtype) not in definition.dtypes:
        allowed = ", ".join(dtype_name(dtype) for dtype in sorted(definition.dtypes))
        raise UnsupportedError(f"it does not take {dtype_name(first.dtype)}; it takes {allowed}")
    if isinstance(definition.kernel, NumpyKernel):
        return call_by_slot(definition, definition.kernel.infer, inputs, attrs, counts)
    if not isinstance(definition.kernel, Composite):
        return infer_native(definition, inputs, attrs, counts)
    try:
        return _SpecEmitter(result_type).expand(definition, inputs, attrs, counts)
    except _UnknownSpecError:
        return [[None] * count for count in counts]


class _UnknownSpecError(Exception):
    """The rule of one part of a composite op cannot tell its result."""


class _SpecEmitter(Emitter):
    """Follows a composite op's recipe on specs."""

    def __init__(self, result_type: VarType | None) -> None:
        self.result_type = result_type

    def declared(self, value: TensorSpec) -> TensorSpec:
        return value

    def _append(self, definition: OpDef, inputs: dict[str, list[TensorSpec]], attrs: dict[str, Any]) -> list[Any]:
        specs = infer_specs(definition.type, inputs, attrs, {slot.name: 1 for slot in definition.outputs})
        results = [spec for (spec,) in specs.values()]
        if results[0] is None:
            raise _UnknownSpecError
        return results


def _all_known(names: Sequence[str], lookup: Lookup) -> list[TensorSpec] | None:
    specs = [spec for name in names if (spec := lookup(name)) is not None]
    return specs if len(specs) == len(names) else None


def _read_tensor_attrs(definition: OpDef, bound: BoundOp, lookup: Lookup) -> dict[str, Any] | None:
    """The attributes, with None for each unknown element; or None if the rule cannot be asked."""
    attrs = dict(bound.attrs)
    for name, variables in bound.attr_inputs.items():
        specs = _all_known(variables, lookup)
        if specs is None:
            return None
        values: list[Any] = []
        for spec in specs:
            if spec.value is not None:
                values += spec.value.ravel().tolist()
            elif name in definition.tensor_attrs and -1 not in spec.shape and prod(spec.shape) <= _LONGEST_UNKNOWN_LIST:
                values += [None] * prod(spec.shape)
            else:
                return None
        if not is_list_attr(definition, name) and len(values) != 1:
            return None
        if definition.attrs[name].kind in ("int", "ints"):
            values = [value if value is None else int(value) for value in values]
        attrs[name] = values if is_list_attr(definition, name) else values[0]
    return attrs
