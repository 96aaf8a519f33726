"""The fused ops of Paddle's plain CPU passes."""

from tests.ops.case import Case, Lod, floats, ints

LOD = [[0, 2, 3, 7]]
STEPS = Lod(floats(7, 4), LOD)
IDS = Lod(ints(7, 1), LOD)
GRU = {"X": STEPS, "WeightX": floats(4, 9), "WeightH": floats(3, 9)}
LSTM = {"X": STEPS, "WeightX": floats(4, 12), "WeightH": floats(3, 12)}
STATE = {"H0": floats(3, 3), "C0": floats(3, 3)}
POOLED = [Lod(floats(7, 3, low=0.1), LOD), Lod(floats(5, 3, low=0.1), [[0, 1, 4, 5]])]

CASES = [
    Case("fc", {"Input": floats(2, 3), "W": floats(7, 9), "Bias": floats(5)}, {"padding_weights": True}),
    Case("fc", {"Input": floats(2, 3), "W": floats(4, 5)}, refused="3 columns"),
    Case(
        "fusion_repeated_fc_relu",
        {"X": floats(3, 4), "W": [floats(4, 5), floats(5, 2)], "Bias": [floats(1, 5), floats(1, 2, low=0)]},
        outputs="Out ReluOut",
    ),
    Case(
        "fusion_repeated_fc_relu",
        {"X": floats(3, 4), "W": [floats(4, 5), floats(5, 2)], "Bias": [floats(1, 5)]},
        refused="equally many",
    ),
    Case("fusion_squared_mat_sub", {"X": floats(3, 4), "Y": floats(4, 5)}, {"scalar": 0.5}, "Out SquaredX SquaredY"),
    Case("fusion_gru", GRU, outputs="Hidden"),
    Case(
        "fusion_gru",
        GRU | {"Bias": floats(1, 9), "H0": STATE["H0"]},
        {"is_reverse": True, "activation": "relu"},
        "Hidden",
    ),
    Case("fusion_lstm", LSTM | {"Bias": floats(1, 12)}, {"use_peepholes": False}, "Hidden Cell"),
    Case("fusion_lstm", LSTM | STATE | {"Bias": floats(1, 21)}, {"is_reverse": True}, "Hidden Cell"),
    *(
        Case(
            "fused_embedding_fc_lstm",
            {"Ids": IDS, "Embeddings": floats(10, 12), "WeightH": floats(3, 12), "Bias": floats(1, width)} | state,
            {"use_peepholes": width == 21},
            "Hidden Cell",
        )
        for width, state in ((12, {}), (21, STATE))
    ),
    Case("fused_embedding_seq_pool", {"W": floats(10, 3), "Ids": IDS}, check_lod=False, grad="W"),
    Case(
        "fused_embedding_seq_pool",
        {"W": floats(10, 3), "Ids": Lod(ints(7, 2, 1), LOD)},
        {"padding_idx": 3},
        grad="W",
        check_lod=False,
    ),
    Case(
        "fusion_seqconv_eltadd_relu",
        {"X": STEPS, "Filter": floats(12, 5), "Bias": floats(1, 5)},
        {"contextLength": 3, "contextStart": -1},
    ),
    Case(
        "fusion_seqexpand_concat_fc",
        {
            "X": [STEPS, *(Lod(floats(3, width), [[0, 1, 2, 3]]) for width in (2, 1))],
            "FCWeight": floats(7, 5),
            "FCBias": floats(1, 5),
        },
        {"fc_activation": "tanh"},
    ),
    *(Case("fusion_seqpool_concat", {"X": POOLED}, {"pooltype": kind}) for kind in ("SUM", "AVERAGE", "SQRT")),
    Case("fusion_seqpool_cvm_concat", {"X": POOLED, "CVM": floats(3, 2)}),
    *(
        Case(
            op,
            {"X": floats(2, 3, 4), "Y": floats(3)},
            {"functor_list": functors, "axis": 1, "scale": 0.3, "save_intermediate_out": True},
            "Out IntermediateOut",
            grad="X Y",
        )
        for op, functors in (
            ("fused_elemwise_activation", ["elementwise_add", "scale"]),
            ("fused_elemwise_activation", ["elementwise_mul", "tanh"]),
            ("fused_elemwise_activation", ["elementwise_mul", "sigmoid"]),
            ("fused_elemwise_activation", ["gelu", "elementwise_add"]),
            ("fused_elemwise_add_activation", ["relu", "elementwise_add"]),
        )
    ),
    Case(
        "fused_elemwise_activation",
        {"X": floats(2), "Y": floats(2)},
        {"functor_list": ["elementwise_add", "cosh"]},
        refused="'cosh'",
    ),
    Case("fused_softmax_mask", {"X": floats(2, 2, 3, 32), "Mask": floats(2, 1, 3, 32)}, grad="X"),
    Case("transfer_layout", {"X": floats(2, 3, 4, 5)}, {"dst_layout": 1}),
    Case("transfer_layout", {"X": floats(2, 3, 4, 5)}, {"dst_layout": 5}, refused="'dst_layout' 5"),
]
