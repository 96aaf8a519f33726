import numpy as np

from tests.ops.case import Case, distinct, floats, ints


def pool(shape, kind, size, grad="", dtype="float32", **attrs):
    op, axes = ("pool2d", 2) if len(shape) == 4 else ("pool3d", 3)
    attrs = {"pooling_type": kind, "ksize": size, "strides": [1] * axes, "paddings": [0] * axes, **attrs}
    return Case(op, {"X": distinct(*shape, dtype=dtype)}, attrs, grad=grad)


def with_index(shape, size, **attrs):
    op = f"max_pool{len(size)}d_with_index"
    attrs = {"ksize": size, "strides": size, "paddings": [0] * len(size), **attrs}
    return Case(op, {"X": distinct(*shape)}, attrs, "Out Mask", grad="X")


def unpool(op, shape, volume, **attrs):
    """Of elements with one index the last wins, but each gets the gradient."""
    inputs = {"X": floats(*shape), "Indices": ints(*shape, high=volume, dtype="int32")}
    return Case(op, inputs, {"unpooling_type": "max", **attrs}, grad="X", numeric_grad=False)


def fractional(sizes, windows, **attrs):
    """`windows` lists, for each axis, those that Paddle 3.3.1 uses."""
    x = distinct(2, 3, *sizes)
    places = np.arange(np.prod(sizes), dtype="int32").reshape(sizes)
    mask = np.empty((2, 3, *map(len, windows)), "int32")
    for cell in np.ndindex(mask.shape[2:]):
        inside = places[tuple(slice(*own[k]) for own, k in zip(windows, cell, strict=True))].ravel()
        mask[(..., *cell)] = inside[x.reshape(2, 3, -1)[..., inside].argmax(-1)]
    maxima = np.take_along_axis(x.reshape(2, 3, -1), mask.reshape(2, 3, -1), 2).reshape(mask.shape)
    op, attrs = f"fractional_max_pool{len(sizes)}d", {"output_size": list(mask.shape[2:]), **attrs}
    return Case(op, {"X": x}, attrs, "Out Mask", expect={"Out": maxima, "Mask": mask}, grad="X")


def norm_pool(x, power, expected, **attrs):
    attrs = {"ksize": [2, 2], "strides": [2, 2], "norm_type": power, **attrs}
    return Case("lp_pool2d", {"X": x}, attrs, expect={"Out": np.float32(expected)}, grad="X")


IMAGE = floats(1, 2, 4, 4)
SQUARES = np.arange(8, dtype="float32").reshape(1, 1, 2, 4)
NOT_FINITE = np.array([[[[np.nan, 1, 2, 3, -np.inf, -np.inf], [0, 5, np.inf, np.nan, -np.inf, np.nan]]]])

CASES = [
    *(
        case
        for kind in ("max", "avg")
        for case in (
            pool((2, 3, 6, 7), kind, [2, 2], strides=[2, 2], grad="X"),
            pool((1, 3, 7, 8), kind, [3, 3], strides=[2, 2], paddings=[1, 1], grad="X"),
            pool((1, 2, 6, 7), kind, [3, 2], strides=[2, 2], paddings=[1, 0], ceil_mode=True),
            pool((1, 2, 6, 7), kind, [3, 3], strides=[2, 2], paddings=[1, 1], ceil_mode=True, exclusive=False),
            pool((1, 2, 6, 7), kind, [3, 3], strides=[2, 1], paddings=[0, 2, 1, 0]),
            pool((1, 2, 6, 7), kind, [3, 3], paddings=[1, 0, 2, 1], exclusive=False, grad="X"),
            pool((1, 2, 6, 7), kind, [3, 4], strides=[2, 3], padding_algorithm="SAME"),
            pool((1, 2, 6, 7), kind, [3, 4], strides=[2, 3], paddings=[1, 1], padding_algorithm="VALID"),
            pool((1, 2, 2, 7), kind, [3, 2], strides=[3, 2]),
            pool((2, 3, 4, 5), kind, [2, 2], paddings=[1, 1], global_pooling=True, grad="X"),
            pool((2, 21, 17, 16), kind, [1, 1], global_pooling=True),
            pool((1, 8, 96, 96), kind, [1, 1], global_pooling=True),
            pool((1, 109, 4, 3), kind, [2, 2], strides=[2, 1]),
            pool((1, 1, 4, 75), kind, [3, 3], strides=[2, 2], paddings=[1, 1]),
            pool((2, 6, 5, 3), kind, [3, 2], strides=[2, 2], paddings=[1, 1], data_format="NHWC", grad="X"),
            pool((1, 3, 5, 6), kind, [3, 3], strides=[2, 2], paddings=[1, 1], dtype="float64"),
            pool((1, 2, 4, 5, 6), kind, [2, 3, 2], strides=[2, 2, 1], paddings=[1, 1, 0], grad="X"),
            pool((1, 4, 5, 3, 9), kind, [3, 2, 2], strides=[2, 2, 2], ceil_mode=True, data_format="NDHWC"),
            pool((2, 2, 3, 4, 5), kind, [1, 1, 1], global_pooling=True),
        )
    ),
    pool((2, 3, 7, 5), "avg", [3, 4], adaptive=True, grad="X"),
    pool((1, 2, 2, 3), "avg", [5, 4], adaptive=True),
    pool((2, 19, 5, 9), "avg", [1, 1], adaptive=True),
    pool((1, 5, 4, 3), "avg", [2, 3], adaptive=True, data_format="NHWC"),
    pool((1, 2, 4, 5, 6), "avg", [3, 2, 4], adaptive=True),
    # Paddle sizes an adaptive maximum rightly, but then slides a window of that size.
    Case(
        "pool2d",
        {"X": np.float32([[[[1, 5, 2, 7, 3]]]])},
        {"ksize": [1, 2], "adaptive": True},
        expect={"Out": np.float32([[[[5, 7]]]])},
    ),
    pool((1, 2, 5, 5), "max", [2, 2], strides=[2, 2], paddings=[1, 1], ceil_mode=True),
    Case("pool2d", {"X": floats(0, 2, 4, 4)}, {"ksize": [2, 2]}, expect={"Out": floats(0, 2, 3, 3)}),
    Case("pool2d", {"X": IMAGE}, {"ksize": [2, 0]}, refused="ksize must be positive"),
    Case("pool2d", {"X": IMAGE}, {"ksize": [2, 2], "strides": [0, 1]}, refused="strides must be positive"),
    Case("pool2d", {"X": IMAGE}, {"ksize": [9, 9]}, refused="does not fit"),
    Case("pool2d", {"X": IMAGE[0]}, {"ksize": [2, 2]}, refused="rank 4"),
    norm_pool(SQUARES, 2.0, np.sqrt([[[[42, 98]]]])),
    norm_pool(SQUARES, np.inf, [[[[5, 7]]]]),
    norm_pool(
        SQUARES[..., 1:].reshape(1, 2, 3, 1), 3.0, np.cbrt([[[[350], [370]]]]), data_format="NHWC", ceil_mode=True
    ),
    Case("lp_pool2d", {"X": IMAGE}, {"ksize": [2, 2], "norm_type": 0.0}, refused="norm_type"),
    fractional((7, 4), [[(0, 1), (1, 3), (3, 4), (4, 6), (6, 7)], [(0, 2), (2, 4)]], random_u=0.3),
    fractional((7, 4), [[(0, 2), (3, 5), (5, 7)], [(0, 3)]], random_u=0.3, kernel_size=[2, 3]),
    fractional((3, 2, 7), [[(0, 1), (1, 3)], [(0, 2)], [(0, 2), (2, 4), (4, 7)]], random_u=0.8),
    Case("fractional_max_pool2d", {"X": IMAGE}, {"output_size": [4, 4]}, expect={"Out": IMAGE}, name="random"),
    Case("fractional_max_pool2d", {"X": IMAGE}, {"output_size": [4, 4], "kernel_size": [2, 2]}, refused="do not fit"),
    *(
        Case("spp", {"X": distinct(2, 3, *sizes)}, {"pyramid_height": 3, "pooling_type": kind}, grad="X")
        for kind in ("max", "avg")
        for sizes in ((4, 8), (7, 11))
    ),
    *(
        Case(op, {"X": NOT_FINITE.astype(dtype)}, {"ksize": [2, 2], "strides": [2, 2]} | kind, outputs)
        for op, outputs, kind in (("pool2d", "Out", {"pooling_type": "max"}), ("max_pool2d_with_index", "Out Mask", {}))
        for dtype in ("float32", "float64")
    ),
    Case("pool2d", {"X": floats(1, 2, 0, 4)}, {"ksize": [1, 2]}, expect={"Out": floats(1, 2, 0, 3)}),
    Case("pool2d", {"X": IMAGE}, {"ksize": [0, 2], "adaptive": True}, expect={"Out": floats(1, 2, 0, 2)}),
    Case("pool2d", {"X": floats(1, 2, 0, 4)}, {"global_pooling": True}, refused="empty"),
    with_index((2, 3, 6, 7), [2, 2]),
    with_index((1, 2, 6, 7), [3, 3], strides=[2, 2], paddings=[1, 1]),
    with_index((1, 2, 7, 5), [3, 2], adaptive=True),
    with_index((1, 2, 3, 4), [2, 2], global_pooling=True),
    with_index((1, 2, 4, 5, 4), [2, 2, 3], paddings=[0, 1, 1]),
    unpool("unpool", (2, 2, 2, 3), 24, ksize=[2, 2], strides=[2, 2], output_size=[4, 6]),
    unpool("unpool", (1, 2, 2, 3), 35, ksize=[2, 2], strides=[2, 2], output_size=[5, 7]),
    unpool("unpool3d", (1, 2, 2, 2, 2), 64, ksize=[2, 2, 2], strides=[2, 2, 2], output_size=[4, 4, 4]),
    Case(
        "unpool",
        {"X": SQUARES[..., :1, 1:3], "Indices": np.int32([[[[4, 3]]]])},
        {"ksize": [2, 2], "strides": [2, 2]},
        expect={"Out": np.float32([[[[0, 0, 0, 2], [1, 0, 0, 0]]]])},
    ),
]
