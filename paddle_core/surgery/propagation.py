"""Carries the inputs' shapes through a program, and the values of the small tensors that hold shapes."""

from collections.abc import Mapping
from math import prod

import numpy as np

from paddle_core.core.desc import BlockDesc, OpDesc, ProgramDesc, VarDesc
from paddle_core.core.errors import InvalidArgumentError, OutOfRangeError, PaddleCoreError
from paddle_core.core.op_schema import require_op
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import find_op
from paddle_core.core.scope import Scope
from paddle_core.core.vartype import VarType, spec_dtype
from paddle_core.formats.weights import holds
from paddle_core.framework.prune import Pruner, sub_blocks
from paddle_core.graph.binding import bind_op, declared_spec
from paddle_core.graph.shapes import infer_outputs
from paddle_core.surgery.evaluation import Partial, evaluate

_MOST_ELEMENTS = 64  # of a tensor whose value is followed


class Propagation:
    """`specs` describes each variable's last value. With `strict`, an op of block 0 that refuses its shapes raises."""

    def __init__(self, program: ProgramDesc, scope: Scope, strict: bool) -> None:
        self.scope = scope
        self.strict = strict
        self.flow = Pruner(program)
        self.specs: dict[VarDesc, TensorSpec] = {}
        self.values: dict[VarDesc, Partial] = {}
        self.guessed: set[VarDesc] = set()  # their rank rests on a declaration, which may be wrong
        self.unranked: set[VarDesc] = set()  # their rank may change with the free dims
        self._walk(program.block(0))

    def _walk(self, block: BlockDesc) -> None:
        for op in block.all_ops():
            if op.type() in ("feed", "fetch"):
                continue
            if sub_blocks(op):
                self._visit_owner(block, op)
            else:
                self._visit(block, op)

    def _visit_owner(self, block: BlockDesc, op: OpDesc) -> None:
        """The blocks may run any number of times, so what they write keeps only the dims that never change."""
        written = list(filter(None, map(block.find_var_recursive, self.flow.writes(op))))
        for _ in range(4):
            before = {var: self.specs[var] for var in written if var in self.specs}
            self._forget_values(written)
            for index in sub_blocks(op):
                self._walk(block.program().block(index))
            self._forget_values(written)
            self.specs.update({var: _common(spec, self.specs.get(var, spec)) for var, spec in before.items()})
            if all(self.specs[var].shape == spec.shape for var, spec in before.items()):
                return
        for var in [*written, *(var for index in sub_blocks(op) for var in block.program().block(index).all_vars())]:
            self._guess(var)

    def _forget_values(self, variables: list[VarDesc]) -> None:
        for var in variables:
            self.values.pop(var, None)

    def _visit(self, block: BlockDesc, op: OpDesc) -> None:
        inputs, outputs = _variables(block, op.input_arg_names(True)), _variables(block, op.output_arg_names())
        specs = {name: spec for name, var in inputs.items() if (spec := self._spec(var)) is not None}
        values = {name: value for name, var in inputs.items() if (value := self._value(var)) is not None}
        if _may_change_rank(op, specs) or not self.unranked.isdisjoint(inputs.values()):
            self.unranked.update(outputs.values())
        is_guess = any(var in self.guessed or var in self.unranked for var in inputs.values())
        try:
            inferred = infer_outputs(op, _with_values(op, specs, values).get)
        except (InvalidArgumentError, OutOfRangeError) as error:
            if self.strict and block.id == 0 and not is_guess and _is_well_formed(op):
                raise InvalidArgumentError(f"the model cannot take these shapes: {error}") from None
            inferred = {}
        except PaddleCoreError:
            inferred = {}
        small = [name for name, spec in inferred.items() if _is_small(spec)]
        results = evaluate(op, specs, values, small) if small else {}
        for name, var in outputs.items():
            self.values.pop(var, None)
            if name in inferred and inferred[name].kind == var.type() == VarType.DENSE_TENSOR:
                self.specs[var] = inferred[name]._replace(value=None)
                (self.guessed.add if is_guess else self.guessed.discard)(var)
                if name in results:
                    self.values[var] = results[name]
            elif not var.persistable():
                self._guess(var)

    def _guess(self, var: VarDesc) -> None:
        self.guessed.add(var)
        if (spec := declared_spec(var)) is not None:
            self.specs[var] = spec._replace(shape=(-1,) * len(spec.shape))

    def _weight(self, var: VarDesc) -> Array | None:
        if var in self.specs or not var.persistable() or not holds(self.scope, var.name()):
            return None
        held = self.scope[var.name()]
        return held.get_tensor().numpy() if held.type() == VarType.DENSE_TENSOR else None

    def _spec(self, var: VarDesc) -> TensorSpec | None:
        weight = self._weight(var)
        if weight is None:
            return self.specs.get(var) or declared_spec(var)
        return TensorSpec(weight.shape, spec_dtype(self.scope[var.name()].get_tensor().dtype()))

    def _value(self, var: VarDesc) -> Partial | None:
        weight = self._weight(var)
        if weight is None or weight.size > _MOST_ELEMENTS:
            return self.values.get(var)
        return Partial(weight, np.ones(weight.shape, bool))


def _variables(block: BlockDesc, names: list[str]) -> dict[str, VarDesc]:
    return {name: var for name in names if (var := block.find_var_recursive(name)) is not None}


def _is_well_formed(op: OpDesc) -> bool:
    """Whether slots and attributes are in order, so that a failure is one of shapes."""
    try:
        bind_op(require_op(op.type()), op)
    except PaddleCoreError:
        return False
    return True


def _may_change_rank(op: OpDesc, specs: Mapping[str, TensorSpec]) -> bool:
    """A squeeze drops an axis only if its size turns out to be 1."""
    source = specs.get("".join(op.inputs().get("X", ()))) if op.type() in ("squeeze", "squeeze2") else None
    if source is None:
        return False
    axes, rank = op._attrs_in(["axes"]).get("axes"), len(source.shape)
    free = {spelling for axis, dim in enumerate(source.shape) if dim < 0 for spelling in (axis, axis - rank)}
    return not free.isdisjoint(axes) if axes and isinstance(axes, list) else bool(free)


def _is_small(spec: TensorSpec) -> bool:
    return spec.kind == VarType.DENSE_TENSOR and min(spec.shape, default=1) > 0 and prod(spec.shape) <= _MOST_ELEMENTS


def _with_values(op: OpDesc, specs: Mapping[str, TensorSpec], values: Mapping[str, Partial]) -> dict[str, TensorSpec]:
    """A shape rule takes a partly known value only as an attribute, with None for each unknown element."""
    definition = find_op(op.type())
    data = {name for slot in definition.inputs for name in op.inputs().get(slot.name, ())} if definition else set()
    result = dict(specs)
    for name, value in values.items():
        if value.known.all():
            result[name] = specs[name]._replace(value=value.data)
        elif name not in data:
            result[name] = specs[name]._replace(value=np.where(value.known, value.data.astype(object), np.array(None)))
    return result


def _common(first: TensorSpec, second: TensorSpec) -> TensorSpec:
    if len(first.shape) != len(second.shape):
        return second._replace(shape=(-1,) * len(second.shape))
    return second._replace(shape=tuple(a if a == b else -1 for a, b in zip(first.shape, second.shape, strict=True)))
