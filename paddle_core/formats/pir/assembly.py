"""From the builder's blocks to a ProgramDesc."""

from typing import Any

from paddle_core.core.desc import BlockDesc, OpDesc, ProgramDesc, VarDesc
from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.builder import INT32_MAX, LegacyBlock, LegacyOp, Typed, Variable
from paddle_core.formats.pir.document import damage_reported

_WRITER_VERSION = 2_006_002  # readers choose by it whether reductions give 0-D tensors
_ONLY_COMPUTE = frozenset({"fill_constant", "assign_value", "assign", "stack", "cast"})
_SHAPED = (VarType.DENSE_TENSOR, VarType.DENSE_TENSOR_ARRAY, VarType.SELECTED_ROWS)
_KINDS = {bool: "bool", int: "int32", VarType: "int32", float: "float32", str: "str", complex: "scalar"}


def assemble(main: LegacyBlock) -> ProgramDesc:
    _drop_folded_constants(main, set())
    assembler = _Assembler()
    with damage_reported("an attribute"):
        assembler.fill(main, assembler.program.block(0))
    assembler.program._set_version(_WRITER_VERSION)
    return assembler.program


def _drop_folded_constants(block: LegacyBlock, read: set[Variable]) -> None:
    """Most constants became attributes, which leaves their ops with no reader."""
    kept = []
    for op in reversed(block.ops):
        local = all(variable.block is block and not variable.persistable for variable in op.writes())
        if op.type in _ONLY_COMPUTE and local and read.isdisjoint(op.writes()):
            continue
        if "sub_block" in op.attrs and isinstance(op.attrs["sub_block"], LegacyBlock):
            _drop_folded_constants(op.attrs["sub_block"], read)
            _name_outer_variables(op)
        read.update(op.reads())
        kept.append(op)
    block.ops = kept[::-1]


def _name_outer_variables(op: LegacyOp) -> None:
    """A legacy control-flow op lists what its block reads and writes outside itself."""
    body = op.attrs["sub_block"]
    reads = [variable for inner in body.ops for variable in inner.reads() if variable.block is not body]
    writes = [variable for inner in body.ops for variable in inner.writes() if variable.block is not body]
    op.outputs["Out"] = list(dict.fromkeys(writes))
    if op.type == "while":
        op.inputs["X"] = [
            variable for variable in dict.fromkeys(reads + writes) if [variable] != op.inputs["Condition"]
        ]
    else:
        op.inputs["Input"] = list(dict.fromkeys(reads))


class _Assembler:
    def __init__(self) -> None:
        self.program = ProgramDesc()
        self._blocks: dict[LegacyBlock, BlockDesc] = {}
        self._declared: dict[Variable, VarDesc] = {}

    def fill(self, block: LegacyBlock, desc: BlockDesc) -> None:
        self._blocks[block] = desc
        for variable in block.kept:
            self._declare(variable)
        for op in block.ops:
            for variable in op.reads() + op.writes():
                if variable not in self._declared:
                    self._declare(variable)
            op_desc = desc.append_op()
            op_desc.set_type(op.type)
            for slot in sorted(op.inputs):
                op_desc.set_input(slot, [variable.name for variable in op.inputs[slot]])
            for slot in sorted(op.outputs):
                op_desc.set_output(slot, [variable.name for variable in op.outputs[slot]])
            for name, value in op.attrs.items():
                self._set_attr(desc, op_desc, name, value)

    def _declare(self, variable: Variable) -> None:
        desc = self._declared[variable] = self._blocks[variable.block].var(variable.name)
        desc.set_type(variable.type.container)
        if variable.type.container in _SHAPED:
            desc.set_dtype(variable.dtype)
            desc.set_shape(variable.shape)
        if variable.persistable:
            desc.set_persistable(True)
        if variable.is_input:
            desc.set_need_check_feed(True)

    def _set_attr(self, block: BlockDesc, op: OpDesc, name: str, value: Any) -> None:
        if isinstance(value, LegacyBlock):
            sub_block = self.program.append_block(block)
            self.fill(value, sub_block)
            op.set_block_attr(name, sub_block)
        elif isinstance(value, Variable):
            op.set_var_attr(name, self._declared[value])
        elif value is not None:
            kind, value = value if isinstance(value, Typed) else (_kind_of(value), value)
            if kind == "int32s":  # PIR writes "to the end" as the largest int64
                value = [max(min(item, INT32_MAX), -INT32_MAX - 1) for item in value]
            getattr(op, f"_set_{kind}_attr")(name, value)


def _kind_of(value: Any) -> str:
    if isinstance(value, list):
        return _KINDS[type(value[0]) if value else int] + "s"
    return "int64" if isinstance(value, int) and abs(value) > INT32_MAX else _KINDS[type(value)]
