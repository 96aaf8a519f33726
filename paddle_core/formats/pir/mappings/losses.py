"""Losses and metrics."""

from paddle_core.formats.pir.records import BOOL, FLOAT, INT, INTS, LONG, STR, XY, Absent, Names, twin

twin("accuracy", ("Out", "Indices", "Label"), ("Accuracy", "Correct", "Total"))
twin(
    "auc",
    ("Predict", "Label", "StatPos", "StatNeg", Absent("ins_tag_weight")),
    ("AUC", "StatPosOut", "StatNegOut"),
    curve=STR,
    num_thresholds=INT,
    slide_steps=INT,
)
twin("bce_loss", ("X", "Label"))
twin(
    Names("cross_entropy_with_softmax", "softmax_with_cross_entropy"),
    ("Logits", "Label"),
    ("Softmax", "Loss"),
    ignore_index=INT,
    axis=INT,
    **dict.fromkeys(("soft_label", "use_softmax", "numeric_stable_mode"), BOOL),
)
twin("edit_distance", ("Hyps", "Refs", "HypsLength", "RefsLength"), ("SequenceNum", "Out"), normalized=BOOL)
twin("hinge_loss", ("Logits", "Labels"), ("Loss",))
twin(
    Names("hsigmoid_loss", "hierarchical_sigmoid"),
    ("X", "Label", "W", "Bias", "PathTable", "PathCode"),
    ("Out", "PreOut", "W_Out"),
    num_classes=INT,
    is_sparse=BOOL.harmless(),
)
twin("huber_loss", XY, ("Out", "Residual"), delta=FLOAT)
twin("identity_loss", reduction=INT)
twin("kldiv_loss", ("X", "Target"), ("Loss",), reduction=STR, log_target=BOOL)
twin("label_smooth", ("X", "PriorDist"), epsilon=FLOAT)
twin("log_loss", ("Predicted", "Labels"), ("Loss",), epsilon=FLOAT)
twin(
    "margin_cross_entropy",
    ("Logits", "Label"),
    ("Softmax", "Loss"),
    return_softmax=BOOL.harmless(),
    ring_id=INT.harmless(),
    rank=INT.only(0),
    nranks=INT.only(1),
    **dict.fromkeys(("margin1", "margin2", "margin3", "scale"), FLOAT),
)
twin("nll_loss", ("X", "Label", "Weight"), ("Out", "Total_weight"), ignore_index=LONG, reduction=STR)
twin("sigmoid_cross_entropy_with_logits", ("X", "Label", "pos_weight"), normalize=BOOL, ignore_index=INT)
twin(
    "warpctc",
    ("Logits", "Label", "LogitsLength", "LabelLength"),
    ("Loss", "WarpCTCGrad"),
    blank=INT,
    norm_by_times=BOOL,
)
twin(
    "warprnnt",
    ("input", "label", "input_lengths", "label_lengths"),
    ("loss", "warprnntgrad"),
    blank=INT,
    fastemit_lambda=FLOAT,
)
twin(
    Names("yolo_loss", "yolov3_loss"),
    ("X", "GTBox", "GTLabel", "GTScore"),
    ("Loss", "ObjectnessMask", "GTMatchMask"),
    use_label_smooth=BOOL,
    **dict.fromkeys(("anchors", "anchor_mask"), INTS),
    **dict.fromkeys(("class_num", "downsample_ratio"), INT),
    **dict.fromkeys(("ignore_thresh", "scale_x_y"), FLOAT),
)
