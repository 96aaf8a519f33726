"""Optimisers, losses, dropout, random tensors, and the gradients of arrays and selections."""

from paddle_core.ops.training import flow_gradients, losses, random, softmax_loss, updates

__all__ = ["flow_gradients", "losses", "random", "softmax_loss", "updates"]
