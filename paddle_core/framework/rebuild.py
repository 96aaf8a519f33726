"""Giving a Program a new desc while its variables keep their Python side."""

from __future__ import annotations

from copy import deepcopy
from typing import TYPE_CHECKING, Any

from paddle_core.core.desc import BlockDesc, ProgramDesc, VarDesc
from paddle_core.core.errors import WrongTypeError
from paddle_core.framework.declare import tensor_fields
from paddle_core.framework.state import block_key
from paddle_core.framework.variable import PARAMETER_ATTRIBUTES, Parameter, Variable
from paddle_core.graph.blocks import all_blocks

if TYPE_CHECKING:
    from paddle_core.framework.program import Program

_OldVars = dict[str, tuple[int, bool, bool]]  # by name: serial, is_parameter and stop_gradient

_VARIABLE_DEFAULTS = {"error_clip": None, "stop_gradient": False, "is_data": False, "belong_to_optimizer": False}


def find_var_class_kwargs(program: Program, desc: ProgramDesc) -> list[list[dict[str, Any]]]:
    _check_desc(desc)
    shared = {id(program): program}  # an attribute may hold a Variable, whose program must not be copied
    result = []
    for block in all_blocks(desc):
        old_vars = dict(program.block(block.id).vars.items()) if block.id < program.num_blocks else {}
        result.append([_class_and_kwargs(var, old_vars.get(var.name()), shared) for var in block.all_vars()])
    return result


def _class_and_kwargs(new: VarDesc, old: Variable | None, shared: dict[int, Any]) -> dict[str, Any]:
    kwargs = {"type": new.type(), "name": new.name(), "need_check_feed": new.need_check_feed(), **tensor_fields(new)}
    kept = {name: getattr(old, name, default) for name, default in _VARIABLE_DEFAULTS.items()}
    is_parameter = new.is_parameter() if old is None else old.is_parameter
    if is_parameter:
        defaults = object.__new__(Parameter)
        kept |= {name: getattr(old, name, getattr(defaults, name)) for name in PARAMETER_ATTRIBUTES}
        kept["is_parameter"] = True
    else:
        kept["persistable"] = new.persistable()
    return {"class": Parameter if is_parameter else Variable, "kwargs": kwargs | deepcopy(kept, dict(shared))}


def rebuild_from_desc(program: Program, desc: ProgramDesc) -> None:
    _check_desc(desc)
    old_blocks = _old_vars(program.desc)
    program.desc._assign(desc)
    _carry_over(program, old_blocks, restore_flags=True)


def switch_desc(program: Program, desc: ProgramDesc) -> None:
    """Unlike a rebuild, this neither copies nor edits `desc`."""
    _check_desc(desc)
    if desc is not program.desc:
        old_blocks = _old_vars(program.desc)
        program._desc = desc
        _carry_over(program, old_blocks, restore_flags=False)


def _old_vars(desc: ProgramDesc) -> list[_OldVars]:
    return [
        {var.name(): (var._serial, var.is_parameter(), var.stop_gradient()) for var in block._stored_vars()}
        for block in all_blocks(desc)
    ]


def _carry_over(program: Program, old_blocks: list[_OldVars], restore_flags: bool) -> None:
    """Moves the Python side, and the views that are in use, to the variables that the program has now."""
    old_state, old_views = program._state, program._views
    state, views = program._state, program._views = {}, {}

    def move(old_key: int, key: int, desc: BlockDesc | VarDesc) -> None:
        state[key] = old_state[old_key]
        view = old_views[old_key]() if old_key in old_views else None
        if view is not None:
            view.desc = desc
            views[key] = old_views[old_key]

    for block in all_blocks(program.desc):
        if (key := block_key(block.id)) in old_state:
            move(key, key, block)
        old_vars = old_blocks[block.id] if block.id < len(old_blocks) else {}
        for var in block._stored_vars():
            serial, is_parameter, stop_gradient = old_vars.get(var.name()) or (0, var.is_parameter(), False)
            if restore_flags:
                if var.is_parameter() != is_parameter:
                    var.set_is_parameter(is_parameter)
                if is_parameter and not var.persistable():
                    var.set_persistable(True)
                if serial and var.stop_gradient() != stop_gradient:
                    var.set_stop_gradient(stop_gradient)
            if serial in old_state:
                move(serial, var._serial, var)
    if program.current_block_idx >= program.num_blocks:
        program.current_block_idx = 0


def _check_desc(desc: ProgramDesc) -> None:
    if not isinstance(desc, ProgramDesc):
        raise WrongTypeError(f"expected a ProgramDesc, not {type(desc).__name__}")
