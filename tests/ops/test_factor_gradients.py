"""Gradients through the factors of a matrix, by losses that their arbitrary phases do not change."""

from itertools import product

import numpy as np
import pytest

from paddle_core import framework
from paddle_core.core.desc import ProgramDesc
from tests.ops.case import complexes, floats
from tests.ops.harness import on_core

STEP = 1e-6


def hermitian(x):
    return x + x.swapaxes(-1, -2).conj()


def check_gradient(ops, x, direction):
    """`ops` lead from `x` to a real `y`."""
    desc = ProgramDesc()
    on_core.declare(desc.block(0), "x", x)
    for type, inputs, outputs, *attrs in ops:
        slots = ({slot: names.split() for slot, names in side.items()} for side in (inputs, outputs))
        on_core.append_op(desc.block(0), type, *slots, dict(*attrs)).infer_shape(desc.block(0))
    weight = floats(*on_core.run(desc, {"x": x}, ["y"])["y"].shape, dtype="float64", seed=0)
    above, below = (on_core.run(desc, {"x": x + sign * STEP * direction}, ["y"])["y"] for sign in (1, -1))

    on_core.declare(desc.block(0), "weight", weight)
    program = framework.Program.parse_from_string(desc.serialize_to_string())
    var = program.global_block().var
    (gradient,) = framework.gradients([var("y")], [var("x")], [var("weight")])
    actual = on_core.run(program, {"x": x, "weight": weight}, [gradient.name])[gradient.name]
    assert actual.dtype == x.dtype
    assert np.vdot(actual, direction).real == pytest.approx(np.sum((above - below) * weight) / (2 * STEP), rel=1e-5)


def matrices(dtype, *shape):
    return ((complexes if dtype == "complex128" else floats)(*shape, dtype=dtype, seed=seed) for seed in (1, 2))


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize(("op", "used"), [*product(("eig", "eigh"), ("values", "vectors")), ("eigvalsh", "values")])
def test_eigen(op, used, dtype):
    x, direction = map(np.asarray if op == "eig" else hermitian, matrices(dtype, 2, 3, 3))
    ops = [(op, {"X": "x"}, {"Eigenvalues": "values", "Eigenvectors": "vectors"}), ("abs", {"X": used}, {"Out": "y"})]
    check_gradient(ops, x, direction)


@pytest.mark.parametrize("shape", [(4, 3), (3, 4)])
def test_complex_svd(shape):
    ops = [
        ("svd", {"X": "x"}, {"U": "u", "S": "s", "VH": "vh"}),
        ("einsum", {"Operands": "u vh"}, {"Out": "polar"}, {"equation": "ij,jk->ik"}),
        ("imag", {"X": "polar"}, {"Out": "y"}),
    ]
    check_gradient(ops, *matrices("complex128", *shape))


@pytest.mark.parametrize("shape", [(4, 3), (3, 4)])
@pytest.mark.parametrize("used", ["q", "r"])
def test_complex_qr(used, shape):
    ops = [("qr", {"X": "x"}, {"Q": "q", "R": "r"}), ("imag", {"X": used}, {"Out": "y"})]
    check_gradient(ops, *matrices("complex128", *shape))
