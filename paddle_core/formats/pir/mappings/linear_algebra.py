"""Decompositions, solvers and the rarer products."""

from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.builder import Builder
from paddle_core.formats.pir.records import (
    BOOL,
    FLOAT,
    INT,
    OUTPUT,
    STR,
    XY,
    Call,
    Mutable,
    Names,
    Results,
    Twin,
    X,
    adapts,
    twin,
)
from paddle_core.formats.pir.twins import emit_twin

_EIGEN = ("Eigenvalues", "Eigenvectors")

twin("cholesky", upper=BOOL)
twin("cholesky_solve", XY, upper=BOOL)
twin("cross", XY, axis=INT.to("dim"))
twin(Names("det", "determinant"), ("Input",))
twin("eig", X, _EIGEN)
twin("eigh", X, _EIGEN, UPLO=STR)
twin("eigvals")
twin("eigvalsh", X, _EIGEN, uplo=STR.to("UPLO"), is_test=BOOL)
twin("inverse", ("Input",), OUTPUT)
twin("kron", XY)
twin(
    "lstsq",
    ("X", "Y", Mutable("rcond", "real")),
    ("Solution", "Residuals", "Rank", "SingularValues"),
    driver=STR,
)
twin("lu", X, ("Out", "Pivots", "Infos"), pivot=BOOL.to("pivots"))
twin("lu_solve", ("b", "lu", "pivots"), ("out",), trans=STR)
twin("lu_unpack", ("X", "Pivots"), ("Pmat", "L", "U"), unpack_ludata=BOOL, unpack_pivots=BOOL)
twin("matrix_power", n=INT)
twin("multi_dot")
twin("qr", X, ("Q", "R"), mode=STR)
twin(Names("slogdet", "slogdeterminant"), ("Input",))
twin("slogdet_v2", ("x",), ("sign", "logdet"))
twin("solve", XY)
twin("svd", X, ("U", "S", "VH"), full_matrices=BOOL)
twin("svdvals", ("x",), ("s",))
twin("triangular_solve", XY, upper=BOOL, transpose=BOOL, unitriangular=BOOL)


@adapts(
    twin("matrix_rank", tol=FLOAT, use_default_tol=BOOL, hermitian=BOOL),
    twin(Names("matrix_rank_tol", "matrix_rank"), ("X", "TolTensor"), use_default_tol=BOOL, hermitian=BOOL),
    twin("matrix_rank_atol_rtol", ("x", "atol", "rtol"), ("out",), hermitian=BOOL),
)
def _matrix_rank(builder: Builder, call: Call, record: Twin) -> Results:
    """The file declares the rank in the matrix's dtype, but Paddle gives an int64."""
    call.results[0] = call.like._replace(dtype=VarType.INT64)
    return emit_twin(builder, call, record)
