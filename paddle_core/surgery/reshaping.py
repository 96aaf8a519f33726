"""Fixing or freeing the dimensions of a model's inputs."""

from collections.abc import Mapping, Sequence
from operator import index

from paddle_core.core.errors import InvalidArgumentError, WrongTypeError
from paddle_core.core.vartype import VarType
from paddle_core.framework.declare import dims_of
from paddle_core.framework.variable import Variable
from paddle_core.surgery.freeing import free_dims
from paddle_core.surgery.parts import Parts, copy_weights, name_of, no_such_name
from paddle_core.surgery.propagation import Propagation


def reshape(parts: Parts, shapes: Mapping[str, Sequence[int | None]]) -> Parts:
    """Declares the inputs anew, with -1 or None for a free dimension, and all that follows from them."""
    if not isinstance(shapes, Mapping):
        raise WrongTypeError(f"reshape takes a dict from input names to shapes, not {type(shapes).__name__}")
    program = parts.program.clone()
    root = program.global_block()
    wanted = {}
    for name, shape in shapes.items():
        if name_of(name) not in parts.feed_names:
            raise no_such_name(name_of(name), "input", parts.feed_names)
        var = root.var(name_of(name))
        wanted[var.desc] = _checked_dims(var, shape)
    free_dims(program.desc, parts.scope, wanted)
    for desc, dims in wanted.items():
        desc.set_shape(dims)
        desc.set_need_check_feed(True)  # these dims were chosen, so they are no stale hint
    known = Propagation(program.desc, parts.scope)
    if known.refusal is not None:
        raise InvalidArgumentError(f"the model cannot take these shapes: {known.refusal}")
    inputs = {root.var(name).desc for name in parts.feed_names}
    for desc, spec in known.specs.items():
        if desc not in inputs and desc.type() == VarType.DENSE_TENSOR and not desc.persistable():
            desc.set_shape(spec.shape)
            desc.set_dtype(spec.dtype)
    return Parts(program, copy_weights(program, parts.scope), parts.feed_names, parts.fetch_names)


def _checked_dims(var: Variable, shape: Sequence[int | None]) -> list[int]:
    try:
        dims = [index(dim) for dim in dims_of(shape)]
    except TypeError:
        raise WrongTypeError(f"the shape of {var.name!r} must be a list of integers, not {shape!r:.80}") from None
    if min(dims, default=0) < -1:
        raise InvalidArgumentError(
            f"the shape of {var.name!r} is {dims}; a dimension is a size, or -1 to leave it free"
        )
    if var.shape and len(dims) != var.ndim:
        raise InvalidArgumentError(f"input {var.name!r} is {list(var.shape)}, of rank {var.ndim}; it cannot be {dims}")
    return dims
