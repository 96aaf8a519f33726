"""A saved model neither trains nor drops out, unless it is asked to or its file did."""

import pickle

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F
from paddle_core.core.errors import PreconditionError

from .support import at_one, built, line, parameter

BATCH = {"x": np.arange(64, dtype="float32").reshape(8, 8)}


def saved(model, folder, **options):
    model.save(folder / "m", **options)
    return pc.load(folder / "m")


def op_types(model):
    return [op.type for op in model.program.global_block().ops]


def regression():
    x = F.data("x", [1])
    y = x * 10 + parameter("w", np.float32([1]))
    F.Momentum(0.5, 0.0).minimize(F.mean(y - F.data("label", [1])))
    return [x], [y]


def noisy():
    return [x := F.data("x", [8, 8])], [F.dropout(F.batch_norm(x), 0.5)]


def is_repeatable(model):
    return np.array_equal(model.run(BATCH), model.run(BATCH))


def test_the_optimiser_and_the_loss_are_left_out(tmp_path):
    model = built(regression)
    model.run({"x": [1.0], "label": [0.0]})
    loaded = saved(model, tmp_path)
    assert [at_one(loaded) for _ in range(3)] == [10.5] * 3
    assert list(loaded.weights) == ["w"]
    assert "momentum" in op_types(model)


def test_training_can_be_kept(tmp_path):
    loaded = saved(built(regression), tmp_path, training=True)
    assert [loaded.run({"x": [1.0], "label": [0.0]})[0].item() for _ in range(3)] == [11, 10.5, 10]
    assert "momentum" in op_types(saved(loaded, tmp_path))  # a checkpoint that is only converted
    assert "momentum" not in op_types(saved(loaded.rename({"x": "input"}), tmp_path))


def test_dropout_and_batch_norm_are_in_test_mode(tmp_path):
    model = built(noisy)
    loaded = saved(model, tmp_path)
    np.testing.assert_allclose(loaded.run(BATCH)[0], BATCH["x"], rtol=1e-4)
    np.testing.assert_equal(dict(loaded.weights), dict(model.weights))
    assert not is_repeatable(model)


@pytest.mark.parametrize(
    "passed_on", [lambda model: model, lambda model: model.extract(), lambda model: pickle.loads(pickle.dumps(model))]
)
def test_a_file_that_drops_out_on_purpose_still_does(tmp_path, passed_on):
    assert not is_repeatable(saved(passed_on(saved(built(noisy), tmp_path, training=True)), tmp_path))


def test_a_model_from_a_checkpoint_without_an_optimiser_is_saved_in_test_mode(tmp_path):
    model = built(noisy)
    outputs, block = model.fetch_names, model.program.global_block()
    block.remove_op(len(block.ops) - 1)  # a checkpoint has no fetch op
    assert is_repeatable(saved(saved(model, tmp_path, training=True).extract(["x"], outputs), tmp_path))


def test_a_loaded_model_that_is_edited_is_saved_in_test_mode(tmp_path):
    model = saved(built(lambda: ([x := F.data("x", [8, 8])], [F.relu(x)])), tmp_path)
    with F.program_guard(model.program):
        dropped = F.dropout(model.program.global_block().var(model.fetch_names[0]), 0.5)
    assert is_repeatable(saved(model.extract(outputs=[dropped.name]), tmp_path))


def test_outputs_that_are_gradients_stay(tmp_path):
    def slope():
        x = F.data("x", [1])
        x.stop_gradient = False
        return [x], F.gradients([x * x * 3], [x])

    assert at_one(saved(built(slope), tmp_path)) == 6


def test_a_model_without_outputs_is_neither_run_nor_saved(tmp_path):
    model = line(10, 1)
    (name,) = model.fetch_names
    block = model.program.global_block()
    block.remove_op(len(block.ops) - 1)
    for use in (at_one, lambda model: model.save(tmp_path / "m"), pc.inference.Predictor):
        with pytest.raises(PreconditionError, match="no outputs; extract"):
            use(model)
    assert model.run({"x": [1.0]}, fetch=[name]) == [11]
    assert at_one(model.extract(outputs=[name])) == 11


def test_an_output_that_nothing_computes_is_neither_run_nor_saved(tmp_path):
    model = line(10, 1)
    model.program.global_block().remove_op(op_types(model).index("elementwise_add"))
    fetching = lambda model: model.run({"x": [1.0]}, fetch=model.fetch_names)  # noqa: E731
    for use in (at_one, fetching, lambda model: model.save(tmp_path / "m")):
        with pytest.raises(PreconditionError, match=f"nothing.* computes.* '{model.fetch_names[0]}'"):
            use(model)
    assert not list(tmp_path.iterdir())
