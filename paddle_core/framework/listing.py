"""A program as text for people to read."""

from collections.abc import Iterable
from typing import Any

from paddle_core.core.desc import AttrType, BlockDesc, OpDesc, VarDesc
from paddle_core.core.errors import PaddleCoreError
from paddle_core.core.vartype import VarType, dtype_name
from paddle_core.framework.declare import tensor_fields
from paddle_core.framework.state import Attributes, State, counts_as_parameter
from paddle_core.graph.attributes import BOOKKEEPING_ATTRS, OP_ROLE
from paddle_core.graph.op_role import OpRole

_MOST_ITEMS = 12
_MOST_CHARACTERS = 80


def describe_block(block: BlockDesc, state: State, details: bool = False) -> str:
    links = {"parent": block.parent, "forward": block.get_forward_block_idx()}
    notes = ", ".join(f"{link} {index}" for link, index in links.items() if index >= 0)
    lines = [describe_var(var, state.get(var._serial, {}), details) for var in block.all_vars()]
    lines += [describe_op(op, details) for op in block.all_ops()]
    return "\n    ".join([f"block {block.id}{f' ({notes})' if notes else ''}:", *lines])


def describe_var(var: VarDesc, attributes: Attributes, details: bool = False) -> str:
    fields, is_parameter = tensor_fields(var), counts_as_parameter(var, attributes)
    words = [] if var.type() == VarType.DENSE_TENSOR else [_type_name(var.type())]
    if fields["shape"] is not None:
        words.append(f"{_dtype_name(fields['dtype'])}{fields['shape']}")
    if fields["lod_level"]:
        words.append(f"lod_level={fields['lod_level']}")
    flags = {
        "persistable": var.persistable() and not is_parameter,
        "stop_gradient": var.stop_gradient(),
        "frozen": not attributes.get("trainable", True),
    }
    words += [flag for flag, is_set in flags.items() if is_set]
    if details:
        words += [f"{name}={_value(value)}" for name, value in attributes.items() if not name.startswith("_")]
    kind = "param" if is_parameter else "data" if attributes.get("is_data") else "var"
    return f"{kind} {_plain(var.name())}: {' '.join(words)}"


def describe_op(op: OpDesc, details: bool = False) -> str:
    attrs, hidden = op.get_attr_map(), () if details else BOOKKEEPING_ATTRS
    shown = {name: _value(value) for name, value in sorted(attrs.items()) if name not in hidden}
    for name, (attr_type, value) in op._reference_attrs().items():
        shown[name] = f"block {value}" if attr_type in (AttrType.BLOCK, AttrType.BLOCKS) else f"var {value!r}"
    arguments = [*_slots(op.inputs()), *(f"{_plain(name)}={value}" for name, value in shown.items())]
    outputs = ", ".join(_slots(op.outputs()))
    role = attrs.get(OP_ROLE)
    roles = [name.lower() for name, bit in OpRole.__members__.items() if isinstance(role, int) and role & bit]
    call = f"{_plain(op.type())}({', '.join(arguments)})"
    return call + (f" -> {outputs}" if outputs else "") + (f"  # {', '.join(roles)}" if roles else "")


def _slots(slots: dict[str, list[str]]) -> Iterable[str]:
    for slot, names in slots.items():
        listed = ", ".join(map(_plain, names))
        if names:
            yield f"{_plain(slot)}: {listed if len(names) == 1 else f'[{listed}]'}"


def _value(value: Any) -> str:
    if isinstance(value, list):
        rest = [f"... {len(value) - _MOST_ITEMS} more"] if len(value) > _MOST_ITEMS else []
        return f"[{', '.join([*map(_value, value[:_MOST_ITEMS]), *rest])}]"
    if isinstance(value, str) and len(value) > _MOST_CHARACTERS:
        return repr(value[:_MOST_CHARACTERS]) + "..."
    return repr(float(f"{value:.7g}") if isinstance(value, float) else value)


def _plain(name: str) -> str:
    """A name from a file may hold control characters, or bytes that cannot be printed."""
    return name if name and name.isprintable() else repr(name)


def _type_name(var_type: int) -> str:
    return var_type.name.lower() if isinstance(var_type, VarType) else f"type{var_type}"


def _dtype_name(dtype: int) -> str:
    try:
        return dtype_name(dtype)
    except PaddleCoreError:
        return _type_name(dtype)
