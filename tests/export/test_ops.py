"""The op tests' cases, written as ONNX and run in ONNX Runtime."""

from collections import Counter
from functools import cache

import numpy as np
import pytest

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.registry import Composite, find_op
from tests.export.exported import Exported, model_of, op
from tests.export.round_trip import ARRIVALS, exported, is_plain, matches, through_onnx
from tests.ops.case import Case, data_of, f32, families, floats, i32, i64, load_family
from tests.ops.harness import on_core
from tests.ops.harness.catalog import expected_outputs

# isort: split
from paddle_core.export.schemas import DEFAULT_OPSET, OPSETS
from paddle_core.export.table import OF_ARRAY, mappings

pytest.importorskip("onnxruntime", minversion="1.32")  # docs/onnx.md says where the last one for Python 3.10 differs

# They work on arrays, LoDs or branches, so the other files here test them in whole models.
TESTED_IN_MODELS = {
    *["assert", "print", "select_input", "lod_reset", "sequence_expand", "sequence_expand_as"],
    *["lod_array_length", "read_from_array", "tensor_array_to_tensor", "write_to_array"],
}


def is_comparable(case):
    """What a maximum pooling makes of NaN depends on the order in which an engine reads the window."""
    if not is_plain(case) or not (case.op in mappings() or isinstance(find_op(case.op).kernel, Composite)):
        return False
    return not (case.op in ("pool2d", "pool3d") and np.isnan(case.inputs["X"][0]).any())


@cache
def passing_ops(family):
    """An op's cases take turns at the arrivals, starting with free dims, and every fourth takes another opset."""
    passed, turns = set(), Counter()
    for case_id, case in load_family(family).items():
        if not is_comparable(case):
            continue
        expected, turn = expected_outputs(family, case_id), turns[case.op]
        turns[case.op] += 1
        arrival, opset = ARRIVALS[(turn + 1) % 3], OPSETS[turn // 4 % 2 - 1] if turn % 4 == 3 else DEFAULT_OPSET
        is_empty = any(np.size(data_of(x)) == 0 for x in (*case.feed.values(), *expected.values()))
        if arrival == "free" and (is_empty or not case.unknown_dims):
            arrival = "fixed"
        try:
            if matches(case, expected, arrival, opset) or matches(case, expected, "weights"):
                passed.add(case.op)
        except Exception as error:
            raise AssertionError(f"{family}/{case_id} ({arrival}, opset {opset})") from error
    return passed


@pytest.mark.parametrize("family", families())
def test_recorded_results(family):
    passing_ops(family)


NAN, INF = np.nan, np.inf
EDGES = f32(NAN, -INF, -100, -2.5, -1, -0.5, -0.0, 0, 1e-7, 0.49999997, 0.5, 1, 1.5, 100, INF)
WHOLE = i64(-(2**63), -7, -2, -1, 1, 2, 3, 39, 2**63 - 1)
WITH_NANS = f32(1, NAN, 3, 3, NAN, 0, -INF, -INF, NAN, 2, 2, 1).reshape(4, 3)
UNARY = "expm1 log1p trunc round sign logit softplus logsigmoid lgamma digamma relu6 clip isinf_v2 isfinite_v2"
DIVISIONS = "elementwise_div elementwise_floordiv elementwise_mod trunc_divide"
BINARY = "elementwise_max elementwise_fmin elementwise_heaviside greater_equal not_equal logical_xor"

# Where ONNX, or ONNX Runtime, does not do by itself what the kernels do.
EDGE_CASES = [
    *(Case(op_type, {"X": EDGES}) for op_type in UNARY.split()),
    *(Case(op_type, {"X": EDGES[:, None], "Y": EDGES}) for op_type in f"{DIVISIONS} {BINARY}".split()),
    *(Case(op_type, {"X": WHOLE[:, None], "Y": WHOLE}) for op_type in DIVISIONS.split()),
    Case("elementwise_pow", {"X": i64(-3, -1, 0, 1, 3)[:, None], "Y": i64(-3, -2, 0, 1, 39)}),
    Case("atan2", {"X1": EDGES[:, None], "X2": EDGES}),
    Case("copysign", {"X": EDGES[:, None], "Y": EDGES[1:]}),
    Case("clip", {"X": EDGES}, {"min": 0.0}),
    Case("clip", {"X": i32(-5, 5)}, {"min": -0.5, "max": 3e38}),
    *(Case(op_type, {"X": WITH_NANS}, {"dim": [1]}) for op_type in ("reduce_max", "reduce_min")),
    *(Case(op_type, {"X": WITH_NANS}, {"axis": 1}) for op_type in ("arg_max", "arg_min")),
    *(Case(op_type, {"X": WITH_NANS}, {"axis": 1}, "Out Indices") for op_type in ("argsort", "top_k", "mode")),
    Case("cummax", {"x": WITH_NANS}, {"axis": 0}, "out indices"),
    Case("unique", {"X": WITH_NANS}, {"is_sorted": True}, "Out Indices Index Counts"),
    Case("nanmedian", {"X": WITH_NANS}, {"axis": [1]}, "Out MedianIndex"),
    Case("segment_pool", {"X": WITH_NANS, "SegmentIds": i32(0, 0, 2, 2)}, {"pooltype": "MAX"}),
    Case("reduce_mean", {"X": floats(2, 0)}, {"dim": [1]}),
    Case("reduce_sum", {"X": i64(2**60 + 1, 2, -7)}),
    Case("reduce_prod", {"X": i64(2**30 + 1, 2**30 + 1, -3)}),
    Case("reduce_prod", {"X": i32(2**20 + 1, 2**20 + 1)}),
    Case("pool2d", {"X": np.full((1, 1, 2, 2), -INF, "float32")}, {"ksize": [2, 2]}),
    Case("pool2d", {"X": floats(1, 2, 2, 8)}, {"ksize": [3, 2], "strides": [3, 2], "pooling_type": "avg"}),
    Case("max_pool2d_with_index", {"X": floats(1, 2, 3, 4)}, {"global_pooling": True, "adaptive": True}, "Out Mask"),
    Case("matmul_v2", {"X": floats(2, 5, 3), "Y": floats(5)}, {"trans_x": True}),
    Case("squeeze2", {"X": floats()}, {"axes": [0]}),
    Case("gaussian_random", {}, {"shape": [2], "mean": 2.0, "std": 0.0}),
]


@pytest.mark.parametrize("case", EDGE_CASES, ids=lambda case: case.op)
def test_edge_values(case):
    expected = on_core.run_case(case)
    assert matches(case, expected, "fixed")
    assert matches(case, expected, "free")


@pytest.mark.parametrize("kind", ["max", "avg"])
@pytest.mark.parametrize("margin", [0, 1])
def test_zeros_around_an_image_count_in_its_pooling(kind, margin):
    """Engines like to merge a Pad into the pooling after it."""

    def build(x):
        framed = op("pad2d", X=x, attrs={"paddings": [1, 1, 1, 1]})
        return op("pool2d", X=framed, attrs={"ksize": [3, 3], "paddings": [margin] * 2, "pooling_type": kind})

    Exported(model_of(build, x=[-1, 2, 4, 4])).check(floats(1, 2, 4, 4, high=-0.5))


@pytest.mark.parametrize("suffix", ["", "_batch_size_like"])
@pytest.mark.parametrize(
    ("op_type", "attrs", "deviation"),
    [("uniform_random", {"min": 0.0, "max": 6.0}, 3**0.5), ("gaussian_random", {"mean": 3.0, "std": 0.5}, 0.5)],
)
def test_random_numbers_keep_their_distribution(op_type, attrs, deviation, suffix):
    case = Case(op_type + suffix, {"Input": floats(400, 1) if suffix else None}, {"shape": [400, 100], **attrs})
    (drawn,) = through_onnx(case, "free").values()
    assert drawn.shape == (400, 100)
    assert (drawn.mean(), drawn.std()) == pytest.approx((3, deviation), abs=0.1)


def test_every_mapping_has_a_case_that_passes():
    passed = {op_type for family in families() for op_type in passing_ops(family)} | {case.op for case in EDGE_CASES}
    untested = {op_type.removesuffix(OF_ARRAY) for op_type in mappings() if "_random" not in op_type} - passed
    assert untested == TESTED_IN_MODELS


@pytest.mark.parametrize(
    ("case", "opset", "reason"),
    [
        (Case("dropout", {"X": floats(2)}), 18, "training mode"),
        (Case("uniform_random", {}, {"shape": [2], "seed": 1}), 18, "has a seed"),
        (Case("gather", {"X": floats(2, 2), "Index": i32(0), "Axis": i32(1)}), 18, "'axis' is known only at run time"),
        (Case("scatter_nd_add", {"X": floats(2), "Index": i32(0), "Updates": floats()}), 13, "needs opset 16"),
        (Case("scale", {"X": np.ones(2, "complex64")}), 18, "no arithmetic in complex64"),
    ],
)
def test_refusal_names_the_op_and_the_reason(case, opset, reason):
    with pytest.raises(UnsupportedError, match=f"op '{case.op}'.*{reason}"):
        exported(case, opset=opset)
