"""Programs: a ProgramDesc, with the Python side of its blocks and variables."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from numbers import Integral
from types import MappingProxyType
from typing import TYPE_CHECKING, Any
from weakref import ref

import paddle_core.framework.inference_mode as inference_mode
from paddle_core._forks import import_late, late_import
from paddle_core.core.desc import ProgramDesc
from paddle_core.core.errors import FormatError, InvalidArgumentError, PreconditionError, WrongTypeError
from paddle_core.framework.block import Block
from paddle_core.framework.block_views import from_start
from paddle_core.framework.operator import Operator
from paddle_core.framework.selection import copy_selection
from paddle_core.framework.state import LOADED_WEIGHT, Attributes, State, block_key, copy_attributes
from paddle_core.framework.variable import Parameter, Variable
from paddle_core.graph.blocks import all_blocks
from paddle_core.graph.op_role import OpRole

if TYPE_CHECKING:
    from paddle_core.core.scope import Scope
    from paddle_core.core.tensor import DenseTensor
    from paddle_core.framework.optimizer.lr import LRScheduler

_PICKLE_VERSION = 1

Target = Variable | Operator | str


class Program:
    """Blocks of variables and ops.

    The desc holds the graph. Blocks, Variables and Operators are views of it, made on demand: each
    keeps its program alive, and the program knows them only weakly, so dropping it frees it at once.
    """

    __slots__ = ("__dict__", "__weakref__", "_desc", "_state", "_views")

    current_block_idx: int = 0
    _seed: int = 0
    _current_role: int = OpRole.Forward
    _op_role_var: Sequence[str] = ()
    _appending_grad_times: int = 0
    _has_unmarked_weights: bool = False  # it came from a file, and nothing has asked for its variables yet
    _schedules: Mapping[str, LRScheduler] = MappingProxyType({})  # by the variable that each run sets from it

    def __init__(self, desc: ProgramDesc | None = None) -> None:
        """An empty program, or one that views `desc` without copying it."""
        if not isinstance(desc, ProgramDesc | None):
            raise WrongTypeError(f"a Program wraps a ProgramDesc, not {type(desc).__name__}")
        self._desc: ProgramDesc = ProgramDesc() if desc is None else desc
        self._state: State = {}
        self._views: dict[int, ref[Any]] = {}  # keyed as `_state` is; ops too, by serial

    @property
    def desc(self) -> ProgramDesc:
        """Assigning one makes the program view it. A variable that keeps its block and name keeps its Python side."""
        return self._desc

    @desc.setter
    def desc(self, desc: ProgramDesc) -> None:
        import_late("framework.rebuild").switch_desc(self, desc)

    @staticmethod
    def parse_from_string(binary_str: bytes) -> Program:
        """The program that these bytes of a `.pdmodel` hold, exactly as stored."""
        if not isinstance(binary_str, bytes | bytearray | memoryview):
            raise WrongTypeError(f"expected the bytes of a ProgramDesc, not {type(binary_str).__name__}")
        return Program(ProgramDesc(binary_str))

    def serialize_to_string(self) -> bytes:
        """The program as protobuf bytes."""
        return self.desc.serialize_to_string()

    def __repr__(self) -> str:
        blocks = list(all_blocks(self.desc))
        ops, variables = sum(block.op_size() for block in blocks), sum(block._var_count() for block in blocks)
        return f"<Program: {ops} ops, {variables} variables, {len(blocks)} block{'s' * (len(blocks) > 1)}>"

    def __str__(self) -> str:
        return self.to_string()

    def to_string(self, throw_on_error: bool = True, with_details: bool = False) -> str:
        """A listing of every block, as `print` gives. `with_details` adds Python attributes and bookkeeping."""
        return "\n".join(block.to_string(throw_on_error, with_details) for block in self.blocks)

    def to_readable_code(self, skip_op_callstack: bool = True) -> str:
        """A listing of every block."""
        return self.to_string()

    def version(self) -> int:
        """The release of Paddle that wrote the program, such as 2006002; 0 if it does not say."""
        return self.desc.version()

    @property
    def random_seed(self) -> int:
        """The seed of random ops that are added from now on and name none; 0 means "not seeded"."""
        return self._seed

    @random_seed.setter
    def random_seed(self, seed: int) -> None:
        if not isinstance(seed, Integral):
            raise InvalidArgumentError(f"random_seed must be an integer, not {seed!r:.80}")
        self._seed = int(seed)

    def global_seed(self, seed: int = 0) -> None:
        """Set `random_seed`."""
        self.random_seed = seed

    @property
    def num_blocks(self) -> int:
        """The number of blocks."""
        return self.desc.num_blocks()

    @property
    def blocks(self) -> list[Block]:
        """All the blocks, by index."""
        return [self.block(index) for index in range(self.desc.num_blocks())]

    @blocks.setter
    def blocks(self, blocks: Iterable[Block]) -> None:
        """Code for Paddle assigns these after it assigns `desc`."""
        if _as_list(blocks) != self.blocks:
            raise InvalidArgumentError("a program's blocks are those of its desc; create_block adds one")

    def block(self, index: int) -> Block:
        """The block with this index. A negative one counts from the end."""
        desc = self._desc.block(index if type(index) is int and index >= 0 else from_start(index, self.num_blocks))
        key = block_key(desc.id)
        block: Block | None = self._views[key]() if key in self._views else None
        if block is None:
            block = object.__new__(Block)
            block.program, block.desc, block.idx = self, desc, desc.id
            block.__dict__ = self._state.setdefault(key, {})
            self._views[key] = ref(block)
        return block

    def global_block(self) -> Block:
        """Block 0, where a run starts."""
        return self.block(0)

    def current_block(self) -> Block:
        """The block that builders add to."""
        return self.block(self.current_block_idx)

    def create_block(self, parent_idx: int | None = None) -> Block:
        """Adds a child of the current block, or of `parent_idx`, and makes it the current block."""
        parent = self.current_block() if parent_idx is None else self.block(parent_idx)
        self.current_block_idx = self.desc.append_block(parent.desc).id
        return self.current_block()

    def rollback(self) -> None:
        """Makes the current block's parent the current block."""
        parent = self.current_block().parent_idx
        if parent < 0:
            raise PreconditionError("the current block has no parent to go back to")
        self.current_block_idx = parent

    def list_vars(self) -> Iterator[Variable]:
        """The variables of all blocks."""
        return iter([var for block in self.blocks for var in block.vars.values()])

    def all_parameters(self) -> list[Parameter]:
        """The Parameters of all blocks. In a loaded model, these are its weights."""
        return [parameter for block in self.blocks for parameter in block.all_parameters()]

    def _mark_loaded_weights(self) -> None:
        if self._has_unmarked_weights:
            for var in import_late("framework.loaded_weights").find_weights(self._desc):
                self._state.setdefault(var._serial, {})[LOADED_WEIGHT] = True
            self.__dict__.pop("_has_unmarked_weights", None)

    def state_dict(self, mode: str = "all", scope: Scope | None = None) -> dict[str, DenseTensor]:
        """Copies of the persistables' values in `scope`, by name: "all", the "param"eters, or the rest ("opt")."""
        values: dict[str, DenseTensor] = import_late("framework.scope_values").state_of(self, mode, scope)
        return values

    def set_state_dict(self, state_dict: Mapping[str, Any], scope: Scope | None = None) -> None:
        """Give persistables these values: all of them or, on an error, none. Other names cause a warning."""
        import_late("framework.scope_values").set_state(self, state_dict, scope)

    @property
    def lr_scheduler(self) -> LRScheduler:
        """The schedule of the last optimiser that had one. If none had, the attribute is missing."""
        if not self._schedules:
            raise AttributeError("no optimiser of this program has a learning-rate schedule")
        return list(self._schedules.values())[-1]

    @lr_scheduler.setter
    def lr_scheduler(self, scheduler: LRScheduler) -> None:
        self._schedules = {**self._schedules, **dict.fromkeys(list(self._schedules)[-1:], scheduler)}

    def _forget(self, serial: int) -> None:
        self._state.pop(serial, None)
        self._views.pop(serial, None)

    @property
    def _op_role(self) -> int:
        """The `op_role` that new ops get."""
        return self._current_role

    @_op_role.setter
    def _op_role(self, role: int) -> None:
        self._current_role = role

    @contextmanager
    def role_guard(self, role: int, role_vars: Iterable[Variable | str] = ()) -> Iterator[None]:
        """Ops that are added inside the `with` get this `op_role`, and these as their `op_role_var`."""
        before = self._current_role, self._op_role_var
        self._op_role_var = [var.name if isinstance(var, Variable) else var for var in role_vars]
        self._current_role = role
        try:
            yield
        finally:
            self._current_role, self._op_role_var = before

    def _backward_role_guard(self) -> Any:
        return self.role_guard(OpRole.Backward)

    def _optimized_guard(self, param_and_grads: Iterable[Variable | str]) -> Any:
        return self.role_guard(OpRole.Optimize, param_and_grads)

    def _lr_schedule_guard(self, is_with_opt: bool = False) -> Any:
        return self.role_guard(OpRole.LRSched | (OpRole.Optimize if is_with_opt else OpRole.Forward))

    def clone(self, for_test: bool = False) -> Program:
        """An independent copy. `for_test` leaves out gradient and optimizer ops, and sets `is_test`."""
        ops = (op for block in all_blocks(self.desc) for op in block.all_ops()) if for_test else ()
        if any(map(inference_mode.is_left_out_of_tests, ops)):
            with late_import:
                from paddle_core.framework.prune import select_forward  # a plain copy needs no graph

            clone = self._with_desc(*copy_selection(self.desc, select_forward(self.desc)))
        else:
            clone = self._with_desc(ProgramDesc(self.desc))
        if for_test:
            inference_mode.set_test_mode(clone.desc)
        return clone

    def prune(self, targets: Target | Iterable[Target]) -> Program:
        """A copy with only what the targets need. Targets are Variables, names or Operators of block 0."""
        return self.prune_with_input([], targets)

    def prune_with_input(self, feeded_var_names: str | Iterable[str], targets: Target | Iterable[Target]) -> Program:
        """As `prune`, but also without what only computes the fed variables."""
        feeds, names, ops = _as_list(feeded_var_names), [], set()
        for feed in feeds:
            if not isinstance(feed, str):
                raise InvalidArgumentError(f"feeds are given by name, not as {type(feed).__name__}")
        for target in _as_list(targets):
            if isinstance(target, Variable | str):
                names.append(target if isinstance(target, str) else target.name)
            elif not isinstance(target, Operator):
                raise InvalidArgumentError(f"a target is a Variable, a name or an Operator, not {target!r:.80}")
            elif target.desc.block() != self.desc.block(0):
                raise InvalidArgumentError(f"target op {target.type!r} is not in block 0 of this program")
            else:
                ops.add(target.desc)
        with late_import:
            from paddle_core.framework.prune import select_needed

        selection = select_needed(self.desc, frozenset(feeds), names, ops)
        return self._with_desc(*copy_selection(self.desc, selection, names))

    def inference_optimize(self, prune_read_op: bool = True) -> Program:
        """A copy with `is_test` set and, with `prune_read_op`, no readers. Gradient ops stay."""
        clone = self.clone()
        if prune_read_op:
            inference_mode.remove_readers(clone.desc.block(0))
        inference_mode.set_test_mode(clone.desc)
        return clone

    def find_var_class_kwargs(self, new_desc: ProgramDesc) -> list[list[dict[str, Any]]]:
        """For each variable of each block of `new_desc`, the `class` and `kwargs` that would declare it here."""
        found: list[list[dict[str, Any]]] = import_late("framework.rebuild").find_var_class_kwargs(self, new_desc)
        return found

    def rebuild_from_desc(self, desc: ProgramDesc) -> None:
        """Takes on a copy of `desc`. A variable that keeps its block and name keeps its Python side."""
        import_late("framework.rebuild").rebuild_from_desc(self, desc)

    def _sync_with_cpp(self) -> None:
        """Does nothing: a view always shows what its desc holds."""

    def _with_desc(self, desc: ProgramDesc, old_blocks: Sequence[int] | None = None) -> Program:
        """A Program for a copy of the desc, with a copy of the Python side.

        `old_blocks` has the index here of each of its blocks; None if the copy is exact, serials included.
        """
        copy = Program(desc)
        new_index = {old: new for new, old in enumerate(old_blocks or range(desc.num_blocks()))}
        translate = partial(_counterpart, self, copy, new_index)
        if old_blocks is None:
            for key, attributes in self._state.copy().items():  # a list of pairs would keep the collector busy
                if attributes:
                    copy._state.setdefault(key, {}).update(copy_attributes(attributes, translate=translate))
        else:
            for (block, name), attributes in self._named_state().items():
                if block in new_index:
                    copy._add_state(new_index[block], name, copy_attributes(attributes, translate=translate))
        if self.__dict__:
            copy.__dict__.update(copy_attributes(self.__dict__, translate=translate))
            copy.current_block_idx = new_index.get(self.current_block_idx, 0)
        return copy

    def _named_state(self) -> dict[tuple[int, str | None], Attributes]:
        """The Python side by block and variable name, or None for the block's own."""
        named: dict[tuple[int, str | None], Attributes] = {}
        for block in all_blocks(self.desc):
            if self._state.get(block_key(block.id)):
                named[block.id, None] = self._state[block_key(block.id)]
            for var in block._stored_vars():
                if self._state.get(var._serial):
                    named[block.id, var.name()] = self._state[var._serial]
        return named

    def _add_state(self, block: int, name: str | None, attributes: Attributes) -> None:
        if name is None:
            self._state.setdefault(block_key(block), {}).update(attributes)
        elif var := self.desc.block(block).find_var(name):
            self._state.setdefault(var._serial, {}).update(attributes)

    def __copy__(self) -> Program:
        return self.clone()

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self.desc,), (_PICKLE_VERSION, self.__dict__, self._named_state())

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        if state[0] != _PICKLE_VERSION:
            raise FormatError(f"this Program was pickled in format {state[0]}; we read format {_PICKLE_VERSION}")
        _, attributes, named_state = state
        self.__dict__.update(attributes)
        for (block, name), values in named_state.items():
            self._add_state(block, name, values)

    _to_readable_code = to_readable_code
    _version = version
    _create_block = create_block
    _rollback = rollback
    _prune = prune
    _prune_with_input = prune_with_input
    _inference_optimize = inference_optimize
    _find_var_class_kwargs = find_var_class_kwargs
    _rebuild_from_desc = rebuild_from_desc


def _as_list(items: Any) -> list[Any]:
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str | bytes | Variable) else [items]


def _counterpart(original: Program, copy: Program, new_index: dict[int, int], value: Any) -> Any:
    """An attribute that holds a part of the original holds, in the copy, the copy's part, if it has one."""
    block = value.block if isinstance(value, Variable | Operator) else value
    if not isinstance(block, Block) or block.program is not original or block.idx not in new_index:
        return value
    twin = copy.block(new_index[block.idx])
    if value is block:
        return twin
    if not value.desc._is_alive():
        return value
    if isinstance(value, Variable):
        return twin.vars.get(value.name, value)
    return next((op for op in twin.ops if op.desc.original_id() == value.desc.original_id()), value)
