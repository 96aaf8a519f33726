"""Einsum, Kronecker, cross, bilinear and chained products, and the trace."""

import numpy as np

from tests.ops.case import Case, complexes, floats, ints


def einsum(equation, *shapes, make=floats, **options):
    outputs = f"Out ~InnerCache*{len(shapes)} ~XShape*{len(shapes)}"
    return Case("einsum", {"Operands": [make(*shape) for shape in shapes]}, {"equation": equation}, outputs, **options)


x, z, w = floats(2, 3), complexes(2, 3), complexes(2, 3)
CASES = [
    einsum("ij,jk->ik", (2, 3), (3, 4), grad="Operands"),
    einsum("ij,jk->ik", (2, 3), (3, 4), make=complexes, grad="Operands", paddle_grad=False),
    einsum("bhqd,bhkd->bhqk", (2, 2, 3, 4), (2, 2, 5, 4), grad="Operands"),
    einsum("...ij,...j->...i", (2, 3, 4), (2, 4), grad="Operands"),
    einsum("ij,k->i", (2, 3), (4,), grad="Operands"),
    einsum("ii->i", (3, 3), grad="Operands"),
    einsum("ijk->kj", (2, 3, 4), grad="Operands"),
    einsum("ij,jk->ik", (2, 3), (4, 4), refused="do not broadcast"),
    einsum("ij->iz", (2, 3), refused="must name axes"),
    einsum("ijk->i", (2, 3), refused="does not fit"),
    Case(
        "bilinear_tensor_product",
        {"X": x, "Y": floats(2, 4), "Weight": floats(5, 3, 4), "Bias": floats(1, 5)},
        grad="X Y Weight Bias",
    ),
    Case("kron", {"X": x, "Y": floats(2, 1, 2)}, grad="X Y"),
    Case("kron", {"X": z, "Y": complexes(2)}, grad="X Y"),
    Case("kron", {"X": floats(), "Y": floats()}, grad="X Y"),
    Case("cross", {"X": x, "Y": floats(2, 3)}, grad="X Y"),
    Case("cross", {"X": ints(3, 3), "Y": ints(3, 3)}, {"dim": -1}),
    Case("cross", {"X": z, "Y": w}, expect={"Out": np.cross(z, w)}, grad="X Y"),
    Case("kron", {"X": x, "Y": w}, grad="X Y", name="real-x"),
    einsum("ij,jk->iki", (2, 3), (3, 4), grad="Operands"),
    Case("trace", {"Input": floats(2, 3, 4)}, {"offset": 1, "axis1": 2, "axis2": 1}, grad="Input"),
    Case("trace", {"Input": complexes(4, 2, 3)}, {"offset": -2, "axis1": 0, "axis2": -1}, grad="Input"),
    Case("trace", {"Input": x}, {"offset": 5}, grad="Input"),
    Case("trace", {"Input": ints(3, 3, dtype="int32")}),
    Case("multi_dot", {"X": [x, floats(3, 4), floats(4)]}, grad="X"),
    Case("multi_dot", {"X": [floats(2), x, floats(3, 4), floats(4, 2)]}, grad="X"),
]
