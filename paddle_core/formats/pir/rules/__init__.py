"""Rules for the PIR ops that take more than a line of `table`. Each gives its op's results."""

from paddle_core.formats.pir.rules import arithmetic, arrays, constants, gathering, indexing, layers, reductions  # noqa: F401
from paddle_core.formats.pir.rules.registry import RULES

__all__ = ["RULES"]
