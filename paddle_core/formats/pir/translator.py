"""The walk over a PIR program: values, in-place ops, inputs, outputs and control flow."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from paddle_core.core.errors import FormatError
from paddle_core.core.registry import REFUSAL_ATTR
from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.aliases import IF, WHILE, changed_operand, resolve_aliases
from paddle_core.formats.pir.builder import Builder, LegacyBlock, NoLegacyForm, Value, Variable
from paddle_core.formats.pir.document import CHECKS_FEED, PARAMETER, YIELD, Block, Document, Op, Type, damage_reported
from paddle_core.formats.pir.mappings import lower
from paddle_core.formats.pir.records import Call
from paddle_core.formats.pir.twins import new_value

_NAME_ATTRS = ("name", "parameter_name")


def translate(document: Document) -> LegacyBlock:
    with damage_reported("the control flow"):
        resolve_aliases(document.main)
    return _Translator(document).run()


class _Translator:
    def __init__(self, document: Document) -> None:
        ops = list(document.main.walk())
        names = {str(op.attrs[key]) for op in ops for key in _NAME_ATTRS if key in op.attrs}
        self.version, self.main = document
        self.builder = Builder(names)
        self.root = self.builder.block
        self.values: dict[int, Value] = {0: None}
        self.read = {id for op in ops for id in op.operands}
        self.changed = {op.operands[position] for op in ops if (position := changed_operand(op)) is not None}
        self.named: dict[str, Variable] = {}
        self.feeds: list[tuple[int, Variable]] = []
        self.fetches: list[tuple[int, Variable]] = []
        self.successors: dict[Variable, Variable] = {}  # where a variable's value went when it was changed in place
        self.carried: Sequence[Variable] = ()  # of the loop whose body is the current block
        self.structural: dict[str, Callable[[Op, Call], Sequence[Value]]] = {
            PARAMETER: self._parameter,
            "builtin.constant": lambda _, call: [self._weight(call.attrs["value"], call.like)],
            "builtin.combine": lambda _, call: [call.operands],
            "builtin.split": lambda _, call: list(call.operands[0]),
            "builtin.slice": lambda _, call: [call.operands[0][call.attrs["index"]]],
            "builtin.shadow_output": lambda _, call: [],
            "pd_op.data": self._input,
            "pd_op.feed": self._input,
            "pd_op.fetch": self._fetch,
            IF: self._if,
            WHILE: self._while,
        }

    def run(self) -> LegacyBlock:
        self._translate_block(self.main)
        body, self.root.ops = self.root.ops, []
        feed = Variable("feed", Type(VarType.FEED_MINIBATCH), self.root, persistable=True)
        fetch = Variable("fetch", Type(VarType.FETCH_LIST), self.root, persistable=True)
        for holder in (feed, fetch):
            while holder.name in self.named:
                holder.name += "_"
        for column, (_, variable) in enumerate(sorted(self.feeds, key=lambda pair: pair[0])):
            self.builder.emit("feed", {"X": feed}, {"Out": variable}, col=column)
        self.root.ops += body
        for column, (_, variable) in enumerate(sorted(self.fetches, key=lambda pair: pair[0])):
            self.builder.emit("fetch", {"X": variable}, {"Out": fetch}, col=column)
        return self.root

    def _translate_block(self, block: Block) -> list[Any]:
        """Give what the block yields."""
        for op in block.ops:
            try:
                operands = [self._value(op, id) for id in op.operands]
                if op.name == YIELD:
                    return operands
                call = Call(operands, op.attrs, [result.type for result in op.results], self.version)
                results = self.structural.get(op.name, self._compute)(op, call)
            except Exception:
                with damage_reported(f"op {op.name!r:.80}"):  # entered only now, since it costs as much as an op
                    raise
            for result, value in zip(op.results, results, strict=False):
                if result.id:
                    self.values[result.id] = value
        return []

    def _value(self, op: Op, id: int) -> Value:
        if id not in self.values:
            raise FormatError(f"op {op.name!r:.80} uses value {id}, which no earlier op gives")
        value = self.values[id]
        if isinstance(value, list):
            return [self._latest(member) for member in value]
        return value and self._latest(value)

    def _latest(self, variable: Variable) -> Variable:
        latest = variable
        while latest in self.successors:
            latest = self.successors[latest]
        if latest is not variable:
            self.successors[variable] = latest
        return latest

    def _compute(self, op: Op, call: Call) -> list[Value]:
        try:
            results = lower(self.builder, op, call)
        except NoLegacyForm as refusal:
            results = self._opaque_op(op, call, str(refusal))
        changed = changed_operand(op)
        for position, (result, like, value) in enumerate(zip(op.results, call.results, results, strict=False)):
            if not isinstance(value, Variable):
                continue
            if position == 0 and changed is not None:
                results[0] = self._change_in_place(call.operands[changed], value)
            elif isinstance(like, Type) and result.id in self.read:
                if value in call.operands:
                    value = results[position] = self.builder.copy(value)
                value.type = like
                if result.id in self.changed:
                    value.constant = None
        return results

    def _opaque_op(self, op: Op, call: Call, refusal: str) -> list[Value]:
        """Keeps its PIR name, so that the program opens, and running or saving it says what is missing."""
        stem = op.name.rpartition(".")[2]
        results: list[Value] = [like if like is None else new_value(self.builder, stem, like) for like in call.results]
        inputs = {f"X{position}": operand for position, operand in enumerate(call.operands)}
        outputs = {f"Out{position}": result for position, result in enumerate(results)}
        self.builder.emit(op.name, inputs, outputs, **(op.attrs | {REFUSAL_ATTR: refusal or None}))
        return results

    def _change_in_place(self, target: Variable, value: Variable) -> Variable:
        """Later uses of `target` must see `value`. Where renaming them does that, no variable is written twice."""
        value.constant = None
        if value is target:
            return target
        if target.persistable or not (target.block is self.builder.block or target in self.carried):
            return self.builder.assign(value, target)
        self.successors[target] = value
        return value

    def _weight(self, name: str, like: Type) -> Variable:
        if name in self.named and self.named[name].persistable:
            return self.named[name]
        variable = self._name(Variable(name, like, self.root, persistable=True), name)
        self.root.kept.append(variable)
        return variable

    def _parameter(self, op: Op, call: Call) -> list[Value]:
        if not call.attrs["persistable"]:  # such as an RNN's dropout state, which the weights file leaves out
            return [self.builder.variable("unsaved_parameter", call.like)]
        return [self._weight(call.attrs["parameter_name"], call.like)]

    def _input(self, op: Op, call: Call) -> list[Value]:
        name = call.attrs["name"]
        if call.attrs.get("persistable"):
            return [self._weight(name, call.like)]
        is_checked = bool(call.attrs.get(CHECKS_FEED, True))
        variable = self._name(Variable(name, call.like, self.root, is_input=is_checked), name)
        self.feeds.append((int(call.attrs.get("col", len(self.feeds))), variable))
        return [variable]

    def _fetch(self, op: Op, call: Call) -> list[Value]:
        (variable,) = call.operands
        name = call.attrs["name"]
        if self.builder.block is not self.root:
            raise FormatError("a fetch op is inside a branch or a loop")
        variable.materialize()
        if name != variable.name:
            if self.named.get(variable.name) is variable or op.operands[0] in self.changed:
                variable = self.builder.copy(variable)
            if name not in self.named:
                self._name(variable, name)
        self.fetches.append((int(call.attrs.get("col", len(self.fetches))), variable))
        return [variable]

    def _name(self, variable: Variable, name: str) -> Variable:
        if not isinstance(name, str) or not name or name in self.named:
            raise FormatError(f"{name!r:.80} is not a name of its own for an input or a weight")
        variable.name = name
        self.named[name] = variable
        return variable

    @contextmanager
    def _sub_block(self, carried: Sequence[Variable] = ()) -> Iterator[LegacyBlock]:
        outer, outer_carried = self.builder.block, self.carried
        self.builder.block, self.carried = LegacyBlock(), carried
        yield self.builder.block
        for variable in carried:
            self.successors.pop(variable, None)
        self.builder.block, self.carried = outer, outer_carried

    def _if(self, op: Op, call: Call) -> list[Value]:
        builder = self.builder
        condition = builder.cast(call.operands[0], VarType.BOOL)
        conditions = (condition, builder.unary("logical_not", condition))
        mask = builder.cast(condition, VarType.INT32)
        outcomes = []
        for block, taken in zip(op.blocks, conditions, strict=True):
            outcome = [builder.variable("branch", like or Type()) for like in call.results]
            with self._sub_block() as body:
                for value, target in zip(self._translate_block(block), outcome, strict=True):
                    self._assign_or_zero(value, target)
            if body.ops:
                scope = builder.variable("branch_scope", Type(VarType.STEP_SCOPES))
                attrs = {"sub_block": body, "is_scalar_condition": True}
                builder.emit("conditional_block", {"Cond": taken}, {"Scope": scope}, **attrs)
            outcomes.append(outcome)
        return [
            builder.call("select_input", {"X": [if_false, if_true], "Mask": mask}, if_true.type)
            for if_true, if_false in zip(*outcomes, strict=True)
        ]

    def _while(self, op: Op, call: Call) -> list[Value]:
        builder = self.builder
        (block,) = op.blocks
        condition = builder.variable("loop_condition", call.operands[0].type)
        carried = [builder.variable("loop_state", like or Type()) for like in call.results]
        targets = [condition, *carried]
        for value, target in zip(call.operands, targets, strict=True):
            self._assign_or_zero(value, target)
        with self._sub_block(carried) as body:
            self.values.update({item.id: state for item, state in zip(block.arguments, carried, strict=True)})
            moves = [pair for pair in zip(self._translate_block(block), targets, strict=True) if pair[0] is not pair[1]]
            overwritten = {target for _, target in moves}  # the moves happen at once, so these are saved first
            for value, target in [(builder.copy(v) if v in overwritten else v, target) for v, target in moves]:
                self._assign_or_zero(value, target)
        scopes = builder.variable("loop_scopes", Type(VarType.STEP_SCOPES))
        builder.emit("while", {"Condition": condition}, {"StepScopes": scopes}, sub_block=body, is_test=True)
        return list(carried)

    def _assign_or_zero(self, value: Variable | None, target: Variable) -> None:
        """Paddle leaves out the value of a Python variable that is not yet defined."""
        self.builder.assign(value or self.builder.filled(0, target.dtype), target)
