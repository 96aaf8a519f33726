"""Python operators and tensor methods on graph variables. Each appends ops to the current block."""

import threading
import typing
from collections.abc import Callable, Iterator
from functools import cache
from numbers import Number
from typing import TYPE_CHECKING, Any
from weakref import ref

import numpy as np

from paddle_core._forks import late_import
from paddle_core.core.errors import PaddleCoreError, WrongTypeError
from paddle_core.core.vartype import VarType

if TYPE_CHECKING:
    from paddle_core.framework.variable import Variable

_latest = threading.local()  # `comparison`: the result of the last == or !=, where its ops begin and end, and its truth


@cache
def _function(name: str) -> Any:
    """The tensor functions need Variable, which needs this module."""
    with late_import:
        from paddle_core.framework import tensor_creation, tensor_indexing, tensor_manipulation, tensor_math

    modules = (tensor_math, tensor_manipulation, tensor_creation, tensor_indexing)
    return next(vars(module)[name] for module in modules if name in vars(module))


def _method(builder: str) -> Callable[..., "Variable"]:
    def method(self: Any, *arguments: Any, **options: Any) -> "Variable":
        return typing.cast("Variable", _function(builder)(self, *arguments, **options))

    method.__name__ = builder
    method.__doc__ = f"`framework.{builder}`, with this variable as its first argument."
    return method


def _is_operand(value: object) -> bool:
    return isinstance(value, VariableOperators | Number | np.ndarray | np.generic | list | tuple)


def _operator(builder: str, reflected: bool = False) -> Callable[[Any, Any], "Variable"]:
    def method(self: Any, other: Any) -> Any:
        if not _is_operand(other):
            return NotImplemented
        return _function(builder)(*((other, self) if reflected else (self, other)))

    return method


def _affine(
    builder: str, scale_and_bias: Callable[[float], tuple[float, float]], reflected: bool = False
) -> Callable[[Any, Any], "Variable"]:
    """With a number, one `scale` op does the work, unless its float32 attributes would lose digits."""
    general = _operator(builder, reflected)

    def method(self: Any, other: Any) -> Any:
        if _function("fits_attribute")(self, other):
            return _function("scale")(self, *scale_and_bias(other))
        return general(self, other)

    return method


def _equality(builder: str) -> Callable[[Any, Any], Any]:
    """`a == b` is an op, as in Paddle. But `a in variables` asks for its truth, and `__bool__` then takes it back."""
    general = _operator(builder)

    def method(self: Any, other: Any) -> Any:
        if not isinstance(other, VariableOperators):
            return NotImplemented if isinstance(other, list | tuple) else general(self, other)
        block = self.block.program.current_block()
        first = block.desc.op_size()
        try:
            result = general(self, other)
        except PaddleCoreError:
            _remove_ops(block, first)
            return NotImplemented
        _latest.comparison = (ref(result), first, block.desc.op_size(), (self is other) == (builder == "equal"))
        return result

    return method


def _remove_ops(block: Any, first: int) -> None:
    while block.desc.op_size() > first:
        for name in block.ops[-1].output_arg_names:
            block.remove_var(name)
        block.remove_op(-1)


class VariableOperators:
    """The base class that gives `framework.Variable` its arithmetic."""

    __slots__ = ()
    __array_ufunc__ = None  # so that `array * variable` comes here
    __hash__ = object.__hash__

    __add__ = __radd__ = _affine("add", lambda number: (1, number))
    __mul__ = __rmul__ = _affine("multiply", lambda number: (number, 0))
    __sub__ = _affine("subtract", lambda number: (1, -number))
    __rsub__ = _affine("subtract", lambda number: (-1, number), reflected=True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", reflected=True)
    __floordiv__, __rfloordiv__ = _operator("floor_divide"), _operator("floor_divide", reflected=True)
    __mod__, __rmod__ = _operator("remainder"), _operator("remainder", reflected=True)
    __pow__, __rpow__ = _operator("pow"), _operator("pow", reflected=True)
    __matmul__, __rmatmul__ = _operator("matmul"), _operator("matmul", reflected=True)
    __and__ = __rand__ = _operator("bitwise_and")
    __or__ = __ror__ = _operator("bitwise_or")
    __xor__ = __rxor__ = _operator("bitwise_xor")
    __lt__, __le__ = _operator("less_than"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater_than"), _operator("greater_equal")
    __eq__, __ne__ = _equality("equal"), _equality("not_equal")
    __neg__, __abs__, __invert__ = _method("neg"), _method("abs"), _method("bitwise_not")

    def __bool__(self: Any) -> bool:
        result, first, end, truth = getattr(_latest, "comparison", (lambda: None, 0, 0, False))
        block = self.block
        if result() is self and block.desc.op_size() == end:
            _remove_ops(block, first)
            return bool(truth)
        if self.type == VarType.DENSE_TENSOR and self.dtype == VarType.BOOL and self.op is not None:
            raise WrongTypeError(f"{self.name!r} has no value until the program runs; use cond, while_loop, & or |")
        return True

    def __getitem__(self, key: Any) -> "Variable":
        return typing.cast("Variable", _function("get_item")(self, key))

    def __setitem__(self, key: Any, value: Any) -> None:
        """Later ops see the new value, and earlier ones the old."""
        _function("assign")(_function("setitem")(self, key, value), self)

    def __iter__(self) -> Iterator["Variable"]:
        items: list[Variable] = _function("unstack")(self)
        return iter(items)

    @property
    def T(self: Any) -> "Variable":
        """The variable with its axes in reverse order."""
        return typing.cast("Variable", self.transpose(range(len(self.shape))[::-1]))

    astype = cast = _method("cast")
    clone, detach = _method("assign"), _method("detach")
    reshape, transpose, flatten = _method("reshape"), _method("transpose"), _method("flatten")
    squeeze, unsqueeze = _method("squeeze"), _method("unsqueeze")
    expand, tile, gather = _method("expand"), _method("tile"), _method("gather")
    sum, mean, prod = _method("sum"), _method("mean"), _method("prod")
    max, min, argmax, argmin = _method("max"), _method("min"), _method("argmax"), _method("argmin")
    all, any = _method("all"), _method("any")
    abs, exp, log, sqrt, square = _method("abs"), _method("exp"), _method("log"), _method("sqrt"), _method("square")
    sin, cos, tanh, sigmoid = _method("sin"), _method("cos"), _method("tanh"), _method("sigmoid")
    pow, clip, matmul = _method("pow"), _method("clip"), _method("matmul")
    size = numel = _method("numel")
    add, subtract, multiply, divide = _method("add"), _method("subtract"), _method("multiply"), _method("divide")
    maximum, minimum, scale = _method("maximum"), _method("minimum"), _method("scale")
    floor, ceil, round, sign = _method("floor"), _method("ceil"), _method("round"), _method("sign")
    rsqrt, reciprocal, log1p, erf = _method("rsqrt"), _method("reciprocal"), _method("log1p"), _method("erf")
    equal, not_equal, equal_all = _method("equal"), _method("not_equal"), _method("equal_all")
    less_than, less_equal = _method("less_than"), _method("less_equal")
    greater_than, greater_equal = _method("greater_than"), _method("greater_equal")
    logical_and, logical_or = _method("logical_and"), _method("logical_or")
    logical_not, logical_xor = _method("logical_not"), _method("logical_xor")
    isnan, isinf, isfinite = _method("isnan"), _method("isinf"), _method("isfinite")
    std, var, norm, logsumexp = _method("std"), _method("var"), _method("norm"), _method("logsumexp")
    cumsum, cumprod, dot = _method("cumsum"), _method("cumprod"), _method("dot")
    mm, bmm, t = _method("mm"), _method("bmm"), _method("t")
    split, chunk, unbind = _method("split"), _method("chunk"), _method("unbind")
    expand_as, broadcast_to = _method("expand_as"), _method("broadcast_to")
    flip, roll, tril, triu = _method("flip"), _method("roll"), _method("tril"), _method("triu")
    sort, argsort, topk = _method("sort"), _method("argsort"), _method("topk")
    gather_nd, index_select = _method("gather_nd"), _method("index_select")
    masked_select, masked_fill = _method("masked_select"), _method("masked_fill")
    nonzero, scatter = _method("nonzero"), _method("scatter")
