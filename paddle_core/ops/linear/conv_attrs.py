"""The attributes that all convolutions share. conv.pyx reads them in this order."""

from typing import Any

from paddle_core.core.op_attrs import choice, ints

# Set by oneDNN's passes, which also change what the op computes. A 2-D convolution does the activation.
ONLY_WITH_ACTIVATION = {"fuse_relu_before_depthwise_conv": False, "fuse_residual_connection": False}
ONLY = {**ONLY_WITH_ACTIVATION, "fuse_relu": False, "fuse_activation": ""}
ACTIVATION_ATTRS = {"fuse_activation": choice("", "relu", "relu6"), "fuse_alpha": 6.0, "fuse_relu": False}

PADDING_ALGORITHM = choice("EXPLICIT", "SAME", "VALID")
DATA_FORMATS = ("NCHW", "NCDHW", "AnyLayout", "NHWC", "NDHWC")  # those with the channels last come last
WINOGRAD = "@winograd"  # the planner sets it, so that an unoptimised run computes from the definition


def settle_activation(attrs: dict[str, Any]) -> None:
    if attrs["fuse_relu"]:
        attrs["fuse_activation"] = "relu"


def conv_attrs(axes: int, transposed: bool = False) -> dict[str, Any]:
    attrs = {
        "strides": [1] * axes,
        "paddings": [0] * axes,
        "dilations": [1] * axes,
        "groups": 1,
        "padding_algorithm": PADDING_ALGORITHM,
        "data_format": choice(*DATA_FORMATS),
    }
    return {**attrs, "output_padding": ints(), "output_size": ints()} if transposed else attrs
