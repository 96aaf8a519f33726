"""Softmax, and the norms that subtract a mean and divide by a deviation."""

__all__: list[str] = []
