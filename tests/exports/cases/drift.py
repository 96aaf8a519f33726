"""Corners in which an op of Paddle 3 might compute something else than its legacy twin."""

import paddle as P
from paddle.nn import functional as F

from .table import bools, floats, functions, image, ints

functions(
    image(1, 2, 7, 10),
    drift_max_pool_ceil=lambda x: [F.max_pool2d(x, 2, 2, 1, ceil_mode=True), F.max_pool2d(x, 2, 3, ceil_mode=True)],
    drift_avg_pool_ceil=lambda x: [F.avg_pool2d(x, 3, 2, 1, True, False), F.avg_pool2d(x, 3, 2, 1, True, True)],
    drift_pool_same=lambda x: [F.max_pool2d(x, 2, 1, "SAME"), F.avg_pool2d(x, 3, 2, "SAME")],
    drift_pool_mask_ceil=lambda x: F.max_pool2d(x, 2, 2, return_mask=True, ceil_mode=True),
    drift_nearest=lambda x: [F.interpolate(x, scale_factor=[1.7, 0.6]), F.interpolate(x, [10, 7])],
    drift_bilinear=lambda x: [F.interpolate(x, scale_factor=[1.7, 0.6], mode="bilinear", align_mode=m) for m in (0, 1)],
    drift_bilinear_to_one=lambda x: [F.interpolate(x, [1, 4], mode="bilinear", align_corners=a) for a in (False, True)],
    drift_bicubic=lambda x: F.interpolate(x, scale_factor=[1.7, 0.6], mode="bicubic"),
    drift_scale_tensor=lambda x: F.interpolate(x, scale_factor=P.full([2], 2.0)),
    drift_transposed_size=lambda x: F.conv2d_transpose(x, P.ones([2, 3, 3, 3]), stride=2, output_size=[16, 21]),
    drift_adaptive_computed=lambda x: F.adaptive_avg_pool2d(x, [P.shape(x)[1], P.shape(x)[1] + 1]),
    drift_grid_border=lambda x: F.grid_sample(x, x.transpose([0, 2, 3, 1]), padding_mode="border"),
)
functions(
    floats(3, 4),
    ints(3, 2, low=-3, high=0),
    drift_put_negative=lambda x, i: P.index_put(x, (i[0, :1],), x[0] * 2),
    drift_mixed_dtypes=lambda x, i: [x + x.astype("float64"), i * 0.5, i + x.sum(), i > 0.5],
    drift_remainder=lambda x, i: [x % i[:, :1].astype("float32"), x // i[:, :1].astype("float32"), (i + 2) % i],
)
functions(
    ints(3, 2, low=-3, high=0),
    drift_integer_functions=lambda i: [i.abs(), i.square(), i.sign(), i.astype("int32").cumsum(1), i.prod(1)],
)
functions(
    floats(3, 4),
    drift_gather_nothing=lambda x: P.gather(x, P.nonzero(x[:, 0] > 9).flatten() * 2),
    drift_nothing_selected=lambda x: [x[x[:, 0] > 9], P.concat([x[x[:, 0] > 9], x]), P.nonzero(x > 9)],
    drift_ties=lambda x: [x.floor().argmax(1, dtype="int32"), x.floor().argmin(), x.floor().topk(2)[0]],
    drift_scalars=lambda x: [x.sum().flatten(), x.sum().tile([2]), x.sum().unsqueeze(0), P.stack([x.sum(), x.max()])],
    drift_squeeze=lambda x: [x.squeeze(1), x[None].squeeze([0, -1])],
    drift_infinite=lambda x: [P.full_like(x, float("-inf")), P.full_like(x, -3e38), x.clip(float("-inf"), 1)],
    drift_truth=lambda x: [P.logical_and(x, x.floor()), P.logical_not(x.floor()), x.floor().any(1)],
    drift_doubles=lambda x: [x.astype("float64") * 0.1 + 1e-3, P.full_like(x, 0.1, "float64")],
    drift_ranges=lambda x: [P.arange(5, 0, -2) * P.shape(x)[0], P.arange(x.abs().sum(), step=1.5, dtype="float32")],
)
functions(
    bools(3, 4),
    bools(3, 4),
    drift_bool_arithmetic=lambda x, y: [x * y, x == y, P.stack([x, y]), x[:, ::-1], x.T],
)
functions(
    floats(3, 4),
    ints(3, 2, low=-3, high=0),
    paddle3_only=True,  # Paddle 2 refuses such indices, or reads outside the tensor
    drift_gather_negative=lambda x, i: [P.gather(x, i[0]), P.gather(x, i[1], 1)],
    drift_select_negative=lambda x, i: P.index_select(x, i[0], 1),
    drift_scatter_negative=lambda x, i: P.scatter(x, i[0, :1], x[:1] * 2),
    drift_along_negative=lambda x, i: P.take_along_axis(x, i, 1, broadcast=False),
)
functions(
    ints(3, 2, low=-3, high=0),
    paddle3_only=True,
    drift_integer_to_float=lambda i: [i.exp(), i.abs().log(), i.sin(), i.abs().sqrt(), i.floor(), i.mean()],
)
functions(
    floats(3, 4),
    paddle3_only=True,
    drift_empty_slice=lambda x: [x[:, 3:1], x[:, 9:], P.concat([x[:, :0], x], 1)],
)
functions(
    bools(3, 4),
    bools(3, 4),
    paddle3_only=True,
    drift_bool_gather=lambda x, y: [P.gather(x, P.arange(2)), y[P.arange(2)]],
)
