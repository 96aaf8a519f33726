"""Tells sizes and positions, which cannot be negative, from other integers. Releases differ only on the others."""

from paddle_core.core.desc import OpDesc

_LOOK_BACK = 256  # ops, which bounds the work for each question
_POSITIONS = frozenset(["arg_max", "arg_min", "nms", "shape", "size", "where_index"])
_CONSTANTS = frozenset(["assign_value", "fill_constant"])
_VALUE_ATTRS = ("value", "values", "int32_values", "int64_values")
# These give a negative number only if X, Y or Input has one, or `scale` or `bias` is one.
_KEEPS_SIGNS = frozenset(
    """
    assign cast concat elementwise_add elementwise_floordiv elementwise_mod elementwise_mul expand_v2 reshape2 scale
    slice split squeeze2 stack tile trunc_divide unsqueeze2
    """.split()  # noqa: SIM905
)


def may_be_negative(op: OpDesc, *slots: str) -> bool:
    """False if the ops just before this one show that its inputs in these slots cannot be."""
    unexplained, block, position = _names_in(op, slots), op.block(), op._position()
    for index in reversed(range(max(position - _LOOK_BACK, 0), position)):
        writer = block.op(index)
        if written := unexplained.intersection(writer.output_arg_names()):
            sources = _sources_of_sign(writer, written)
            if sources is None:
                return True
            unexplained = unexplained - written | sources
            if not unexplained:
                break
    return bool(unexplained)


def _names_in(op: OpDesc, slots: tuple[str, ...]) -> set[str]:
    return {name for slot, names in op.inputs().items() if slot in slots for name in names}


def _sources_of_sign(op: OpDesc, outputs: set[str]) -> set[str] | None:
    """The inputs that must not be negative for these outputs not to be. None if that is not enough."""
    op_type = op.type()
    if op_type in _POSITIONS or outputs.issubset(op.outputs().get("Indices", ())):
        return set()
    if op_type in _CONSTANTS and _are_natural(op, _VALUE_ATTRS):
        return None if "-" in str(op._attrs_in(("str_value",)).get("str_value")) else _names_in(op, ("ValueTensor",))
    if op_type in _KEEPS_SIGNS and _are_natural(op, ("scale", "bias")):
        return _names_in(op, ("X", "Y", "Input", "ScaleTensor"))
    return None


def _are_natural(op: OpDesc, attrs: tuple[str, ...]) -> bool:
    lists = (value if isinstance(value, list) else [value] for value in op._attrs_in(attrs).values())
    return all(isinstance(number, int | float) and number >= 0 for numbers in lists for number in numbers)
