"""Writing at indices, and the rarer ways of reading at them."""

import numpy as np

from tests.ops.case import Case, bools, f32, floats, i32, i64, ints, tensor


def scatter(x, ids, updates, overwrite, **options):
    return Case("scatter", {"X": x, "Ids": ids, "Updates": updates}, {"overwrite": overwrite}, **options)


def index_put(x, indices, value, accumulate=False, **options):
    return Case("index_put", {"x": x, "indices": indices, "value": value}, {"accumulate": accumulate}, "out", **options)


def take(x, index, axis, **options):
    return Case("take_along_axis", {"Input": x, "Index": index}, {"Axis": axis}, "Result", **options)


def put(x, index, value, axis, reduce, include_self=True, **options):
    attrs = {"Axis": axis, "Reduce": reduce, "Include_self": include_self}
    return Case("put_along_axis", {"Input": x, "Index": index, "Value": value}, attrs, "Result", **options)


CASES = [
    scatter(floats(4, 3), i64(2, 0), floats(2, 3), True, grad="X Updates"),
    scatter(floats(4, 3), i32(2, 0, 2), floats(3, 3), True, grad="X Updates", paddle_grad=False),
    scatter(floats(4, 3), i64([2], [0], [2]), floats(3, 3), False, grad="X Updates"),
    scatter(tensor(4, dtype="int64"), i64(3), i64(7), True),
    # Paddle 3 counts these indices from the end. -1 and 2 are the same place.
    scatter(f32(1, 2, 3), i64(-1, 2), f32(4, 5), True, expect={"Out": f32(1, 2, 5)}, grad="X Updates"),
    scatter(f32(1, 2, 3), i64(-1, 2), f32(4, 5), False, expect={"Out": f32(1, 2, 9)}, grad="X Updates"),
    take(f32(1, 2, 3), i64(-1, 2), 0, expect={"Result": f32(3, 3)}, grad="Input"),
    *(
        put(f32(1, 2, 3), i64(-1, 2), f32(4, 5), 0, how, expect={"Result": f32(1, 2, last)}, grad="Input Value")
        for how, last in (("assign", 5), ("add", 12), ("mul", 60), ("mean", 4), ("amax", 5))
    ),
    scatter(floats(4, 3), np.int64(1), floats(3), True),
    scatter(floats(4), i64(4), floats(1), True, refused="out of bounds"),
    scatter(floats(4), i64(0, 1), floats(1), True, refused="1 rows for 2 ids"),
    *[
        Case("scatter_nd_add", {"X": floats(3, 3, 2), "Index": index, "Updates": floats(*shape)}, grad="X Updates")
        for index, shape in [(i64([1], [1]), (2, 3, 2)), (ints(2, 4, 2, high=3), (2, 4, 2)), (i32([2, 0, 1]), (1,))]
    ],
    Case("scatter_nd_add", {"X": floats(3), "Index": i64([1]), "Updates": floats(2)}, refused="must have shape"),
    *[
        Case("index_add", inputs, {"axis": axis}, grad="X AddValue")
        for inputs in [{"X": floats(3, 3), "Index": i64(2, 0, 2), "AddValue": floats(3, 3)}]
        for axis in (0, -1)
    ],
    index_put(floats(3, 4), [i64(0, 2), i64(1, -1)], floats(2), grad="x value"),
    index_put(floats(3, 4), [i32(0, 2, 0)], floats(4), True, grad="x value"),
    index_put(floats(3, 4), [bools(3, 4)], f32(5), grad="x value"),
    index_put(tensor(3, 2, dtype="int64"), [np.array([True, False, True])], i64(7, 8), True),
    index_put(floats(3), [f32(1)], f32(5), refused="int32 or int64"),
    take(floats(3, 3, 3), ints(2, 3, 3, high=3), 0, grad="Input"),
    take(floats(3, 3, 3), ints(3, 3, 5, high=3), 2, grad="Input"),
    take(tensor(2, 4, dtype="int32"), i32([3, 0], [1, 1]), 1),
    take(floats(2, 3), i64([3], [0]), 1, refused="out of bounds"),
    take(np.float32(3), np.int64(0), 0, expect={"Result": np.float32(3)}, grad="Input"),
    # Paddle 2.6.2 leaves a 0-D input as it was.
    put(floats(), np.int64(0), np.float32(3), 0, "assign", expect={"Result": np.float32(3)}, grad="Input Value"),
    Case("index_sample", {"X": floats(2, 4), "Index": i32([3, 0, 3], [1, 2, 0])}, grad="X"),
    put(floats(3, 4), i64([0, 2, 1, 0]), floats(1, 4), 0, "assign", grad="Input Value"),
    put(floats(2, 4), i64([1, 1], [0, 3]), floats(2, 2), 1, "add", grad="Input Value"),
    *[
        put(
            floats(2, 4),
            i64([0, 2, 0], [3, 3, 3]),
            floats(2, 3),
            1,
            reduce,
            include_self,
            grad="Input Value",
            paddle_grad=False,
        )
        for reduce in ("add", "mul", "mean", "amax", "amin")
        for include_self in (True, False)
    ],
    Case("masked_select", {"X": floats(3, 4), "Mask": bools(3, 4)}, {}, "Y", grad="X"),
    Case("masked_select", {"X": floats(1, 4), "Mask": bools(3, 4)}, {}, "Y", grad="X"),
    Case("masked_select", {"X": i64(1, 2), "Mask": np.zeros(2, bool)}, {}, "Y"),
    Case("multiplex", {"X": [floats(3, 2), floats(3, 2)], "Ids": i32([1], [0], [1])}, grad="X"),
    put(
        f32([2, 0, 3]),
        i64([0, 0, 1, 1]),
        f32([0, 4, 0, 5]),
        1,
        "mul",
        name="zeros",
        grad="Input Value",
        paddle_grad=False,
    ),
    *[
        Case(
            "masked_fill",
            {"x": f32([1], [2]), "mask": np.array([True, False]), "value": value},
            {},
            "out",
            expect={"out": result},
            grad="x value",
        )
        for value, result in [(np.float32(7), f32([7, 1], [7, 2])), (f32([7], [8]), f32([7, 1], [8, 2]))]
    ],
]
