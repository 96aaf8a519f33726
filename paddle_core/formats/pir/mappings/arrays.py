"""Tensor arrays, and the small ops that come with control flow."""

from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.builder import INT32_MAX, Builder, NoLegacyForm, Typed, Variable
from paddle_core.formats.pir.document import Type
from paddle_core.formats.pir.mappings.shapes import BOUNDS
from paddle_core.formats.pir.records import (
    BOOL,
    DTYPE,
    INT,
    INT_ARRAY,
    LONG,
    STR,
    Call,
    Names,
    Results,
    Unread,
    X,
    rule,
    twin,
)

_INDEX = Type(dtype=VarType.INT64, shape=(1,))

twin(Names("array_length", "lod_array_length"))
twin(Names("lod_array_length", "lod_array_length", is_synonym=True))
twin(Names("array_to_tensor", "tensor_array_to_tensor"), X, ("Out", "OutIndex"), axis=INT, use_stack=BOOL)
twin(Names("assign_array", "assign", is_synonym=True))
twin(
    Names("slice_array", "slice", implied={"axes": [0], "infer_flags": [1], "decrease_axis": []}),
    ("Input", *BOUNDS),
    starts=INT_ARRAY.retired(),
    ends=INT_ARRAY.retired(),
)


@rule("create_array", dtype=DTYPE.harmless())
def _create_array(builder: Builder, call: Call) -> Variable:
    return builder.variable("array", call.like)  # a legacy array starts empty


@rule("array_write", "array", "x", "i")
def _array_write(builder: Builder, call: Call) -> Results:
    array, x, index = call.operands
    builder.emit("write_to_array", {"X": x, "I": builder.cast(index, VarType.INT64)}, {"Out": array})
    return [array]


@rule("array_read", "array", "i")
def _array_read(builder: Builder, call: Call) -> Variable:
    array, index = call.operands
    return builder.call("read_from_array", {"X": array, "I": builder.cast(index, VarType.INT64)}, call.like)


def _position(builder: Builder, array: Variable, index: Variable) -> Variable:
    """An index may count from the end, as in a Python list."""
    index = builder.cast(index, VarType.INT64)
    length = builder.call("lod_array_length", {"X": array}, _INDEX)
    from_end = builder.cast(builder.binary("less_than", index, 0), VarType.INT64)
    return builder.binary("add", index, builder.binary("mul", from_end, length))


@rule("slice_array_dense", "input", "starts")
def _slice_array_dense(builder: Builder, call: Call) -> Variable:
    array, index = call.operands
    return builder.call(
        "read_from_array", {"X": array, "I": _position(builder, array, builder.joined(index))}, call.like
    )


@rule("array_pop", "input", index=INT)
def _array_pop(builder: Builder, call: Call) -> Results:
    array, index = call.operands[0], call.attrs["index"]
    if index not in (0, -1):
        raise NoLegacyForm(f"attribute 'index' is {index}; only 0 and -1 are supported")
    position = _position(builder, array, builder.filled(index, VarType.INT64, [1]))
    item = builder.call("read_from_array", {"X": array, "I": position}, call.results[1])
    starts, ends = ([1], [INT32_MAX]) if index == 0 else ([0], [-1])
    attrs = {"axes": [0], "starts": starts, "ends": ends, "infer_flags": [1], "decrease_axis": []}
    return [builder.assign(builder.call("slice", {"Input": array}, array.type, **attrs), array), item]


@rule("select_input", "mask", "if_false", "if_true")
def _select_input(builder: Builder, call: Call) -> Variable:
    mask, *choices = call.operands
    return builder.call("select_input", {"X": choices, "Mask": builder.cast(mask, VarType.INT32)}, call.like)


@rule("assert", "cond", "data", summarize=LONG)
def _assert(builder: Builder, call: Call) -> Results:
    condition, data = call.operands
    summarize = Typed("int64", call.attrs["summarize"])
    builder.emit("assert", {"Cond": condition, "Data": data or []}, {}, summarize=summarize)
    return []


@rule("depend", "x", Unread("dep"))
@rule(
    "print",
    "in",
    **dict.fromkeys(("first_n", "summarize"), INT.harmless()),
    **dict.fromkeys(("message", "print_phase"), STR.harmless()),
    **{f"print_tensor_{part}": BOOL.harmless() for part in ("name", "type", "shape", "layout", "lod")},
    is_forward=BOOL.harmless(),
)
def _pass_through(builder: Builder, call: Call) -> Results:
    return call.operands[:1]
