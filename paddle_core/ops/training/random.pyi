"""Dropout, and the ops that draw random tensors."""
