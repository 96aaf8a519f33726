"""Recurrent layers, and ops on sequences: packed with a LoD, or padded."""

from paddle_core.ops.sequence import arithmetic, decoding, metrics, recurrent, reductions, restructuring, rows  # noqa: F401
