"""Slicing, assignment to slices, and broadcasting."""

from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.builder import INT32_MAX, Builder, Typed, Variable, as_element, constant_of
from paddle_core.formats.pir.rules.registry import Results, rule
from paddle_core.formats.pir.signature import Call, emit_entry

_BOUNDS = "starts:ints@StartsTensor ends:ints@EndsTensor"
_SET_BOUNDS = "starts:longs@StartsTensorList* ends:longs@EndsTensorList* steps:longs@StepsTensorList*"
_SET_AXES = "axes:longs decrease_axes:longs none_axes:longs"


def _infer_flags(call: Call) -> list[int]:
    """-1 tells Paddle's shape inference that an axis's bounds are only known at run time."""
    known = all(constant_of(bound) is not None for bound in call.operands[1:])
    return [1 if known else -1] * len(call.attrs["axes"])


@rule("slice")
def slice_(builder: Builder, call: Call) -> Results:
    return emit_entry(builder, f"slice Input {_BOUNDS} | axes decrease_axis", call, infer_flags=_infer_flags(call))


@rule("strided_slice")
def strided_slice(builder: Builder, call: Call) -> Results:
    entry = f"strided_slice Input {_BOUNDS} strides:ints@StridesTensor | axes"
    return emit_entry(builder, entry, call, infer_flags=_infer_flags(call), decrease_axis=[])


@rule("set_value")
def set_value(builder: Builder, call: Call) -> Results:
    dtype = call.operands[0].dtype
    values = Typed("scalars", [as_element(value, dtype) for value in call.attrs["values"]])
    entry = f"set_value Input {_SET_BOUNDS} | {_SET_AXES} shape:longs"
    return emit_entry(builder, entry, call, dtype=dtype, values=values)


@rule("set_value_with_tensor")
def set_value_with_tensor(builder: Builder, call: Call) -> Results:
    entry = f"set_value Input ValueTensor {_SET_BOUNDS} | {_SET_AXES}"
    return emit_entry(builder, entry, call, dtype=call.operands[0].dtype)


@rule("expand_as")
def expand_as(builder: Builder, call: Call) -> Results:
    x, y = call.operands
    if y is None:
        return emit_entry(builder, "expand_v2 X | shape=target_shape", call)
    return emit_entry(builder, "expand_v2 X shape:ints@Shape", call._replace(operands=[x, builder.shape(y)]))


@rule("masked_fill")
def masked_fill(builder: Builder, call: Call) -> Variable:
    x, mask, value = call.operands
    # Adding zeros broadcasts all three to one shape, whichever of them is the largest.
    zeros = builder.binary("add", builder.filled_like(x, 0), builder.filled_like(builder.cast(mask, x.dtype), 0))
    mask = builder.cast(builder.binary("add", builder.cast(mask, x.dtype), zeros), VarType.BOOL)
    return builder.where(
        mask, builder.binary("add", builder.cast(value, x.dtype), zeros), builder.binary("add", x, zeros)
    )


@rule("repeat_interleave_with_tensor_index")
def repeat_by_tensor(builder: Builder, call: Call) -> Results:
    return emit_entry(builder, "repeat_interleave X RepeatsTensor | dim=axis", call)


@rule("index_select_strided")
def index_select_strided(builder: Builder, call: Call) -> Variable:
    index, axis = call.attrs["index"], call.attrs["axis"]
    bounds = {"starts": [index], "ends": [index + 1 or INT32_MAX]}
    return builder.call("slice", {"Input": call.operands[0]}, call.like, axes=[axis], decrease_axis=[axis], **bounds)
