"""Builders that reshape, join, split and select."""

from collections.abc import Sequence
from typing import Any

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.vartype import VarType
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
from paddle_core.framework.tensor_arrays import tensor_array_to_tensor
from paddle_core.framework.tensor_math import promoted
from paddle_core.framework.variable import Variable

__all__ = [
    "argsort", "broadcast_to", "cast", "chunk", "concat", "diag", "expand", "expand_as", "flatten", "flip", "gather",
    "gather_nd", "index_select", "masked_fill", "masked_select", "meshgrid", "nonzero", "numel", "one_hot",
    "repeat_interleave", "reshape", "roll", "scatter", "scatter_nd_add", "shape", "slice", "sort", "split", "squeeze",
    "stack", "strided_slice", "t", "take_along_axis", "tile", "topk", "transpose", "tril", "triu", "unbind",
    "unsqueeze", "unstack", "where",
]

_WITH_SHAPE = "Out XShape"


def cast(x: Variable, dtype: Any) -> Variable:
    """A copy of `x` in another dtype."""
    result = converted(check_variable(x, "x"), dtype)
    return apply("assign", {"X": x}) if result is x else result


def shape(input: Variable) -> Variable:
    """The dims at run time, as int32."""
    return apply("shape", {"Input": input})


def numel(x: Variable, name: str | None = None) -> Variable:
    """The number of elements at run time, as int64."""
    return apply("size", {"Input": x}, name=name)


def reshape(x: Variable, shape: Integers, name: str | None = None) -> Variable:
    """`x` in another shape, in which -1 is worked out and 0 copies a dim."""
    inputs, attrs = integer_list(shape, "shape", "Shape", "ShapeTensor", x)
    return with_known_dims(apply("reshape2", {"X": x} | inputs, attrs, name, _WITH_SHAPE), attrs["shape"])


def transpose(x: Variable, perm: Sequence[int], name: str | None = None) -> Variable:
    """`x` with its axes in the order `perm`."""
    return apply("transpose2", {"X": x}, {"axis": list(perm)}, name, _WITH_SHAPE)


def squeeze(x: Variable, axis: Axes = None, name: str | None = None) -> Variable:
    """`x` without those of these axes, by default of all, that have size 1."""
    return apply("squeeze2", {"X": x}, {"axes": [] if axis is None else as_list(axis)}, name, _WITH_SHAPE)


def unsqueeze(x: Variable, axis: int | Sequence[int], name: str | None = None) -> Variable:
    """`x` with a new axis of size 1 at each position in turn."""
    return apply("unsqueeze2", {"X": x}, {"axes": as_list(axis)}, name, _WITH_SHAPE)


def flatten(x: Variable, start_axis: int = 0, stop_axis: int = -1, name: str | None = None) -> Variable:
    """`x` with the axes from `start_axis` to `stop_axis`, inclusive, merged into one."""
    attrs = {"start_axis": start_axis, "stop_axis": stop_axis}
    return apply("flatten_contiguous_range", {"X": x}, attrs, name, _WITH_SHAPE)


def concat(x: Sequence[Variable] | Variable, axis: int = 0, name: str | None = None) -> Variable:
    """The variables, or the slots of a tensor array, joined along an axis that they have."""
    if isinstance(x, Variable) and x.type == VarType.DENSE_TENSOR_ARRAY:
        return tensor_array_to_tensor(x, axis, name=name)[0]
    return apply("concat", {"X": x}, {"axis": axis}, name)


def stack(x: Sequence[Variable], axis: int = 0, name: str | None = None) -> Variable:
    """The variables, joined along a new axis."""
    return apply("stack", {"X": x}, {"axis": axis}, name, "Y")


def unstack(x: Variable, axis: int = 0, num: int | None = None) -> list[Variable]:
    """The slices of `x` along `axis`, without it. `num` gives its size if that is not declared."""
    if num is None:
        num = check_variable(x, "x").shape[normalize_axis(axis, len(x.shape))]
    if num < 0:
        raise InvalidArgumentError(f"the size of axis {axis} of {x.name!r} is not known while the program is built")
    return append("unstack", {"X": x}, {"Y": num}, {"axis": axis, "num": num})["Y"]


def split(x: Variable, num_or_sections: int | Sequence[int], axis: int = 0, name: str | None = None) -> list[Variable]:
    """`x` cut along `axis` into so many equal parts, or into parts of these sizes, of which one may be -1."""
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
    """The part from `starts` up to `ends` along `axes`. Negative bounds count from the end."""
    return apply("slice", *slice_arguments(input, axes, starts=starts, ends=ends))


def strided_slice(
    x: Variable, axes: Sequence[int], starts: Integers, ends: Integers, strides: Integers, name: str | None = None
) -> Variable:
    """As `slice`, with a step for each axis."""
    return apply("strided_slice", *slice_arguments(x, axes, starts=starts, ends=ends, strides=strides), name)


def _indices(x: Variable, index: Any) -> Variable:
    return as_variable(index, "int64", block_for([x]))


def gather(x: Variable, index: Any, axis: int | None = None, name: str | None = None) -> Variable:
    """The slices of `x` along `axis` that `index` lists."""
    return apply("gather", {"X": x, "Index": _indices(x, index)}, {"axis": axis or 0}, name)


def gather_nd(x: Variable, index: Any, name: str | None = None) -> Variable:
    """The elements or slices of `x` whose coordinates are the rows of `index`."""
    return apply("gather_nd", {"X": x, "Index": _indices(x, index)}, name=name)


def index_select(x: Variable, index: Any, axis: int = 0, name: str | None = None) -> Variable:
    """The slices of `x` along `axis` that the 1-D `index` lists."""
    return apply("index_select", {"X": x, "Index": _indices(x, index)}, {"dim": axis}, name)


def take_along_axis(arr: Variable, indices: Any, axis: int) -> Variable:
    """For each position in `indices`, the element of `arr` with that index along `axis`."""
    return apply("take_along_axis", {"Input": arr, "Index": _indices(arr, indices)}, {"Axis": axis}, outputs="Result")


def expand(x: Variable, shape: Integers, name: str | None = None) -> Variable:
    """`x` broadcast to `shape`, in which -1 keeps a dim."""
    inputs, attrs = integer_list(shape, "shape", "Shape", "expand_shapes_tensor", x)
    return with_known_dims(apply("expand_v2", {"X": x} | inputs, attrs, name), attrs["shape"])


def tile(x: Variable, repeat_times: Integers, name: str | None = None) -> Variable:
    """`x` repeated along each axis."""
    inputs, attrs = integer_list(repeat_times, "repeat_times", "RepeatTimes", "repeat_times_tensor", x)
    return apply("tile", {"X": x} | inputs, attrs, name)


def flip(x: Variable, axis: int | Sequence[int], name: str | None = None) -> Variable:
    """`x` in reverse order along these axes."""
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
    """The `k` largest or smallest elements along `axis`, by default the last, and their indices."""
    attrs = {"k": k, "axis": -1 if axis is None else axis, "largest": largest, "sorted": sorted}
    results = append("top_k_v2", {"X": x}, {"Out": 1, "Indices": 1}, attrs, name)
    return results["Out"][0], results["Indices"][0]


def one_hot(x: Variable, num_classes: int, name: str | None = None) -> Variable:
    """Float32 rows of `num_classes` zeros, with a 1 at each index in `x`."""
    return apply("one_hot_v2", {"X": x}, {"depth": num_classes}, name)


def t(input: Variable, name: str | None = None) -> Variable:
    """The transpose of a matrix. A vector or a number is copied."""
    if check_variable(input, "input").ndim > 2:
        raise InvalidArgumentError(f"t takes at most 2 dims, not {list(input.shape)}; transpose takes more")
    return transpose(input, [1, 0], name) if input.ndim == 2 else apply("assign", {"X": input}, name=name)


def chunk(x: Variable, chunks: int, axis: int = 0, name: str | None = None) -> list[Variable]:
    """`x` cut along `axis` into equal parts."""
    return split(x, chunks, axis, name)


def unbind(input: Variable, axis: int = 0) -> list[Variable]:
    """The slices along `axis`, without it."""
    return unstack(input, axis)


def broadcast_to(x: Variable, shape: Integers, name: str | None = None) -> Variable:
    """`x` broadcast to `shape`."""
    return expand(x, shape, name)


def expand_as(x: Variable, y: Variable, name: str | None = None) -> Variable:
    """`x` broadcast to the shape that `y` has at run time."""
    return with_known_dims(expand(x, shape(y), name), y.shape)


def roll(x: Variable, shifts: int | Sequence[int], axis: Axes = None, name: str | None = None) -> Variable:
    """`x` shifted in a circle along these axes, or as if it were flat."""
    return apply("roll", {"X": x}, {"shifts": as_list(shifts), "axis": [] if axis is None else as_list(axis)}, name)


def repeat_interleave(
    x: Variable, repeats: int | Variable, axis: int | None = None, name: str | None = None
) -> Variable:
    """Each slice along `axis`, or each element of the flattened `x`, repeated where it stands."""
    inputs, attrs = {"X": flatten(x) if axis is None else x}, {"dim": axis or 0}
    if isinstance(repeats, Variable):
        return apply("repeat_interleave", inputs | {"RepeatsTensor": repeats}, attrs, name)
    return apply("repeat_interleave", inputs, attrs | {"Repeats": repeats}, name)


def tril(x: Variable, diagonal: int = 0, name: str | None = None) -> Variable:
    """`x` with zeros above a diagonal of its last two dims."""
    return apply("tril_triu", {"X": x}, {"diagonal": diagonal, "lower": True}, name)


def triu(x: Variable, diagonal: int = 0, name: str | None = None) -> Variable:
    """`x` with zeros below a diagonal of its last two dims."""
    return apply("tril_triu", {"X": x}, {"diagonal": diagonal, "lower": False}, name)


def diag(x: Variable, offset: int = 0, padding_value: float = 0, name: str | None = None) -> Variable:
    """A matrix with the vector `x` on a diagonal, or that diagonal of the matrix `x`."""
    return apply("diag_v2", {"X": x}, {"offset": offset, "padding_value": float(padding_value)}, name)


def meshgrid(*args: Variable | Sequence[Variable], name: str | None = None) -> list[Variable]:
    """For each vector, a grid with all their lengths as its shape, along whose own axis it runs."""
    vectors = [vector for each in args for vector in as_list(each)]
    return append("meshgrid", {"X": vectors}, {"Out": len(vectors)}, name=name)["Out"]


def sort(x: Variable, axis: int = -1, descending: bool = False, name: str | None = None) -> Variable:
    """`x` in order along `axis`."""
    return apply("argsort", {"X": x}, {"axis": axis, "descending": descending}, name, "Out Indices")


def argsort(x: Variable, axis: int = -1, descending: bool = False, name: str | None = None) -> Variable:
    """The indices that put `x` in order along `axis`."""
    return apply("argsort", {"X": x}, {"axis": axis, "descending": descending}, name, "Indices Out")


def nonzero(x: Variable, as_tuple: bool = False) -> Any:
    """The coordinates of the elements that are not 0, one row each; or, with `as_tuple`, a column for each axis."""
    rows = apply("where_index", {"Condition": x})
    return tuple(split(rows, x.ndim, 1)) if as_tuple else rows


def masked_select(x: Variable, mask: Variable, name: str | None = None) -> Variable:
    """The elements where `mask` holds, as a vector."""
    return apply("masked_select", {"X": x, "Mask": mask}, name=name, outputs="Y")


def masked_fill(x: Variable, mask: Variable, value: float | Variable, name: str | None = None) -> Variable:
    """`x` with `value` where `mask` holds."""
    return where(mask, converted(as_variable(value, x.dtype, block_for([x])), x.dtype), x, name)


def scatter(x: Variable, index: Any, updates: Variable, overwrite: bool = True, name: str | None = None) -> Variable:
    """`x` with the rows `index` replaced by `updates`; without `overwrite`, by the sum of each row's updates."""
    return apply("scatter", {"X": x, "Ids": _indices(x, index), "Updates": updates}, {"overwrite": overwrite}, name)


def scatter_nd_add(x: Variable, index: Any, updates: Variable, name: str | None = None) -> Variable:
    """`x` with `updates` added at the coordinates that are the rows of `index`."""
    return apply("scatter_nd_add", {"X": x, "Index": _indices(x, index), "Updates": updates}, name=name)
