"""Reads stored ops and variables in the op table's terms: definitions, slots, attributes and specs."""

from collections.abc import Mapping
from typing import Any

from paddle_core.core.desc import AttrType, OpDesc, VarDesc
from paddle_core.core.errors import InvalidArgumentError, PaddleCoreError, UnsupportedError
from paddle_core.core.op_values import TensorSpec
from paddle_core.core.registry import EMPTY_NAME, OpDef, find_op
from paddle_core.core.vartype import VarType, spec_dtype
from paddle_core.graph.attributes import check_supported, stored_attrs

Names = dict[str, list[str]]

SHAPED = (VarType.DENSE_TENSOR, VarType.SELECTED_ROWS, VarType.DENSE_TENSOR_ARRAY)
_NUMERIC_LISTS = ("bools", "ints", "floats", "numbers")
_NUMERIC = ("bool", "int", "float", "number", *_NUMERIC_LISTS)


class BoundOp:
    """Names by slot, with an entry for every slot of the definition."""

    __slots__ = ("attr_inputs", "attrs", "inputs", "outputs", "skipped")

    def __init__(
        self, inputs: Names, outputs: Names, attrs: dict[str, Any], attr_inputs: Names, skipped: Names | None = None
    ) -> None:
        self.inputs = inputs
        self.outputs = outputs  # EMPTY_NAME where the program wants nothing
        self.attrs = attrs
        self.attr_inputs = attr_inputs
        self.skipped = skipped or {}  # the outputs that the program names and the op does not write


def declared_spec(desc: VarDesc | None) -> TensorSpec | None:
    if desc is None or desc.type() not in SHAPED:
        return None
    try:
        return TensorSpec(tuple(desc.shape()), spec_dtype(desc.dtype()), None, desc.type())
    except PaddleCoreError:
        return None


def definition_of(op_type: str) -> OpDef:
    definition = find_op(op_type)
    if definition is None:
        raise UnsupportedError(f"op {op_type!r} is not supported")
    return definition


def bind_op(definition: OpDef, op: OpDesc) -> BoundOp:
    stored = stored_attrs(definition, op)
    references = {}
    if stored:
        for name, (attr_type, value) in op._reference_attrs().items():
            if name in stored and attr_type in (AttrType.VAR, AttrType.VARS):
                references[name] = [value] if isinstance(value, str) else list(value)
    return bind(definition, op.inputs(), op.outputs(), stored, references)


def bind(
    definition: OpDef,
    inputs: Mapping[str, list[str]],
    outputs: Mapping[str, list[str]],
    stored: Mapping[str, Any],
    references: Mapping[str, list[str]],
) -> BoundOp:
    check_supported(definition, stored)
    given = {
        slot: [name for name in names if name != EMPTY_NAME] if EMPTY_NAME in names else names
        for slot, names in inputs.items()
        if names
    }
    bound_inputs = {}
    for slot, optional, variadic in definition.inputs:
        names = bound_inputs[slot] = given.pop(slot, [])
        if not (names or optional):
            raise InvalidArgumentError(f"input {slot!r} is missing")
        if len(names) > 1 and not variadic:
            raise InvalidArgumentError(f"input {slot!r} takes one variable, not {len(names)}")

    attr_inputs = dict(references)
    if given:
        for attr, slots in definition.tensor_attrs.items():
            if names := next((given[slot] for slot in slots if given.get(slot)), []):
                attr_inputs[attr] = names
        known = definition.ignored_inputs.union(*definition.tensor_attrs.values())
        for slot, names in given.items():
            if names and slot not in known:
                raise UnsupportedError(f"input {slot!r} is not supported")
    if attr_inputs:
        stored = {**stored, **{attr: _placeholder(definition, attr) for attr in attr_inputs}}

    attrs = definition.resolve_attrs(stored)
    unwritten = definition.unwritten(attrs) if definition.unwritten else ()
    bound_outputs = {}
    for slot, _, variadic in definition.outputs:
        names = outputs.get(slot) or ([] if variadic else [EMPTY_NAME])
        if len(names) > 1 and not variadic:
            raise InvalidArgumentError(f"output {slot!r} takes one variable, not {len(names)}")
        bound_outputs[slot] = [EMPTY_NAME] * len(names) if slot in unwritten else names
    skipped = {slot: names for slot, names in outputs.items() if slot not in bound_outputs or slot in unwritten}
    return BoundOp(bound_inputs, bound_outputs, attrs, attr_inputs, skipped)


def is_list_attr(definition: OpDef, attr: str) -> bool:
    return definition.attrs[attr].kind in _NUMERIC_LISTS


def _placeholder(definition: OpDef, attr: str) -> Any:
    """What an attribute holds until its tensor is read."""
    declared = definition.attrs.get(attr)
    if declared is None or declared.kind not in _NUMERIC:
        raise UnsupportedError(f"attribute {attr!r} cannot be a tensor")
    if declared.default is not None:
        return declared.default
    return [] if is_list_attr(definition, attr) else 0
