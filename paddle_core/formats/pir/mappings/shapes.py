"""Ops that move elements: reshaping, joining, slicing, assignment to slices, and broadcasting."""

from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.builder import INT32_MAX, Builder, Variable, as_element, constant_of
from paddle_core.formats.pir.records import (
    BOOL,
    DOUBLE,
    DTYPE,
    FLOAT,
    INT,
    INTS,
    LONG,
    LONGS,
    SCALAR,
    SCALARS,
    STR,
    WIDENED_INTS,
    XY,
    Call,
    Mutable,
    Names,
    Results,
    Twin,
    X,
    adapts,
    rule,
    twin,
)
from paddle_core.formats.pir.twins import emit_twin

_WITH_XSHAPE = ("Out", "XShape")
_SHAPE = Mutable("shape", "int32s", "Shape")
_AXIS = Mutable("axis", "int32", "AxisTensor")
BOUNDS = (Mutable("starts", "int32s", "StartsTensor"), Mutable("ends", "int32s", "EndsTensor"))
_SET_BOUNDS = tuple(
    Mutable(name, "int64s", list_slot=f"{name.title()}TensorList") for name in ("starts", "ends", "steps")
)
_SIZE_HINT = LONG.harmless()

twin("as_strided", ("input",), ("out",), dims=LONGS, stride=LONGS, offset=LONG)
twin("broadcast_tensors")
twin("concat", ("X", _AXIS))
twin(
    Names("crop", "crop_tensor"),
    ("X", Mutable("shape", "int32s", list_slot="ShapeTensor"), Mutable("offsets", "int32s", list_slot="OffsetsTensor")),
)
twin(Names("diag", "diag_v2"), offset=INT, padding_value=FLOAT)
twin("diag_embed", ("Input",), offset=INT, dim1=INT, dim2=INT)
twin("diagonal", ("Input",), offset=INT, axis1=INT, axis2=INT)
twin("fill_diagonal", value=FLOAT, offset=INT, wrap=BOOL)
twin("fill_diagonal_tensor", XY, offset=LONG, dim1=INT, dim2=INT)
twin(Names("flatten", "flatten_contiguous_range"), X, _WITH_XSHAPE, start_axis=INT, stop_axis=INT)
twin("flip", axis=INTS)
twin("is_empty")
twin(Names("legacy_reshape", "reshape2", is_synonym=True), ("X", _SHAPE), _WITH_XSHAPE)
twin("masked_fill", ("x", "mask", "value"), ("out",))
twin("meshgrid")
twin(Names("numel", "size"), ("Input",))
twin("pad", ("X", Mutable("pad_value", "real")), paddings=INTS, pad_value=SCALAR.retired())
twin("pad3d", ("X", Mutable("paddings", "int32s", "Paddings")), mode=STR, pad_value=DOUBLE.to("value"), data_format=STR)
twin("partial_concat", start_index=INT, length=INT)
twin("repeat_interleave", repeats=INT.to("Repeats"), axis=INT.to("dim"), output_size=_SIZE_HINT)
twin(
    Names("repeat_interleave_with_tensor_index", "repeat_interleave"),
    ("X", "RepeatsTensor"),
    axis=INT.to("dim"),
    output_size=_SIZE_HINT,
)
twin(Names("reshape", "reshape2"), ("X", _SHAPE), _WITH_XSHAPE)
twin("reverse", ("X", Mutable("axis", "int32s")))
twin("roll", ("X", Mutable("shifts", "int64s", "ShiftsTensor")), axis=LONGS)
twin("shape", ("Input",))
twin("split", ("X", Mutable("sections", "int32s", list_slot="SectionsTensorList"), _AXIS))
twin(Names("split_with_num", "split"), ("X", _AXIS), num=INT)
twin(Names("squeeze", "squeeze2"), ("X", Mutable("axes", "int32s")), _WITH_XSHAPE)
twin("tile", ("X", Mutable("repeat_times", "int32s", "RepeatTimes")))
twin(Names("trans_layout", "transpose2", is_synonym=True), X, _WITH_XSHAPE, perm=INTS.to("axis"))
twin(Names("transpose", "transpose2"), X, _WITH_XSHAPE, perm=INTS.to("axis"))
twin(Names("tril", "tril_triu", implied={"lower": True}), diagonal=INT)
twin(Names("triu", "tril_triu", implied={"lower": False}), diagonal=INT)
twin("unbind", axis=INT)
twin(Names("unsqueeze", "unsqueeze2"), ("X", Mutable("axes", "int32s", "AxesTensor")), _WITH_XSHAPE)
twin("unstack", X, ("Y",), axis=INT, num=INT)
twin("view_dtype", ("input",), ("out",), dtype=DTYPE)
twin(Names("view_shape", "reshape2", is_synonym=True), X, _WITH_XSHAPE, dims=WIDENED_INTS.to("shape"))
_EXPAND = twin(Names("expand", "expand_v2"), ("X", _SHAPE))


@rule("shape64", "input")
def _shape64(builder: Builder, call: Call) -> Variable:
    return builder.cast(builder.shape(call.operands[0]), VarType.INT64)


@rule("expand_as", "x", "y", target_shape=LONGS)
def _expand_as(builder: Builder, call: Call) -> Results:
    x, y = call.operands
    shape = builder.integers(call.attrs["target_shape"]) if y is None else builder.shape(y)
    return emit_twin(builder, call._replace(operands=[x, shape]), _EXPAND)


def _infer_flags(call: Call) -> list[int]:
    """-1 tells Paddle's shape inference that an axis's bounds are only known at run time."""
    known = all(constant_of(bound) is not None for bound in call.operands[1:])
    return [1 if known else -1] * len(call.attrs["axes"])


@adapts(twin("slice", ("Input", *BOUNDS), axes=WIDENED_INTS, infer_flags=LONGS.harmless(), decrease_axis=WIDENED_INTS))
def _slice(builder: Builder, call: Call, record: Twin) -> Results:
    x, starts, ends = call.operands
    known_starts, known_ends = constant_of(starts), constant_of(ends)
    if known_starts is not None and known_ends is not None:  # Paddle 2 refuses an end before the start
        pairs = zip(known_starts, known_ends, strict=True)
        ends = builder.integers([max(start, end) if (start < 0) == (end < 0) else end for start, end in pairs])
        call = call._replace(operands=[x, starts, ends])
    return emit_twin(builder, call, record, infer_flags=_infer_flags(call))


@adapts(twin("strided_slice", ("Input", *BOUNDS, Mutable("strides", "int32s", "StridesTensor")), axes=INTS))
def _strided_slice(builder: Builder, call: Call, record: Twin) -> Results:
    x, starts, ends, strides = call.operands
    known = [constant_of(bounds) for bounds in (starts, ends, strides)]
    if call.version <= 1 and None not in known:  # the previews of Paddle 3.0 wrote [::-1] with an end of -1
        slices = zip(*known, strict=True)
        ends = builder.integers([-INT32_MAX if (a, b) == (INT32_MAX, -1) and step < 0 else b for a, b, step in slices])
        call = call._replace(operands=[x, starts, ends, strides])
    return emit_twin(builder, call, record, infer_flags=_infer_flags(call), decrease_axis=[])


_SET_AXES = dict.fromkeys(("axes", "decrease_axes", "none_axes"), LONGS)


@adapts(
    twin("set_value", ("Input", *_SET_BOUNDS), shape=LONGS, values=SCALARS, **_SET_AXES),
    twin(Names("set_value_with_tensor", "set_value"), ("Input", "ValueTensor", *_SET_BOUNDS), **_SET_AXES),
)
def _set_value(builder: Builder, call: Call, record: Twin) -> Results:
    dtype = call.operands[0].dtype
    if "values" in call.attrs:
        call = call._replace(attrs=call.attrs | {"values": [as_element(item, dtype) for item in call.attrs["values"]]})
    return emit_twin(builder, call, record, dtype=dtype)


@rule("index_select_strided", "x", index=LONG, axis=INT)
def _index_select_strided(builder: Builder, call: Call) -> Variable:
    index, axis = call.attrs["index"], call.attrs["axis"]
    bounds = {"starts": [index], "ends": [index + 1 or INT32_MAX]}
    return builder.call("slice", {"Input": call.operands[0]}, call.like, axes=[axis], decrease_axis=[axis], **bounds)
