import numpy as np

from tests.ops.case import Case, Lod, complexes, floats, ints, tensor

START, LEFT, RIGHT = floats(3, 1, seed=1), floats(2, 3, 4, seed=1), floats(2, 4, 5, seed=1)


def product(op, x, y, dtype="float32", options=None, **attrs):
    options = options if options is not None else {"grad": "X Y"}
    return Case(op, {"X": tensor(*x, dtype=dtype), "Y": tensor(*y, dtype=dtype)}, attrs, **options)


CASES = [
    product("matmul_v2", (3, 5), (5, 4)),
    product("matmul_v2", (5, 3), (5, 4), trans_x=True),
    product("matmul_v2", (3, 5), (4, 5), trans_y=True),
    product("matmul_v2", (2, 5, 3), (2, 4, 5), trans_x=True, trans_y=True),
    product("matmul_v2", (2, 3, 5), (5, 4)),
    product("matmul_v2", (2, 5, 3), (5, 4), trans_x=True),
    product("matmul_v2", (3, 5), (2, 5, 4)),
    product("matmul_v2", (2, 1, 3, 5), (3, 5, 2), options={"grad": "X Y", "paddle_grad": False}),
    product("matmul_v2", (19,), (19,)),
    product("matmul_v2", (5,), (2, 5, 3)),
    product("matmul_v2", (5,), (2, 3, 5), trans_y=True),
    product("matmul_v2", (2, 3, 17), (17,)),
    product("matmul_v2", (2, 5, 3), (5,), trans_x=True),
    product("matmul_v2", (1, 33), (20, 33), trans_y=True),
    product("matmul_v2", (13, 100), (100, 85), options={"name": "packed"}),
    product("matmul_v2", (2, 6, 5), (2, 9, 5), "float64", trans_y=True),
    product("matmul_v2", (2, 3, 5), (5, 4), "int32", {}),
    product("matmul_v2", (5, 3), (2, 5, 4), "int64", {}, trans_x=True),
    product("matmul_v2", (3, 0), (0, 2), options={"expect": {"Out": np.zeros((3, 2), "float32")}}),
    product("matmul_v2", (0, 3), (3, 2), options={"expect": {"Out": np.zeros((0, 2), "float32")}}),
    product("matmul_v2", (3, 5), (4, 2), options={"refused": "5 columns"}),
    product("matmul_v2", (2, 3, 5), (3, 5, 2), options={"refused": "broadcast"}),
    Case("matmul_v2", {"X": floats(2, 2), "Y": ints(2, 2)}, refused="int64"),
    product("matmul", (3, 5), (5, 4), alpha=0.5),
    product("matmul", (2, 5, 3), (2, 4, 5), transpose_X=True, transpose_Y=True, alpha=-2.0),
    product("matmul", (2, 3, 5), (5, 4)),
    product("matmul", (3, 5), (2, 5, 4), "float64"),
    product("matmul", (5,), (5, 4)),
    product("matmul", (3, 5), (5,)),
    product("matmul", (5,), (5,), options={}),
    product("matmul", (3, 90), (100, 90), transpose_Y=True, alpha=0.25, options={"name": "packed"}),
    product("mul", (3, 5), (5, 4)),
    product("mul", (2, 3, 4), (12, 5), "float64"),
    product("mul", (2, 3, 4), (2, 2, 5), x_num_col_dims=2, y_num_col_dims=2),
    product("mul", (2, 3), (3, 2, 2)),
    product("mul", (2, 3), (3, 2), x_num_col_dims=3, options={"refused": "x_num_col_dims"}),
    Case("mul", {"X": Lod(floats(5, 3), [[0, 2, 5]]), "Y": floats(3, 2)}),
    product("bmm", (2, 3, 5), (2, 5, 4)),
    product("bmm", (1, 3, 5), (2, 5, 4), options={"refused": "same first"}),
    Case("mv", {"X": floats(6, 21), "Vec": floats(21)}, grad="X Vec"),
    product("dot", (7,), (7,)),
    product("dot", (3, 4), (3, 4), "float64"),
    product("dot", (4,), (4,), "int32", {}),
    Case(
        "addmm",
        {"Input": floats(3, 4), "X": floats(3, 5), "Y": floats(5, 4)},
        {"Alpha": 2.0, "Beta": 0.5},
        grad="Input X Y",
    ),
    Case("addmm", {"Input": floats(4), "X": floats(3, 5), "Y": floats(5, 4)}, grad="Input X Y"),
    Case("addmm", {"Input": floats(3, 1), "X": floats(3, 5), "Y": floats(5, 4)}, grad="Input"),
    Case("fc", {"Input": floats(2, 3, 4), "W": floats(12, 5), "Bias": floats(5)}, {"activation_type": "relu"}),
    Case("fc", {"Input": floats(2, 3, 4), "W": floats(4, 5)}, {"in_num_col_dims": 2}),
    *(
        product("matmul", x, y, options={"grad": "X Y", "paddle_grad": False}, head_number=2, **attrs)
        for x, y, attrs in (
            ((3, 4), (4, 5), {}),
            ((2, 3, 4), (2, 2, 6), {"alpha": 0.5}),
            ((2, 4, 3), (2, 6, 2), {"transpose_X": True, "transpose_Y": True}),
        )
    ),
    product("matmul", (3, 5), (5, 4), options={"refused": "among 2 heads"}, head_number=2),
    Case("matmul_v2", {"X": complexes(2, 3, 4), "Y": complexes(4, 5)}, grad="X Y"),
    Case("matmul_v2", {"X": complexes(4, 3), "Y": complexes(5, 4)}, {"trans_x": True, "trans_y": True}, grad="X Y"),
    Case("matmul_v2", {"X": floats(2, 3, 4), "Y": complexes(4, 5)}, grad="X Y", paddle_grad=False),
    Case(
        "matmul_v2", {"X": complexes(2, 3, 4), "Y": floats(2, 5, 4)}, {"trans_y": True}, grad="X Y", paddle_grad=False
    ),
    Case("dot", {"X": complexes(2, 5), "Y": complexes(2, 5)}, grad="X Y"),
    Case(
        "baddbmm",
        {"Input": START, "X": LEFT, "Y": RIGHT},
        {"Alpha": 2.0, "Beta": 0.5},
        expect={"Out": 2 * LEFT @ RIGHT + START / 2},
        grad="Input X Y",
    ),
]
