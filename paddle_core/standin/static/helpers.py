"""What code for Paddle writes its own builders with: `LayerHelper`, checks of arguments, and `InputSpec`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import paddle_core.framework.unique_name as unique_name
from paddle_core.core.errors import WrongTypeError
from paddle_core.core.vartype import dtype_name
from paddle_core.framework.defaults import default_main_program, default_startup_program, get_default_dtype
from paddle_core.framework.op_building import apply, check_variable, fresh_name
from paddle_core.framework.operator import Operator
from paddle_core.framework.tensor_creation import make_parameter
from paddle_core.framework.variable import Variable


class LayerHelper:
    def __init__(self, layer_type: str, **kwargs: Any) -> None:
        self.kwargs, self.name = kwargs, kwargs.get("name") or unique_name.generate(layer_type)
        self.main_program, self.startup_program = default_main_program(), default_startup_program()
        self.param_attr, self.bias_attr = kwargs.get("param_attr"), kwargs.get("bias_attr")

    def create_variable(self, **options: Any) -> Variable:
        return self.main_program.current_block().create_var(**options)

    def create_variable_for_type_inference(self, dtype: Any, stop_gradient: bool = False) -> Variable:
        name = fresh_name(self.main_program.current_block(), f"{self.name}.tmp")
        return self.create_variable(name=name, dtype=dtype, stop_gradient=stop_gradient)

    def create_parameter(self, attr: Any, shape: Sequence[int], dtype: Any = None, **options: Any) -> Variable | None:
        dtype = get_default_dtype() if dtype is None else dtype
        return None if attr is False else make_parameter(self.main_program, self.name, shape, dtype, attr, **options)

    def append_op(self, *arguments: Any, **options: Any) -> Operator:
        return self.main_program.current_block().append_op(*arguments, **options)

    def append_activation(self, input_var: Variable) -> Variable:
        act = self.kwargs.get("act")
        return input_var if act is None else apply(act, {"X": input_var}, name=self.name)


def check_type(input: object, input_name: str, expected_type: Any, op_name: str, extra_message: str = "") -> None:
    if not isinstance(input, expected_type):
        raise WrongTypeError(f"{input_name} of {op_name} cannot be a {type(input).__name__}. {extra_message}".strip())


def check_dtype(dtype: Any, input_name: str, expected: Collection[str], op_name: str, extra_message: str = "") -> None:
    if dtype_name(dtype).replace("bfloat16", "uint16") not in expected:
        raise WrongTypeError(f"{input_name} of {op_name} cannot be {dtype_name(dtype)}. {extra_message}".strip())


def check_variable_and_dtype(input: object, input_name: str, *rest: Any) -> None:
    check_dtype(check_variable(input, input_name).dtype, input_name, *rest)


@dataclass
class InputSpec:
    shape: Sequence[int | None]
    dtype: Any = "float32"
    name: str | None = None
    stop_gradient: bool = False
