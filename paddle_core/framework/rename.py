"""Renaming a variable without breaking the gradient blocks that find things by its name."""

from paddle_core.core.desc import VarDesc
from paddle_core.core.errors import AlreadyExistsError
from paddle_core.core.registry import GRAD_SUFFIX


class NameInUseError(AlreadyExistsError, ValueError):
    """A variable cannot take the name of another."""


def rename_var(var: VarDesc, new_name: str | bytes) -> None:
    """Either everything is renamed, or nothing."""
    old_name = var.name()
    gradients = _inner_gradients(var)
    renamed = []
    try:
        var.block().rename_var(old_name, new_name)
        renamed.append((var, old_name))
        for gradient in gradients:
            gradient.block().rename_var(gradient.name(), var.name() + GRAD_SUFFIX)
            renamed.append((gradient, old_name + GRAD_SUFFIX))
    except AlreadyExistsError as error:
        for done, name in reversed(renamed):
            done.block().rename_var(done.name(), name)
        raise NameInUseError(str(error)) from None


def _inner_gradients(var: VarDesc) -> list[VarDesc]:
    """A loop's or a branch's gradient op exports the gradient of `x` from its block's `x@GRAD`."""
    program, name = var.block().program(), var.name()
    blocks = map(program.block, range(1, program.num_blocks()))
    found = (
        block.find_var_recursive(name + GRAD_SUFFIX)
        for block in blocks
        if block.get_forward_block_idx() >= 0 and block.find_var_recursive(name) == var
    )
    return list(dict.fromkeys(filter(None, found)))
