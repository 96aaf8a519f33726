"""The built-in ops. Importing a family adds it to the op table."""

from paddle_core.core.registry import define_op, defining_builtins, numpy_op

with defining_builtins():
    from paddle_core.ops import control, linear, math, sequence, tensor, training, vision

__all__ = ["control", "define_op", "linear", "math", "numpy_op", "sequence", "tensor", "training", "vision"]
