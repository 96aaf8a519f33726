"""Bessel, polygamma and incomplete gamma functions."""

import math

import numpy as np

from tests.ops.case import Case, f32


def f64(*values):
    return np.array(values, "float64")


def gammaincc(a, x, expected, **options):
    return Case("gammaincc", {"x": f64(*a), "y": f64(*x)}, {}, "out", expect={"out": f64(*expected)}, **options)


def poisson_tail(count, mean):
    """The incomplete gamma function of a whole number is a Poisson distribution's."""
    return math.fsum(math.exp(k * math.log(mean) - mean - math.lgamma(k + 1)) for k in range(count))


CASES = [
    Case(op, {"x": x}, {}, "out", grad="x")
    for op in ("i0", "i0e", "i1", "i1e")
    for x in (f32(-3, 0.5, 2, 7), f64(-40, -19.9, 1e-3, 12, 20.1))
]
CASES += [
    *(Case(op, {"x": f32(0)}, {}, "out", grad="x", name="zero") for op in ("i1", "i1e")),
    Case("i0e", {"x": f64(0, 1e3, np.inf)}, {}, "out"),
    *(Case("polygamma", {"x": f64(-2.3, -0.5, 0.3, 1, 7, 40)}, {"n": n}, "out", grad="x") for n in (1, 2, 5)),
    Case("polygamma", {"x": f32(-1, 0, np.nan)}, {"n": 2}, "out"),
    Case("polygamma", {"x": f32(1)}, {"n": 0}, "out", expect={"out": f32(-np.euler_gamma)}),
    Case("polygamma", {"x": f32(1)}, {"n": -1}, "out", refused="from 0 to 170"),
    gammaincc(
        (1, 0.5, 0.5, 3), (2, 0.25, 4, 2), (math.exp(-2), math.erfc(0.5), math.erfc(2), 5 / math.e**2), grad="x y"
    ),
    gammaincc((900, 900), (880, 950), (poisson_tail(900, 880), poisson_tail(900, 950))),
    gammaincc((4e6,), (4e6,), (0.5 - 1 / (3 * math.sqrt(2 * math.pi * 4e6)),), name="large"),
    gammaincc((0, 2, 2, -1, 0), (1, 0, np.inf, 1, 0), (0, 1, 0, np.nan, np.nan), name="edges"),
]
