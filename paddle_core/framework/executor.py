"""The Executor that users call, and the scope that it uses by default."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from paddle_core._forks import late_import
from paddle_core.core.desc import BlockDesc, OpDesc, ProgramDesc
from paddle_core.core.errors import InvalidArgumentError, WrongTypeError
from paddle_core.core.scope import Scope
from paddle_core.core.vartype import VarType, dtype_name, numpy_dtype
from paddle_core.planner.plans import Options, checked_precision, prepare

if TYPE_CHECKING:
    from paddle_core.framework.program import Program
    from paddle_core.graph.nodes import Node

_TYPED_WHEN_MADE = (
    VarType.DENSE_TENSOR,
    VarType.SELECTED_ROWS,
    VarType.DENSE_TENSOR_ARRAY,
    VarType.STEP_SCOPES,
    VarType.FEED_MINIBATCH,
    VarType.FETCH_LIST,
)
_process_scope = Scope()
_guarded_scope: ContextVar[Scope] = ContextVar("scope")


def global_scope() -> Scope:
    """The scope of a run that names none."""
    return _guarded_scope.get(_process_scope)


@contextmanager
def scope_guard(scope: Scope) -> Iterator[Scope]:
    """Make `scope` the global scope of this thread for a while."""
    token = _guarded_scope.set(_checked_scope(scope))
    try:
        yield scope
    finally:
        _guarded_scope.reset(token)


class OpEvent(NamedTuple):
    """One op of a traced run. A fused op has the position of the op that it is built around."""

    type: str
    block: int
    position: int  # within the block
    fused: tuple[str, ...]  # the types of the ops that it ran in one
    has_sub_block: bool  # so its time includes that of other events
    begin_ns: int
    end_ns: int
    live_bytes: int  # before anything that it read last was freed
    number_type: str = ""  # in which it computed, such as "float32", "bfloat16" or "int8"; "" for a loop or a branch


class Executor:
    """Runs programs. It holds only settings and statistics, so threads may share one.

    eager_deletion: free each tensor after its last use.
    optimize: fold what depends only on weights, and fuse ops. Results agree to rounding.
    precision: "bfloat16" lets products and convolutions multiply in it, where the processor does that faster.
    """

    def __init__(
        self, place: object = None, *, eager_deletion: bool = True, optimize: bool = True, precision: str = "float32"
    ) -> None:
        if place is not None and place != "cpu" and type(place).__name__ != "CPUPlace":
            raise InvalidArgumentError(f"paddle_core runs only on the CPU, not on {place!r}")
        self._options = Options(bool(eager_deletion), bool(optimize), precision=checked_precision(precision))
        self._peak_bytes = self._current_bytes = 0

    def __repr__(self) -> str:
        precision = f", precision={self.precision!r}" * (self.precision != "float32")
        return f"{type(self).__name__}(eager_deletion={self.eager_deletion}, optimize={self.optimize}{precision})"

    @property
    def eager_deletion(self) -> bool:
        """Whether a run frees each tensor after its last use."""
        return self._options.eager_deletion

    @property
    def optimize(self) -> bool:
        """Whether plans fold constants and fuse ops."""
        return self._options.optimize

    @property
    def precision(self) -> str:
        """What was asked for. A trace shows the number type in which each op ran."""
        return self._options.precision

    @property
    def peak_bytes(self) -> int:
        """The most that the last run's own tensors took at once. Feeds and weights do not count."""
        return self._peak_bytes

    @property
    def current_bytes(self) -> int:
        """What they still took when its last op had run."""
        return self._current_bytes

    def run(
        self,
        program: Any = None,
        feed: Mapping[str, Any] | list[Mapping[str, Any]] | None = None,
        fetch_list: Any = None,
        feed_var_name: str = "feed",
        fetch_var_name: str = "fetch",
        scope: Scope | None = None,
        return_numpy: bool = True,
        use_program_cache: bool = True,
        use_prune: bool = False,
        *,
        timeout: float | None = None,
        trace: list[OpEvent] | None = None,
    ) -> list[Any]:
        """Run a Program, a CompiledProgram or a ProgramDesc, and return the fetched values.

        feed: arrays or DenseTensors by name. They are never changed.
        fetch_list: variables or their names; by default, those of the program's fetch ops. Nested lists are
            flattened. An op, or what `minimize` returned, gives no result, but is run even with `use_prune`.
        return_numpy: if false, results are DenseTensors, which have their LoD.
        use_prune: run only what the fetches need, not even updates of persistables, and let a fed
            intermediate stand in for the ops that compute it.
        feed_var_name, fetch_var_name, use_program_cache: accepted for Paddle's sake. Plans are always cached.
        timeout: seconds after which the run stops with a DeadlineError.
        trace: a list to which an OpEvent is appended for each op that ran.
        """
        # The usual arguments take no call, since each would be a twentieth of a small program's run.
        desc = getattr(program, "_desc", program)
        if type(desc) is not ProgramDesc:
            program = program_of(program)
            desc = program.desc
        if desc is not program and program._schedules:
            _set_learning_rates(program, _checked_scope(scope))
        values = feed if type(feed) is dict else _feed_dict(feed)
        if timeout is not None and not (isinstance(timeout, Real) and timeout > 0):
            raise InvalidArgumentError(f"timeout must be a positive number of seconds, not {timeout!r}")
        if trace is not None and not isinstance(trace, list):
            raise WrongTypeError(f"trace must be a list, not {type(trace).__name__}")
        options = self._options
        if use_prune:
            options = options._replace(fetches_only=True, target_ops=_target_ops(desc, fetch_list))
        names: tuple[str, ...] | None
        if type(fetch_list) is list and len(fetch_list) == 1 and type(fetch_list[0]) is str:
            names = (fetch_list[0],)
        else:
            names = None if fetch_list is None else _fetch_names(fetch_list)
        prepared = prepare(desc, frozenset(values), names, options)
        events: list[tuple[Node, int, int, int, int, bool]] | None = None if trace is None else []
        results, self._peak_bytes, self._current_bytes = prepared.run(
            scope if type(scope) is Scope else _checked_scope(scope),
            values,
            return_numpy,
            timeout or 0.0,
            events,
        )
        if trace is not None and events:
            trace.extend(_event(*event) for event in events)
        return results

    def create_variables(self, program: Any, scope: Scope, block_id: int = 0) -> None:
        """Make a block's variables, typed but without data: persistables in the root, the others in `scope`.

        A run does not need this. It is for engines that keep their own values in a scope.
        """
        scope = _checked_scope(scope)
        desc = program if isinstance(program, ProgramDesc) else _desc_of(program)
        for var in desc.block(block_id).all_vars():
            made = (scope.root if var.persistable() else scope).var(var.name())
            if var.type() in _TYPED_WHEN_MADE:
                made._become(var.type())

    def close(self) -> None:
        """Nothing to do: plans and their memory belong to the program."""


def program_of(program: object) -> "Program":
    """The Program that an argument stands for: itself, that of a CompiledProgram, or for None the default one."""
    with late_import:
        from paddle_core.framework.defaults import default_main_program
        from paddle_core.framework.program import Program  # a loaded model runs without one

    found = default_main_program() if program is None else getattr(program, "_program", program)
    if not isinstance(found, Program):
        raise WrongTypeError(f"program must be a Program or a ProgramDesc, not {type(program).__name__}")
    return found


def _desc_of(program: Any) -> ProgramDesc:
    return program_of(program).desc


def _set_learning_rates(program: "Program", scope: Scope) -> None:
    for name, scheduler in program._schedules.items():
        if declared := program.desc.block(0).find_var(name):  # a copy for testing has none
            rate = np.array(scheduler(), numpy_dtype(declared.dtype()))
            (scope.find_var(name) or scope.root.var(name)).get_tensor().set(rate)


def _checked_scope(scope: object) -> Scope:
    if scope is None:
        return global_scope()
    if not isinstance(scope, Scope):
        raise WrongTypeError(f"scope must be a Scope, not {type(scope).__name__}")
    return scope


def _feed_dict(feed: object) -> dict[str, Any]:
    if isinstance(feed, list | tuple) and len(feed) == 1 and isinstance(feed[0], Mapping):
        feed = feed[0]  # Paddle's data loaders give a dict for each device
    if feed is not None and not isinstance(feed, Mapping):
        raise WrongTypeError(f"feed must map input names to arrays; it cannot be a {type(feed).__name__}")
    return dict(feed or {})


def _fetch_names(fetch_list: Any) -> tuple[str, ...]:
    names = tuple(fetch_list) if isinstance(fetch_list, (list, tuple)) else (fetch_list,)
    for name in names:
        if type(name) is not str:
            break
    else:
        return names
    return tuple(_name_of(target) for target in _flattened(fetch_list) if not _is_op(target))


def _target_ops(program: ProgramDesc, fetch_list: Any) -> tuple[int, ...]:
    """Where the fetched ops stand in block 0."""
    return tuple(_position_in(program.block(0), target.desc) for target in _flattened(fetch_list) if _is_op(target))


def _position_in(block: BlockDesc, op: OpDesc) -> int:
    """An op of another program stands for its copy in this one."""
    if op.block() == block:
        return op._position()
    for position, other in enumerate(block.all_ops()):
        if other.type() == op.type() and (other.inputs(), other.outputs()) == (op.inputs(), op.outputs()):
            return position
    raise InvalidArgumentError(f"the fetched op {op.type()!r} is not in block 0 of the program")


def _flattened(targets: Any) -> Iterator[Any]:
    if not isinstance(targets, (list, tuple)):
        yield targets
    elif isinstance(targets, tuple) and targets and isinstance(targets[0], list) and any(map(_is_op, targets[0])):
        yield from targets[0]  # `minimize` gives its ops, and then the parameters with their gradients
    else:
        for target in targets:
            yield from _flattened(target)


def _is_op(target: object) -> bool:
    return isinstance(getattr(target, "desc", None), OpDesc)


def _name_of(target: object) -> str:
    name = target if isinstance(target, str) else getattr(target, "name", None)
    if not isinstance(name, str):
        raise WrongTypeError(f"a fetch target must be a Variable or a name, not {type(target).__name__}")
    return str(name)


def _event(node: "Node", begin_ns: int, end_ns: int, live_bytes: int, dtype: int, fell_back: bool) -> OpEvent:
    fused = tuple(original.type for original in node.fallback or ())
    if node.type.startswith("int8.") and not fell_back:  # its tensors may be floats
        dtype = VarType.INT8
    number_type = "" if dtype < 0 else dtype_name(VarType(dtype))
    has_sub_block = node.control is not None
    return OpEvent(node.type, node.block, node.index, fused, has_sub_block, begin_ns, end_ns, live_bytes, number_type)
