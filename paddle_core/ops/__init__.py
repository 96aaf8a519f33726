"""The built-in ops. Importing a family adds it to the op table."""

from paddle_core.core.registry import defining_builtins

with defining_builtins():
    from paddle_core.ops import control, linear, math, sequence, tensor, training, vision

__all__ = ["control", "linear", "math", "sequence", "tensor", "training", "vision"]
