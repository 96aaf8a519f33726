"""Builders and program classes. Importing this gives Programs and Variables the members that only Paddle's have."""

from collections.abc import Callable, Sequence
from typing import Any

import paddle_core.framework.compiled_program as compiled_program
import paddle_core.framework.control_flow as control_flow
import paddle_core.framework.feeding as feeding
import paddle_core.framework.tensor_creation as tensor_creation
import paddle_core.framework.unique_name as unique_name
from paddle_core.core import random_state
from paddle_core.core.errors import InvalidArgumentError, WrongTypeError
from paddle_core.core.registry import GRAD_SUFFIX
from paddle_core.core.vartype import VarType, dtype_name
from paddle_core.framework.defaults import default_main_program, default_startup_program
from paddle_core.framework.nn import losses
from paddle_core.framework.op_building import apply
from paddle_core.framework.program import Program
from paddle_core.framework.variable import PARAMETER_ATTRIBUTES, Parameter, Variable
from paddle_core.standin.refusals import refuse
from paddle_core.standin.static.core import add_members
from paddle_core.standin.static.errors import also_raising
from paddle_core.standin.static.mode import enable_static, static_only

GRAD_VAR_SUFFIX, ZERO_VAR_SUFFIX, TEMP_VAR_NAME, EMPTY_VAR_NAME = GRAD_SUFFIX, "@ZERO", "@TEMP@", "@EMPTY@"

# Every Variable comes from `data`, from a parameter, or from one of these.
_MAKERS = "arange assign eye full linspace normal ones rand randint randn randperm to_tensor uniform zeros"
globals().update({name: static_only(getattr(tensor_creation, name)) for name in _MAKERS.split()})

__all__ = [*_MAKERS.split(), "create_parameter", "seed"]

create_lod_tensor = also_raising(AssertionError, InvalidArgumentError)(feeding.create_lod_tensor)
while_loop = also_raising(TypeError, InvalidArgumentError)(control_flow.while_loop)
convert_dtype = dtype_name


def data(name: str, shape: Sequence[int | None], dtype: Any = None, lod_level: int = 0) -> Variable:
    """Paddle lets an input be declared again. A script that has one is a static graph, even if it never said so."""
    enable_static()
    block = default_main_program().global_block()
    if isinstance(name, str) and block.has_var(name):
        return block.create_var(name, shape, dtype, lod_level)
    return tensor_creation.data(name, shape, dtype, lod_level)


@static_only
def create_parameter(
    shape: Sequence[int],
    dtype: Any,
    name: str | None = None,
    attr: Any = None,
    is_bias: bool = False,
    default_initializer: Any = None,
) -> Parameter:
    """Under the name that Paddle would give it, since checkpoints go by name."""
    layer, attr = name or unique_name.generate("create_parameter"), name if attr is None else attr
    program = default_main_program()
    return tensor_creation.make_parameter(program, layer, shape, dtype, attr, is_bias, default_initializer)


def seed(seed: int) -> None:
    random_state.seed(seed)


def manual_program_seed(seed: int) -> None:
    default_main_program().random_seed = default_startup_program().random_seed = seed


def is_tensor(x: object) -> bool:
    return isinstance(x, Variable)


def is_parameter(var: Variable) -> bool:
    return isinstance(var, Parameter)


def is_persistable(var: Variable) -> bool:
    return var.persistable and var.type not in (VarType.FEED_MINIBATCH, VarType.FETCH_LIST, VarType.READER)


def is_belong_to_optimizer(var: Variable) -> bool:
    return is_persistable(var) and not (is_parameter(var) or var.need_check_feed)


def shuffle_batch(x: Variable, seed: int | Variable | None = None) -> Variable:
    inputs = {"X": x, "Seed": seed if isinstance(seed, Variable) else None}
    attrs = {"startup_seed": seed} if isinstance(seed, int) else {}
    return apply("shuffle_batch", inputs, attrs, outputs="Out ShuffleIdx SeedOut")


def softmax_with_cross_entropy(
    logits: Variable, label: Variable, soft_label: bool = False, *rest: Any, **options: Any
) -> Any:
    """Paddle looks at the labels' dtype only in a run, so an input that is not checked may be declared as anything."""
    if not soft_label and isinstance(label, Variable) and label.is_data and not label.need_check_feed:
        label.desc.set_dtype(VarType.INT64)
    return losses.softmax_with_cross_entropy(logits, label, soft_label, *rest, **options)


class CompiledProgram(compiled_program.CompiledProgram):
    """Paddle's belongs to the scope that it is first compiled for."""

    _scope: Any = None

    def _compile(self, scope: Any, place: Any) -> "CompiledProgram":
        if self._scope is not None and scope is not self._scope:
            raise InvalidArgumentError("the program was compiled for another scope")
        self._scope = scope
        return self


def _copy_param_info_from(program: Program, other: Program) -> None:
    if not isinstance(other, Program):
        raise WrongTypeError(f"expected a Program, not {type(other).__name__}")
    block = program.global_block()
    for source in (parameter for parameter in other.all_parameters() if block.has_var(parameter.name)):
        target = block.var(source.name)
        target.is_parameter = True
        vars(target).update({name: getattr(source, name) for name in PARAMETER_ATTRIBUTES})


def _eager(name: str) -> Callable[..., None]:
    def method(*arguments: Any, **options: Any) -> None:
        """Refused, since it needs eager mode."""
        refuse(f"Tensor.{name}")

    return method


add_members(Program, _copy_param_info_from=_copy_param_info_from, _copy_dist_param_info_from=_copy_param_info_from)
add_members(Variable, **{name: _eager(name) for name in ("backward", "clear_gradient", "gradient", "item", "numpy")})
