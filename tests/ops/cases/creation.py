"""Tensors made from attributes and shapes."""

import numpy as np

from tests.ops.case import DTYPE, Case, Lod, Rows, f32, floats, i32, i64, tensor

DTYPES = ["bool", "uint8", "int16", "int32", "int64", "float16", "float32", "float64"]


def fill(shape, dtype, value=0.0, text="", inputs=None, **options):
    attrs = {"shape": shape, "dtype": DTYPE[dtype], "value": value, "str_value": text}
    return Case("fill_constant", inputs or {}, attrs, **options)


def batch_like(x, shape, source, target, **options):
    attrs = {"shape": shape, "input_dim_idx": source, "output_dim_idx": target, "value": 2.5, "dtype": 5}
    return Case("fill_constant_batch_size_like", {"Input": x}, attrs, **options)


def constants(shape, dtype, attr, values, **options):
    return Case("assign_value", {}, {"shape": shape, "dtype": DTYPE[dtype], attr: values}, **options)


def arange(start, end, step, dtype, **options):
    bounds = {"Start": start, "End": end, "Step": step}
    return Case("range", {slot: np.array([bound], dtype) for slot, bound in bounds.items()}, **options)


def spaced(op, dtype, **bounds):
    inputs = {slot: i32(bound) if slot == "Num" else np.array([bound], dtype) for slot, bound in bounds.items()}
    return Case(op, inputs, {"dtype": DTYPE[dtype]})


CASES = [
    *[fill([2, 3], dtype, 3.0) for dtype in [*DTYPES, "complex64", "uint16"]],
    fill([], "float32", -1.5),
    fill([0, 3], "int64", 1.0),
    fill([37], "float32", 1.0, "2.25"),
    fill([1], "float64", 0.1, "0.1"),
    fill([1], "int32", -2.7),
    fill([1], "int64", 0.0, "16777217"),
    fill([1], "int64", 0.0, "3.0"),
    *[fill([2], "float32", 0.0, text) for text in ("inf", "-inf", "nan")],
    *[
        fill([1], "float16", value, expect={"Out": np.array([half], "uint16").view("float16")}, tolerance=0)
        for value, half in [(0.1, 0x2E66), (-65519.0, 0xFBFF), (65520.0, 0x7C00), (1e-7, 2), (2049.0, 0x6800)]
    ],
    fill([1], "int64", 0.0, str(2**63 - 1), expect={"Out": i64(2**63 - 1)}),
    fill([], "float32", 1.0, inputs={"ShapeTensor": i32(2, 3)}),
    fill([-1, 2], "float32", 1.0, inputs={"ShapeTensorList": [i64(3), np.int32(2)]}),
    fill([3], "int64", 0.0, inputs={"ValueTensor": i64(2**40 + 1)}),
    fill([3], "float32", 0.0, inputs={"ValueTensor": f32(0.25)}),
    fill([-1], "float32", refused=r"shape\[0\] is -1"),
    fill([1], "float32", 0.0, "one", refused="not a number"),
    fill([2**40, 2**40], "float32", refused="bytes"),
    Case("fill_constant", {}, {"shape": [1], "dtype": 7}, refused="dtype 7"),
    Case("empty", {}, {"shape": [2], "dtype": 2}, expect={"Out": i32(0, 0)}),
    *[Case("fill_any_like", {"X": floats(2, 3, 2, 2)}, {"value": 1.0, "dtype": dtype}) for dtype in (-1, 0, 3, 6)],
    Case("fill_any_like", {"X": Lod(tensor(3, dtype="int32"), [[0, 3]])}, {"value": -4.0}),
    Case("fill_any", {"X": floats(2)}, {"value": 4.5}),
    *[Case("fill_zeros_like", {"X": tensor(2, 3, dtype=dtype)}) for dtype in ("float32", "int64", "bool")],
    Case("fill_zeros_like2", {"X": floats(2)}, {"dtype": 5}),
    batch_like(floats(3, 4), [-1, 2], 0, 0),
    batch_like(floats(3, 4, 1, 2), [2, -1, 1], 1, 1),
    batch_like(Lod(floats(5, 4), [[0, 2, 5]]), [-1, 2], 0, 0),
    batch_like(floats(3), [-1], 1, 0, refused="input_dim_idx 1"),
    constants([2, 2], "float32", "fp32_values", [1.0, 2.5, -3.0, 0.0]),
    constants([1], "float64", "fp64_values", [0.1]),
    constants([], "int32", "int32_values", [-7]),
    constants([2], "int64", "int64_values", [2**62 + 1, -1]),
    constants([3], "bool", "bool_values", [1, 0, 1]),
    constants([2], "int64", "values", [2**62 + 1, 3], expect={"Out": i64(2**62 + 1, 3)}),
    constants([3], "float32", "fp32_values", [1.0], refused="1 values"),
    Case("fill", {}, {"shape": [1, 2], "dtype": 3, "value": [4.0, 5.0]}, expect={"Out": i64([4, 5])}),
    *[arange(2, 11, 3, dtype) for dtype in ("int32", "int64", "float32", "float64")],
    arange(5, -4, -2, "int64"),
    arange(0, 1, 0.1, "float32"),
    arange(3, 3, 1, "int32"),
    arange(3, 1, 1, "int64", expect={"Out": i64()}),
    arange(-(2**63), 2**63 - 1, 2**63 - 1, "int64", expect={"Out": i64(-(2**63), -1, 2**63 - 2)}),
    arange(0, 1, 0, "int32", refused="Step must not be 0"),
    arange(0, np.inf, 1, "float32", refused="finite"),
    *[Case("shape", {"Input": x}) for x in (floats(2, 3, 1, 4), floats(), floats(0, 2), tensor(2, dtype="bool"))],
    Case("shape", {"Input": Rows([1, 4], 6, floats(2, 3))}),
    Case("size", {"Input": floats(2, 3, 1, 4)}),
    *[Case("is_empty", {"X": floats(rows, 3)}) for rows in (0, 2)],
    Case("eye", {}, {"num_rows": 3}),
    Case("eye", {}, {"num_rows": 2, "num_columns": 4, "dtype": 3}),
    *[spaced("linspace", dtype, Start=-3, Stop=10, Num=6) for dtype in ("float32", "float64", "int32", "int64")],
    spaced("linspace", "float32", Start=2, Stop=3, Num=1),
    spaced("logspace", "float32", Start=0, Stop=3, Num=5, Base=2),
    *[Case("tril_indices", {}, {"rows": 3, "cols": 4, "offset": offset}, "out") for offset in (-1, 0, 2)],
    *[Case("triu_indices", {}, {"row": 4, "col": 3, "offset": offset, "dtype": 2}, "out") for offset in (-1, 0, 2)],
    *[
        Case(
            "range",
            dict(zip(("Start", "End", "Step"), np.array(bounds, dtype), strict=True)),
            {"inclusive": True},
            expect={"Out": np.array(result, dtype)},
        )
        for dtype in ("int32", "float32")
        for bounds, result in [((0, 4, 2), [0, 2, 4]), ((3, 0, -2), [3, 1]), ((2, 2, 1), [2]), ((2, 1, 2), [])]
    ],
    *[
        Case(op, inputs, {"dtype": DTYPE["complex64"], **attrs}, expect={"Out": np.complex64([1 - 2j, 1 - 2j])})
        for op, inputs, attrs in [
            ("fill_constant", {}, {"shape": [2], "value": 1 - 2j}),
            ("fill_constant", {}, {"shape": [2], "str_value": "(1-2j)"}),
            ("fill_any_like", {"X": floats(2)}, {"value": 1 - 2j}),
            ("assign_value", {}, {"shape": [2], "values": [1 - 2j, 1 - 2j]}),
        ]
    ],
    Case("logspace", {"Start": f32(0.5), "Stop": f32(3.5), "Num": i32(4), "Base": f32(2.5)}, {"dtype": DTYPE["int32"]}),
    Case("fill_any", {"X": floats(2, 3)}, {"value": 2.0}, grad="X", numeric_grad=False),
]
