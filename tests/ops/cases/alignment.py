"""The losses that sum over all alignments: CTC and the RNN transducer."""

from tests.ops.case import Case, Lod, floats, i32, i64


def packed(steps, labels, label_offsets, attrs, **options):
    inputs = {
        "Logits": Lod(floats(steps[-1], 4, low=-2, high=2), [steps]),
        "Label": Lod(labels[:, None], [label_offsets]),
    }
    return Case("warpctc", inputs, attrs, "Loss WarpCTCGrad", check_lod=False, **options)


def padded(steps, label_counts, attrs, labels=None, dtype="float32", **options):
    inputs = {
        "Logits": floats(6, 3, 4, dtype=dtype),
        "Label": i32([1, 1, 2], [2, 1, 2], [1, 2, 2]) if labels is None else labels,
    }
    inputs |= {"LogitsLength": steps, "LabelLength": label_counts}
    return Case("warpctc", inputs, attrs, "Loss WarpCTCGrad", **options)


def transducer(steps, label_counts, attrs, dtype="float32", **options):
    inputs = {"input": floats(2, 4, 3, 5, low=-3, high=0, dtype=dtype), "label": i32([1, 2], [3, 3])}
    inputs |= {"input_lengths": steps, "label_lengths": label_counts}
    return Case("warprnnt", inputs, attrs, "loss warprnntgrad", **options)


CASES = [
    packed([0, 5, 6, 10], i32(1, 1, 3, 2, 3, 1), [0, 3, 4, 6], {}, grad="Logits"),
    packed([0, 2, 6], i32(1, 1, 0, 2), [0, 2, 4], {"blank": 3}, name="too-short", grad="Logits"),
    packed([0, 3, 7], i32(1, 2, 3), [0, 1, 3], {"norm_by_times": True}, grad="Logits", numeric_grad=False),
    padded(i64(6, 3, 5), i64(3, 2, 0), {}, grad="Logits"),
    padded(i64(4, 6, 1), i64(3, 3, 1), {"blank": 3}, dtype="float64", grad="Logits"),
    padded(i64(4, 6, 2), i64(1, 3, 1), {"norm_by_times": True}, grad="Logits", numeric_grad=False),
    padded(i64(7, 6, 2), i64(1, 3, 1), {}, refused="length from 0 to 6"),
    padded(i64(6, 6, 6), i64(1, 1, 1), {"blank": 4}, refused="4 classes"),
    padded(i64(6, 6, 6), i64(1, 1, 1), {}, i32([1], [4], [1]), refused="Label must be from 0 to 3"),
    transducer(i32(4, 4), i32(2, 2), {}, grad="input"),
    transducer(i32(4, 2), i32(1, 2), {"blank": 4}, "float64", grad="input"),
    transducer(i32(1, 4), i32(2, 0), {}, grad="input"),
    transducer(i32(4, 3), i32(2, 1), {"fastemit_lambda": 0.25}, grad="input", numeric_grad=False),
    transducer(i32(4, 5), i32(2, 2), {}, refused="input_lengths must be from 1 to 4"),
]
