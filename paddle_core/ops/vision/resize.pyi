"""Nearest, linear and cubic interpolation over one to three axes."""

METHODS: tuple[str, ...]
method: str
