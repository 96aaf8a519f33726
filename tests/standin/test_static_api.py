"""Static-graph code for Paddle gives Paddle's results on the stand-in."""

import gzip
import importlib
import json
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F
from paddle_core import inference
from paddle_core.core.errors import UnsupportedError, WrongTypeError
from paddle_core.standin.static_names import STATIC_NAMES
from tests.manual import PROJECT
from tests.standin import static_cases

RECORDED = json.loads(gzip.decompress(Path(__file__).with_name("static_cases.json.gz").read_bytes()))
TABLES = (static_cases.TENSORS, static_cases.LAYERS, static_cases.OPTIMIZERS, static_cases.SCHEDULES)
TABLE_OF = {case: table for table in TABLES for case in static_cases.cases(table)}
ON_STAND_IN = [sys.executable, "-m", "paddle_core", "exec", sys.executable]


@pytest.fixture
def paddle():
    inference.install(shadow=True)
    module = importlib.import_module("paddle")
    module.enable_static()
    with F.program_guard(F.Program(), F.Program()), F.scope_guard(pc.Scope()), F.unique_name.guard():
        yield module
    module.disable_static()
    inference.uninstall()


def test_every_name_of_the_table_is_there(paddle):
    modules = map(importlib.import_module, STATIC_NAMES)
    assert [(module, name) for module in modules for name in dir(module) if not hasattr(module, name)] == []


@pytest.mark.parametrize("case", TABLE_OF)
def test_a_call_gives_what_paddle_gave(paddle, case):
    ours, theirs = static_cases.run(paddle, case, TABLE_OF[case]), RECORDED[case]
    if "rates" in theirs:
        np.testing.assert_allclose(ours["rates"], theirs["rates"], atol=1e-12)
        return
    assert ours.keys() == theirs.keys()
    for name, (dtype, values) in theirs.items():
        assert (ours[name][0], np.shape(ours[name][1])) == (dtype, np.shape(values)), name
        np.testing.assert_allclose(ours[name][1], values, rtol=1e-4, atol=2e-5, err_msg=name)


def test_eager_code_is_refused_by_name(paddle):
    x = paddle.static.data("x", [2])
    for call, name in [(x.numpy, "Tensor.numpy"), (paddle.optimizer.SGD().step, "Optimizer.step")]:
        with pytest.raises(UnsupportedError, match=f"{name} needs Paddle's eager mode"):
            call()
    paddle.disable_static()
    assert paddle.in_dynamic_mode()
    with pytest.raises(UnsupportedError, match=r"paddle\.to_tensor without paddle\.enable_static"):
        paddle.to_tensor([1.0])


def test_feeds_that_paddle_lets_through_run(paddle):
    label, loose = paddle.static.data("label", [-1, 1], "int64"), paddle.static.data("loose", [-1, 1])
    loose.desc.set_need_check_feed(False)
    feed = {"label": np.int64([1, 2]), "loose": np.zeros((1, 2, 3), "int64"), "unknown": 0}
    with pytest.warns(UserWarning, match="no variable 'unknown'"):
        first, second = paddle.static.Executor().run(feed=feed, fetch_list=[label * 2, paddle.shape(loose)])
    assert (first.tolist(), second.tolist()) == ([2, 4], [1, 2, 3])


def test_use_prune_trains_with_the_fetched_optimiser_or_with_all(paddle):
    weight = paddle.create_parameter([], "float32", default_initializer=paddle.nn.initializer.Constant(0))
    loss = weight * 1
    first = paddle.optimizer.SGD(1.0).minimize(loss)
    paddle.optimizer.SGD(10.0).minimize(weight * 1)
    executor = paddle.static.Executor()
    executor.run(paddle.static.default_startup_program())
    executor.run(fetch_list=[loss, first])
    assert np.array(weight.get_value()) == -1
    executor.run(fetch_list=[loss], use_prune=True)
    assert np.array(weight.get_value()) == -12


def test_an_error_is_of_paddles_class_too_and_can_leave_a_worker(paddle):
    with pytest.raises(ValueError, match="must be a Variable") as caught:
        paddle.static.save_inference_model("model", ["x"], ["y"], None)
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), WrongTypeError)


def test_a_builder_that_is_written_with_a_layer_helper_works(paddle):
    def gated(x, act=None):
        paddle.base.data_feeder.check_variable_and_dtype(x, "x", ["float32"], "gated")
        helper = paddle.base.layer_helper.LayerHelper("gated", act=act)
        gate = helper.create_parameter(None, [1], default_initializer=paddle.nn.initializer.Constant(-2))
        out = helper.create_variable_for_type_inference(x.dtype)
        helper.append_op(type="elementwise_mul", inputs={"X": x, "Y": gate}, outputs={"Out": out})
        return helper.append_activation(out)

    y, executor = gated(paddle.to_tensor([1.0, -1.0]), "relu"), paddle.static.Executor()
    executor.run(paddle.static.default_startup_program())
    assert [value.tolist() for value in executor.run(fetch_list=[y, "gated_0.w_0"])] == [[0, 2], [-2]]
    with pytest.raises(TypeError, match="x of gated cannot be int64"):
        gated(paddle.arange(2))


def test_tensors_have_paddles_private_methods(paddle):
    tensor = paddle.base.core.LoDTensor([[1, 2]])
    tensor._set_dims([3, 2])
    tensor._alloc_float(paddle.CPUPlace())
    tensor._set_float_element(3, 5)
    assert (np.array(tensor[1]).tolist(), tensor.lod()) == ([0, 5], [[0, 1, 3]])
    assert isinstance(pc.core.DenseTensor(), paddle.base.LoDTensor)


def run_script(python, folder, epochs):
    command = [*python, PROJECT / "examples/paddle_script.py", folder, str(epochs)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads(done.stdout.splitlines()[-1])


def test_a_training_script_resumes_as_if_it_had_not_stopped(tmp_path):
    whole = run_script(ON_STAND_IN, tmp_path / "whole", 4)
    assert whole["accuracy"] > 0.9
    first, second = (run_script(ON_STAND_IN, tmp_path / "halves", epochs) for epochs in (3, 4))
    assert second | {"losses": first["losses"] + second["losses"]} == whole


@pytest.mark.skipif("PADDLE_PYTHON" not in os.environ, reason="PADDLE_PYTHON does not name a Python with Paddle 2.6.2")
@pytest.mark.parametrize("paddle_starts", [False, True])
def test_paddle_and_the_stand_in_open_each_others_files(tmp_path, paddle_starts):
    writer, reader = [ON_STAND_IN, [os.environ["PADDLE_PYTHON"]]][:: -1 if paddle_starts else 1]
    written = run_script(writer, tmp_path / "theirs", 2)
    shutil.copytree(tmp_path / "theirs", tmp_path / "copy")
    np.testing.assert_allclose(run_script(reader, tmp_path / "copy", 2)["logits"], written["logits"], atol=1e-4)
    expected, resumed = run_script(writer, tmp_path / "theirs", 3), run_script(reader, tmp_path / "copy", 3)
    assert resumed["output"] == expected["output"]
    np.testing.assert_allclose(resumed["losses"], expected["losses"], atol=1e-4)
    np.testing.assert_allclose(resumed["logits"], expected["logits"], atol=1e-3)
