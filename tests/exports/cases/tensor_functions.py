"""Paddle's common tensor functions."""

import paddle as P

from .table import bools, floats, functions, ints, positive

UNARY = """abs acos asin asinh atan atanh ceil cos cosh erf erfinv exp expm1 floor frac log log10 log1p log2 logit neg
reciprocal round rsqrt sign sin sinh sqrt square stanh tan tanh trunc lgamma digamma deg2rad isnan isinf isfinite"""
BINARY = """add subtract multiply divide maximum minimum fmax fmin remainder floor_divide pow atan2 heaviside hypot
logaddexp equal not_equal less_than less_equal greater_than greater_equal isclose allclose equal_all dist"""
REDUCTIONS = "sum mean max min amax amin prod logsumexp std var argmax argmin nansum nanmean count_nonzero median"
X = floats(3, 4, 5)


def _reductions(name):
    return lambda x: [getattr(P, name)(x), getattr(P, name)(x, axis=1), getattr(P, name)(x, axis=-1, keepdim=True)]


def _call(name):
    return lambda *inputs: getattr(P, name)(*inputs)


functions(positive(3, 4), **{f"unary_{name}": _call(name) for name in UNARY.split()})
functions(positive(3, 4), floats(3, 4), **{f"binary_{name}": _call(name) for name in BINARY.split()})
functions(X, **{f"reduce_{name}": _reductions(name) for name in REDUCTIONS.split()})
functions(
    X,
    scalar_arithmetic=lambda x: [2 - x, x / 3, 3 / x, x**2, 2**x, x % 0.7, -x, x > 0.5, P.scale(x, 2.0, 1.0, False)],
    clip=lambda x: [P.clip(x, -1, 1), P.clip(x, min=0), P.clip(x, max=x.mean())],
    cast=lambda x: [x.astype("int32"), x.astype("bool"), x.astype("float64"), x.astype("float16").astype("float32")],
    cumulative=lambda x: [P.cumsum(x), P.cumsum(x, 1), P.cumprod(x, 2), P.cumsum(x > 0, 0, "int64")],
    cummax=lambda x: [P.cummax(x, 1), P.cummin(x, 2)],
    logcumsumexp=lambda x: P.logcumsumexp(x, 1),
    norms=lambda x: [P.linalg.norm(x), P.linalg.norm(x, 1, 1), P.linalg.norm(x, "fro", [1, 2])],
    topk=lambda x: [P.topk(x, 2), P.topk(x, 3, 1, largest=False), P.topk(x, P.shape(x)[0])],
    sort=lambda x: [P.sort(x), P.argsort(x, 1, descending=True)],
    kthvalue=lambda x: P.kthvalue(x, 2, 1),
    where=lambda x: [P.where(x > 0, x, x * 2), P.where(x[:, :1] > 0, x, x[0])],
    nonzero=lambda x: [P.nonzero(x > 1), P.masked_select(x, x > 1)],
    masked_fill=lambda x: [P.masked_fill(x, x > 1, -3.0), P.masked_fill(x, x[:, :1] > 0, float("-inf")).exp()],
    reshape=lambda x: [x.reshape([0, -1]), x.reshape([P.shape(x)[0], 2, 10]), x.reshape(P.shape(x)[::-1]), x.flatten()],
    squeeze=lambda x: [x.unsqueeze([0, -1]), x.unsqueeze(1).squeeze(1), x[:, :1].squeeze(), x.flatten(1)],
    transpose=lambda x: [x.transpose([2, 0, 1]), P.moveaxis(x, 0, 2), x[0].t(), x.T],
    concat=lambda x: [P.concat([x, x * 2], -1), P.stack([x, x * 2], 1), P.add_n([x, x, x])],
    split=lambda x: [P.split(x, 2, 1), P.split(x, [1, -1, 2], 2), P.chunk(x, 2, 1), P.unbind(x, 1), P.unstack(x, 2)],
    split_by_tensor=lambda x: P.split(x, [P.shape(x)[0], -1], 2),
    tile=lambda x: [x.tile([2, 1, 2]), x.tile([2, 1, 1, 1]), x.tile([1, P.shape(x)[0], 1])],
    expand=lambda x: [x[:, :1].expand([-1, 3, -1]), x[0].expand([P.shape(x)[0], 4, 5]), x[:, :1].expand_as(x)],
    broadcast_tensors=lambda x: P.broadcast_tensors([x[0, :1], x[1, :, :1]]),
    flip_roll=lambda x: [P.flip(x, [0, 2]), P.roll(x, 2), P.roll(x, [1, -2], [1, 2]), P.rot90(x)],
    triangles=lambda x: [P.tril(x), P.triu(x, 1)],
    diagonals=lambda x: [P.diag(x[0, 0]), P.diagonal(x, 1, 1, 2), P.trace(x[0])],
    repeat_interleave=lambda x: [P.repeat_interleave(x, 2, 1), P.repeat_interleave(x, P.to_tensor([1, 0, 2, 1]), 1)],
    like=lambda x: [P.zeros_like(x), P.ones_like(x, "int64"), P.full_like(x, 2.5), P.numel(x)],
    filled=lambda x: [P.zeros(P.shape(x)), P.ones([P.shape(x)[0], 2]), P.full([2], x.max()), P.eye(3, 4) * x.sum()],
    ranges=lambda x: [P.arange(P.shape(x)[0]), P.arange(0, 2, 0.5) * x.sum(), P.linspace(0, 1, 5) * x],
    constants=lambda x: [x * P.to_tensor([1.0, 2, 3, 4, 5]), P.to_tensor([[True, False]]) & (x.sum() > 0)],
    meshgrid=lambda x: P.meshgrid(x[:, 0, 0], x[0, 0]),
    products=lambda x: [P.matmul(x, x, transpose_y=True), P.bmm(x, x.transpose([0, 2, 1])), x @ x[0, 0]],
    vector_products=lambda x: [P.dot(x[0, 0], x[1, 1]), P.mv(x[0], x[0, 0]), P.outer(x[0, 0], x[1, 0])],
    addmm=lambda x: P.addmm(x[0, :, :4], x[1], x[2].t(), 0.5, 2.0),
    einsum=lambda x: [P.einsum("bij,bkj->bik", x, x), P.einsum("bij->jb", x)],
    kron_cross=lambda x: [P.kron(x[0], x[1]), P.cross(x[:, :3], x[:, 1:], 1)],
    inverse=lambda x: P.inverse(x[:, :, :4] + 5 * P.eye(4)),
    lerp=lambda x: [P.lerp(x, x * x, 0.3), P.nan_to_num(P.log(x)), P.diff(x)],
    slice=lambda x: [P.slice(x, [1, 2], [1, -3], [3, 99]), P.strided_slice(x, [1, 2], [3, 0], [0, 5], [-1, 2])],
    crop=lambda x: P.crop(x, [2, 2, 3], [1, 0, 1]),
    searchsorted=lambda x: [P.searchsorted(P.sort(x), x), P.bucketize(x, P.to_tensor([-1.0, 0, 1]))],
)
functions(
    ints(3, 4, low=-5, high=9),
    ints(3, 4, low=1, high=4),
    integer_arithmetic=lambda x, y: [x + y, x * 2, x.abs() // y, x % y, x / y, x.sum(1), y**2, x.clip(0, 3), x.max(0)],
    floor_divide_negative=lambda x, y: x // y,
    bitwise=lambda x, y: [x & y, x | y, x ^ y, ~x],
    unique=lambda x, y: P.unique(x + y, True, True, True),
    unique_values=lambda x, y: P.unique(x + y),
    bincount=lambda x, y: P.bincount((x.abs() + y).flatten()),
)
functions(
    bools(3, 4),
    bools(3, 4),
    logical=lambda x, y: [P.logical_and(x, y), P.logical_or(x, y), P.logical_xor(x, y), P.logical_not(x), x & ~y],
    all_any=lambda x, y: [x.all(), x.any(1), y.all(0, keepdim=True), x.sum()],
)
functions(
    X,
    ints(3, high=3),
    gather=lambda x, i: [P.gather(x, i), P.gather(x, i, 2), P.index_select(x, i, 1), P.gather(x, i[0])],
    gather_nd=lambda x, i: P.gather_nd(x, P.stack([i, i], 1)),
    scatter=lambda x, i: [P.scatter(x, i, x * 2), P.scatter(x, i, x * 2, overwrite=False)],
    scatter_nd=lambda x, i: [P.scatter_nd_add(x, i[:, None], x), P.scatter_nd(i[:, None], x, [4, 4, 5])],
    index_add=lambda x, i: P.index_add(x, i, 0, x * 2),
    index_put=lambda x, i: P.index_put(x, (i, i), x[:, 0], True),
    index_sample=lambda x, i: P.index_sample(x[:, 0], i[:, None]),
    take=lambda x, i: P.take(x, i),
    fixed_too=True,
)
functions(
    floats(3, 4, free=()),
    ints(3, 2, high=4, free=()),
    along_axis=lambda x, i: [P.take_along_axis(x, i, 1), P.put_along_axis(x, i, x[:, 2:] * 2, 1)],
    put_along_axis_add=lambda x, i: P.put_along_axis(x, i, x[:, :2], 1, "add"),
)
functions(
    X,
    paddle3_only=True,
    median_options=lambda x: [P.median(x, 1, mode="min"), P.median(x, keepdim=True), P.median(P.log(x + 1.8), 2)],
    round_halves=lambda x: [P.round((x * 4).floor() / 2), P.round(x, 1)],
)
functions(
    ints(3, 4, low=-5, high=9),
    ints(3, 4, low=1, high=4),
    paddle3_only=True,
    shifts=lambda x, y: [P.bitwise_left_shift(x, y), P.bitwise_right_shift(x, y)],
)
functions(positive(3, 4), floats(3, 4), paddle3_only=True, binary_copysign=_call("copysign"))
