"""Functions that build programs, named as in `paddle.static`."""

__all__: list[str] = []
