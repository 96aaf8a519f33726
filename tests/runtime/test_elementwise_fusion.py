"""Chains of elementwise ops are fused, and give the very same bits as the ops one by one."""

import numpy as np
import pytest

from paddle_core.core.desc import ProgramDesc
from paddle_core.core.errors import PaddleCoreError
from paddle_core.core.scope import Scope
from paddle_core.framework.executor import Executor
from tests.ops.case import Lod, Rows, floats, i64
from tests.ops.harness import on_core

UNARY = [
    ("relu", {}),
    ("tanh", {}),
    ("sin", {}),
    ("gelu", {"approximate": True}),
    ("scale", {"scale": 0.5, "bias": 0.25, "bias_after_scale": False}),
    ("clip", {"min": -0.5, "max": 0.7}),
    ("pow", {"factor": 2.0}),
]
BINARY = ["elementwise_add", "elementwise_sub", "elementwise_mul", "elementwise_max"]


def program_of(feed, ops):
    """Op k is (type, operand names, attributes), and its result is named tk."""
    program = ProgramDesc()
    for name, value in feed.items():
        on_core.declare(program.block(0), name, value)
    for index, (type, operands, attrs) in enumerate(ops):
        inputs = {slot: [name] for slot, name in zip("XY", operands, strict=False)}
        on_core.append_op(program.block(0), type, inputs, {"Out": [f"t{index}"]}, attrs)
        program.block(0).var(f"t{index}").set_dtype(5)
    return program


def run(program, feed, fetch, optimize=True):
    """The results, and the types of the ops that ran."""
    trace = []
    feed = {name: on_core.to_core(value) for name, value in feed.items()}
    executor = Executor(optimize=optimize)
    results = executor.run(program, feed=feed, fetch_list=fetch, scope=Scope(), return_numpy=False, trace=trace)
    return [on_core.from_core(result) for result in results], [event.type for event in trace]


def random_ops(rng, count):
    full, ops = ["x", "y"], []
    for index in range(count):
        first = full[-1] if rng.random() < 0.7 else rng.choice(full)
        if rng.random() < 0.4:
            type, attrs = UNARY[rng.integers(len(UNARY))]
            ops.append((type, [first], attrs))
        else:
            second = rng.choice([*full[-4:], "channel", "row", "one", "gate"])
            operands = [first, second][:: rng.choice([1, -1])]
            ops.append((rng.choice(BINARY).item(), operands, {"axis": 1 if second == "channel" else -1}))
        full.append(f"t{index}")
    return ops


def test_random_graphs_give_the_same_bits():
    fused_somewhere = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        shape = (2, 5, 3, 5) if seed % 4 else (2, 5, 70, 60)
        shapes = {"x": shape, "y": shape, "channel": (5,), "row": shape[-1:], "one": (), "gate": (2, 5, 1, 1)}
        feed = {name: floats(*dims, dtype="float32" if seed % 5 else "float64") for name, dims in shapes.items()}
        ops = random_ops(rng, int(rng.integers(2, 40)))
        program, fetch = program_of(feed, ops), [f"t{len(ops) - 1}", f"t{rng.integers(len(ops))}"]
        results, types = run(program, feed, fetch)
        fused_somewhere += "fused_elementwise" in types
        for actual, expected in zip(results, run(program, feed, fetch, optimize=False)[0], strict=True):
            np.testing.assert_array_equal(actual, expected, f"seed {seed}", strict=True)
    assert fused_somewhere > 45


GATED = [("scale", ["x"], {"bias": 1.0}), ("sigmoid", ["t0"], {}), ("elementwise_mul", ["t0", "t1"], {})]


def test_a_value_read_twice_stays_inside_the_chain():
    feed = {"x": floats(4, 3)}
    (result,), types = run(program_of(feed, GATED), feed, ["t2"])
    shifted = feed["x"] + 1
    assert types == ["fused_elementwise"]
    np.testing.assert_allclose(result, shifted / (1 + np.exp(-shifted)), rtol=1e-6)


def test_a_lod_passes_through_a_chain():
    feed = {"x": Lod(floats(4, 3), [[0, 1, 4]])}
    (result,), _ = run(program_of(feed, GATED), feed, ["t2"])
    shifted = feed["x"].data + 1
    assert result.lod == [[0, 1, 4]]
    np.testing.assert_allclose(result.data, shifted / (1 + np.exp(-shifted)), rtol=1e-6)


def test_other_values_than_declared_fall_back():
    feed = {"x": i64(1, 2**55 + 1)}
    ops = [("scale", [name], {"scale": 2.0}) for name in ("x", "t0", "t1")]
    assert run(program_of(feed, ops), feed, ["t2"])[0][0].tolist() == [8, 8 * (2**55 + 1)]


def test_selected_rows_are_scaled_one_op_at_a_time():
    feed = {"x": Rows([3], 5, np.ones((1, 2), "float32"))}
    ops = [("scale", [name], {"scale": 2.0}) for name in ("x", "t0", "t1")]
    (result,), _ = run(program_of(feed, ops), feed, ["t2"])
    assert (result.rows, result.data.tolist()) == ([3], [[8, 8]])


def test_a_smaller_intermediate_is_not_spread():
    feed = {"x": floats(3, 4), "gate": floats(4)}
    ops = [("relu", ["gate"], {}), ("elementwise_mul", ["x", "t0"], {})]
    (result,), _ = run(program_of(feed, ops), feed, ["t1"])
    np.testing.assert_array_equal(result, feed["x"] * np.maximum(feed["gate"], 0))


def test_an_error_names_the_users_op():
    feed = {"x": floats(3, 4), "y": floats(5)}
    with pytest.raises(PaddleCoreError, match=r"elementwise_add.*do not broadcast"):
        run(program_of(feed, [("relu", ["x"], {}), ("elementwise_add", ["t0", "y"], {})]), feed, ["t1"])
