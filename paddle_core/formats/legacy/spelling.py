"""Stores an op as Paddle 2.6.2 would: with every attribute, each as its own type, and with every required output.

Paddle fills in much of this as it loads, but OpenVINO and Paddle2ONNX do not.
"""

from typing import Any

import numpy as np

from paddle_core.core.attr_values import LIST_OF
from paddle_core.core.desc import AttrType, OpDesc
from paddle_core.core.errors import UnsupportedError
from paddle_core.core.registry import EMPTY_NAME, OpDef, find_op
from paddle_core.core.vartype import VarType
from paddle_core.formats.legacy import VALUE_LISTS
from paddle_core.formats.legacy.definitions import ON_EVERY_OP, PaddleOp, paddle_op
from paddle_core.formats.splicing import Splicer, new_variable
from paddle_core.graph.binding import declared_spec

_REFERENCES = (AttrType.BLOCK, AttrType.BLOCKS, AttrType.VAR, AttrType.VARS)
# The types, stored and defined, between which Paddle converts as it loads an old file.
_CONVERTED_BY_PADDLE = {
    (AttrType.INT, AttrType.BOOL),
    (AttrType.INT, AttrType.LONG),
    (AttrType.INT, AttrType.FLOAT),
    (AttrType.INTS, AttrType.LONGS),
    (AttrType.FLOAT, AttrType.FLOAT64),
    (AttrType.FLOATS, AttrType.FLOAT64S),
}
_BOUNDS = ("starts", "ends")  # of a slice, where all large numbers mean the same
_INT32_MAX, _FLOAT32_MAX = 2**31 - 1, float(np.finfo(np.float32).max)


def complete(op: OpDesc) -> None:
    theirs, ours = paddle_op(op.type()), find_op(op.type())
    if ours is not None and not ours.builtin:
        return
    for name in ours.attrs if ours else ():
        if name.startswith("@") and op.has_attr(name):  # private to the planner
            op.remove_attr(name)
    if theirs is None:
        return
    stored = set(op.attr_names())
    for name, (attr_type, default) in (theirs.attrs | ON_EVERY_OP).items():
        if name not in stored and (value := _value_of_absent(op, ours, name, default)) is not None:
            _store(op, name, attr_type, value)
    retype_attrs(op, theirs, only_if_refused=False)
    if ours is not None and ours.kernel is not None:
        _add_required_outputs(op, theirs)
        _suit_openvino(op)


def retype_attrs(op: OpDesc, theirs: PaddleOp, only_if_refused: bool) -> None:
    for name, value in op._attrs_in(theirs.attrs).items():
        stored, defined = op.attr_type(name), theirs.attrs[name][0]
        if stored == defined or stored in _REFERENCES:
            continue
        if not (only_if_refused and (value == [] or (stored, defined) in _CONVERTED_BY_PADDLE)):
            _store(op, name, defined, value)


def use_typed_values(op: OpDesc) -> None:
    """assign_value has a list for each of five dtypes, where Paddle 3 has one list of scalars."""
    stored = op._attrs_in(("values", "dtype"))
    if stored.get("values") and isinstance(dtype := stored.get("dtype"), int) and dtype in VALUE_LISTS:
        name, list_type = VALUE_LISTS[VarType(dtype)]
        values = [value if "float" in list_type else int(value) for value in _listed(stored["values"])]
        getattr(op, f"_set_{list_type}_attr")(name, values)
        op.remove_attr("values")


def _value_of_absent(op: OpDesc, ours: OpDef | None, name: str, default: Any) -> Any:
    """What the op ran with here, which is not always Paddle's default."""
    if name == "in_dtype" and default is None:
        source = op.block().find_var_recursive(op.input_arg_names()[0]) if op.input_arg_names() else None
        return None if source is None else int(source.dtype())
    if name == "infer_flags":
        return _infer_flags(op)
    if name == "num" and op.type() == "unstack":
        return len(op.output_arg_names())
    if name == "values":
        return _scalars(op)
    declared = ours.attrs.get(name) if ours else None
    if ours is not None and name in ours.only:
        return ours.only[name]
    return default if declared is None or declared.default is None else declared.default


def _infer_flags(op: OpDesc) -> list[int]:
    """For each axis of a slice, -1 if a tensor gives its bounds."""
    from_tensors = any(names for slot, names in op.inputs().items() if slot != "Input")
    return [-1 if from_tensors else 1] * len(op._attrs_in(("axes",)).get("axes", ()))


def _scalars(op: OpDesc) -> list[Any]:
    """set_value's constants. Paddle reads the older list for each dtype only if the file says to."""
    lists = op._attrs_in(("fp16_values", *(name for name, _ in VALUE_LISTS.values())))
    return next((values for values in lists.values() if values), [])


def _store(op: OpDesc, name: str, attr_type: AttrType, value: Any) -> None:
    item_type = next((single for single, many in LIST_OF.items() if many == attr_type), None)
    items = [_as_item(name, attr_type if item_type is None else item_type, item) for item in _listed(value)]
    if item_type is None and len(set(items)) > 1:
        raise UnsupportedError(f"with several values for {name}")
    op._set_typed_attr(name, attr_type, items if item_type is not None else items[0] if items else 0)


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _as_item(name: str, item_type: AttrType, item: Any) -> Any:
    if item_type == AttrType.STRING:
        return item if isinstance(item, str) else repr(item)
    if item_type == AttrType.SCALAR:
        return item
    if isinstance(item, complex) and not item.imag:
        item = item.real
    is_integer = item_type in (AttrType.INT, AttrType.LONG, AttrType.BOOL)
    if not isinstance(item, int | float) or (is_integer and item % 1):
        raise UnsupportedError(f"with {name}={item!r:.40}")
    if item_type == AttrType.INT and name in _BOUNDS:
        return max(-_INT32_MAX - 1, min(int(item), _INT32_MAX))
    if item_type == AttrType.FLOAT and _FLOAT32_MAX < abs(item) < np.inf:
        return float(np.copysign(_FLOAT32_MAX, item))
    return int(item) if is_integer else float(item)


def _add_required_outputs(op: OpDesc, theirs: PaddleOp) -> None:
    outputs, block = op.outputs(), op.block()
    stem = next((name for name in op.output_arg_names() if name != EMPTY_NAME), op.type())
    for slot, required in theirs.outputs.items():
        if required and outputs.get(slot, [EMPTY_NAME]) in ([], [EMPTY_NAME]):
            op.set_output(slot, [new_variable(block, f"{stem}.{slot}", VarType.FP32, [])])


def _suit_openvino(op: OpDesc) -> None:
    """Of two forms that are the same to Paddle, choose the one that OpenVINO reads."""
    if op.type() == "set_value":
        emit = Splicer(op)
        for slot, names in op.inputs().items():
            if slot.endswith("TensorList") and all(map(emit.declared, names)):
                op.set_input(slot, [emit.cast(name, VarType.INT64) for name in names])
        for cast in emit.added:
            complete(cast)
    elif op.type() in ("arg_max", "arg_min") and not op.attr("flatten"):
        axis, x = op.attr("axis"), declared_spec(op.block().find_var_recursive("".join(op.inputs().get("X", ()))))
        if isinstance(axis, int) and x is not None and -len(x.shape) <= axis < 0:
            op.set_attr("axis", axis + len(x.shape))
