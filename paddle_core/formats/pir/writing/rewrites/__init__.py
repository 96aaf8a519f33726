"""Legacy ops that have no twin, or that mean something else than their twin does in Paddle 3.3, by family."""

from paddle_core.formats.pir.writing.rewrites import (  # noqa: F401  (they fill the emitter's table)
    arithmetic,
    arrays,
    constants,
    detection,
    layers,
    quantization,
    resizing,
    tensors,
)
