"""The gradients that pass between a gradient block and the block around it."""

from typing import NamedTuple


class Incoming(NamedTuple):
    """A gradient that enters a gradient block."""

    outer: int
    inner: int
    like: int  # the variable whose gradient it is, which gives the shape of its zeros


class Export(NamedTuple):
    """A gradient that leaves a gradient block."""

    inner: int
    outer: int
    inner_like: int | None  # only if it is carried
    outer_like: int
    carrier: Incoming | None  # the gradient that it replaces at each iteration; None to sum it over the iterations
