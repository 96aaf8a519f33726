"""A whole loop, laid out as Paddle 1's DynamicRNN saved it."""

import numpy as np

from paddle_core import framework as F
from paddle_core.core.vartype import VarType
from tests.ops.case import Lod, floats
from tests.ops.harness import on_core


def running_sums():
    """Each sequence's state starts from a row of `initial`, and adds each step of `x`."""
    program = F.Program()
    outer = program.global_block()
    body = program._create_block()
    for name in ("x", "initial", "sums"):
        outer.create_var(name=name, dtype="float32", shape=[-1, 2])
    for name in ("steps", "states", "results"):
        outer.create_var(name=name, type=VarType.DENSE_TENSOR_ARRAY, dtype="float32")
    outer.create_var(name="table", type=VarType.LOD_RANK_TABLE)
    outer.create_var(name="scopes", type=VarType.STEP_SCOPES)

    def op(block, type, result, attrs=None, **inputs):
        if block._find_var_recursive(result) is None:
            block.create_var(name=result)
        block.append_op(type, inputs, {"Out": result}, attrs)

    op(outer, "lod_rank_table", "table", {"level": 0}, X="x")
    op(outer, "max_sequence_len", "longest", RankTable="table")
    op(outer, "lod_tensor_to_array", "steps", X="x", RankTable="table")
    op(outer, "reorder_lod_tensor_by_rank", "first", X="initial", RankTable="table")
    op(outer, "fill_constant", "t", {"shape": [1], "dtype": int(VarType.INT64), "value": 0.0})
    op(outer, "write_to_array", "states", X="first", I="t")
    op(outer, "less_than", "more", X="t", Y="longest")

    op(body, "read_from_array", "step", X="steps", I="t")
    op(body, "read_from_array", "state", X="states", I="t")
    op(body, "shrink_rnn_memory", "running", X="state", I="t", RankTable="table")
    op(body, "elementwise_add", "total", X="running", Y="step")
    op(body, "write_to_array", "results", X="total", I="t")
    op(body, "increment", "t", {"step": 1.0}, X="t")
    op(body, "write_to_array", "states", X="total", I="t")
    op(body, "less_than", "more", X="t", Y="longest")
    outer.append_op(
        "while",
        {"X": ["steps", "states", "table", "t", "longest"], "Condition": "more"},
        {"Out": ["states", "results", "t", "more"], "StepScopes": "scopes"},
        {"sub_block": body},
    )
    op(outer, "array_to_lod_tensor", "sums", X="results", RankTable="table")
    return program


def test_each_sequence_runs_for_its_own_length():
    offsets, rows, initial = [0, 2, 2, 6, 7], floats(7, 2, seed=1), floats(4, 2, seed=2)
    sums = on_core.run(running_sums(), {"x": Lod(rows, [offsets]), "initial": initial}, ["sums"])["sums"]
    expected = [start + own.cumsum(0) for start, own in zip(initial, np.split(rows, offsets[1:-1]), strict=True)]
    assert sums.lod == [offsets]
    np.testing.assert_allclose(sums.data, np.vstack(expected), atol=1e-6)
