"""From the builder's blocks to a ProgramDesc."""

from typing import Any

from paddle_core._forks import import_late
from paddle_core.core.desc import BlockDesc, OpDesc, ProgramDesc, VarDesc
from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.builder import INT32_MAX, LegacyBlock, Typed, Variable
from paddle_core.formats.pir.document import damage_reported
from paddle_core.formats.versions import PADDLE_2_6_2, changes_of

_SHAPED = (VarType.DENSE_TENSOR, VarType.DENSE_TENSOR_ARRAY, VarType.SELECTED_ROWS)
_KINDS = {bool: "bool", int: "int32", VarType: "int32", float: "float32", str: "str", complex: "scalar"}


def assemble(main: LegacyBlock, release: int) -> ProgramDesc:
    """Its ops compute what those of that release of Paddle did."""
    assembler = _Assembler()
    with damage_reported("an attribute"):
        assembler.fill(main, assembler.program.block(0))
        changes = changes_of(release)
        for op_type, op in assembler.ops:
            for apply in changes.get(op_type, ()):
                apply(op)
    assembler.program._set_version(PADDLE_2_6_2)  # so that nothing upgrades it again
    return assembler.program


class _Assembler:
    def __init__(self) -> None:
        self.program = ProgramDesc()
        self.ops: list[tuple[str, OpDesc]] = []  # with their types
        self._blocks: dict[LegacyBlock, BlockDesc] = {}
        self._declared: dict[Variable, VarDesc] = {}

    def fill(self, block: LegacyBlock, desc: BlockDesc) -> None:
        self._blocks[block] = desc
        for variable in block.kept:
            self._declare(variable)
        for op in block.ops:
            op_desc = desc.append_op()
            op_desc.set_type(op.type)
            self.ops.append((op.type, op_desc))
            for slot in sorted(op.inputs):
                op_desc.set_input(slot, self._names(op.inputs[slot]))
            for slot in sorted(op.outputs):
                op_desc.set_output(slot, self._names(op.outputs[slot]))
            for name, value in op.attrs.items():
                self._set_attr(desc, op_desc, name, value)

    def _names(self, variables: list[Variable]) -> list[str]:
        for variable in variables:
            if variable not in self._declared:
                self._declare(variable)
        return [variable.name for variable in variables]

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
            self._name_outer_variables(op, sub_block)
        elif isinstance(value, Variable):
            self._names([value])  # declares it
            op.set_var_attr(name, self._declared[value])
        elif value is not None:
            kind, value = value if isinstance(value, Typed) else (_kind_of(value), value)
            if kind == "int32s":  # PIR writes "to the end" as the largest int64
                value = [max(min(item, INT32_MAX), -INT32_MAX - 1) for item in value]
            getattr(op, f"_set_{kind}_attr")(name, value)

    def _name_outer_variables(self, op: OpDesc, body: BlockDesc) -> None:
        """A legacy control-flow op lists what its block reads and writes outside itself."""
        used, written = import_late("graph.lowering").outer_names(self.program, body.id)
        op.set_output("Out", sorted(written))
        if op.type() == "while":
            op.set_input("X", sorted((used | written).difference(op.input("Condition"))))
        else:
            op.set_input("Input", sorted(used))


def _kind_of(value: Any) -> str:
    if isinstance(value, list):
        return _KINDS[type(value[0]) if value else int] + "s"
    return "int64" if isinstance(value, int) and abs(value) > INT32_MAX else _KINDS[type(value)]
