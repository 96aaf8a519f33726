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
    x, starts, ends = call.operands
    known_starts, known_ends = constant_of(starts), constant_of(ends)
    if known_starts is not None and known_ends is not None:  # Paddle 2 refuses an end before the start
        pairs = zip(known_starts, known_ends, strict=True)
        ends = builder.integers([max(start, end) if (start < 0) == (end < 0) else end for start, end in pairs])
        call = call._replace(operands=[x, starts, ends])
    return emit_entry(builder, f"slice Input {_BOUNDS} | axes decrease_axis", call, infer_flags=_infer_flags(call))


@rule("strided_slice")
def strided_slice(builder: Builder, call: Call) -> Results:
    strides = constant_of(call.operands[3])
    if strides is not None and min(strides, default=1) < 0:
        call = call._replace(operands=_forwards(builder, call, strides))
    entry = f"strided_slice Input {_BOUNDS} strides:ints@StridesTensor | axes"
    return emit_entry(builder, entry, call, infer_flags=_infer_flags(call), decrease_axis=[])


def _forwards(builder: Builder, call: Call, strides: list[int]) -> list[Variable]:
    """Going backwards, the legacy op reads its bounds differently. So flip the axes, which maps index i to -1 - i."""
    x, starts, ends, _ = call.operands
    signs = [-1 if stride < 0 else 1 for stride in strides]
    known_starts, known_ends = constant_of(starts), constant_of(ends)
    if known_starts is not None and known_ends is not None:  # the first PIR releases wrote [::-1] with an end of -1
        whole = [
            (s, e, sign) == (INT32_MAX, -1, -1) for s, e, sign in zip(known_starts, known_ends, signs, strict=True)
        ]
        ends = builder.integers([-INT32_MAX if is_whole else e for e, is_whole in zip(known_ends, whole, strict=True)])

    def mirrored(bounds: Variable | list[Variable]) -> Variable:
        if (known := constant_of(bounds)) is not None:
            return builder.integers([max(i * s + min(s, 0), -INT32_MAX) for i, s in zip(known, signs, strict=True)])
        signed = builder.binary("mul", builder.cast(builder.joined(bounds), VarType.INT64), builder.integers(signs))
        return builder.binary("add", signed, builder.integers([min(sign, 0) for sign in signs]))

    axes = [axis for axis, sign in zip(call.attrs["axes"], signs, strict=True) if sign < 0]
    flipped = builder.unary("flip", x, axis=axes)
    return [flipped, mirrored(starts), mirrored(ends), builder.integers([abs(stride) for stride in strides])]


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
