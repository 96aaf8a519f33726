"""Ops that create, move, index, search and pad tensors."""
