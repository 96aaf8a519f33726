"""Arithmetic in plain C, for each instruction set, and the thread pool."""
