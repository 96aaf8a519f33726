"""Solvers, determinants and factorisations. Where only Paddle 3 has an op or a dtype, NumPy gives the result."""

import numpy as np

from tests.ops.case import Case, complexes, f32, floats, i32, i64

square, twisted = floats(2, 3, 3) + 3 * np.eye(3, dtype="float32"), complexes(2, 3, 3) + 2 * np.eye(3, dtype="float32")
positive, singular = square @ square.swapaxes(1, 2), f32(1, 2, 2, 4).reshape(2, 2)
sides = complexes(2, 3, 2)

CASES = [
    Case("inverse", {"Input": square}, {}, "Output", grad="Input"),
    Case("inverse", {"Input": twisted}, {}, "Output", expect={"Output": np.linalg.inv(twisted)}, grad="Input"),
    Case("inverse", {"Input": singular}, {}, "Output", refused="singular"),
    Case("inverse", {"Input": floats(2, 3)}, {}, "Output", refused="must have shape"),
    *(Case("matrix_power", {"X": square}, {"n": n}, grad="X") for n in (-2, 0, 1, 5)),
    Case("matrix_power", {"X": twisted}, {"n": 2}, expect={"Out": twisted @ twisted}, grad="X"),
    Case("determinant", {"Input": square}, grad="Input"),
    Case("determinant", {"Input": singular}, grad="Input", paddle_grad=False, name="singular"),
    Case("determinant", {"Input": twisted}, expect={"Out": np.linalg.det(twisted)}, grad="Input"),
    Case("slogdeterminant", {"Input": -square}, grad="Input"),
    Case("slogdeterminant", {"Input": singular}),
    Case("slogdeterminant", {"Input": twisted}, expect={"Out": np.stack(np.linalg.slogdet(twisted))}, grad="Input"),
    Case(
        "slogdet_v2",
        {"x": np.float32([[0, 2], [1, 5]])},
        {},
        "sign logdet",
        expect={"sign": np.float32(-1), "logdet": np.log(np.float32(2))},
    ),
    Case(
        "slogdet_v2",
        {"x": np.complex64([[0, 2], [1j, 5]])},
        {},
        "sign logdet",
        expect={"sign": np.array(-1j, "complex64"), "logdet": np.array(np.log(2), "float32")},
        grad="x",
        grad_of="sign logdet",
    ),
    *(Case("solve", {"X": square, "Y": floats(*shape)}, grad="X Y") for shape in ((2, 3, 2), (3,))),
    Case("solve", {"X": square, "Y": floats(3, 2)}, grad="X Y", unknown_dims=False),
    Case("solve", {"X": square, "Y": floats(2, 3)}, grad="X Y", name="vectors"),
    Case("solve", {"X": square[0], "Y": floats(3)}, grad="X Y"),
    Case("solve", {"X": twisted, "Y": sides}, expect={"Out": np.linalg.solve(twisted, sides)}, grad="X Y"),
    Case("solve", {"X": square, "Y": floats(4, 2)}, refused="right-hand side", unknown_dims=False),
    *(
        Case(
            "triangular_solve",
            {"X": square, "Y": floats(*shape)},
            {"upper": upper, "transpose": transpose, "unitriangular": unit},
            grad="X Y",
            paddle_grad=upper and not transpose,
        )
        for shape, upper, transpose, unit in [
            ((2, 3, 2), True, False, False),
            ((2, 1, 3, 1), False, False, True),
            ((3, 2), False, True, True),
            ((3, 2), True, True, False),
        ]
    ),
    Case("triangular_solve", {"X": f32(1, 2, 0, 0).reshape(2, 2), "Y": f32(1, 1).reshape(2, 1)}, name="singular"),
    Case(
        "triangular_solve",
        {"X": twisted, "Y": sides},
        expect={"Out": np.linalg.solve(np.triu(twisted), sides)},
        grad="X Y",
    ),
    *(Case("cholesky", {"X": positive}, {"upper": upper}, grad="X", numeric_grad=False) for upper in (False, True)),
    Case("cholesky", {"X": -positive}, refused="not positive definite"),
    Case("cholesky_solve", {"X": floats(3, 2), "Y": np.tril(square)}, grad="X Y"),
    Case("cholesky_solve", {"X": floats(2, 3, 1), "Y": np.triu(square[0])}, {"upper": True}, grad="X Y"),
]

SHAPES = [(2, 4, 3), (3, 3), (2, 3, 4)]
packed, swaps = square[0], i32(3, 3, 3)
factored = ((np.tril(packed, -1) + np.eye(3, dtype="float32")) @ np.triu(packed))[[1, 2, 0]]
CASES += [
    *(Case("qr", {"X": floats(*shape)}, {}, "Q R", grad="X", grad_of="Q R", tolerance=1e-4) for shape in SHAPES),
    Case("qr", {"X": floats(4, 2)}, {"mode": "complete"}, "Q R"),
    Case("qr", {"X": floats(4, 2)}, {"mode": "r"}, "R ~Q", grad="X", paddle_grad=False),
    *(Case("lu", {"X": floats(*shape)}, {}, "Out Pivots Infos", grad="X", tolerance=1e-4) for shape in SHAPES),
    Case("lu", {"X": singular}, {}, "Out Pivots Infos"),
    Case(
        "lu",
        {"X": np.complex64([[1, 2j], [3j, 4]])},
        {"pivots": False},
        "Out Pivots",
        expect={"Out": np.complex64([[1, 2j], [3j, 10]]), "Pivots": i32(1, 2)},
        grad="X",
    ),
    *(
        Case("lu_unpack", {"X": floats(*shape), "Pivots": swaps}, {}, "Pmat L U", grad="X", grad_of="L U")
        for shape in ((4, 3), (3, 4))
    ),
    Case("lu_unpack", {"X": packed, "Pivots": i32(1, 4, 3)}, {}, "Pmat L U", refused="from 1 to 3"),
    *(
        Case(
            "lu_solve",
            {"b": sides, "lu": packed * (1 + 0j) + 1j * np.triu(packed), "pivots": swaps},
            {"trans": trans},
            "out",
            expect={"out": np.linalg.solve(matrix[None], sides)},
            grad="b lu",
        )
        for trans, matrix in {"N": factored * (1 + 1j), "T": factored.T * (1 + 1j), "C": factored.T * (1 - 1j)}.items()
    ),
]


def up_to_phase(actual, expected):
    """Each vector may be turned, and eigenvalues may come in any order."""
    for name in actual:
        ours, theirs = actual[name], expected[name]
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), name
        if name in ("U", "VH", "Eigenvectors"):
            ours, theirs = np.abs(ours), np.abs(theirs)
        if np.iscomplexobj(expected.get("Eigenvalues", expected.get("Out"))):
            ours, theirs = (np.sort(each.real + np.pi * each.imag) for each in (ours, theirs))
        np.testing.assert_allclose(ours, theirs, 1e-4, 1e-4, err_msg=name)


def spectral(op, x, outputs, attrs=None, **options):
    return Case(op, {"X": x}, attrs or {}, outputs, compare=up_to_phase, **options)


# test_factor_gradients.py checks the eigen ops against finite differences.
EIGEN = "Eigenvalues Eigenvectors"
tall, diagonal = floats(2, 4, 3), np.diag(f32(3, 1, 2))
CASES += [
    *(spectral("svd", floats(*shape), "U S VH", grad="X", grad_of="U S VH", paddle_grad=False) for shape in SHAPES),
    spectral("svd", floats(3, 2), "U S VH", {"full_matrices": True}, grad="X", grad_of="S", paddle_grad=False),
    spectral("svd", f32(1, np.inf).reshape(1, 2), "U S VH", refused="NaN or infinity"),
    Case("svdvals", {"x": tall}, {}, "s", expect={"s": np.linalg.svd(tall)[1]}, grad="x"),
    *(spectral("eigh", x, EIGEN, {"UPLO": side}) for x, side in ((square, "L"), (twisted, "U"))),
    *(spectral("eigvalsh", x, EIGEN, {"UPLO": side}) for x, side in ((square, "U"), (twisted, "L"))),
    # Every LAPACK gives a diagonal matrix the same vectors.
    spectral("eig", diagonal.astype("complex64"), EIGEN, grad="X", grad_of=EIGEN, numeric_grad=False),
    spectral("eigh", diagonal, EIGEN, grad="X", grad_of=EIGEN, numeric_grad=False),
    spectral("eigvalsh", diagonal, EIGEN, grad="X", paddle_grad=False),
    spectral("eigvalsh", positive, "Eigenvalues ~Eigenvectors", {"is_test": True}),
    *(spectral("eig", x, EIGEN) for x in (floats(2, 3, 3), twisted, positive)),
    *(spectral("eigvals", x, "Out") for x in (floats(2, 3, 3), twisted)),
]

graded = np.stack([np.diag(f32(4, -1, 1e-2)), np.diag(f32(2, 1e-9, 0))])
LEAST_SQUARES = "Solution Residuals Rank SingularValues"
CASES += [
    Case("matrix_rank", {"X": graded}),
    Case("matrix_rank", {"X": graded}, {"tol": 0.5, "use_default_tol": False, "hermitian": True}),
    Case("matrix_rank", {"X": graded, "TolTensor": f32(0.1, 1.5, 3).reshape(3, 1)}, {"use_default_tol": False}),
    Case("matrix_rank_atol_rtol", {"x": graded, "atol": f32(0)}, {}, "out", expect={"out": i64(3, 1)}),
    Case("matrix_rank_atol_rtol", {"x": graded, "atol": f32(1e-12)}, {}, "out", expect={"out": i64(3, 2)}),
    Case(
        "matrix_rank_atol_rtol", {"x": graded, "atol": f32(0), "rtol": f32(0.1)}, {}, "out", expect={"out": i64(2, 1)}
    ),
    Case("lstsq", {"X": tall, "Y": floats(2, 4, 2)}, {"driver": "gelsd", "rcond": 1e-6}, LEAST_SQUARES),
    Case(
        "lstsq", {"X": floats(2, 4), "Y": floats(2, 3)}, {"driver": "gelsy", "rcond": 1e-6}, "Solution ~Residuals Rank"
    ),
    Case("lstsq", {"X": floats(4, 2), "Y": floats(4, 1)}, {"driver": "gels"}, "Solution Residuals"),
    Case("lstsq", {"X": np.ones((3, 2), "f4"), "Y": floats(3, 1)}, {"driver": "gelss", "rcond": 1e-5}, LEAST_SQUARES),
    Case(
        "lstsq",
        {"X": np.ones((3, 2), "f4"), "Y": f32(1, 2, 3).reshape(3, 1)},
        {"driver": "gelsd", "rcond": 1e-5, "full_rank_residuals": True},
        "Solution Residuals",
        expect={"Solution": np.ones((2, 1), "f4"), "Residuals": f32()},
    ),
]
