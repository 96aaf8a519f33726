"""Reading and writing windows."""

import numpy as np

from tests.ops.case import DTYPE, Case, Lod, TensorArray, f32, floats, i32, i64, tensor

DTYPES = ["bool", "int32", "int64", "float64"]
END = 2**31 - 1
ROW = floats(7)
ITEMS = [floats(2), floats(3), floats(2), floats(4)]


def bounds(axes, starts, ends, **others):
    return {"axes": axes, "starts": starts, "ends": ends, **others}


def window(x, axes, starts, ends, drop=(), tensors=None, **options):
    attrs = bounds(axes, starts, ends, decrease_axis=drop, infer_flags=[-1 if tensors else 1] * len(axes))
    return Case("slice", {"Input": x, **(tensors or {})}, attrs, **options)


def strided(x, axes, starts, ends, strides, drop=(), tensors=None, **options):
    attrs = bounds(axes, starts, ends, strides=strides, decrease_axis=drop)
    attrs["infer_flags"] = [-1 if tensors else 1] * len(axes)
    return Case("strided_slice", {"Input": x, **(tensors or {})}, attrs, **options)


def assign(x, value, axes, starts, ends, steps, tensors=None, more=None, **options):
    attrs = bounds(axes, starts, ends, steps=steps, dtype=DTYPE[x.dtype.name], **(more or {}))
    if isinstance(value, list):
        attrs, value = {"values": value, "shape": [len(value)], **attrs}, None
    return Case("set_value", {"Input": x, "ValueTensor": value, **(tensors or {})}, attrs, **options)


CASES = [
    *[window(tensor(3, 4, dtype=dtype), [1], [1], [3]) for dtype in [*DTYPES, "uint8"]],
    *[window(floats(3, 4, 3, 4), [axis], [1], [END], grad="Input") for axis in range(4)],
    window(floats(1, 4, 3, 4), [2], [1], [3]),
    window(floats(3, 4, 5), [2, 0], [-4, -100], [-1, 2], grad="Input"),
    window(floats(3, 4, 5), [0, 2], [1, -2], [2, -1], [0, 2], grad="Input"),
    window(floats(2, 3, 2, 2, 2), [0], [1], [2], [0]),
    window(floats(2, 3, 2, 2), [1], [1], [2], [1]),
    window(i32(4, 5, 6), [0], [1], [2], [0]),
    window(floats(3), [0], [1], [2], [0], grad="Input"),
    window(floats(3, 4), [1], [2], [2]),
    window(Lod(floats(3, 4), [[0, 1, 3]]), [1], [0], [2]),
    window(floats(4, 5), [0, 1], [], [], tensors={"StartsTensor": i32(1, 0), "EndsTensor": i64(3, -1)}, grad="Input"),
    window(floats(4, 5), [0, 1], [-1, -1], [4, 3], tensors={"StartsTensorList": [i32(2), np.int64(1)]}),
    window(floats(4, 2), [0], [-1], [-1], [0], {"StartsTensorList": [i32(-1)], "EndsTensorList": [i32(0)]}),
    window(ROW, [0], [5], [2], expect={"Out": ROW[5:2]}),
    window(TensorArray(ITEMS), [0], [1], [3], expect={"Out": TensorArray(ITEMS[1:3])}),
    window(TensorArray(ITEMS), [0], [-2], [-1], [0], expect={"Out": ITEMS[-2]}, unknown_dims=False),
    window(TensorArray(ITEMS), [0], [4], [5], [0], refused="picks 0 elements"),
    window(floats(3), [0], [3], [4], [0], refused="picks 0 elements"),
    window(floats(3), [1], [0], [1], refused="axis 1"),
    window(floats(3), [0], [0, 1], [1], refused="as many starts"),
    *[strided(tensor(3, 5, dtype=dtype), [1], [0], [5], [2]) for dtype in DTYPES],
    strided(floats(1, 3, 6, 6), [2, 3], [1, 0], [END, END], [2, 2], grad="Input"),
    strided(floats(4, 5, 3), [0, 1], [3, -1], [0, 1], [-1, -2], grad="Input"),
    strided(floats(4, 5), [0, 1], [1, 0], [2, 5], [1, 3], [0], grad="Input", paddle_grad=False),
    *[strided(ROW, [0], [start], [end], [-2]) for start, end in [(6, -1), (5, -5), (-2, 0)]],
    # Going backwards, Paddle stops short of the first element for an end that lies before it.
    *[strided(ROW, [0], [start], [end], [-2], expect={"Out": ROW[::-2]}) for start, end in [(-1, -8), (END, -END)]],
    strided(ROW, [0], [-100], [100], [3]),
    strided(floats(5, 6), [1], [], [], [], (), {"StartsTensor": i32(1), "EndsTensor": i32(6), "StridesTensor": i32(2)}),
    strided(floats(5, 6), [0, 1], [0, 5], [5, 0], [-1, -1], (), {"StridesTensorList": [i32(2), i32(-3)]}),
    strided(TensorArray(ITEMS), [0], [3], [0], [-2], expect={"Out": TensorArray(ITEMS[3:0:-2])}),
    strided(ROW, [0], [0], [3], [0], refused="step cannot be 0"),
    *[assign(tensor(3, 4, dtype=dtype), tensor(2, dtype=dtype), [1], [0], [4], [2]) for dtype in DTYPES],
    assign(floats(3, 4), [1.5], [0], [1], [END], [1], grad="Input"),
    assign(floats(3, 4), [1.0, 2.0], [1], [3], [0], [-2]),
    assign(tensor(4, dtype="int64"), [2**60 + 1], [0], [-1], [-5], [-3]),
    assign(tensor(4, dtype="bool"), [True, False], [0], [0], [2], [1]),
    assign(floats(4), [1.0, 2.0, 3.0, 4.0], [0], [3], [-1], [-1]),
    assign(floats(2, 3, 2, 4), floats(2, 1, 2, 2), [1, 3], [0, 1], [2, 3], [1, 1], grad="Input ValueTensor"),
    assign(floats(2, 5, 3), floats(2, 3), [1], [2], [3], [1], more={"decrease_axes": [1]}, grad="Input ValueTensor"),
    assign(floats(3, 4), floats(), [0], [0], [3], [2], grad="ValueTensor"),
    assign(floats(3, 4), floats(1, 1, 4), [0], [1], [2], [1], more={"decrease_axes": [0]}),
    assign(floats(3, 4), floats(3, 1, 2), [1], [0], [2], [1], more={"none_axes": [1]}),
    assign(floats(3, 4), floats(4), [0], [2], [2], [1]),
    assign(floats(3, 4), floats(4), [0], [1], [2], [1], inplace={"Out": "Input"}),
    assign(
        floats(2, 5),
        floats(2),
        [1],
        [],
        [],
        [1],
        {"StartsTensorList": [i64(3)], "EndsTensorList": [i64(4)]},
        {"decrease_axes": [1]},
        grad="Input ValueTensor",
    ),
    Case(
        "set_value",
        {"Input": f32(1, 2, 3)},
        bounds([0], [1], [3], steps=[1], fp32_values=[7.0, 8.0], shape=[2]),
        expect={"Out": f32(1, 7, 8)},
    ),
    assign(floats(3, 4), floats(3), [0], [0], [2], [1], refused="broadcast"),
    assign(floats(9, 4), floats(2, 2), [0, 1], [7, 1], [1, 4], [-3, 2], name="few-rows"),
    assign(floats(9, 4), floats(4), [0], [5], [6], [1], more={"decrease_axes": [0]}, name="one-row"),
    assign(floats(3), i32(1), [0], [0], [2], [1], refused="one dtype"),
    *[
        Case(
            "strided_slice",
            {"Input": ROW},
            bounds([0], [5], [end], strides=[-2], python_bounds=True),
            expect={"Out": ROW[5:end:-2]},
            grad="Input",
        )
        for end in (-1, -7, -8, 1)
    ],
    assign(ROW, [7.0], [0], [3], [-1], [-1], more={"python_bounds": True}, expect={"Out": ROW}),
    assign(np.complex64([1j, 2, 3]), [4 - 5j, 6.0], [0], [1], [3], [1], expect={"Out": np.complex64([1j, 4 - 5j, 6])}),
]
