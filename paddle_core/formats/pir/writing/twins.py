"""Writes a legacy op as the PIR op that a `Twin` pairs it with. What the twin has no place for is refused."""

from collections import defaultdict
from functools import cache
from typing import Any

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.vartype import VarType
from paddle_core.formats.legacy.definitions import paddle_op
from paddle_core.formats.pir.builder import as_float32
from paddle_core.formats.pir.mappings import all_mappings
from paddle_core.formats.pir.records import Attribute, Mutable, Operand, Twin, Unread
from paddle_core.formats.pir.writing.builder import Builder
from paddle_core.formats.pir.writing.operations import Computed, Operation
from paddle_core.formats.pir.writing.program import Tensor

# How many results these have beyond those that are read: workspace, and statistics that only training keeps.
_SPARE_RESULTS = {
    "batch_norm": 1,
    "fake_quantize_dequantize_moving_average_abs_max": 2,
    "fake_quantize_moving_average_abs_max": 2,
}


@cache
def _twins() -> dict[str, list[Twin]]:
    """By legacy op. Those for tensor arrays are chosen by rewrites."""
    found = defaultdict(list)
    for record in all_mappings().values():
        if isinstance(record, Twin) and not record.is_synonym and record.name != "slice_array":
            found[record.legacy].append(record)
    return dict(found)


def write_twin(builder: Builder, op: Operation) -> dict[str, list[Tensor | None]]:
    twins = _twins().get(op.type, [])
    twin = next((each for each in twins if not _misfit(each, op)), None)
    if twin is None:
        raise UnsupportedError(_misfit(twins[0], op) if twins else "Paddle 3.3 has no such op")
    operands = [_operand(builder, op, declared) for declared in twin.operands]
    attrs = {
        name: _attribute(op, name, declared)
        for name, declared in twin.attrs.items()
        if declared.written_by == "current"
    }
    lists = {slot.name for slot in op.definition.outputs if slot.variadic}
    slots = [slot for slot in twin.results if slot != "XShape" or slot in lists]  # Paddle 3 dropped the others
    results = [
        op.results[slot] if slot in lists else op.results[slot][0] if slot in op.results else _spare(op)
        for slot in slots
    ]
    spare = [_spare(op) for _ in range(_SPARE_RESULTS.get(twin.name, 0))]
    builder.append(twin.name, operands, results + spare, **attrs)
    return {slot: [x if slot in slots else None for x in tensors] for slot, tensors in op.results.items()}


def integer_list(builder: Builder, values: list[int] | Computed) -> Tensor | list[Tensor]:
    """The operand for such an attribute: one tensor, or one for each element."""
    if not isinstance(values, Computed):
        return builder.integers(values)
    return values[0] if len(values) == 1 and values[0].rank else list(values)


def _spare(op: Operation) -> Tensor:
    return Tensor(op.like.dtype, (-1,))


def _misfit(twin: Twin, op: Operation) -> str:
    """Why the op cannot be written as this twin, if it cannot."""
    for slot, tensors in op.inputs.items():
        if tensors and slot not in twin.operands and Unread(slot) not in twin.operands:
            return f"Paddle 3.3's form of it lacks the input {slot!r}"
    if needed := sorted(op.definition.ignored_inputs.intersection(twin.operands) - op.inputs.keys()):
        return f"Paddle 3.3's form of it needs the input {needed[0]!r}"
    operands = {each.legacy_name for each in twin.operands if isinstance(each, Mutable)}
    attrs = {each.legacy_name or name: each for name, each in twin.attrs.items() if each.written_by == "current"}
    for name, value in op.attrs.items():
        if name in operands or name.startswith("@"):
            continue
        if isinstance(value, Computed):
            return f"attribute {name!r} is known only at run time"
        if name in attrs and attrs[name].use != "only":
            continue
        fixed = attrs[name].default if name in attrs else twin.implied.get(name, op.definition.attrs[name].default)
        if value != fixed:
            return f"attribute {name!r} is {value!r:.80}, and in Paddle 3.3 it can only be {fixed!r}"
    return ""


def _operand(builder: Builder, op: Operation, declared: Operand) -> Tensor | list[Tensor] | None:
    if isinstance(declared, str):
        tensors = op.inputs.get(declared)
        is_list = any(slot.name == declared and slot.variadic for slot in op.definition.inputs)
        return None if not tensors else tensors if is_list else tensors[0]
    if not isinstance(declared, Mutable):
        return op.inputs[declared.name][0] if op.inputs.get(declared.name) else None
    value = op.attrs[declared.legacy_name]
    if declared.stored in ("int32s", "int64s"):
        return integer_list(builder, value)
    if isinstance(value, Computed):
        return value[0]
    if declared.stored in ("int32", "int64"):
        return builder.scalar(value, VarType.INT32 if declared.stored == "int32" else VarType.INT64)
    number = float(value)
    is_single = declared.stored != "text" and (op.like.dtype == VarType.FP32 or as_float32(number) == number)
    return builder.scalar(number, VarType.FP32 if is_single else VarType.FP64)


def _attribute(op: Operation, name: str, declared: Attribute) -> Any:
    """One that changes nothing here keeps the value that the program gave it, or else has Paddle's default."""
    legacy_name = declared.legacy_name or name
    if declared.use == "only":
        return declared.default
    if declared.tag == "1.a_dtype" and op.attrs.get(legacy_name, -1) < 0:
        return op.like.dtype
    for given in (op.attrs, op.stored):
        if legacy_name in given:
            return given[legacy_name]
    theirs = paddle_op(op.type)
    default = theirs.attrs[legacy_name][1] if theirs and legacy_name in theirs.attrs else None
    return default if default is not None else [] if declared.is_array else "" if declared.tag == "0.a_str" else 0
