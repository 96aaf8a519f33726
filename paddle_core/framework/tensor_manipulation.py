"""Builders that reshape, join, split and select."""

from collections.abc import Sequence
from typing import Any

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.framework.op_building import (
    Axes,
    Integers,
    append,
    apply,
    as_list,
    as_variable,
    block_for,
    check_variable,
    constant,
    converted,
    integer_list,
    normalize_axis,
    with_known_dims,
)
from paddle_core.framework.tensor_math import promoted
from paddle_core.framework.variable import Variable

__all__ = [
    "cast", "concat", "expand", "flatten", "flip", "gather", "gather_nd", "index_select", "numel", "one_hot", "reshape",
    "shape", "slice", "split", "squeeze", "stack", "strided_slice", "take_along_axis", "tile", "topk", "transpose",
    "unsqueeze", "unstack", "where",
]

_WITH_SHAPE = "Out XShape"


def cast(x: Variable, dtype: Any) -> Variable:
    result = converted(check_variable(x, "x"), dtype)
    return apply("assign", {"X": x}) if result is x else result


def shape(input: Variable) -> Variable:
    """The dims at run time, as int32."""
    return apply("shape", {"Input": input})


def numel(x: Variable, name: str | None = None) -> Variable:
    return apply("size", {"Input": x}, name=name)


def reshape(x: Variable, shape: Integers, name: str | None = None) -> Variable:
    inputs, attrs = integer_list(shape, "shape", "Shape", "ShapeTensor", x)
    return with_known_dims(apply("reshape2", {"X": x} | inputs, attrs, name, _WITH_SHAPE), attrs["shape"])


def transpose(x: Variable, perm: Sequence[int], name: str | None = None) -> Variable:
    return apply("transpose2", {"X": x}, {"axis": list(perm)}, name, _WITH_SHAPE)


def squeeze(x: Variable, axis: Axes = None, name: str | None = None) -> Variable:
    return apply("squeeze2", {"X": x}, {"axes": [] if axis is None else as_list(axis)}, name, _WITH_SHAPE)


def unsqueeze(x: Variable, axis: int | Sequence[int], name: str | None = None) -> Variable:
    return apply("unsqueeze2", {"X": x}, {"axes": as_list(axis)}, name, _WITH_SHAPE)


def flatten(x: Variable, start_axis: int = 0, stop_axis: int = -1, name: str | None = None) -> Variable:
    attrs = {"start_axis": start_axis, "stop_axis": stop_axis}
    return apply("flatten_contiguous_range", {"X": x}, attrs, name, _WITH_SHAPE)


def concat(x: Sequence[Variable], axis: int = 0, name: str | None = None) -> Variable:
    return apply("concat", {"X": x}, {"axis": axis}, name)


def stack(x: Sequence[Variable], axis: int = 0, name: str | None = None) -> Variable:
    return apply("stack", {"X": x}, {"axis": axis}, name, "Y")


def unstack(x: Variable, axis: int = 0, num: int | None = None) -> list[Variable]:
    if num is None:
        num = check_variable(x, "x").shape[normalize_axis(axis, len(x.shape))]
    if num < 0:
        raise InvalidArgumentError(f"the size of axis {axis} of {x.name!r} is not known while the program is built")
    return append("unstack", {"X": x}, {"Y": num}, {"axis": axis, "num": num})["Y"]


def split(x: Variable, num_or_sections: int | Sequence[int], axis: int = 0, name: str | None = None) -> list[Variable]:
    if isinstance(num_or_sections, int):
        return append("split", {"X": x}, {"Out": num_or_sections}, {"axis": axis, "num": num_or_sections}, name)["Out"]
    inputs, attrs = integer_list(num_or_sections, "sections", "", "SectionsTensorList", x)
    return append("split", {"X": x} | inputs, {"Out": len(num_or_sections)}, attrs | {"axis": axis}, name)["Out"]


def slice_arguments(x: Variable, axes: Sequence[int], **bounds: Integers) -> tuple[dict[str, Any], dict[str, Any]]:
    """The inputs and attributes of slice or strided_slice, given `starts`, `ends` and perhaps `strides`."""
    inputs: dict[str, Any] = {"Input": x}
    attrs: dict[str, Any] = {"axes": list(axes), "infer_flags": [1] * len(axes)}
    for attr, values in bounds.items():
        tensors, known = integer_list(values, attr, f"{attr.title()}Tensor", f"{attr.title()}TensorList", x)
        inputs |= tensors
        attrs |= known
        for position, item in enumerate([values] * len(axes) if isinstance(values, Variable) else values[: len(axes)]):
            if isinstance(item, Variable):
                attrs["infer_flags"][position] = -1
    return inputs, attrs


def slice(input: Variable, axes: Sequence[int], starts: Integers, ends: Integers) -> Variable:
    return apply("slice", *slice_arguments(input, axes, starts=starts, ends=ends))


def strided_slice(
    x: Variable, axes: Sequence[int], starts: Integers, ends: Integers, strides: Integers, name: str | None = None
) -> Variable:
    return apply("strided_slice", *slice_arguments(x, axes, starts=starts, ends=ends, strides=strides), name)


def _indices(x: Variable, index: Any) -> Variable:
    return as_variable(index, "int64", block_for([x]))


def gather(x: Variable, index: Any, axis: int | None = None, name: str | None = None) -> Variable:
    return apply("gather", {"X": x, "Index": _indices(x, index)}, {"axis": axis or 0}, name)


def gather_nd(x: Variable, index: Any, name: str | None = None) -> Variable:
    return apply("gather_nd", {"X": x, "Index": _indices(x, index)}, name=name)


def index_select(x: Variable, index: Any, axis: int = 0, name: str | None = None) -> Variable:
    return apply("index_select", {"X": x, "Index": _indices(x, index)}, {"dim": axis}, name)


def take_along_axis(arr: Variable, indices: Any, axis: int) -> Variable:
    return apply("take_along_axis", {"Input": arr, "Index": _indices(arr, indices)}, {"Axis": axis}, outputs="Result")


def expand(x: Variable, shape: Integers, name: str | None = None) -> Variable:
    inputs, attrs = integer_list(shape, "shape", "Shape", "expand_shapes_tensor", x)
    return with_known_dims(apply("expand_v2", {"X": x} | inputs, attrs, name), attrs["shape"])


def tile(x: Variable, repeat_times: Integers, name: str | None = None) -> Variable:
    inputs, attrs = integer_list(repeat_times, "repeat_times", "RepeatTimes", "repeat_times_tensor", x)
    return apply("tile", {"X": x} | inputs, attrs, name)


def flip(x: Variable, axis: int | Sequence[int], name: str | None = None) -> Variable:
    return apply("flip", {"X": x}, {"axis": as_list(axis)}, name)


def where(condition: Variable, x: Any, y: Any, name: str | None = None) -> Variable:
    """`x` where the condition holds, else `y`. All three are broadcast."""
    if not isinstance(x, Variable) and not isinstance(y, Variable):
        x = constant(x, block=block_for([condition]))
    values = [check_variable(condition, "condition"), *promoted(x, y)]
    if len({tuple(value.shape) for value in values}) > 1 or -1 in condition.shape:
        # The op does not broadcast, but a comparison does, and tells the shape.
        joint = apply("logical_or", {"X": condition, "Y": apply("equal", {"X": values[1], "Y": values[2]})})
        target = shape(joint)
        values = [with_known_dims(expand(value, target), joint.shape) for value in values]
    return apply("where", dict(zip(("Condition", "X", "Y"), values, strict=True)), name=name)


def topk(
    x: Variable, k: int, axis: int | None = None, largest: bool = True, sorted: bool = True, name: str | None = None
) -> tuple[Variable, Variable]:
    attrs = {"k": k, "axis": -1 if axis is None else axis, "largest": largest, "sorted": sorted}
    results = append("top_k_v2", {"X": x}, {"Out": 1, "Indices": 1}, attrs, name)
    return results["Out"][0], results["Indices"][0]


def one_hot(x: Variable, num_classes: int, name: str | None = None) -> Variable:
    return apply("one_hot_v2", {"X": x}, {"depth": num_classes}, name)
