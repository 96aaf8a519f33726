from tests.ops.case import Case, floats


def conv(op, x, filter, dtype="float32", grad=False, options=None, **attrs):
    axes = len(x) - 2
    attrs = {"strides": [1] * axes, "paddings": [0] * axes, "dilations": [1] * axes, "groups": 1, **attrs}
    inputs = {"Input": floats(*x, dtype=dtype), "Filter": floats(*filter, dtype=dtype)}
    return Case(op, inputs, attrs, "Output", grad="Input Filter" if grad else "", **(options or {}))


def refused(message):
    return {"refused": message}


def with_bias(op, activate, **attrs):
    """Paddle's plain kernel drops the bias that its oneDNN kernel adds."""
    x, filter, bias = 9 * floats(1, 1, 3, 4), floats(5, 1, 1, 1), floats(5)
    expected = activate(x * filter.reshape(5, 1, 1) + bias.reshape(5, 1, 1))
    inputs = {"Input": x, "Filter": filter.swapaxes(0, 1) if op.endswith("transpose") else filter, "Bias": bias}
    return Case(op, inputs, attrs, "Output", expect={"Output": expected})


CASES = [
    conv("conv2d", (2, 3, 7, 6), (4, 3, 3, 3), grad=True),
    conv("conv2d", (1, 3, 9, 40), (16, 3, 3, 3), strides=[2, 2], paddings=[1, 1]),
    conv("conv2d", (1, 1, 8, 8), (5, 1, 5, 5), paddings=[2, 2]),
    conv("conv2d", (2, 19, 3, 5), (21, 19, 1, 1)),
    conv("conv2d", (2, 9, 1, 1), (1, 9, 1, 1)),
    conv("conv2d", (1, 6, 5, 5), (7, 6, 1, 1), strides=[2, 2]),
    conv("conv2d", (1, 6, 3, 3), (7, 6, 1, 1), paddings=[1, 1]),
    conv("conv2d", (1, 17, 11, 12), (9, 17, 3, 3), paddings=[1, 1], options={"name": "winograd"}),
    conv("conv2d", (1, 5, 8, 9), (3, 5, 3, 2), strides=[2, 1], paddings=[0, 1, 2, 3], dilations=[1, 3], grad=True),
    conv("conv2d", (2, 6, 5, 5), (9, 2, 3, 3), groups=3, paddings=[1, 1], grad=True),
    conv("conv2d", (1, 8, 3, 4), (6, 4, 1, 1), groups=2),
    conv("conv2d", (1, 5, 8, 7), (3, 5, 3, 4), strides=[2, 3], dilations=[2, 2], padding_algorithm="SAME"),
    conv("conv2d", (1, 5, 8, 7), (3, 5, 3, 3), paddings=[2, 2], padding_algorithm="VALID"),
    conv("conv2d", (2, 6, 5, 3), (4, 3, 3, 3), paddings=[1, 0], data_format="NHWC", grad=True),
    conv("conv2d", (1, 2, 5, 5), (3, 2, 2, 2), data_format="AnyLayout"),
    conv("conv2d", (2, 4, 6, 5), (6, 2, 3, 2), "float64", groups=2, strides=[2, 1], paddings=[1, 1], grad=True),
    conv("conv2d", (1, 6, 5, 3), (4, 3, 3, 3), "float64", paddings=[1, 1], data_format="NHWC"),
    conv("conv2d", (1, 3, 5, 5), (4, 2, 3, 3), options=refused("3 channels")),
    conv("conv2d", (1, 3, 2, 5), (4, 3, 5, 3), options=refused("does not fit .* dim 0")),
    conv("conv2d", (1, 4, 5, 5), (3, 2, 3, 3), groups=2, options=refused("2 groups")),
    conv("conv2d", (1, 3, 5, 5), (4, 3, 3, 3), strides=[0, 1], options=refused("strides")),
    conv("conv2d", (1, 3, 5, 5), (4, 3, 3, 3), fuse_activation="mish", options=refused("fuse_activation")),
    conv("depthwise_conv2d", (2, 3, 5, 6), (3, 1, 3, 3), groups=3, paddings=[1, 1], grad=True),
    conv("depthwise_conv2d", (1, 20, 4, 19), (20, 1, 3, 3), groups=20, paddings=[1, 1]),
    conv("depthwise_conv2d", (1, 9, 7, 21), (9, 1, 5, 5), groups=9, paddings=[2, 2], strides=[2, 2]),
    conv("depthwise_conv2d", (1, 8, 7, 9), (8, 1, 3, 3), groups=8, paddings=[2, 2], dilations=[2, 2]),
    conv("depthwise_conv2d", (1, 3, 5, 5), (6, 1, 3, 3), groups=3, options={"name": "multiplier"}),
    conv("depthwise_conv2d", (1, 5, 6, 4), (4, 1, 3, 3), groups=4, padding_algorithm="SAME", data_format="NHWC"),
    conv("depthwise_conv2d", (1, 3, 5, 5), (3, 1, 3, 3), "float64", groups=3),
    conv("conv2d_transpose", (2, 3, 4, 5), (3, 4, 3, 3), grad=True),
    conv("conv2d_transpose", (2, 5, 3, 4), (5, 7, 2, 2), strides=[2, 2]),
    conv("conv2d_transpose", (1, 5, 3, 4), (5, 1, 2, 2), strides=[2, 2]),
    conv("conv2d_transpose", (1, 4, 4, 3), (4, 3, 4, 3), strides=[2, 3], paddings=[1, 0, 2, 1], groups=2, grad=True),
    conv("conv2d_transpose", (1, 2, 4, 4), (2, 3, 3, 3), strides=[2, 2], paddings=[1, 1], output_padding=[1, 0]),
    conv("conv2d_transpose", (1, 2, 4, 4), (2, 3, 3, 3), strides=[3, 2], output_size=[14, 9], grad=True),
    conv("conv2d_transpose", (1, 2, 4, 4), (2, 3, 3, 2), dilations=[2, 3]),
    conv("conv2d_transpose", (1, 2, 5, 4), (2, 3, 3, 3), strides=[2, 2], padding_algorithm="SAME"),
    conv("conv2d_transpose", (1, 3, 4, 2), (2, 3, 3, 3), strides=[2, 1], data_format="NHWC"),
    conv("conv2d_transpose", (1, 4, 3, 3), (4, 2, 3, 3), "float64", strides=[2, 2], paddings=[1, 1], groups=2),
    conv("conv2d_transpose", (1, 2, 4, 4), (2, 3, 3, 3), output_size=[9, 6], options=refused("output_size")),
    conv("depthwise_conv2d_transpose", (1, 3, 4, 4), (3, 1, 4, 4), strides=[2, 2], paddings=[1, 1], groups=3),
    conv("depthwise_conv2d_transpose", (1, 2, 3, 3), (2, 1, 2, 2), groups=2, grad=True),
    conv("conv3d", (2, 2, 4, 5, 3), (3, 2, 2, 3, 2), strides=[1, 2, 1], paddings=[1, 0, 1], grad=True),
    conv("conv3d", (1, 4, 4, 4, 4), (2, 2, 2, 2, 2), groups=2, padding_algorithm="SAME", data_format="NDHWC"),
    conv("conv3d", (1, 2, 5, 4, 4), (2, 2, 2, 2, 2), "float64", dilations=[2, 1, 1], paddings=[1, 0, 0, 1, 2, 0]),
    conv("conv3d_transpose", (1, 2, 3, 2, 3), (2, 3, 2, 3, 2), strides=[2, 1, 2], paddings=[0, 1, 0], grad=True),
    conv("conv3d_transpose", (1, 2, 2, 2, 2), (2, 1, 2, 2, 2), strides=[2, 2, 2], groups=2, output_padding=[1, 0, 1]),
    conv("conv2d", (1, 2, 0, 4), (3, 2, 1, 1), options={"expect": {"Output": floats(1, 3, 0, 4)}}),
    conv("conv3d", (1, 2, 0, 4, 2), (3, 2, 1, 1, 1), options={"expect": {"Output": floats(1, 3, 0, 4, 2)}}),
    conv("conv2d", (1, 2, 0, 4), (3, 2, 3, 3), options=refused("is empty")),
    with_bias("conv2d", lambda x: x),
    with_bias("conv2d_transpose", lambda x: x),
    with_bias("conv2d_transpose", lambda x: x.clip(0, None), fuse_activation="relu"),
    with_bias("conv2d", lambda x: x.clip(0, None), fuse_activation="relu"),
    with_bias("conv2d", lambda x: x.clip(0, None), fuse_relu=True),
    with_bias("depthwise_conv2d", lambda x: x.clip(0, 2), fuse_activation="relu6", fuse_alpha=2.0),
]
