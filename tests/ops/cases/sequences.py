from dataclasses import replace

import numpy as np

from tests.ops.case import DTYPE, Case, Lod, distinct, f32, floats, i32, i64, ints

OFFSETS = [[0, 2, 6, 7]]
WITH_EMPTY = [[0, 3, 3, 7]]
NESTED = [[0, 1, 3], [0, 2, 6, 7]]


def rows(*shape, lod=OFFSETS, dtype="float32"):
    return Lod(distinct(7, *shape, dtype=dtype), lod)


def tokens(high=4, lod=OFFSETS):
    return Lod(ints(7, 1, high=high), lod)


def conv(start, length, padding=0):
    inputs = {"X": rows(3), "Filter": floats(3 * length, 2), "PaddingData": floats(padding, 3) if padding else None}
    attrs = {"contextStart": start, "contextLength": length, "paddingTrainable": bool(padding)}
    return Case("sequence_conv", inputs, attrs, grad="X Filter PaddingData" if padding else "X Filter")


def crf(op, outputs, labelled, padded, tags=5, dtype="float32", **options):
    steps = (3, 4) if padded else (7,)
    inputs = {"Emission": floats(*steps, tags, dtype=dtype), "Label": ints(*steps, 1, high=tags) if labelled else None}
    if padded:
        inputs["Length"] = i64([2], [4], [1])
    else:
        inputs = {slot: Lod(data, OFFSETS) for slot, data in inputs.items() if data is not None}
    return Case(
        op,
        inputs | {"Transition": floats(tags + 2, tags, dtype=dtype)},
        outputs=outputs,
        check_lod=op == "crf_decoding",
        **options,
    )


def viterbi(lengths, tags=6, dtype="float32", **attrs):
    inputs = {"Input": floats(3, 5, tags, dtype=dtype), "Transition": floats(tags, tags, dtype=dtype)}
    return Case("viterbi_decode", inputs | {"Length": lengths}, attrs, "Scores Path")


def chunk_eval(scheme, tag_count, **attrs):
    truth = ints(60, 1, high=2 * tag_count + 1)
    guess = np.where(floats(60, 1) > 0.6, ints(60, 1, high=2 * tag_count + 1), truth)
    inputs = {"Inference": Lod(guess, [[0, 20, 21, 60]]), "Label": Lod(truth, [[0, 20, 21, 60]])}
    outputs = "Precision Recall F1-Score NumInferChunks NumLabelChunks NumCorrectChunks"
    return Case("chunk_eval", inputs, {"num_chunk_types": 2, "chunk_scheme": scheme, **attrs}, outputs)


def auc(window, *shape):
    inputs = {"Predict": floats(20, 2, low=0), "Label": ints(20, 1, high=2)}
    inputs |= {"StatPos": ints(*shape, high=3), "StatNeg": ints(*shape, high=3)}
    if window:
        for counts in (inputs["StatPos"], inputs["StatNeg"]):
            counts[-9:-1], counts[-1] = counts[:-9].reshape(window, 8).sum(0), 3
    inplace = {"StatPosOut": "StatPos", "StatNegOut": "StatNeg"}
    attrs = {"num_thresholds": 7, "slide_steps": window}
    return Case("auc", inputs, attrs, "AUC StatPosOut StatNegOut", inplace=inplace)


CASES = [
    *(
        case
        for kind in ("AVERAGE", "SUM", "SQRT", "MAX", "FIRST", "LAST")
        for case in (
            Case("sequence_pool", {"X": rows(9)}, {"pooltype": kind}, grad="X"),
            Case("sequence_pool", {"X": rows(2, 2, lod=WITH_EMPTY)}, {"pooltype": kind, "pad_value": 1.5}),
        )
    ),
    Case("sequence_pool", {"X": rows(3, lod=NESTED, dtype="float64")}, {"pooltype": "MAX"}, "Out MaxIndex"),
    Case("sequence_pool", {"X": floats(3, 2)}, refused="LoD"),
    Case("sequence_softmax", {"X": rows(1)}, grad="X"),
    Case("sequence_softmax", {"X": rows(lod=WITH_EMPTY)}, grad="X"),
    Case("sequence_expand", {"X": floats(3, 2), "Y": rows(1, lod=WITH_EMPTY)}, check_lod=False, grad="X"),
    Case("sequence_expand", {"X": Lod(floats(5, 2), [[0, 2, 2, 5]]), "Y": rows(1)}, grad="X"),
    Case("sequence_expand", {"X": Lod(ints(5, 2), [[0, 2, 5]]), "Y": rows(1, lod=NESTED)}, {"ref_level": 0}),
    Case("sequence_expand", {"X": floats(2, 2), "Y": rows(1)}, refused="2 sequences, but Y has 3"),
    Case("sequence_expand_as", {"X": floats(3, 2), "Y": rows(1, lod=WITH_EMPTY)}, grad="X"),
    Case("sequence_concat", {"X": [rows(2), rows(2, lod=WITH_EMPTY)]}, grad="X"),
    Case("sequence_concat", {"X": [rows(2), rows(3)]}, refused="same shape"),
    Case("sequence_pad", {"X": rows(2), "PadValue": f32(9)}, {"padded_length": 3}, "Out Length", refused="below 4"),
    Case("sequence_unpad", {"X": floats(2, 4), "Length": i64(2, 5)}, refused="from 0 to 4"),
    Case("sequence_reverse", {"X": rows(2, lod=WITH_EMPTY)}, outputs="Y", grad="X", paddle_grad=False),
    Case("sequence_slice", {"X": rows(2), "Offset": i64([0], [1], [0]), "Length": i64([1], [3], [1])}, grad="X"),
    Case("sequence_slice", {"X": rows(2), "Offset": i64(0, 2, 0), "Length": i64(1, 3, 1)}, refused="leaves"),
    Case("sequence_reshape", {"X": rows(6)}, {"new_dim": 3}, grad="X"),
    Case("sequence_pad", {"X": rows(2), "PadValue": f32(9)}, outputs="Out Length", grad="X"),
    Case(
        "sequence_pad",
        {"X": rows(2, lod=WITH_EMPTY), "PadValue": f32(8, 9)},
        {"padded_length": 5},
        "Out Length",
        grad="X",
    ),
    Case("sequence_unpad", {"X": floats(3, 4, 2), "Length": i64(2, 0, 4)}, grad="X", paddle_grad=False),
    Case("sequence_unpad", {"X": ints(3, 4), "Length": i64(2, 1, 3)}),
    Case("sequence_mask", {"X": i64(2, 0, 4)}, {"out_dtype": DTYPE["float32"]}, "Y"),
    Case("sequence_mask", {"X": i32([2, 7], [1, 3])}, {"maxlen": 5, "out_dtype": DTYPE["bool"]}, "Y"),
    Case("sequence_mask", {"X": i64(2, 4), "MaxLenTensor": i32(3)}, {"out_dtype": DTYPE["int64"]}, "Y"),
    Case("sequence_enumerate", {"X": tokens()}, {"win_size": 3, "pad_value": -1}),
    Case("sequence_erase", {"X": tokens(lod=NESTED)}, {"tokens": [1, 3]}),
    Case("sequence_scatter", {"X": floats(3, 4), "Ids": tokens(), "Updates": rows(1)}, grad="X Updates"),
    conv(-1, 3),
    # Paddle's gradient of Filter disagrees with finite differences when the context starts after the step.
    replace(conv(1, 2), paddle_grad=False),
    conv(-2, 4, padding=3),
    Case("row_conv", {"X": rows(3), "Filter": floats(3, 3)}, grad="X Filter"),
    Case("row_conv", {"X": floats(2, 4, 3), "Filter": floats(2, 3)}, grad="X Filter"),
    Case("lod_reset", {"X": rows(2)}, {"target_lod": [0, 4, 7]}, grad="X"),
    Case("lod_reset", {"X": floats(7, 2), "Y": rows(1, lod=NESTED)}),
    Case("lod_reset", {"X": rows(2), "Y": i32(0, 1, 7)}),
    Case("lod_reset", {"X": rows(2)}, {"target_lod": list(range(8)), "append": True}),
    Case("lod_reset", {"X": rows(2)}, {"target_lod": [0, 4, 8]}, refused="7"),
    *(crf("crf_decoding", "ViterbiPath", labelled, padded) for labelled in (False, True) for padded in (False, True)),
    crf("crf_decoding", "ViterbiPath", False, False, tags=37),
    crf("crf_decoding", "ViterbiPath", False, False, dtype="float64"),
    crf("linear_chain_crf", "LogLikelihood Alpha EmissionExps TransitionExps", True, False, grad="Emission Transition"),
    crf("linear_chain_crf", "LogLikelihood", True, True, grad="Emission Transition"),
    viterbi(i64(5, 1, 3)),
    viterbi(i64(2, 4, 3), tags=19, include_bos_eos_tag=False),
    viterbi(i64(5, 2, 1), dtype="float64"),
    Case("ctc_align", {"Input": tokens(3)}, outputs="Output"),
    Case("ctc_align", {"Input": tokens(3)}, {"blank": 1, "merge_repeated": False}, "Output"),
    Case(
        "ctc_align",
        {"Input": ints(3, 6, high=3), "InputLength": i64([6], [0], [4])},
        {"padding_value": 7},
        "Output OutputLength",
    ),
    Case("gather_tree", {"Ids": ints(4, 2, 3), "Parents": ints(4, 2, 3, high=3)}),
    Case("gather_tree", {"Ids": ints(2, 1, 2), "Parents": ints(2, 1, 2) + 2}, refused="Parents must be"),
    Case("edit_distance", {"Hyps": tokens(), "Refs": tokens(lod=WITH_EMPTY)}, outputs="Out SequenceNum"),
    Case(
        "edit_distance",
        {"Hyps": ints(2, 9, high=3), "Refs": ints(2, 8, high=3), "HypsLength": i64(9, 4), "RefsLength": i64(6, 8)},
        {"normalized": True},
        "Out SequenceNum",
    ),
    chunk_eval("IOB", 2),
    chunk_eval("IOE", 2),
    chunk_eval("IOBES", 4, excluded_chunk_types=[1]),
    chunk_eval("plain", 1),
    auc(0, 1, 8),
    auc(2, 25),
    *(
        Case("add_position_encoding", {"X": x}, {"alpha": 0.5, "beta": 1.5}, grad="X")
        for x in (rows(6), rows(2, lod=WITH_EMPTY), floats(2, 5, 4))
    ),
    Case("add_position_encoding", {"X": floats(2, 5, 3)}, refused="multiple of 2"),
    Case(
        "sequence_unpad_grad",
        {"X": floats(2, 2), "Out@GRAD": Lod(f32([1], [2], [3]), [[0, 1, 3]])},
        outputs="X@GRAD",
        expect={"X@GRAD": f32([1, 0], [2, 3])},
    ),
]
