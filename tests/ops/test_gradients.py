"""Gradients agree with Paddle's, and with finite differences."""

from dataclasses import replace

import numpy as np
import pytest

from paddle_core import framework
from paddle_core.core.desc import ProgramDesc
from tests.ops.case import TensorArray, cotangent, data_of, load_family, with_data
from tests.ops.harness import on_core
from tests.ops.harness.catalog import recorded, select
from tests.ops.harness.compare import assert_same, densify

STEP = 1e-6


@pytest.mark.parametrize(("family", "case_id"), select(lambda case: case.has_recorded_gradient))
def test_ops_that_paddle_emitted(family, case_id):
    case, entry = load_family(family)[case_id], recorded(family, case_id)
    feed = case.feed | {f"{name}@GRAD": cotangent(name, data_of(entry["outputs"][name])) for name in case.grad_targets}
    expected = {f"{name}@GRAD": value for name, value in entry["backward"]["gradients"].items()}
    program = ProgramDesc()
    for name, value in (feed | expected).items():
        on_core.declare(program.block(0), name, value)
    for op in entry["backward"]["ops"]:
        on_core.append_op(program.block(0), **op)
    for name, actual in on_core.run(program, feed, list(expected)).items():
        assert_same(actual, expected[name], replace(case, check_lod=False), name)


def widen(value):
    if isinstance(value, TensorArray):
        return TensorArray([widen(item) for item in value.items])
    data = data_of(value)
    wide = {"float32": "float64", "complex64": "complex128"}.get(data.dtype.name)
    return with_data(value, data.astype(wide)) if wide else value


def differentiate(case, outputs, weights):
    desc = on_core.build(case, outputs=outputs)
    for name, weight in weights.items():
        on_core.declare(desc.block(0), f"{name}.weight", weight)
    program = framework.Program.parse_from_string(desc.serialize_to_string())
    var = program.global_block().var
    for name in [*case.grad_sources, *weights]:
        var(name).stop_gradient = False
    gradients = framework.gradients(
        [var(name) for name in weights],
        [var(name) for name in case.grad_sources],
        [var(f"{name}.weight") for name in weights],
    )
    feed = case.feed | {f"{name}.weight": weight for name, weight in weights.items()}
    results = on_core.run(program, feed, [gradient.name for gradient in gradients])
    return {name: densify(results[gradient.name]) for name, gradient in zip(case.grad_sources, gradients, strict=True)}


@pytest.mark.parametrize(("family", "case_id"), select(lambda case: case.grad and case.numeric_grad))
def test_finite_differences(family, case_id):
    case = load_family(family)[case_id]
    case = replace(case, inputs={slot: [widen(value) for value in values] for slot, values in case.inputs.items()})
    forward = on_core.build(case)
    outputs = on_core.run(forward, case.feed, case.grad_targets)
    weights = {name: cotangent(name, data_of(value)) for name, value in outputs.items()}

    def loss(name, shift):
        value = case.feed[name]
        feed = case.feed | {name: with_data(value, np.asarray(data_of(value) + shift))}
        results = on_core.run(forward, feed, list(weights))
        return sum(np.vdot(weight, data_of(results[output])).real for output, weight in weights.items())

    for name, gradient in differentiate(case, outputs, weights).items():
        source = data_of(case.feed[name])
        assert (gradient.dtype, gradient.shape) == (source.dtype, source.shape), name
        for trial in range(3):  # a wrong element shows along almost every direction
            direction = cotangent(f"{name}{trial}", source)
            slope = (loss(name, STEP * direction) - loss(name, -STEP * direction)) / (2 * STEP)
            terms = (gradient.conj() * direction).real
            assert slope == pytest.approx(terms.sum(), abs=1e-5 * np.abs(terms).sum() + 1e-7), name
