"""A loaded model's weights are parameters. Its statistics and constants are not."""

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F

WEIGHTS = {"conv2d_0.w_0", "conv2d_0.b_0", "batch_norm_0.w_0", "batch_norm_0.b_0"}
PICTURES = np.random.default_rng(0).normal(size=(4, 1, 5, 5)).astype("float32")


def names(variables):
    return {var.name for var in variables}


@pytest.fixture
def prefix(start, tmp_path):
    x = F.data("x", [None, 1, 5, 5])
    y = F.batch_norm(F.conv2d(x, 2, 3)) * F.exp(F.assign(np.float32([0.1, 0.2, 0.3])))
    start()
    F.save_inference_model(tmp_path / "model", x, y)
    return tmp_path / "model"


def changed_by_a_step(model, feed):
    before = {name: value.copy() for name, value in model.weights.items()}
    startup = F.Program()
    with F.program_guard(model.program, startup):
        head = F.fc(model.program.global_block().var(model.fetch_names[0]), 2)
        F.SGD(0.1).minimize((head - 1).square().mean())
    model.executor.run(startup, scope=model.scope)
    model.executor.run(model.program, feed, scope=model.scope)
    return {name for name, value in before.items() if not np.array_equal(value, model.weights[name])}


def test_a_new_head_trains_the_backbone_too(prefix):
    model = pc.load(prefix)
    assert names(model.program.all_parameters()) == WEIGHTS
    assert changed_by_a_step(model, {"x": PICTURES}) == WEIGHTS


def test_so_it_does_in_a_program_that_was_only_parsed(prefix):
    parsed = F.Program.parse_from_string(prefix.with_suffix(".pdmodel").read_bytes())
    assert changed_by_a_step(pc.Model(parsed, pc.load(prefix).scope), {"x": PICTURES}) == WEIGHTS


def test_a_weight_can_be_frozen_and_stays_so_through_surgery(prefix):
    model = pc.load(prefix)
    model.program.global_block().var("conv2d_0.w_0").trainable = False
    model.program.global_block().var("conv2d_0.b_0").is_parameter = False
    assert changed_by_a_step(model.rename({"x": "y"}), {"y": PICTURES}) == {"batch_norm_0.w_0", "batch_norm_0.b_0"}


def test_folded_filters_are_parameters_and_folded_constants_are_not(prefix):
    simple = pc.load(prefix).simplify()
    simple.save(prefix)
    for model in (simple, pc.load(prefix)):
        (constant,) = [name for name, value in model.weights.items() if value.shape == (3,)]
        assert names(model.program.all_parameters()) == model.weights.keys() - {constant}


def test_asking_for_the_parameters_does_not_edit_the_program(prefix):
    program = pc.load(prefix).program
    before = program.serialize_to_string()
    assert names(program.clone().all_parameters()) == names(program.all_parameters()) == WEIGHTS
    assert program.serialize_to_string() == before


def test_a_real_classifier_trains_all_but_its_statistics(shared):
    model = pc.load(shared / "models/ocr_v4_cls")
    statistics = {name for name in model.weights if name.startswith("batch_norm") and name.endswith((".w_1", ".w_2"))}
    assert statistics and names(model.program.all_parameters()) == model.weights.keys() - statistics
    changed = changed_by_a_step(model, {model.feed_names[0]: np.load(shared / "models/ocr_v4_cls/io.npz")["in0"]})
    assert "conv2d_0.w_0" in changed and changed.isdisjoint(statistics)
