"""Weights that are stored by name: .pdparams and .pdopt pickles, and safetensors."""

import os

import numpy as np

from paddle_core.core.desc import ProgramDesc
from paddle_core.core.errors import FormatError
from paddle_core.core.op_values import Array
from paddle_core.core.scope import Scope
from paddle_core.core.vartype import VarType, element_type
from paddle_core.formats.files import Source, StrPath, as_path, from_file, is_file
from paddle_core.formats.pickles import read_pickled_arrays, read_structured_names
from paddle_core.formats.safetensors import read_safetensors
from paddle_core.formats.sniff import Kind, identify, wrong_kind
from paddle_core.formats.weight_files import held_dtype, widened
from paddle_core.formats.weights import Declared, listing, mismatch
from paddle_core.graph.blocks import all_blocks
from paddle_core.graph.op_role import OpRole, has_role


def read_state_dict(path: StrPath) -> dict[str, Array]:
    with from_file(as_path(path, "the state dict's path")) as source:
        return _read(source)[0]


def read_named_weights(source: Source, program: ProgramDesc, declared: Declared, program_file: str | None) -> Scope:
    arrays, scope = _by_program_name(source, program_file), Scope()
    if source.path and not arrays.keys() >= declared.keys():
        optimizer_file = os.path.splitext(source.path)[0] + ".pdopt"  # the other half of a paddle.static.save
        if is_file(optimizer_file):
            with from_file(optimizer_file) as optimizer_state:
                arrays = _read(optimizer_state)[0] | arrays
    if missing := declared.keys() - arrays.keys():
        missing -= _optimizer_state(program)  # the model can still be inspected, and cut down to its forward pass
    if missing:
        raise FormatError(
            f"{source.label} lacks the weights {listing(sorted(missing))}, and holds {listing(arrays) or 'none'}. "
            "If it is this model's, read it with formats.load_state_dict and assign each array to model.weights."
        )
    arrays = {name: arrays[name] for name in declared if name in arrays}  # so that each goes once it is copied
    for name, variable in declared.items():
        if (array := arrays.pop(name, None)) is None:
            continue
        if variable.type() != VarType.DENSE_TENSOR:
            raise FormatError(f"{source.label} holds only dense tensors, and {name!r} is a {variable.type().name}")
        as_bits = array.dtype == np.uint16 and variable.dtype() != VarType.UINT16
        stored = VarType.BF16 if as_bits else element_type(array.dtype)
        dtype = held_dtype(variable, stored)
        if difference := mismatch(variable, dtype, array.shape):
            raise FormatError(f"{source.label}, weight {name!r}: {difference}")
        if dtype != stored:
            array = widened(array.astype(array.dtype.newbyteorder("=")), stored)
        elif dtype == VarType.BOOL:
            array = array.view(np.uint8) != 0  # C code may assume that a bool is 0 or 1
        scope.var(name).get_tensor()._allocate(array.shape, dtype)[...] = array
    return scope


def _read(source: Source) -> tuple[dict[str, Array], dict[str, str]]:
    """The arrays, and for those that have one, the name in the program."""
    kind = identify(source)
    if kind == Kind.SAFETENSORS:
        return read_safetensors(source), {}
    if kind == Kind.PICKLE:
        return read_pickled_arrays(source)
    raise wrong_kind(source, kind, "a state dict")


def _by_program_name(source: Source, program_file: str | None) -> dict[str, Array]:
    """A layer's state dict has keys such as `head.weight`, where its program has `linear_0.w_0`.

    The numbers in the latter depend on the order in which a process made its layers. So the notes that jit.save left
    beside the program count for more than those in the state dict.
    """
    arrays, program_names = _read(source)
    renamed = {name: arrays[key] for key, name in program_names.items() if key in arrays}
    notes_file = program_file and os.path.splitext(program_file)[0] + ".pdiparams.info"
    if notes_file and is_file(notes_file):
        with from_file(notes_file) as notes:
            renamed |= {name: arrays[key] for name, key in read_structured_names(notes).items() if key in arrays}
    return arrays | renamed


def _optimizer_state(program: ProgramDesc) -> set[str]:
    """The variables that only an optimiser reads."""
    for_updates: set[str] = set()
    for_others: set[str] = set()
    for block in all_blocks(program):
        for op in block.all_ops():
            names = for_updates if has_role(op, OpRole.Optimize | OpRole.LRSched) else for_others
            names.update(op.input_arg_names(with_attr_var=True))
    return for_updates - for_others
