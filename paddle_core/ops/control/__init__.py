"""Control flow, feed and fetch, and tensor arrays."""

from paddle_core.ops.control import arrays, assertion, blocks, gradients, layout, printing, selection, stacking

__all__ = ["arrays", "assertion", "blocks", "gradients", "layout", "printing", "selection", "stacking"]
