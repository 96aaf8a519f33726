"""Paddle 3's rarer functions. Where a result is not unique, or is random, a case gives what is certain about it."""

from functools import partial

import paddle as P
from paddle import geometric, linalg
from paddle.nn import functional as F

from .table import fixed, floats, functions, image, ints, positive

functions = partial(functions, paddle3_only=True)


def definite(x):
    return x @ x.T + P.eye(3)


def rebuilt_from_svd(x):
    u, s, vh = linalg.svd(x)
    return s, (u * s) @ vh, linalg.svdvals(x)


def solved_by_lu(x):
    factors, pivots, status = linalg.lu(x, get_infos=True)
    return factors, pivots, status, linalg.lu_unpack(factors, pivots), linalg.lu_solve(x * x, factors, pivots)


def spectrum(x):
    return P.fft.fft(P.complex(x, x * x), norm="ortho")


functions(
    fixed(3, 3),
    linalg_cholesky=lambda x: [linalg.cholesky(definite(x), True), linalg.cholesky_solve(x, definite(x).tril())],
    linalg_eigen=lambda x: [
        linalg.eigvalsh(x, "U"),
        [part.abs() for part in linalg.eigh(x)],
        linalg.eig(x)[0].real().sort(),
        linalg.eigvals(x).abs().sort(),
    ],
    linalg_determinants=lambda x: [linalg.det(x), linalg.slogdet(x), P.compat.slogdet(x)],
    linalg_powers=lambda x: [linalg.matrix_power(x, 3), linalg.multi_dot([x, x.T, x])],
    linalg_solvers=lambda x: [linalg.solve(x, x[0]), linalg.triangular_solve(definite(x), x, transpose=True)],
    linalg_lstsq=lambda x: linalg.lstsq(P.concat([x, x * x]), P.concat([x, -x]), driver="gelsd"),
    linalg_rank=lambda x: [
        linalg.matrix_rank(x),
        linalg.matrix_rank(x, tol=P.full([1], 1.5)),
        linalg.matrix_rank(x, atol=1.0, rtol=0.1),
    ],
    linalg_qr=lambda x: [part.abs() for part in linalg.qr(x)],
    linalg_svd=rebuilt_from_svd,
    linalg_lu=solved_by_lu,
)
functions(
    floats(3, 8),
    complex_parts=lambda x: [
        [part(spectrum(x)) for part in (P.real, P.imag, P.angle, P.abs, P.conj, P.as_real)],
        P.as_complex(x.reshape([-1, 4, 2])),
    ],
    complex_constants=lambda x: [
        spectrum(x) * P.to_tensor([1 + 2j], "complex64"),
        P.full_like(spectrum(x), 2.5),
        spectrum(x) + x,
    ],
    real_fourier=lambda x: [P.fft.rfft(x), P.fft.irfft(spectrum(x), 9), P.fft.ihfft(x)],
    framing=lambda x: [P.signal.frame(x, 4, 2), P.signal.overlap_add(x, 2), P.signal.stft(x, 4, 2)],
    special_functions=lambda x: [
        [function(x) for function in (P.i0, P.i0e, P.i1, P.i1e, P.gammaln)],
        P.acosh(x.abs() + 1),
        P.polygamma(x.abs(), 2),
        P.gammaincc(x.abs(), x * x),
        (P.nextafter(x, x * x) - x) * 1e7,
    ],
    roundings=lambda x: [P._C_ops.rint((x * 4).floor() / 2), P.divide(x * 5, x.exp(), rounding_mode="trunc")],
    doubles=lambda x: [
        (F.leaky_relu(x.astype("float64"), 0.1) - F.leaky_relu(x, 0.1).astype("float64")) * 1e9,
        P.clip(x / (x > 0).astype("float32"), float("-inf"), float("inf")),
        F.hardshrink((x * 2).floor() / 2),
        F.thresholded_relu(x, 0.5, -3.0),
    ],
    scans=lambda x: [P._C_ops.cumprod(x, 1, True, True), P.argsort(x.floor(), stable=True)],
    statistics=lambda x: [
        P.nanmedian(x.log(), 1),
        P.nanmedian(x.log(), 1, mode="min"),
        P.histogram(x, 4, -1.5, 2.5),
        P.histogram(x, 4, weight=x * x, density=True),
        P.unique_consecutive((x > 0).astype("int64"), True, True),
        P.mode(x.floor())[0],
    ],
    rare_reductions=lambda x: [P.reduce_as(x, x[0]), P.renorm(x, 1.5, 0, 2.0), F.softmax(x).mean(), P.is_empty(x)],
    inclusive_range=lambda x: [P.range(0, 4) * x.sum(), P.range(1, 2, 0.3), P.logspace(0, 2, 8) * x],
    triangle_indices=lambda x: [P.tril_indices(3, 4, 1), P.triu_indices(3, 4, -1), P.diag_embed(x, 1)],
    empty=lambda x: [P.empty(P.shape(x)).shape[0] + P.zeros([1], "int64"), P.empty_like(x).numel()],
    backward_slices=lambda x: [x[:, 7:-1:-1], x[:, -1:-9:-2], P.trace(x, 1, 1, 0)],
    swiglu_of_two=lambda x: P.incubate.nn.functional.swiglu(x, x * x),
    random_draws=lambda x: [
        P.bernoulli((x > 0).astype("float32")),
        P.multinomial(F.one_hot(x.argmax(1), 8), 2, replacement=True),
        P.randperm(5).sort(),
        P.randint(3, 4, P.shape(x)),
        P.uniform(P.shape(x), min=2.0, max=3.0).floor(),
        P.normal(5.0, 1e-3, [3]).round(),
        F.gumbel_softmax(x * 1e6, hard=True),
    ],
)
functions(
    fixed(3, 4),
    rare_draws=lambda x: [
        P.poisson(x * 0),
        P.binomial(P.full([3, 4], 5, "int64"), (x > 0).astype("float32")),
        P.distribution.Dirichlet(x.exp()).sample().sum(-1),
        P.standard_gamma(x.exp()) >= 0,
        P._C_ops.exponential_(x * 2, 2.0) >= 0,
        P._C_ops.gaussian_inplace(x, 5.0, 1e-3, 0).round(),
        P._C_ops.truncated_gaussian_random([9], 5.0, 1e-3, 0, 4.9, 5.1, P.float32, P.CPUPlace()).round(),
        P._C_ops.uniform_random_batch_size_like(x, [-1, 2], 0, 0, 2.0, 3.0, 0, 0, 0, 1.0, P.float32).floor(),
        P._C_ops.shuffle_batch(x, P.ones([1], "int64"), 0)[0].sort(0),
    ],
    diagonal_fills=lambda x: [P._C_ops.fill_diagonal(x, 7.0, 1, False), P.diagonal_scatter(x, x[0, :3] * 2)],
    masked_fill_broadcast=lambda x: [P.masked_fill(x[0], x > 0, -0.5), P.masked_fill(x < 0, x > 1, True)],
    batched_addmm=lambda x: P.baddbmm(x[None, :, :3], x[None], x.T[None], 0.5, 2.0),
)
functions(
    ints(3, 4, low=-9, high=9, dtype="int32"),
    ints(3, 4, low=-2, high=40, dtype="int32"),
    wide_shifts=lambda x, count: [
        shift(x, count, is_arithmetic)
        for shift in (P.bitwise_left_shift, P.bitwise_right_shift)
        for is_arithmetic in (True, False)
    ],
    extreme_floor_divide=lambda x, y: (x.abs() + P.full([], -(2**31), "int32")) // (y + 3),
)
functions(
    fixed(4, 3),
    ints(2, 6, high=4, free=()),
    graph_messages=lambda x, edges: [
        geometric.send_u_recv(x, edges[0], edges[1], "mean", out_size=5),
        geometric.send_ue_recv(x, edges.T[:, :1].astype("float32"), edges[0], edges[1], "mul", "max"),
        geometric.send_uv(x, x * x, edges[0], edges[1], "sub"),
        geometric.segment_mean(x, edges[0, :4].sort()),
    ],
    graph_reindex=lambda x, edges: geometric.reindex_graph(
        x[:, 0].argsort()[:2], edges[0], P.to_tensor([2, 4], "int32")
    ),
    graph_hops=lambda x, edges: P.incubate.graph_khop_sampler(
        edges[0], P.to_tensor([0, 2, 3, 5, 6]), x[:, 0].argsort()[:2], [9, 9], P.arange(6), return_eids=True
    ),
    rare_selections=lambda x, edges: [
        P.multiplex([x, x * 2], (edges[:1, :4].T % 2).astype("int32")),
        P.shard_index(edges.reshape([-1, 1]), 4, 2, 1),
        F.gather_tree(edges.reshape([3, 2, 2]), edges.reshape([3, 2, 2]) % 2),
        F.sequence_mask(edges[0], 5),
    ],
)
functions(
    fixed(4, 5),
    ints(4, high=5, free=()),
    classification_losses=lambda x, label: [
        F.cross_entropy(x, label),
        F.nll_loss(x, label, x[0].abs(), reduction="none"),
        F.hsigmoid_loss(x, label[:, None], 5, x * x, x[:, :1]),
        F.class_center_sample(label, 5, 1),
        P.metric.accuracy(x, label[:, None], 2),
    ],
)
functions(
    fixed(4, 5),
    pointwise_losses=lambda x: [
        F.binary_cross_entropy(F.sigmoid(x), F.sigmoid(x * x)),
        F.binary_cross_entropy_with_logits(x, F.sigmoid(x * x), pos_weight=x[0].abs()),
        F.kl_div(x, x * x, "none", log_target=True),
        F.smooth_l1_loss(x, x * x, "none"),
        F.log_loss(F.sigmoid(x[:, :1]), F.sigmoid(x[:, 1:2])),
        F.label_smooth(x, epsilon=0.2),
        P.incubate.identity_loss(x, "mean"),
        P._C_ops.hinge_loss(x[:, :1], (x[:, 1:2] > 0).astype("float32")),
    ],
)
functions(
    fixed(2, 5, 3, 4),
    ints(2, 2, low=1, high=4, dtype="int32", free=()),
    ctc_loss=lambda x, y: F.ctc_loss(
        x[:, :, 0].transpose([1, 0, 2]), y, P.to_tensor([5, 4]), P.to_tensor([2, 1]), 0, "none"
    ),
    rnnt_loss=lambda x, y: F.rnnt_loss(
        x, y, P.to_tensor([5, 4], "int32"), P.to_tensor([2, 1], "int32"), reduction="none"
    ),
    edit_distance=lambda x, y: P._C_ops.edit_distance(
        y.astype("int64"), x[:, :2, 0].argmax(-1), P.to_tensor([2, 1]), P.to_tensor([2, 2]), True
    ),
)
functions(
    image(1, 4, 7, 6),
    rare_pools=lambda x: [
        F.lp_pool2d(x.abs(), 3, 3, 2, ceil_mode=True),
        F.fractional_max_pool2d(x, 3, random_u=0.3, return_mask=True),
        F.fractional_max_pool3d(x[None], 2, 2, random_u=0.6),
    ],
    antialias=lambda x: [F.interpolate(x, [3, 4], mode=mode, antialias=True) for mode in ("bilinear", "bicubic")],
    resize_in_3_3=lambda x: [
        F.interpolate(x.tile([1, 1, 1, 15]), scale_factor=[1, 0.7]),
        F.interpolate(x[0], [1], mode="linear", data_format="NCW"),
        F.grid_sample(x[:, :, :5, :5], P.to_tensor([[[[-0.75, 0.25], [0.25, -0.75]]]]), "nearest"),
    ],
)
functions(
    fixed(2, 4, 4, 6),
    unpooling=lambda x: [
        F.max_unpool2d(*F.max_pool2d(x, 2, return_mask=True), 2),
        F.max_unpool3d(*F.max_pool3d(x[None], 2, return_mask=True), 2),
    ],
    rare_layouts=lambda x: [F.temporal_shift(x, 2), F.fold(x[0], [3, 4], 2), F.maxout(x, 2), F.channel_shuffle(x, 2)],
    psroi_pool=lambda x: P.vision.ops.psroi_pool(
        x.tile([2, 1, 1]), P.to_tensor([[0.0, 0, 3, 3]]), P.to_tensor([0, 1], "int32"), 2
    ),
)
functions(
    fixed(1, 14, 3, 3),
    positive(1, 2, 4),
    yolo_loss=lambda x, boxes: P.vision.ops.yolo_loss(
        x, boxes, P.to_tensor([[0, 1]], "int32"), [10, 13, 36, 50], [0, 1], 2, 0.7, 32
    ),
)
