"""Keeps the shape [1] that a scalar had before Paddle 2.5, wherever a 0-D tensor would give another result.

Most such scalars only become an element of a shape, an index or an operand that is broadcast. Those are left alone.
"""

from collections.abc import Collection, Sequence
from functools import partial

from paddle_core.core.desc import BlockDesc, OpDesc
from paddle_core.core.errors import PaddleCoreError
from paddle_core.core.op_values import TensorSpec
from paddle_core.core.registry import find_op
from paddle_core.core.vartype import element_type
from paddle_core.formats.splicing import Splicer
from paddle_core.graph.binding import declared_spec
from paddle_core.graph.shapes import infer_outputs
from paddle_core.ops.shape_rules import shapes_agree

Source = tuple[OpDesc, str]  # an op, and its output that was [1] and is now 0-D

_KEEP_THE_RANK = ("fetch", "write_to_array", "select_input")  # of their input X, where no shape rule shows it


def keep_one_dim(ops: Sequence[OpDesc], source_types: Collection[str], has_loops: bool) -> None:
    scalars: dict[str, dict[Source, None]] = {}  # the variables that would be 0-D, and because of what
    needed: dict[Source, None] = {}
    for _ in range(2 if has_loops else 1):  # a loop may read what a later op writes
        for op in ops:
            causes = {source: None for name in op.input_arg_names() for source in scalars.get(name, ())}
            if op.type() in _KEEP_THE_RANK:
                needed.update((source, None) for name in op.inputs().get("X", ()) for source in scalars.get(name, ()))
            elif (causes or op.type() in source_types) and not _follow(op, causes, scalars):
                needed.update(causes)
    for op, name in needed:
        convert_to_declared(op, name)


def _follow(op: OpDesc, causes: dict[Source, None], scalars: dict[str, dict[Source, None]]) -> bool:
    """Note which outputs become 0-D. False if the scalars among its inputs change more than that."""
    block = op.block()
    if not causes and not any(_shape(block, name) == (1,) for name in op.output_arg_names()):
        return True
    then = _inferred(op, ())
    now = _inferred(op, scalars) if causes else then
    if then is None or now is None:
        return then is None
    for name, spec in now.items():
        old = then.get(name, spec).shape
        if spec.shape == () and _shape(block, name) == (1,):
            scalars.setdefault(name, {}).update(causes if old else {(op, name): None})
        elif not shapes_agree(spec.shape, old) and name not in op.outputs().get("XShape", ()):
            return False
    return True


def _shape(block: BlockDesc, name: str) -> tuple[int, ...] | None:
    spec = declared_spec(block.find_var_recursive(name))
    return None if spec is None else spec.shape


def _lookup(block: BlockDesc, scalars: Collection[str], name: str) -> TensorSpec | None:
    spec = declared_spec(block.find_var_recursive(name))
    return spec._replace(shape=()) if spec is not None and name in scalars else spec


def _inferred(op: OpDesc, scalars: Collection[str]) -> dict[str, TensorSpec] | None:
    """The outputs, if these variables are 0-D and the rest as declared. None if the op would fail."""
    try:
        return None if find_op(op.type()) is None else infer_outputs(op, partial(_lookup, op.block(), scalars))
    except PaddleCoreError:
        return None


def convert_to_declared(op: OpDesc, name: str) -> None:
    """Add ops that give an output its declared dtype, or its declared shape if that has one dim of 1 more or less."""
    block = op.block()
    ours, theirs = (_inferred(op, ()) or {}).get(name), declared_spec(block.find_var_recursive(name))
    if ours is None or theirs is None:
        return
    reshapes = abs(len(ours.shape) - len(theirs.shape)) == 1 and theirs.shape.count(-1) <= 1
    if not reshapes and ours.dtype == theirs.dtype:
        return
    emit = Splicer(op)
    emit.position += 1
    computed = emit.temporary(name)
    block.var(computed).set_dtype(ours.dtype)
    block.var(computed).set_shape(list(ours.shape))
    op._rename_output(name, computed)
    if reshapes:
        outputs = {"Out": [name], "XShape": [emit.temporary()]}
        emit.append("reshape2", {"X": [emit.cast(computed, emit.dtype(name))]}, outputs, {"shape": list(theirs.shape)})
    else:
        dtypes = {"in_dtype": int(element_type(ours.dtype)), "out_dtype": int(element_type(theirs.dtype))}
        emit.append("cast", {"X": [computed]}, {"Out": [name]}, dtypes)
