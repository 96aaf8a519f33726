"""Tensor arrays, and the small ops that come with control flow."""

from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.builder import INT32_MAX, Builder, NoLegacyForm, Typed, Variable
from paddle_core.formats.pir.document import Type
from paddle_core.formats.pir.rules.registry import Results, rule
from paddle_core.formats.pir.signature import Call, emit_entry

_INDEX = Type(dtype=VarType.INT64, shape=(1,))


@rule("create_array")
def create_array(builder: Builder, call: Call) -> Variable:
    return builder.variable("array", call.like)  # a legacy array starts empty


@rule("array_write")
def array_write(builder: Builder, call: Call) -> Results:
    array, x, index = call.operands
    builder.emit("write_to_array", {"X": x, "I": builder.cast(index, VarType.INT64)}, {"Out": array})
    return [array]


@rule("array_read")
def array_read(builder: Builder, call: Call) -> Variable:
    array, index = call.operands
    return builder.call("read_from_array", {"X": array, "I": builder.cast(index, VarType.INT64)}, call.like)


def _item(builder: Builder, array: Variable, index: Variable, like: Type) -> Variable:
    """An index may count from the end, as in a Python list."""
    index = builder.cast(index, VarType.INT64)
    length = builder.call("lod_array_length", {"X": array}, _INDEX)
    from_end = builder.cast(builder.binary("less_than", index, 0), VarType.INT64)
    position = builder.binary("add", index, builder.binary("mul", from_end, length))
    return builder.call("read_from_array", {"X": array, "I": position}, like)


@rule("slice_array_dense")
def slice_array_dense(builder: Builder, call: Call) -> Variable:
    return _item(builder, call.operands[0], builder.joined(call.operands[1]), call.like)


@rule("slice_array")
def slice_array(builder: Builder, call: Call) -> Results:
    entry = "slice Input starts:ints@StartsTensor ends:ints@EndsTensor | starts ends"
    return emit_entry(builder, entry, call, axes=[0], infer_flags=[1], decrease_axis=[])


@rule("array_pop")
def array_pop(builder: Builder, call: Call) -> Results:
    array, index = call.operands[0], call.attrs["index"]
    if index not in (0, -1):
        raise NoLegacyForm
    item = _item(builder, array, builder.filled(index, VarType.INT64, [1]), call.results[1])
    starts, ends = ([1], [INT32_MAX]) if index == 0 else ([0], [-1])
    attrs = {"axes": [0], "starts": starts, "ends": ends, "infer_flags": [1], "decrease_axis": []}
    return [builder.assign(builder.call("slice", {"Input": array}, array.type, **attrs), array), item]


@rule("select_input")
def select_input(builder: Builder, call: Call) -> Variable:
    mask, *choices = call.operands
    return builder.call("select_input", {"X": choices, "Mask": builder.cast(mask, VarType.INT32)}, call.like)


@rule("assert")
def assert_(builder: Builder, call: Call) -> Results:
    condition, data = call.operands
    builder.emit(
        "assert", {"Cond": condition, "Data": data or []}, {}, summarize=Typed("int64", call.attrs["summarize"])
    )
    return []


@rule("print", "depend")
def pass_through(builder: Builder, call: Call) -> Results:
    return call.operands[:1]
