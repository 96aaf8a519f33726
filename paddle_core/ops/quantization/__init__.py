"""Ops that round tensors to the levels of a few bits, and turn levels back into values."""
