"""Optimisers, losses, dropout, random tensors, and the gradients of arrays, selections and `rnn`."""

from paddle_core.ops.training import flow_gradients, losses, random, rnn_gradient, softmax_loss, updates

__all__ = ["flow_gradients", "losses", "random", "rnn_gradient", "softmax_loss", "updates"]
