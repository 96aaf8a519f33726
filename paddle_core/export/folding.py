"""Keeps the graph clean as it is built: a node that is constant, or does nothing, is never added."""

from collections.abc import Callable
from functools import reduce
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np

from paddle_core.core.op_values import Array
from paddle_core.core.vartype import BFLOAT16
from paddle_core.export.tensors import Dim, DType, Op, Tensor

if TYPE_CHECKING:
    from paddle_core.export.builder import Builder

_MOST_NEW_ELEMENTS = 1 << 14  # by which a constant may be larger than those that it is made of


def is_worth_storing(results: int, sources: int) -> bool:
    """Given the numbers of their elements."""
    return results <= sources + _MOST_NEW_ELEMENTS


def _slice(x: Array, starts: Array, ends: Array, axes: Array | None = None, steps: Array | None = None) -> Array:
    index = [slice(None)] * x.ndim
    for k, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
        axis = k if axes is None else axes[k]
        index[axis] = slice(max(start, -x.shape[axis]), end, 1 if steps is None else int(steps[k]))
    return x[tuple(index)]


def _divide(x: Array, y: Array) -> Any:
    return x / y if x.dtype.kind == "f" else (x - np.fmod(x, y)) // y


_NEUTRAL = {"Add": 0, "Sub": 0, "Mul": 1, "Div": 1, "And": True, "Or": False}
_RESHAPES = ("Reshape", "Squeeze", "Unsqueeze", "Flatten")
# These only move the elements of their first input (of all, for Concat), so they also work on lists of free dims.
_MOVES: dict[str, Callable[..., Any]] = {
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "Gather": lambda x, indices, axis=0: np.take(x, indices, axis),
    "Slice": _slice,
    "Transpose": lambda x, perm: x.transpose(perm),
}
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "Abs": np.abs,
    "Add": np.add,
    "And": np.logical_and,
    "Ceil": np.ceil,
    "Clip": lambda x, low=None, high=None: x if low is None and high is None else np.clip(x, low, high),
    "ConstantOfShape": lambda dims, value: np.full(dims, value[0]),
    "Div": _divide,
    "Equal": np.equal,
    "Expand": lambda x, dims: np.broadcast_to(x, np.broadcast_shapes(x.shape, tuple(dims))),
    "Floor": np.floor,
    "Greater": np.greater,
    "GreaterOrEqual": np.greater_equal,
    "Less": np.less,
    "LessOrEqual": np.less_equal,
    "Max": lambda *parts: reduce(np.maximum, parts),
    "Min": lambda *parts: reduce(np.minimum, parts),
    "Mod": lambda x, y, fmod=0: np.fmod(x, y) if fmod else np.mod(x, y),
    "Mul": np.multiply,
    "Neg": np.negative,
    "Not": np.logical_not,
    "Or": np.logical_or,
    "Pow": np.power,
    "Range": np.arange,
    "Reciprocal": np.reciprocal,
    "Round": np.rint,
    "Sign": np.sign,
    "Sqrt": np.sqrt,
    "Sub": np.subtract,
    "Tile": np.tile,
    "Where": np.where,
}


def simplified(b: "Builder", op: Op) -> Tensor | None:
    """What may stand for the node's only output, if anything does. It may also record what that output holds."""
    if any(x is not None and x.is_sequence for x in (*op.inputs, *op.outputs)):
        return None
    if op.type == "Reshape" and (target := op.input(1)).dims and target.dims[0] >= 0:  # more than ONNX's rule sees
        b.refine(op.outputs[0], [item if isinstance(item, int) and item > 0 else -1 for item in elements(target)])
    for rule in (_unchanged, _constant, _shortened, _transposed_levels, _with_fixed_target, _known_dims):
        if (found := rule(b, op)) is not None:
            return found
    return None


def _unchanged(b: "Builder", op: Op) -> Tensor | None:
    x, result = op.inputs[0] if op.inputs else None, op.outputs[0]
    if x is None:
        return None
    if op.type == "Cast":
        is_same = x.dtype == result.dtype
    elif op.type == "Transpose":
        is_same = op.attrs["perm"] == sorted(op.attrs["perm"])
    elif op.type in _RESHAPES:
        is_same = x.dims is not None and x.dims == result.dims and x.dims.count(-1) <= 1
    elif op.type in _NEUTRAL and (other := op.input(1).value) is not None:
        is_same = other.ndim == 0 and other.dtype != BFLOAT16 and other == _NEUTRAL[op.type]
    else:
        is_same = op.type in ("Identity", "Concat", "Sum", "Max", "Min") and len(op.inputs) == 1
    return x if is_same else None


def _constant(b: "Builder", op: Op) -> Tensor | None:
    result, given = op.outputs[0], [x for x in op.inputs if x is not None]
    if result.dims is None or -1 in result.dims or any(x.value is None for x in given):
        return None
    if not is_worth_storing(prod(result.dims), sum(prod(x.shape) for x in given)):
        return None
    value = _evaluate(op, [None if x is None else x.value for x in op.inputs])
    return None if value is None or value.shape != result.dims else b.constant(value, result.dtype)


def _evaluate(op: Op, arrays: list[Any]) -> Array | None:
    if op.type in _RESHAPES:
        return np.reshape(arrays[0], op.outputs[0].shape)
    if op.type not in _MOVES and any(x is not None and x.dtype == BFLOAT16 for x in (*op.inputs, *op.outputs)):
        return None
    try:
        with np.errstate(all="ignore"):
            if op.type == "Cast":
                return np.asarray(arrays[0] if arrays[0].dtype == object else arrays[0].astype(op.outputs[0].dtype))
            function = _MOVES.get(op.type) or _ARITHMETIC.get(op.type)
            return None if function is None else np.asarray(function(*arrays, **op.attrs))
    except (IndexError, ValueError):  # it will fail when it runs, if it ever does
        return None


def _shortened(b: "Builder", op: Op) -> Tensor | None:
    """One node for two of a kind in a row."""
    earlier = op.input().made_by(op.type) if op.type in ("Cast", "Not", "Transpose") else None
    if earlier is None:
        return None
    source, between = earlier.input(), op.input()
    if op.type == "Not":
        return source
    if op.type == "Transpose":
        return b.transpose(source, *(earlier.attrs["perm"][axis] for axis in op.attrs["perm"]))
    # Paddle holds dims in int32, so they fit.
    are_dims = between.items is not None and all(isinstance(item, int | Dim) for item in between.items.flat)
    return b.cast(source, op.outputs[0].dtype) if are_dims or is_lossless(source.dtype, between.dtype) else None


def _transposed_levels(b: "Builder", op: Op) -> Tensor | None:
    """A quantised matrix is stored transposed. Else ONNX Runtime would round what it is multiplied by to 8 bits."""
    restoring = op.input().made_by("DequantizeLinear") if op.type == "Transpose" else None
    if restoring is None or restoring.input().value is None or op.attrs["perm"] != [1, 0]:
        return None
    if restoring.attrs.get("axis") != 0:
        return None
    return b.op("DequantizeLinear", b.transpose(restoring.input(), 1, 0), *restoring.inputs[1:], axis=-1)


def is_lossless(source: DType, target: DType) -> bool:
    if BFLOAT16 in (source, target):
        return source == BFLOAT16 and target in (np.float32, np.float64)
    is_too_long = source.kind in "iu" and source.itemsize == 8 and target.kind == "f"  # which NumPy calls safe
    return bool(np.can_cast(source, target)) and not is_too_long


def _with_fixed_target(b: "Builder", op: Op) -> Tensor | None:
    """A constant target for a Reshape that only copies free dims, so that no engine has to compute it."""
    if op.type != "Reshape" or (items := op.input(1).items) is None:
        return None
    x = op.input()
    target = [0 if item == Dim(x.serial, axis) else item for axis, item in enumerate(items.tolist())]
    if not all(isinstance(item, int) for item in target) or (op.attrs.get("allowzero") and 0 in items.tolist()):
        return None
    return b.op("Reshape", x, target)


def _known_dims(b: "Builder", op: Op) -> Tensor | None:
    """Follows a shape through the ops that take it apart and put it together, since its fixed dims are constants."""
    result, first = op.outputs[0], op.inputs[0] if op.inputs else None
    if first is None or result.dims is None or -1 in result.dims or result.dtype not in (np.int32, np.int64):
        return None
    if op.type == "Shape" and not op.attrs and first.dims is not None:
        items = np.array([dim if dim >= 0 else Dim(first.serial, k) for k, dim in enumerate(first.dims)], object)
    elif op.type in (*_MOVES, *_RESHAPES, "Cast") and any(x is not None and x.items is not None for x in op.inputs):
        moved = len(op.inputs) if op.type == "Concat" else 1
        if any(x is not None and x.value is None for x in op.inputs[moved:]):
            return None
        arrays = [None if x is None else elements(x) if k < moved else x.value for k, x in enumerate(op.inputs)]
        if (found := _evaluate(op, arrays)) is None:
            return None
        items = found.astype(object)
    else:
        return None
    if all(isinstance(item, int) for item in items.flat):
        return b.constant(items, result.dtype)
    result.items = items
    if op.type != "Cast" and result.dtype == np.int32 and all(isinstance(item, int | Dim) for item in items.flat):
        # Dims are int64 to ONNX, so one cast at the end takes the place of one before and one after.
        moved = len(op.inputs) if op.type == "Concat" else 1
        wide = [b.cast(x, np.int64) if k < moved else x for k, x in enumerate(op.inputs)]
        return b.cast(b.op(op.type, *wide, **op.attrs), np.int32)
    return None


def elements(x: Tensor) -> Array:
    """Of a small tensor of fixed shape: for each element a number, a `Dim`, or None if nothing is known."""
    if x.value is not None:
        return x.value.astype(object)
    return np.full(x.shape, None) if x.items is None else x.items
