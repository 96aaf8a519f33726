"""Control flow, feed and fetch, and tensor arrays."""

from paddle_core.ops.control import arrays, blocks, gradients, layout, printing, selection, stacking

__all__ = ["arrays", "blocks", "gradients", "layout", "printing", "selection", "stacking"]
