"""Optimisers, losses, dropout, random tensors, and the gradients of arrays, selections and `rnn`."""
