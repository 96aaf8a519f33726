"""Nearest, linear and cubic interpolation over one to three axes."""

METHODS: tuple[str, ...]
MAX_CONCAT_PARTS: int
RESIZE_TYPES: list[str]
