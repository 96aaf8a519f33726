"""Importing this module adds the op `gap`, global average pooling, to paddle_core."""

import numpy as np

import paddle_core as pc


def gap_shape(x):
    if len(x.shape) != 4:
        raise ValueError("X must be [N, C, H, W]")
    return pc.TensorSpec((*x.shape[:2], 1, 1), x.dtype)


@pc.numpy_op("gap", infer=gap_shape, gradient="gap_grad")
def gap(x):
    return x.mean(axis=(2, 3), keepdims=True)


@pc.numpy_op("gap_grad", inputs="X Out@GRAD", outputs="X@GRAD", infer=lambda x, out_grad: x)
def gap_grad(x, out_grad):
    return np.broadcast_to(out_grad / (x.shape[2] * x.shape[3]), x.shape)
