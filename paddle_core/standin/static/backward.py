"""`paddle.base.backward`, which is stricter about its arguments' types, and whose helpers other code calls."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import paddle_core.framework.backward as backward
from paddle_core.core.errors import UnsupportedError, WrongTypeError
from paddle_core.core.registry import GRAD_SUFFIX
from paddle_core.framework.block import Block
from paddle_core.framework.op_building import as_list, check_variable
from paddle_core.framework.operator import Operator
from paddle_core.framework.program import Program
from paddle_core.framework.variable import Variable, grad_var_name

__all__ = [
    "_append_grad_suffix_", "_find_no_grad_vars", "_find_op_path_", "_get_stop_gradients_",
    "_infer_var_data_type_shape_", "_strip_grad_suffix_", "append_backward", "calc_gradient", "gradients",
]

_append_grad_suffix_ = grad_var_name


def check_collections(**arguments: object) -> None:
    for name, value in arguments.items():
        if not isinstance(value, list | tuple | set | None):
            raise WrongTypeError(f"{name} must be a list, a tuple or a set, not {type(value).__name__}")


def gradients(targets: Any, inputs: Any, target_gradients: Any = None, no_grad_set: Any = None) -> Any:
    check_collections(no_grad_set=no_grad_set)
    for each in (*as_list(inputs), *as_list(target_gradients)):
        if each is not None:
            check_variable(each, "each input and target gradient")
    return backward.gradients(targets, inputs, target_gradients, no_grad_set)


def calc_gradient(*arguments: Any, **options: Any) -> Any:
    """A single gradient comes without its list."""
    found = gradients(*arguments, **options)
    return found[0] if len(found) == 1 else found


def append_backward(loss: Variable, parameter_list: Any = None, no_grad_set: Any = None, callbacks: Any = None) -> Any:
    check_collections(parameter_list=parameter_list, no_grad_set=no_grad_set, callbacks=callbacks)
    if callbacks:
        raise UnsupportedError("append_backward calls no callbacks; edit the gradient ops once it has returned")
    return backward.append_backward(loss, parameter_list, no_grad_set)


def gradients_with_optimizer(program: Program, optimizer: Any, inputs: Any = None, outputs: Any = None) -> Any:
    """By default it minimises the sum of all results that no op reads."""
    block = program.global_block()
    if outputs is None:
        read = {name for op in block.ops for name in op.input_arg_names}
        outputs = [block.var(name) for op in block.ops for name in op.output_arg_names if name not in read]
    inputs = block.all_parameters() if inputs is None else inputs
    found = zip(inputs, gradients(outputs, inputs), strict=True)
    pairs = [(weight, gradient) for weight, gradient in found if weight.is_parameter and gradient is not None]
    return optimizer.apply_gradients(pairs), pairs


def _strip_grad_suffix_(name: str) -> str:
    """The name of the variable that a gradient of any order belongs to."""
    return re.sub(f"{GRAD_SUFFIX}(@.*)?$", "", name.rpartition("grad/")[2])


def _get_stop_gradients_(program: Program) -> dict[int, set[str]]:
    return {block.idx: {var.grad_name for var in block.vars.values() if var.stop_gradient} for block in program.blocks}


def _find_op_path_(block: Block, targets: Sequence[Variable], inputs: Any, no_grad_set: Any) -> list[Operator]:
    """The ops that the targets need."""
    needed = {op.desc.original_id() for op in block.program.prune(targets).global_block().ops}
    return [op for op in block.ops if op.desc.original_id() in needed]


def _find_no_grad_vars(
    block: Block, op_path: Sequence[Operator], targets: Sequence[Variable], no_grad_set: Iterable[str]
) -> set[str]:
    """The results along the path that lead to no target."""
    used = {name for op in op_path for name in op.input_arg_names}.union(no_grad_set, (var.name for var in targets))
    return {name for op in op_path for name in op.output_arg_names if name not in used}


def _infer_var_data_type_shape_(grad_var_name: str, block: Block) -> None:
    """Declare a gradient like its variable, if there is one."""
    if forward := block.desc.find_var_recursive(_strip_grad_suffix_(grad_var_name)):
        gradient = block.var(grad_var_name).desc
        gradient.set_dtype(forward.dtype())
        gradient.set_shape(forward.shape())
