"""Inputs, parameters, constants and random tensors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

from paddle_core.core.errors import AlreadyExistsError, InvalidArgumentError, WrongTypeError
from paddle_core.core.vartype import VarType, element_type
from paddle_core.framework.declare import dims_of
from paddle_core.framework.defaults import default_main_program, default_startup_program, get_default_dtype
from paddle_core.framework.initializer import Constant, Initializer, XavierUniform, global_initializer
from paddle_core.framework.op_building import (
    Integers,
    append,
    apply,
    as_variable,
    block_for,
    check_variable,
    constant,
    converted,
    fill_attrs,
    fresh_name,
    integer_list,
    is_float32,
    with_known_dims,
)
from paddle_core.framework.program import Program
from paddle_core.framework.variable import Parameter, Variable

__all__ = [
    "ParamAttr", "arange", "assign", "bernoulli", "create_global_var", "create_parameter", "create_tensor", "data",
    "detach", "eye", "fill_constant", "full", "full_like", "linspace", "multinomial", "normal", "ones", "ones_like",
    "rand", "randint", "randn", "randperm", "to_tensor", "uniform", "zeros", "zeros_like",
]


@dataclass
class ParamAttr:
    """How to make a parameter. Layers that are given one `name` share one parameter."""

    name: str | None = None
    initializer: Initializer | None = None
    learning_rate: float = 1.0
    regularizer: Any = None
    trainable: bool = True
    do_model_average: bool = True
    need_clip: bool = True


AttrLike = ParamAttr | Initializer | str | bool | None


def data(name: str, shape: Sequence[int | None], dtype: Any = None, lod_level: int = 0) -> Variable:
    """An input to feed. None or -1 is a dim of any size. Set `stop_gradient = False` to get its gradient."""
    block = default_main_program().global_block()
    if block.has_var(name):
        raise AlreadyExistsError(f"the program already has a variable named {name!r}")
    return block.create_var(
        name=name,
        shape=[-1 if isinstance(dim, Integral) and int(dim) < 0 else dim for dim in dims_of(shape)],
        dtype=get_default_dtype() if dtype is None else dtype,
        lod_level=lod_level,
        stop_gradient=True,
        is_data=True,
        need_check_feed=True,
    )


def create_parameter(
    shape: Sequence[int],
    dtype: Any,
    name: str | None = None,
    attr: AttrLike = None,
    is_bias: bool = False,
    default_initializer: Initializer | None = None,
) -> Parameter:
    """A weight, with an op in the startup program that gives its first value: zeros for a bias, else Xavier."""
    wishes = _as_param_attr(attr)
    wishes = replace(wishes, name=wishes.name or name)
    return make_parameter(
        default_main_program(), "create_parameter", shape, dtype, wishes, is_bias, default_initializer
    )


def make_parameter(
    program: Program,
    layer: str,
    shape: Sequence[int],
    dtype: Any,
    attr: AttrLike,
    is_bias: bool = False,
    default_initializer: Initializer | None = None,
) -> Parameter:
    wishes, block = _as_param_attr(attr), program.global_block()
    if not all(isinstance(dim, Integral) for dim in dims_of(shape)):
        raise WrongTypeError(f"a parameter's shape is a list of integers, not {shape!r:.80}")
    if not (default_initializer is None or callable(default_initializer)):
        raise WrongTypeError(f"default_initializer must be an initializer, not {type(default_initializer).__name__}")
    if min(dims_of(shape), default=0) < 0:
        raise InvalidArgumentError(f"a parameter's shape must be known, but {layer} would have {list(shape)}")
    name = wishes.name or fresh_name(block, f"{layer}.{'b' if is_bias else 'w'}")
    if block.has_var(name):
        shared = block.var(name)
        if not isinstance(shared, Parameter) or (tuple(shared.shape), shared.dtype) != (
            tuple(shape),
            element_type(dtype),
        ):
            raise AlreadyExistsError(f"{name!r} already exists, and is not a parameter of this shape and dtype")
        return shared
    initializer = wishes.initializer or global_initializer(is_bias) or default_initializer
    initializer = initializer or (Constant(0.0) if is_bias else XavierUniform())
    initialize(default_startup_program(), name, shape, dtype, initializer)
    return block.create_parameter(
        name=name,
        shape=list(shape),
        dtype=dtype,
        trainable=wishes.trainable,
        optimize_attr={"learning_rate": wishes.learning_rate},
        regularizer=wishes.regularizer,
        do_model_average=wishes.do_model_average,
        need_clip=wishes.need_clip,
    )


def _as_param_attr(attr: AttrLike) -> ParamAttr:
    if attr is None or attr is True:
        return ParamAttr()
    if isinstance(attr, str):
        return ParamAttr(name=attr)
    if isinstance(attr, Initializer):
        return ParamAttr(initializer=attr)
    if not isinstance(attr, ParamAttr):
        raise WrongTypeError(f"expected a ParamAttr, a name or an initializer, not {attr!r:.80}")
    return attr


def initialize(startup: Program, name: str, shape: Sequence[int], dtype: Any, initializer: Initializer) -> None:
    """Give a persistable variable its first value, unless the startup program does so already."""
    block = startup.global_block()
    known = block.has_var(name)
    variable = block.create_var(name=name, shape=list(shape), dtype=dtype, persistable=True)
    if not known:
        try:
            initializer(variable, block)
        except Exception:
            block.remove_var(name)
            raise


def create_global_var(
    shape: Sequence[int],
    value: float,
    dtype: Any,
    persistable: bool = False,
    force_cpu: bool = False,
    name: str | None = None,
) -> Variable:
    """A variable of block 0 that is filled with `value`: by the startup program if persistable, else in every run."""
    block = default_main_program().global_block()
    name = name or fresh_name(block, "global_var")
    variable = block.create_var(name=name, shape=list(shape), dtype=dtype, persistable=persistable, stop_gradient=True)
    if persistable:
        initialize(default_startup_program(), name, shape, dtype, Constant(value))
    else:
        Constant(value)(variable, block)
    return variable


def create_tensor(dtype: Any, name: str | None = None, persistable: bool = False) -> Variable:
    """A variable without a value or a shape, for `assign` to write."""
    block = default_main_program().current_block()
    return block.create_var(name or fresh_name(block, "create_tensor"), dtype=dtype, persistable=persistable)


def to_tensor(data: Any, dtype: Any = None, place: Any = None, stop_gradient: bool = True) -> Variable:
    """A constant from a number, a list or an array."""
    result = assign(converted(data, dtype or data.dtype)) if isinstance(data, Variable) else constant(data, dtype)
    result.stop_gradient = stop_gradient
    return result


def assign(x: Any, output: Variable | None = None) -> Variable:
    """A copy of `x`, in a new variable or written over `output`."""
    if output is None and not isinstance(x, Variable):
        return constant(x)
    if output is not None:
        x = as_variable(x, check_variable(output, "output").dtype, block_for([output]))
    elif x.type == VarType.DENSE_TENSOR_ARRAY:
        block = block_for([x])
        output = block.create_var(name=fresh_name(block, "array"), type=x.type, dtype=x.dtype, shape=x.shape)
    return append("assign", {"X": x}, {"Out": 1 if output is None else output})["Out"][0]


def detach(x: Variable) -> Variable:
    """A copy of `x` through which no gradient flows."""
    result = assign(check_variable(x, "x"))
    result.stop_gradient = True
    return result


def _generate(type: str, shape: Integers, attrs: dict[str, Any], name: str | None, **inputs: Variable) -> Variable:
    shape_inputs, shape_attrs = integer_list(shape, "shape", "ShapeTensor", "ShapeTensorList")
    result = with_known_dims(apply(type, shape_inputs | inputs, attrs | shape_attrs, name), shape_attrs["shape"])
    result.stop_gradient = True
    return result


def _dtype_attr(dtype: Any, default: str | None = None) -> dict[str, Any]:
    return {"dtype": int(element_type((default or get_default_dtype()) if dtype is None else dtype))}


def full(shape: Integers, fill_value: float | Variable, dtype: Any = None, name: str | None = None) -> Variable:
    """A tensor of this shape that is filled with one value."""
    dtype = get_default_dtype() if dtype is None else dtype
    if isinstance(fill_value, Variable):
        return _generate("fill_constant", shape, _dtype_attr(dtype), name, ValueTensor=converted(fill_value, dtype))
    return _generate("fill_constant", shape, fill_attrs([], dtype, fill_value), name)


def fill_constant(
    shape: Integers,
    dtype: Any,
    value: float | Variable,
    force_cpu: bool = False,
    out: Variable | None = None,
    name: str | None = None,
) -> Variable:
    """As `full`, with Paddle 1's order of arguments. The result may be written over `out`."""
    result = full(shape, value, dtype, name)
    return result if out is None else assign(result, out)


def zeros(shape: Integers, dtype: Any = None, name: str | None = None) -> Variable:
    """A tensor of zeros."""
    return full(shape, 0, dtype, name)


def ones(shape: Integers, dtype: Any = None, name: str | None = None) -> Variable:
    """A tensor of ones."""
    return full(shape, 1, dtype, name)


def full_like(x: Variable, fill_value: float, dtype: Any = None, name: str | None = None) -> Variable:
    """A tensor with the shape of `x`, and by default its dtype, that is filled with one value."""
    dtype = check_variable(x, "x").dtype if dtype is None else dtype
    if not is_float32(fill_value):  # as the op's attribute is
        return with_known_dims(full(apply("shape", {"Input": x}), fill_value, dtype, name), x.shape)
    result = apply("fill_any_like", {"X": x}, {"value": float(fill_value)} | _dtype_attr(dtype), name)
    result.stop_gradient = True
    return result


def zeros_like(x: Variable, dtype: Any = None, name: str | None = None) -> Variable:
    """Zeros in the shape of `x`."""
    return full_like(x, 0, dtype, name)


def ones_like(x: Variable, dtype: Any = None, name: str | None = None) -> Variable:
    """Ones in the shape of `x`."""
    return full_like(x, 1, dtype, name)


def arange(start: Any = 0, end: Any = None, step: Any = 1, dtype: Any = None, name: str | None = None) -> Variable:
    """The numbers from `start` up to `end`, `step` apart; with one bound, from 0 up to it."""
    bounds = (0, start, step) if end is None else (start, end, step)
    if dtype is None:
        typed = [bound.dtype for bound in bounds if isinstance(bound, Variable)]
        dtype = get_default_dtype() if any(isinstance(bound, float) for bound in bounds) else [*typed, "int64"][0]
    block = block_for(bounds)
    values = [converted(as_variable(bound, dtype, block), dtype) for bound in bounds]
    return apply("range", dict(zip(("Start", "End", "Step"), values, strict=True)), name=name)


def linspace(start: Any, stop: Any, num: int | Variable, dtype: Any = None, name: str | None = None) -> Variable:
    """`num` evenly spaced numbers from `start` to `stop`, inclusive."""
    attrs, block = _dtype_attr(dtype), block_for((start, stop, num))
    first, last = (converted(as_variable(bound, attrs["dtype"], block), attrs["dtype"]) for bound in (start, stop))
    result = apply("linspace", {"Start": first, "Stop": last, "Num": as_variable(num, "int32", block)}, attrs, name)
    return result if isinstance(num, Variable) else with_known_dims(result, [num])


def eye(num_rows: int, num_columns: int | None = None, dtype: Any = None, name: str | None = None) -> Variable:
    """A matrix with ones on its diagonal and zeros elsewhere."""
    attrs = {"num_rows": num_rows, "num_columns": num_rows if num_columns is None else num_columns}
    return apply("eye", {}, attrs | _dtype_attr(dtype), name)


def uniform(
    shape: Integers, dtype: Any = None, min: float = -1.0, max: float = 1.0, seed: int = 0, name: str | None = None
) -> Variable:
    """Random numbers from `min` up to `max`. A `seed` other than 0 gives the same ones in every run."""
    return _generate("uniform_random", shape, {"min": min, "max": max, "seed": seed} | _dtype_attr(dtype), name)


def rand(shape: Integers, dtype: Any = None, name: str | None = None) -> Variable:
    """Random numbers from 0 up to 1."""
    return uniform(shape, dtype, 0.0, 1.0, name=name)


def randn(shape: Integers, dtype: Any = None, name: str | None = None) -> Variable:
    """Random numbers from the standard normal distribution."""
    return _generate("gaussian_random", shape, _dtype_attr(dtype), name)


def normal(mean: float = 0.0, std: float = 1.0, shape: Integers = (), name: str | None = None) -> Variable:
    """Random numbers from a normal distribution."""
    return _generate("gaussian_random", shape, {"mean": mean, "std": std} | _dtype_attr(None), name)


def randint(
    low: int = 0, high: int | None = None, shape: Integers = (1,), dtype: Any = None, name: str | None = None
) -> Variable:
    """Random integers from `low` up to `high`; with one bound, from 0 up to it."""
    bounds = {"low": 0, "high": low} if high is None else {"low": low, "high": high}
    return _generate("randint", shape, bounds | _dtype_attr(dtype, "int64"), name)


def randperm(n: int, dtype: Any = "int64", name: str | None = None) -> Variable:
    """The integers from 0 up to `n`, in random order."""
    return apply("randperm", {}, {"n": n} | _dtype_attr(dtype), name)


def bernoulli(x: Variable, name: str | None = None) -> Variable:
    """1 with the probability in each element of `x`, and else 0."""
    return apply("bernoulli", {"X": x}, name=name)


def multinomial(x: Variable, num_samples: int = 1, replacement: bool = False, name: str | None = None) -> Variable:
    """Indices drawn with the weights in each row of `x`."""
    return apply("multinomial", {"X": x}, {"num_samples": num_samples, "replacement": replacement}, name)
