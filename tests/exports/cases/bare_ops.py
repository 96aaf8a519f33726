"""Ops that toolkits call by name, or that Paddle 3 writes only when it translates a .pdmodel."""

from functools import partial

import paddle as P
from paddle import _C_ops as C

from .table import fixed, floats, functions, ints, legacy_op, named

functions = partial(functions, paddle3_only=True)
X = fixed(4, 6)
IMAGES = fixed(2, 4, 4, 6)


def one():
    return P.ones([1])


def sequences(x):
    return legacy_op("lod_reset", {"X": x}, target_lod=[0, 1, 4])


def boxes(x):
    return P.concat([x[:, :2] ** 2, x[:, :2] ** 2 + x[:, 2:4] ** 2], 1) * 3


functions(
    X,
    bare_norms=lambda x: [C.l1_norm(x), C.squared_l2_norm(x), C.clip_by_norm(x, 2.0), C.norm(x, 1, 1e-6, False)[0]],
    bare_moments=lambda x: [
        C.var(x, [1], True, True, 1.0),
        C.std(x, [], False, False, 0.0),
        C.variance(x, [0], False),
        C.nansum(x.log(), [1], P.float32, False),
        C.mean_all(x),
    ],
    bare_copies=lambda x: [
        C.memcpy_d2h(x, 0),
        C.memcpy(x, 0),
        C.reverse(x, [1]),
        C.shape(x),
        P.static.Print(x * 3, summarize=1),
    ],
    bare_fills=lambda x: [
        C.fill(x, 2.5),
        C.empty_like(x, P.float32, P.CPUPlace()).numel(),
        C.full_batch_size_like(x, [-1, 2], P.float32, 1.5, 0, 0, P.CPUPlace()),
    ],
    bare_views=lambda x: [C.view_shape(x, [3, 8]), C.index_select_strided(x, 1, 1), C.as_strided(x, [2, 3], [7, 2], 0)],
    bare_bits=lambda x: C.view_dtype(x, P.int32),
    bare_linear=lambda x: [C.linear_v2(x, x, x[0, :4], True), C.spectral_norm(x, x[:, 0], x[0], 0, 2, 1e-12)],
    bare_position_encoding=lambda x: C.add_position_encoding(x[None], 0.5, 2.0),
    bare_matching=lambda x: C.bipartite_match(x.abs(), "per_prediction", 0.5),
    fake_quantize=lambda x: [
        C.fake_quantize_abs_max(x, 8, 1),
        C.fake_quantize_dequantize_abs_max(x, 4, 1),
        C.fake_channel_wise_quantize_abs_max(x, 8, 1, 1, False),
        C.fake_channel_wise_quantize_dequantize_abs_max(x, 4, 1, 0),
    ],
    fake_quantize_by_a_scale=lambda x: [
        C.fake_quantize_moving_average_abs_max(x, one(), one(), one(), 0.9, 8, True, 1)[0],
        C.fake_quantize_dequantize_moving_average_abs_max(x, one(), one(), one(), 0.9, 4, True, 1)[0],
        C.fake_quantize_range_abs_max(x, one(), P.zeros([1], "int64"), 10, 8, True, 1)[0],
    ],
    fake_dequantize=lambda x: [
        C.fake_dequantize_max_abs(x, one() * 3, 127.0),
        C.fake_channel_wise_dequantize_max_abs(x, [x[:, 0]], [8], 0, 1),
        C.dequantize_abs_max((x * 50).astype("int8"), one() * 3, 127.0),
    ],
    quantize_linear=lambda x: C.quantize_linear(x, one(), one() * 0, one(), one(), -1, 8, -128, 127, 0, True, False)[0],
)
functions(
    X,
    reference=lambda x: x / 127,  # Paddle 3.3.1's predictor runs the kernel of quantize_linear for it
    dequantize_linear=lambda x: C.dequantize_linear(
        x, one(), one() * 0, one(), one(), -1, 8, -128, 127, 0, True, False
    )[0],
)
functions(
    fixed(6, 2, low=0, high=1),
    ints(6, 1, high=2, free=()),
    bare_auc=lambda x, label: C.auc(x, label, P.zeros([1, 9], "int64"), P.zeros([1, 9], "int64"), None, "ROC", 8, 0)[0],
)
functions(
    ints(3, 1, high=3, free=()),
    bare_tree_children=lambda nodes: C.tdm_child(
        nodes, P.to_tensor([[0, 0, 0, 0, 0], [0, 1, 0, 2, 3], [5, 2, 1, 0, 0], [0, 2, 1, 0, 0]]), 2, P.int64
    ),
)
functions(
    IMAGES,
    bare_channels=lambda x: [C.affine_channel(x, x[0, 0, :, 0], x[1, 0, :, 0], "NCHW"), C.shuffle_channel(x, 2)],
    bare_stft=lambda x: C.stft(x.reshape([2, -1]), x[0, 0, 0, :4], 4, 3, False, True),
)
functions(X, reference=lambda x: [x * 2, x], bare_depend=lambda x: [C.depend(x * 2, [x]), C.memcpy_h2d(x, 0)])


def array_copy(x):
    rows = P.tensor.create_array("float32", [x, x * 2, x * 3])
    return P.concat(rows[1:]), P.tensor.array_read(P.assign(rows), P.ones([1], "int64"))


def assign_to_a_tensor(x):
    target = P.zeros_like(x)
    P.assign(x * 2, target)
    return target + 1, P.increment(P.ones([1]))


def assert_in_a_loop(x):
    for _ in range(P.shape(x)[0]):
        P.static.nn.control_flow.Assert(x.abs().sum() > 0, [x])
        x = x * 2
    return x


functions(X, **named(array_copy, assign_to_a_tensor))
functions(floats(2, 3), **named(assert_in_a_loop))

functions(
    X,
    route="translated",
    translated_products=lambda x: [
        legacy_op("matmul", {"X": x, "Y": x}, transpose_Y=True, alpha=0.5),
        legacy_op("mul", {"X": x, "Y": x.T}),
    ],
    translated_moves=lambda x: [
        legacy_op("reshape", {"X": x}, shape=[3, 8]),
        legacy_op("partial_sum", {"X": [x, x * x]}, start_index=1, length=3),
        legacy_op("partial_concat", {"X": [x, x * x]}, start_index=1, length=3),
    ],
    translated_select=lambda x: legacy_op("select_input", {"X": [x * 2, x - 1], "Mask": P.ones([1], "int32")}),
    translated_sequence_pool=lambda x: [
        legacy_op("sequence_pool", {"X": sequences(x)}, "Out MaxIndex:int32", pooltype="SQRT"),
        legacy_op("sequence_softmax", {"X": sequences(x[:, :1])}),
        legacy_op("sequence_expand", {"X": x[:2], "Y": sequences(x)}, ref_level=0),
    ],
    translated_sequence_conv=lambda x: [
        legacy_op("sequence_conv", {"X": sequences(x[:, :2]), "Filter": x}, contextLength=2, contextStart=-1),
        legacy_op("row_conv", {"X": sequences(x), "Filter": x[:2]}),
    ],
    translated_gru=lambda x: [
        legacy_op("gru", {"Input": sequences(x), "Weight": x[:2]}, "Hidden BatchGate BatchResetHiddenPrev BatchHidden"),
        legacy_op("gru_unit", {"Input": x, "HiddenPrev": x[:, :2], "Weight": x[:2]}, "Hidden Gate ResetHiddenPrev"),
    ],
    translated_lstm=lambda x: legacy_op(
        "lstm",
        {"Input": sequences(x[:, :4]), "Weight": x[:1, :4], "Bias": x[1:2, :4]},
        "Hidden Cell BatchGate BatchCellPreAct",
        use_peepholes=False,
    ),
    translated_crf=lambda x: legacy_op(
        "crf_decoding", {"Emission": sequences(x[:, :2]), "Transition": x[:, 2:4]}, "ViterbiPath:int64"
    ),
    translated_cvm=lambda x: legacy_op("cvm", {"X": x * x, "CVM": x[:, :2]}, "Y"),
    translated_box_clip=lambda x: legacy_op(
        "box_clip",
        {"Input": sequences(boxes(x)), "ImInfo": P.concat([P.full([2, 2], 7.0), P.ones([2, 1])], 1)},
        "Output",
    ),
    translated_collect=lambda x: legacy_op(
        "collect_fpn_proposals",
        {"MultiLevelRois": [sequences(boxes(x))], "MultiLevelScores": [sequences(x[:, :1])]},
        "FpnRois",
        post_nms_topN=3,
    ),
    translated_observer=lambda x: legacy_op("moving_average_abs_max_scale", {"X": x}, "Out OutScale", is_test=True),
)
functions(
    IMAGES,
    route="translated",
    translated_lrn=lambda x: legacy_op("lrn", {"X": x}, "Out MidOut", n=3, alpha=0.1),
    translated_im2sequence=lambda x: legacy_op("im2sequence", {"X": x}, kernels=[2, 3], strides=[2, 2]),
    translated_anchors=lambda x: legacy_op(
        "anchor_generator",
        {"Input": x},
        "Anchors Variances",
        anchor_sizes=[32.0],
        aspect_ratios=[0.5, 2.0],
        variances=[0.1] * 4,
    ),
)
functions(
    X,
    ints(2, 5, high=3, free=()),
    route="translated",
    translated_lookup=lambda x, ids: legacy_op("lookup_table", {"W": x, "Ids": ids.reshape([-1, 1])}, padding_idx=1),
)
functions(
    ints(2, 5, high=3, free=()),
    route="translated",
    translated_ctc_align=lambda ids: legacy_op(
        "ctc_align", {"Input": ids, "InputLength": P.full([2, 1], 4, "int64")}, "Output:int64 OutputLength:int64"
    ),
)
