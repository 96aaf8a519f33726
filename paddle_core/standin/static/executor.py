"""Paddle's Executor is more lenient with feeds, and its `use_prune` keeps the optimiser unless an op is fetched."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

import paddle_core.framework.executor as executor
from paddle_core.core import DenseTensor, Scope
from paddle_core.core.errors import InvalidArgumentError, WrongTypeError
from paddle_core.core.vartype import VarType, array_type
from paddle_core.framework.executor import global_scope, program_of
from paddle_core.framework.operator import Operator
from paddle_core.framework.program import Program
from paddle_core.runtime.feeds import convert_values
from paddle_core.standin.static.errors import also_raising

__all__ = ["Executor", "_as_lodtensor", "_fetch_var", "as_numpy"]


class Executor(executor.Executor):
    _default_executor = None  # Paddle's C++ half, which callers only pass on

    def __init__(self, place: object = None) -> None:
        super().__init__(place)
        self.place = place
        self._variants: WeakKeyDictionary[Program, tuple[int, dict[Any, Program]]] = WeakKeyDictionary()

    def run(
        self,
        program: Any = None,
        feed: Any = None,
        fetch_list: Any = None,
        feed_var_name: str = "feed",
        fetch_var_name: str = "fetch",
        scope: Scope | None = None,
        return_numpy: bool = True,
        use_program_cache: bool = False,
        use_prune: bool = False,
        **options: Any,
    ) -> list[Any]:
        source = program = program_of(program)
        feed, targets = _declared(source, executor._feed_dict(feed)), list(executor._flattened(fetch_list or []))
        ops = [target for target in targets if isinstance(target, Operator)]
        names = executor._fetch_names(targets)
        if use_prune or ops:
            key = ("pruned", frozenset(feed), names, executor._target_ops(source.desc, ops))
            program = self._variant(source, key, lambda: self._prune_program(source, feed, names, ops))
            feed = {name: value for name, value in feed.items() if program.global_block().has_var(name)}
        if unchecked := frozenset(name for name, value in feed.items() if _passes_unchecked(program, name, value)):
            checked = program
            program = self._variant(checked, unchecked, lambda: _without_declarations(checked, unchecked))
        fetches = None if fetch_list is None else list(names)
        return super().run(program, feed, fetches, scope=scope, return_numpy=return_numpy, **options)

    def _variant(self, program: Program, key: object, make: Callable[[], Program]) -> Program:
        revision, variants = self._variants.get(program, (-1, {}))
        if revision != program.desc._revision:
            variants = {}
            self._variants[program] = program.desc._revision, variants
        if key not in variants:
            variants[key] = make()
        return variants[key]

    @staticmethod
    def _prune_program(program: Program, feed: Any, fetch_list: Sequence[str], optimize_ops: list[Operator]) -> Program:
        ops = program.global_block().ops
        updates = [ops[position] for position in executor._target_ops(program.desc, optimize_ops)]
        computed = [name for name in fetch_list if program.global_block().var(name).op is not None]
        pruned = program.prune_with_input(feed, [*computed, *(updates or filter(Operator.is_optimize_op, ops))])
        for name in fetch_list:
            if not pruned.global_block().has_var(name):
                pruned.global_block().clone_variable(program.global_block().var(name), force_persistable=False)
        return pruned


def _declared(program: Program, feed: dict[str, Any]) -> dict[str, Any]:
    block = program.desc.block(0)
    for name in (name for name in feed if not block.has_var(name)):
        warnings.warn(f"the program has no variable {name!r}, so its feed is ignored", stacklevel=3)
    return {name: value for name, value in feed.items() if block.has_var(name)}


def _passes_unchecked(program: Program, name: str, value: Any) -> bool:
    """Whether an array differs from its declaration in a way that Paddle lets through."""
    var = program.desc.block(0).var(name)
    if not isinstance(value, np.ndarray) or var.type() != VarType.DENSE_TENSOR:
        return False
    shape = var.shape()
    if var.need_check_feed():
        return value.ndim < len(shape) and set(shape[value.ndim :]) == {1}
    return var.has_stop_gradient() and (value.ndim != len(shape) or array_type(value.dtype) != var.dtype())


def _without_declarations(program: Program, names: frozenset[str]) -> Program:
    copy = program.clone()
    for var in map(copy.desc.block(0).var, names):
        var.set_shape([])
        var.set_need_check_feed(False)
    return copy


def _as_lodtensor(data: Any, place: Any, dtype: VarType | None = None) -> DenseTensor:
    if isinstance(data, np.ndarray):
        return DenseTensor(data)
    if dtype is None:
        with also_raising(AssertionError):
            raise WrongTypeError(f"a {type(data).__name__} needs a dtype to become a tensor")
    with also_raising(TypeError, InvalidArgumentError):
        return DenseTensor(convert_values(data, dtype, "the feed"))


def _fetch_var(name: str, scope: Scope | None = None, return_numpy: bool = True) -> Any:
    tensor = (global_scope() if scope is None else scope).get_var(name).get_tensor()
    return as_numpy(tensor) if return_numpy else tensor


def as_numpy(tensor: Any, copy: bool = False) -> Any:
    return np.array(tensor) if isinstance(tensor, DenseTensor) else [as_numpy(item) for item in tensor]
