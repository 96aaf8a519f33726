"""Model surgery. Each function takes a model's Parts and returns new ones that share nothing with them."""

from paddle_core.surgery.cutting import extract
from paddle_core.surgery.deploying import for_inference, has_optimizer
from paddle_core.surgery.parts import Parts
from paddle_core.surgery.renaming import rename
from paddle_core.surgery.reshaping import reshape
from paddle_core.surgery.simplifying import simplify

__all__ = ["Parts", "extract", "for_inference", "has_optimizer", "rename", "reshape", "simplify"]
