"""Giving a Program a new desc while its variables keep their Python side."""

from __future__ import annotations

from copy import deepcopy
from typing import TYPE_CHECKING, Any

from paddle_core.core.desc import ProgramDesc, VarDesc
from paddle_core.core.errors import WrongTypeError
from paddle_core.framework.declare import tensor_fields
from paddle_core.framework.prune import all_blocks
from paddle_core.framework.state import block_key
from paddle_core.framework.variable import PARAMETER_ATTRIBUTES, Parameter, Variable

if TYPE_CHECKING:
    from paddle_core.framework.program import Program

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
    old_blocks = [
        {var.name(): (var._serial, var.is_parameter(), var.stop_gradient()) for var in block._stored_vars()}
        for block in all_blocks(program.desc)
    ]
    program.desc._assign(desc)
    old_state, old_views = program._state, program._views
    block_keys = [block_key(index) for index in range(program.num_blocks)]
    state = program._state = {key: old_state[key] for key in block_keys if key in old_state}
    views = program._views = {key: old_views[key] for key in block_keys if key in old_views}
    for block in all_blocks(program.desc):
        old_vars = old_blocks[block.id] if block.id < len(old_blocks) else {}
        for var in block._stored_vars():
            serial, is_parameter, stop_gradient = old_vars.get(var.name()) or (0, var.is_parameter(), False)
            if var.is_parameter() != is_parameter:
                var.set_is_parameter(is_parameter)
            if is_parameter and not var.persistable():
                var.set_persistable(True)
            if serial and var.stop_gradient() != stop_gradient:
                var.set_stop_gradient(stop_gradient)
            if serial in old_state:
                state[var._serial] = old_state[serial]
                view = old_views[serial]() if serial in old_views else None
                if view is not None:
                    view.desc = var
                    views[var._serial] = old_views[serial]
    if program.current_block_idx >= program.num_blocks:
        program.current_block_idx = 0


def _check_desc(desc: ProgramDesc) -> None:
    if not isinstance(desc, ProgramDesc):
        raise WrongTypeError(f"expected a ProgramDesc, not {type(desc).__name__}")
