"""Turns one forward op into gradient ops."""

from collections.abc import Callable, Mapping
from typing import Any

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.registry import EMPTY_NAME, GRAD_SUFFIX, Arguments, find_op
from paddle_core.framework.autodiff.forward import AttrVariables, ForwardOp, attr_variables
from paddle_core.framework.autodiff.ledger import Ledger
from paddle_core.graph.attributes import BOOKKEEPING_ATTRS


class OpGradient:
    """The `registry.GradientBuilder` for one op."""

    def __init__(self, ledger: Ledger, op: ForwardOp) -> None:
        self.ledger = ledger
        self.op = op
        stored = op.desc.get_attr_map() | attr_variables(op.desc)
        self.attrs: Mapping[str, Any] = {name: value for name, value in stored.items() if name not in BOOKKEEPING_ATTRS}
        self.arriving = ledger.having(op.active_after)
        self._output_gradients: dict[str, str] = {}
        self._input_gradients: dict[str, list[str]] = {}
        self._written: set[str] = set()

    def _value(self, name: str, offset: int = 0) -> str:
        return self.ledger.tape.value(self.op.block, name, self.op.index + offset)

    def input(self, slot: str) -> list[str]:
        return [self._value(name) for name in self.op.inputs.get(slot, ())]

    def output(self, slot: str) -> list[str]:
        return [self._value(name, 1) for name in self.op.outputs.get(slot, ())]

    def output_grad(self, slot: str) -> list[str]:
        names = self.op.outputs.get(slot, [])
        for name in names:
            if name not in self._output_gradients:
                self._output_gradients[name] = self.ledger.take_dense(name, self.op.index + 1)
        return [self._output_gradients[name] for name in names]

    def input_grad(self, slot: str) -> list[str]:
        if slot not in self._input_gradients:
            self._input_gradients[slot] = [
                self.ledger.new_gradient(name) if name in self.op.active_before else EMPTY_NAME
                for name in self.op.inputs.get(slot, ())
            ]
        return list(self._input_gradients[slot])

    def temporary(self) -> str:
        name = self.ledger.tape.new_name(f"{self.op.type}_grad.tmp")
        self.ledger.block.variables[name] = None
        return name

    def emit(self, type: str, inputs: Arguments, outputs: Arguments, attrs: Mapping[str, Any] | None = None) -> None:
        wanted = {slot: list(names) for slot, names in outputs.items() if set(names) - {EMPTY_NAME}}
        if not wanted:
            return
        attrs = {
            name: value._replace(names=[self._value(each) for each in value.names])
            if isinstance(value, AttrVariables)
            else value
            for name, value in (attrs or {}).items()
        }
        self.ledger.emit(type, {slot: list(names) for slot, names in inputs.items() if names}, wanted, attrs)
        self._written.update(name for names in wanted.values() for name in names)
        if attrs.get("is_sparse"):
            self.ledger.block.sparse.update(wanted.get("W" + GRAD_SUFFIX, ()))

    def finish(self) -> None:
        """Hand the new terms to the inputs."""
        op = self.op
        for name in sorted(self.arriving - self._output_gradients.keys()):
            if self._output_gradients and name not in op.reads:
                raise UnsupportedError(f"{op} has no gradient through its output {name!r}")
            self.ledger.take(name)
        for slot, gradients in self._input_gradients.items():
            for name, gradient in zip(op.inputs.get(slot, ()), gradients, strict=True):
                if gradient in self._written:
                    self.ledger.add(name, gradient)
                else:
                    self.ledger.block.variables.pop(gradient, None)


def differentiate_op(ledger: Ledger, op: ForwardOp) -> None:
    rule = _RULES.get(op.type) or (op.definition and op.definition.gradient)
    if not rule:
        reason = "is not supported, so it has" if op.definition is None else "has"
        raise UnsupportedError(f"{op} {reason} no gradient; stop_gradient on its result leaves it out")
    builder = OpGradient(ledger, op)
    if isinstance(rule, str):
        _emit_by_slots(builder, rule)
    else:
        rule(builder)
    builder.finish()


def _emit_by_slots(builder: OpGradient, gradient_type: str) -> None:
    """Give a gradient op each slot that it declares."""
    op = builder.op
    definition = find_op(gradient_type)
    if definition is None:
        raise UnsupportedError(f"the gradient of {op} is op {gradient_type!r}, which is not defined")
    inputs = {slot: builder.input(slot) for slots in definition.tensor_attrs.values() for slot in slots}
    for slot, optional, _ in definition.inputs:
        forward_slot = slot.removesuffix(GRAD_SUFFIX)
        if forward_slot == slot:
            inputs[slot] = builder.input(slot) or builder.output(slot)
        elif not optional or builder.arriving.intersection(op.outputs.get(forward_slot, ())):
            inputs[slot] = builder.output_grad(forward_slot)
    outputs = {slot.name: builder.input_grad(slot.name.removesuffix(GRAD_SUFFIX)) for slot in definition.outputs}
    builder.emit(gradient_type, inputs, outputs, builder.attrs)


def _array_read(builder: OpGradient) -> None:
    op, ledger = builder.op, builder.ledger
    (array,) = op.inputs["X"]
    if array in op.active_before:
        inputs = {"Out@GRAD": builder.output_grad("Out"), "I": builder.input("I")}
        gradient = ledger.take_dense(array, op.index)
        builder.emit("read_from_array_grad", inputs, {"X@GRAD": [gradient]})
        ledger.add(array, gradient)


def _array_write(builder: OpGradient) -> None:
    (array,), (gradient,) = builder.op.outputs["Out"], builder.output_grad("Out")
    inputs = {"X": builder.input("X"), "I": builder.input("I")}
    builder.emit("write_to_array_grad", inputs, {"X@GRAD": builder.input_grad("X"), "Out@GRAD": [gradient]})
    if array in builder.op.active_before:
        builder.ledger.add(array, gradient)


def _array_join(builder: OpGradient) -> None:
    _emit_by_slots(builder, "tensor_array_to_tensor_grad")


def _select_input(builder: OpGradient) -> None:
    _emit_by_slots(builder, "select_input_grad")


# These ops' gradients belong to this backward pass's way of handling arrays, so they are not in the op table.
_RULES: dict[str, Callable[[OpGradient], None]] = {
    "read_from_array": _array_read,
    "write_to_array": _array_write,
    "tensor_array_to_tensor": _array_join,
    "select_input": _select_input,
}
