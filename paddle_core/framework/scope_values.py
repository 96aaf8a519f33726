"""Reading and replacing the values that a program's persistables have in a scope."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError, WrongTypeError
from paddle_core.core.scope import Scope
from paddle_core.core.tensor import DenseTensor
from paddle_core.core.vartype import VarType
from paddle_core.framework.executor import _checked_scope
from paddle_core.framework.program import Program
from paddle_core.framework.variable import Variable
from paddle_core.runtime.feeds import convert_values


def stored_tensors(program: Program) -> dict[str, Variable]:
    """The persistable dense tensors of all blocks, by name."""
    return {var.name: var for var in program.list_vars() if var.persistable and var.type == VarType.DENSE_TENSOR}


def has_value(name: str, scope: Scope) -> bool:
    held = scope.find_var(name)
    return held is not None and held.type() == VarType.DENSE_TENSOR and held.get_tensor().is_initialized()


def value_of(var: Variable, scope: Scope | None) -> DenseTensor:
    scope = _checked_scope(scope)
    if not has_value(var.name, scope):
        advice = "run the startup program first" if var.persistable else "it is not persistable, so fetch it"
        raise InvalidArgumentError(f"the scope has no value for {var.name!r}; {advice}")
    return scope.get_var(var.name).get_tensor().copy()


def replace_value(var: Variable, value: Any, scope: Scope | None) -> None:
    if not hasattr(value, "__array__"):
        raise WrongTypeError(f"the value of {var.name!r} must be an array or a tensor, not {type(value).__name__}")
    value_of(var, scope)  # or the startup program would overwrite the new one
    set_values([(var, value)], scope)


def state_of(program: Program, mode: str, scope: Scope | None) -> dict[str, DenseTensor]:
    if not isinstance(mode, str):
        raise WrongTypeError(f"mode must be a str, not {type(mode).__name__}")
    if mode not in ("all", "param", "opt"):
        raise InvalidArgumentError(f"mode is {mode!r}; it can be 'all', 'param' or 'opt'")
    scope = _checked_scope(scope).snapshot()  # of one whole step, even while another thread trains
    chosen = [var for var in stored_tensors(program).values() if mode == "all" or var.is_parameter == (mode == "param")]
    # A result that was made persistable to be looked at has no value before the first run, and is no state.
    return {var.name: value_of(var, scope) for var in chosen if has_value(var.name, scope) or not is_result(var)}


def is_result(var: Variable) -> bool:
    """Whether each run computes it afresh."""
    writer = var.op
    return not var.is_parameter and writer is not None and var.name not in writer.input_arg_names


def set_state(program: Program, state: Mapping[str, Any], scope: Scope | None) -> None:
    if not isinstance(state, Mapping):
        raise WrongTypeError(f"a state maps names to arrays; it cannot be a {type(state).__name__}")
    declared = stored_tensors(program)
    set_values([(declared[name], value) for name, value in state.items() if name in declared], scope)
    if unused := [name for name in state if name not in declared]:
        warnings.warn(f"the program has no place for {len(unused)} of the values, such as {unused[0]!r}", stacklevel=3)


def set_values(pairs: Iterable[tuple[Variable, Any]], scope: Scope | None) -> None:
    """All or none, and in one step for runs on other threads."""
    scope, staged = _checked_scope(scope), Scope()
    for var, value in pairs:
        array = convert_values(value, var.dtype, f"variable {var.name!r}")
        tensor = staged.var(var.name).get_tensor()
        shape = _stored_shape(var, array.shape)
        tensor._allocate(shape, var.dtype)[...] = np.reshape(array, shape)
        if isinstance(value, DenseTensor):
            tensor.set_lod(value.lod())
    scope.update(staged)


def _stored_shape(var: Variable, given: tuple[int, ...]) -> tuple[int, ...]:
    """Releases of Paddle disagree on whether one number has the shape [] or [1]."""
    if {var.shape, given} == {(), (1,)}:
        return var.shape
    if len(given) != var.ndim or any(0 <= declared != dim for declared, dim in zip(var.shape, given, strict=True)):
        raise InvalidArgumentError(f"{var.name!r} has the shape {list(var.shape)}, and cannot be given {list(given)}")
    return given
