"""Softmax, and the norms that subtract a mean and divide by a deviation."""
