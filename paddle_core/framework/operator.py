"""Operators: views of an OpDesc."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from paddle_core.core.desc import AttrType, BlockDesc, OpDesc, VarDesc
from paddle_core.core.errors import InvalidArgumentError, WrongTypeError
from paddle_core.core.op_schema import require_op
from paddle_core.core.registry import OpDef, Slot
from paddle_core.framework.listing import describe_op
from paddle_core.framework.name_scopes import current_path
from paddle_core.framework.variable import Variable
from paddle_core.graph.attributes import OP_ROLE, OP_ROLE_VAR
from paddle_core.graph.op_role import OpRole, has_role

if TYPE_CHECKING:
    from paddle_core.framework.block import Block

Slots = Mapping[str, Any] | None


class Operator:
    """An op of a block. `Block.append_op` makes one."""

    __slots__ = ("__weakref__", "block", "desc")

    block: Block
    desc: OpDesc

    def __new__(
        cls,
        block: Block,
        desc: OpDesc,
        type: str | None = None,
        inputs: Slots = None,
        outputs: Slots = None,
        attrs: Slots = None,
    ) -> Operator:
        """The view of an op of `block`. One that has no type yet is filled in, as by `Block.append_op`."""
        if not isinstance(desc, OpDesc) or desc.block() != getattr(block, "desc", None):
            raise InvalidArgumentError(f"an Operator takes a Block and one of its OpDescs, not {desc!r:.80}")
        if not desc.type():
            fill_op(desc, block, type or "", inputs, outputs, attrs)
        return block._op_views([desc])[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self.block)._op_at, (self.block, self.idx)

    def __repr__(self) -> str:
        return describe_op(self.desc) if self.desc._is_alive() else "<removed op>"

    def to_string(self, throw_on_error: bool = True) -> str:
        """The op as one line of text."""
        return repr(self)

    def to_readable_code(self, skip_op_callstack: bool = True) -> str:
        """The op as one line of text."""
        return repr(self)

    @property
    def type(self) -> str:
        """The name of its definition, such as "conv2d"."""
        return self.desc.type()

    @property
    def idx(self) -> int:
        """The position in its block."""
        return self.desc._position()

    def input(self, name: str) -> list[str]:
        """The names of the variables in an input slot."""
        return self.desc.input(name)

    def output(self, name: str) -> list[str]:
        """The names of the variables in an output slot."""
        return self.desc.output(name)

    @property
    def input_names(self) -> list[str]:
        """The names of its input slots."""
        return self.desc.input_names()

    @property
    def output_names(self) -> list[str]:
        """The names of its output slots."""
        return self.desc.output_names()

    @property
    def input_arg_names(self) -> list[str]:
        """The names of the variables in all its input slots."""
        return self.desc.input_arg_names()

    @property
    def output_arg_names(self) -> list[str]:
        """The names of the variables in all its output slots."""
        return self.desc.output_arg_names()

    def rename_input(self, old_name: str, new_name: str) -> None:
        """Read another variable wherever this op reads `old_name`."""
        self.desc.rename_input(old_name, new_name)

    def rename_output(self, old_name: str, new_name: str) -> None:
        """Write another variable wherever this op writes `old_name`."""
        self.desc.rename_output(old_name, new_name)

    @property
    def attr_names(self) -> list[str]:
        """The names of its stored attributes."""
        return self.desc.attr_names()

    def has_attr(self, name: str) -> bool:
        """Whether it stores this attribute."""
        return self.desc.has_attr(name)

    def attr_type(self, name: str) -> AttrType:
        """The type in which an attribute is stored."""
        return self.desc.attr_type(name)

    def attr(self, name: str) -> Any:
        """The value; blocks and variables come as their descs."""
        return self.desc.attr(name)

    def all_attrs(self) -> dict[str, Any]:
        """Every attribute; blocks and variables come as Blocks and Variables."""
        attrs = self.desc.get_attr_map()
        for name in self.desc._reference_attrs():
            attrs[name] = self._as_view(self.desc.attr(name))
        return attrs

    def _as_view(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._as_view(item) for item in value]
        if isinstance(value, BlockDesc):
            return self.block.program.block(value.id)
        return self.block.var_recursive(value.name()) if isinstance(value, VarDesc) else value

    def set_attr(self, name: str, val: Any) -> None:
        """Store an attribute. The outputs' shapes are not inferred again."""
        self.desc.set_attr(name, _as_desc(val))

    def remove_attr(self, name: str) -> None:
        """Drop an attribute, so that its default holds."""
        self.desc.remove_attr(name)

    def block_attr_id(self, name: str) -> int:
        """The index of the block that an attribute names."""
        return self.desc.block_attr_id(name)

    def block_attr(self, name: str) -> Block:
        """The block that an attribute names."""
        return self.block.program.block(self.block_attr_id(name))

    def blocks_attr_ids(self, name: str) -> list[int]:
        """The indices of the blocks that an attribute lists."""
        return self.desc.blocks_attr_ids(name)

    def blocks_attr(self, name: str) -> list[Block]:
        """The blocks that an attribute lists."""
        return [self.block.program.block(index) for index in self.blocks_attr_ids(name)]

    def var_attr(self, name: str) -> Any:
        """The Variable, or list of Variables, that an attribute names."""
        if self.attr_type(name) not in (AttrType.VAR, AttrType.VARS):
            raise InvalidArgumentError(f"attribute {name!r} of op {self.type!r} names no variable")
        return self._as_view(self.attr(name))

    def is_optimize_op(self) -> bool:
        """Whether an optimiser added it."""
        return has_role(self.desc, OpRole.Optimize)

    def is_backward_op(self) -> bool:
        """Whether it belongs to a backward pass."""
        return has_role(self.desc, OpRole.Backward)

    _rename_input = rename_input
    _rename_output = rename_output
    _set_attr = _update_desc_attr = set_attr
    _var_attr = _vars_attr = var_attr
    _to_readable_code = to_readable_code
    _remove_attr = remove_attr
    _block_attr_id = block_attr_id
    _block_attr = block_attr
    _blocks_attr_ids = blocks_attr_ids
    _blocks_attr = blocks_attr
    _is_optimize_op = is_optimize_op
    _is_backward_op = is_backward_op


def fill_op(op: OpDesc, block: Block, type: str, inputs: Slots, outputs: Slots, attrs: Slots) -> None:
    """Checks the arguments against the op table, stores them with the defaults, and infers the outputs."""
    for what, given in (("inputs", inputs), ("outputs", outputs), ("attrs", attrs)):
        if given is not None and not (hasattr(given, "items") and all(isinstance(key, str) for key in given)):
            raise WrongTypeError(f"the {what} of op {type!r} must be a dict with str keys, not {given!r:.80}")
    inputs, outputs, attrs = inputs or {}, outputs or {}, attrs or {}
    definition = require_op(type)
    op.set_type(type)
    for slot, names in _slot_arguments(type, "input", definition.inputs, inputs).items():
        if names:
            _check_input_slot(definition, slot)
        op.set_input(slot, names)
    for slot, names in _slot_arguments(type, "output", definition.outputs, outputs).items():
        op.set_output(slot, names)
    for name, value in attrs.items():
        if value is not None:
            op.set_attr(name, _as_desc(value))
    program = block.program
    if attrs.get(OP_ROLE) is None:
        op._set_int32_attr(OP_ROLE, program._current_role)
    if program._op_role_var and OP_ROLE_VAR not in attrs:
        op._set_strs_attr(OP_ROLE_VAR, program._op_role_var)
    if (path := current_path.get()) != "/" and "op_namescope" not in attrs:
        op._set_str_attr("op_namescope", path)
    op.check_attrs()
    op.infer_shape(block.desc)


def _check_input_slot(definition: OpDef, name: str) -> None:
    known = [slot.name for slot in definition.inputs]
    if name not in known and name not in definition.ignored_inputs:
        known += [slot for slots in definition.tensor_attrs.values() for slot in slots]
        if name not in known:
            raise InvalidArgumentError(f"op {definition.type!r} has no input {name!r}; it has {', '.join(known)}")


def _slot_arguments(type: str, side: str, slots: tuple[Slot, ...], given: Mapping[str, Any]) -> dict[str, list[str]]:
    arguments = {slot: _names(type, slot, value) for slot, value in given.items()}
    for slot in slots:
        count = len(arguments.setdefault(slot.name, []))
        if count == 0 and not slot.optional:
            raise InvalidArgumentError(f"op {type!r} needs {side} {slot.name!r}")
        if count > 1 and not slot.variadic:
            raise InvalidArgumentError(f"{side} {slot.name!r} of op {type!r} takes one variable, not {count}")
    return dict(sorted(arguments.items()))


def _names(type: str, slot: str, value: Any) -> list[str]:
    names = []
    for item in value if isinstance(value, list | tuple) else () if value is None else (value,):
        if not isinstance(item, Variable | str | bytes):
            raise WrongTypeError(f"slot {slot!r} of op {type!r} takes Variables or names, not {item!r:.80}")
        names.append(item.name if isinstance(item, Variable) else item)
    return names  # type: ignore[return-value]


def _as_desc(value: Any) -> Any:
    """Blocks and Variables, alone or in a list, as their descs."""
    if isinstance(value, list | tuple):
        return [_as_desc(item) for item in value] if value and hasattr(value[0], "desc") else value
    return getattr(value, "desc", value)
