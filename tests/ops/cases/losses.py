"""The less common losses, and metrics."""

import numpy as np

from tests.ops.case import Case, Lod, bools, distinct, f32, floats, i32, i64, ints


def labels(*shape):
    return bools(*shape).astype("float32")


def margin_loss(**attrs):
    """Paddle has no kernel for the CPU."""
    cosines, label = floats(4, 5, low=-0.9, high=0.9), i64(1, 4, 0, 1)
    logits, true = cosines.astype("float64"), (np.arange(4), label)
    logits[true] = np.cos(attrs["margin1"] * np.arccos(logits[true]) + attrs["margin2"]) - attrs["margin3"]
    softmax = np.exp(4 * logits) / np.exp(4 * logits).sum(1, keepdims=True)
    expect = {"Loss": np.float32(-np.log(softmax[true]))[:, None], "Softmax": np.float32(softmax)}
    inputs = {"Logits": cosines, "Label": label}
    return Case("margin_cross_entropy", inputs, attrs | {"scale": 4.0}, "Loss Softmax", expect=expect, grad="Logits")


def tree_loss(given=None, grad="X W Bias", **attrs):
    inputs = {"X": floats(4, 3), "W": floats(5, 3), "Bias": floats(5, 1), "Label": i64(0, 5, 2, 1)[:, None]}
    return Case("hierarchical_sigmoid", inputs | (given or {}), {"num_classes": 6, **attrs}, "Out PreOut", grad=grad)


def nce(given=None, **attrs):
    inputs = {"Input": floats(4, 3), "Weight": floats(6, 3), "Bias": floats(6, 1), "Label": ints(4, 2, high=6)}
    attrs = {"num_total_classes": 6, "num_neg_samples": 3, "custom_neg_classes": [5, 0, 2], **attrs}
    return Case("nce", inputs | (given or {}), attrs, "Cost SampleLogits SampleLabels", grad="Input Weight Bias")


def yolo_loss(given=None, **attrs):
    truths = np.concatenate([floats(2, 5, 2, low=0, high=1), floats(2, 5, 2, low=0.1, high=0.7)], -1)
    truths[0, 3] = 0
    inputs = {"X": floats(2, 16, 5, 5), "GTBox": truths, "GTLabel": ints(2, 5, high=3, dtype="int32"), **(given or {})}
    attrs = {"anchors": [8, 9, 14, 20, 25, 15], "anchor_mask": [2, 1], "class_num": 3, "downsample_ratio": 8, **attrs}
    return Case("yolov3_loss", inputs, {"ignore_thresh": 0.4, **attrs}, "Loss ObjectnessMask GTMatchMask", grad="X")


def centres_are_sampled(actual, expected):
    centres, places = actual["SampledLocalClassCenter"], actual["RemappedLabel"]
    assert centres[:3].tolist() == [2, 3, 7] and places.tolist() == [2, 0, 1, 2]
    assert len(set(centres.tolist()) & set(range(9))) == len(centres) == len(expected["SampledLocalClassCenter"])


def sample_centres(count, **options):
    attrs, outputs = {"num_classes": 9, "num_samples": count}, "RemappedLabel SampledLocalClassCenter"
    return Case("class_center_sample", {"Label": i64(7, 2, 3, 7)}, attrs, outputs, **options)


def tagged_auc(weight):
    inputs = {"Predict": floats(9, 2, low=0), "Label": ints(9, 1, high=2), "InsTagWeight": f32([weight])}
    inputs |= {"StatPos": ints(1, 8, high=3), "StatNeg": ints(1, 8, high=3)}
    inplace = {"StatPosOut": "StatPos", "StatNegOut": "StatNeg"}
    outputs = f"{'AUC' if weight else '~AUC'} StatPosOut StatNegOut"  # Paddle does not write it for a made-up batch
    return Case("auc", inputs, {"num_thresholds": 7, "slide_steps": 0}, outputs, inplace=inplace)


def mean_precision(state=None, columns=6, **attrs):
    corners = floats(7, 2, low=0, high=0.6)
    truths = np.column_stack([ints(7, low=1, high=4), bools(7), corners, corners + 0.3]).astype("float32")
    sources = i64(0, 0, 1, 2, 2, 3, 4, 4, 5, 6)
    found = truths[sources] + np.pad(floats(10, 4) / 12, [(0, 0), (2, 0)])
    found[:, 1], found[3, 0] = distinct(10), 4
    inputs = {
        "DetectRes": Lod(found, [[0, 5, 10]]),
        "Label": Lod(np.delete(truths, [1][columns - 5 :], 1), [[0, 3, 7]]),
    }
    outputs = "MAP AccumPosCount AccumTruePos AccumFalsePos"
    return Case("detection_map", inputs | (state or {}), {"class_num": 5, **attrs}, outputs)


HITS = f32([0.9, 1], [0.15, 0], [0.35, 1])
EARLIER = {
    "HasState": i32(1),
    "PosCount": i32(0, 2, 0, 1, 3)[:, None],
    "TruePos": Lod(HITS, [[0, 0, 2, 2, 3, 3]]),
    "FalsePos": Lod(abs(HITS - f32(0, 1)), [[0, 0, 2, 2, 3, 3]]),
}
PATHS = {
    "PathTable": i64([0, 2, -1], [0, 1, 3], [0, 1, 4], [0, -1, 2]),
    "PathCode": i64([0, 1, -1], [1, 1, 1], [1, 0, 0], [1, -1, 1]),
}
CUSTOM_NOISE = {
    "CustomDistProbs": f32(0.1, 0.3, 0.1, 0.2, 0.05, 0.25),
    "CustomDistAlias": i32(1, 1, 5, 3, 1, 5),
    "CustomDistAliasProbs": f32(0.6, 1, 0.6, 1, 0.3, 1),
}

CASES = [
    Case("hinge_loss", {"Logits": 3 * floats(9, 1), "Labels": labels(9, 1)}, outputs="Loss", grad="Logits"),
    Case("modified_huber_loss", {"X": 3 * floats(9, 1), "Y": labels(9, 1)}, outputs="Out IntermediateVal", grad="X"),
    Case("rank_loss", {"Left": floats(5, 1), "Right": floats(5, 1), "Label": labels(5, 1)}, grad="Left Right"),
    *(
        Case(
            "teacher_student_sigmoid_loss",
            {"X": 3 * floats(6, 1), "Label": f32(-2, -1, 0.3, 1.6, 0, 1)[:, None]},
            {"soft_max_up_bound": bound, "soft_max_lower_bound": -bound},
            "Y",
            grad="X",
            numeric_grad=bound > 3,
        )
        for bound in (15.0, 1.0)
    ),
    *(Case("identity_loss", {"X": floats(2, 3)}, {"reduction": reduction}, grad="X") for reduction in range(3)),
    Case("identity_loss", {"X": floats(2)}, {"reduction": 3}, refused="reduction"),
    Case("bpr_loss", {"X": floats(4, 5), "Label": ints(4, 1, high=5)}, outputs="Y", grad="X"),
    Case("bpr_loss", {"X": floats(1, 5), "Label": i64([5])}, outputs="Y", refused="among 5 classes"),
    *(
        Case(
            "softmax_with_cross_entropy",
            {"Logits": floats(3, 4), "Label": ints(3, 1, high=4, dtype=dtype)},
            outputs="Loss Softmax",
            grad="Logits",
        )
        for dtype in ("uint8", "int8", "int16")
    ),
    margin_loss(margin1=1.0, margin2=0.5, margin3=0.0),
    margin_loss(margin1=1.0, margin2=0.0, margin3=0.25),
    margin_loss(margin1=1.5, margin2=0.25, margin3=0.125),
    tree_loss(),
    tree_loss({"Bias": None}, "X W"),
    tree_loss(PATHS),
    nce(),
    nce({"SampleWeight": floats(4, low=0)}, sampler=1),
    nce(CUSTOM_NOISE, sampler=2),
    sample_centres(2),
    sample_centres(8, compare=centres_are_sampled),
    sample_centres(10, refused="num_samples"),
    yolo_loss(),
    yolo_loss({"GTScore": floats(2, 5, low=0.1)}, use_label_smooth=False, scale_x_y=1.25, anchor_mask=[0, 1]),
    tagged_auc(0),
    tagged_auc(1),
    mean_precision(),
    mean_precision(columns=5, overlap_threshold=0.625, ap_type="11point"),
    mean_precision(EARLIER, evaluate_difficult=False),
    mean_precision(EARLIER | {"HasState": i32(0)}),
]
