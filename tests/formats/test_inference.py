import subprocess
import sys

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F
from paddle_core import inference
from paddle_core.core.errors import MissingFileError, NotFoundError, PreconditionError, UnsupportedError

from .support import EXPECTED, X, built, params_bytes, program_bytes, write


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path, {"m.pdmodel": program_bytes(), "m.pdiparams": params_bytes()})


def from_buffers(_):
    config, program, params = inference.Config(), program_bytes(), params_bytes()
    config.set_model_buffer(program, len(program), params, len(params))
    return config


def predict(predictor, x):
    predictor.get_input_handle("x").copy_from_cpu(x)
    predictor.run()
    return predictor.get_output_handle("out0").copy_to_cpu()


@pytest.mark.parametrize(
    "configure",
    [
        lambda folder: inference.Config(str(folder / "m.pdmodel"), str(folder / "m.pdiparams")),
        lambda folder: inference.Config(folder),
        lambda folder: inference.Config(inference.Config(folder, "m")),
        from_buffers,
    ],
)
def test_each_way_to_name_a_model(folder, configure):
    predictor = inference.create_predictor(configure(folder))
    assert (predictor.get_input_names(), predictor.get_output_names()) == (["x"], ["out0"])
    np.testing.assert_array_equal(predict(predictor, X), EXPECTED)
    np.testing.assert_array_equal(predictor.run([X]), [EXPECTED])


def test_handles_stay_valid_and_copies_are_the_callers(folder):
    predictor = inference.create_predictor(inference.Config(folder))
    x, output = predictor.get_input_handle("x"), predictor.get_output_handle("out0")
    assert (x.shape(), output.shape(), x.type()) == ([-1, 3], [-1, 4], inference.DataType.FLOAT32)
    for rows in (2, 1):
        data = X[:rows].copy()
        x.reshape([9, 3])
        x.copy_from_cpu(data)
        data[:] = 0
        predictor.run()
        predictor.try_shrink_memory()
        output.copy_to_cpu()[:] = 0
        assert (x.shape(), output.shape()) == ([rows, 3], [rows, 4])
        np.testing.assert_array_equal(output.copy_to_cpu(), EXPECTED[:rows])


def test_lod_reaches_the_output(folder):
    predictor = inference.create_predictor(inference.Config(folder))
    predictor.get_input_handle("x").set_lod([[0, 1, 2]])
    predict(predictor, X)
    assert predictor.get_output_handle("out0").lod() == [[0, 1, 2]]
    with pytest.raises(pc.PaddleCoreError, match="input 'x'"):
        predict(predictor, X[:1])


def test_a_clone_has_its_own_handles(folder):
    predictor = inference.create_predictor(inference.Config(folder))
    predict(predictor, X)
    np.testing.assert_array_equal(predict(predictor.clone(), X[:1]), EXPECTED[:1])
    np.testing.assert_array_equal(predictor.get_output_handle("out0").copy_to_cpu(), EXPECTED)


def test_switches_are_accepted(folder):
    config = inference.Config(folder)
    for name in ["disable_gpu", "enable_memory_optim", "disable_glog_info", "enable_mkldnn", "enable_new_ir"]:
        getattr(config, name)()
    config.delete_pass("fc_fuse_pass")
    config.switch_ir_optim(False)
    config.switch_use_feed_fetch_ops(False)
    config.set_optimization_level(3)
    assert (config.ir_optim(), config.mkldnn_enabled(), config.use_gpu()) == (False, True, False)
    np.testing.assert_array_equal(predict(inference.create_predictor(config), X), EXPECTED)


def test_mistakes_are_clear(folder):
    with pytest.raises(UnsupportedError, match="CPU only"):
        inference.Config(folder).enable_use_gpu(100, 0)
    with pytest.raises(MissingFileError, match="other"):
        inference.create_predictor(inference.Config(folder / "m.pdmodel", folder / "other"))
    predictor = inference.create_predictor(inference.Config(folder))
    with pytest.raises(NotFoundError, match=r"no input 'y', only \['x'\]"):
        predictor.get_input_handle("y")
    for call in (predictor.run, predictor.get_output_handle("out0").copy_to_cpu):
        with pytest.raises(PreconditionError, match="no data"):
            call()


INSTALL = """
import importlib.util, sys
from paddle_core import PaddleCoreError, inference
def refused(**options):
    try:
        inference.install(**options)
    except PaddleCoreError:
        return True
assert refused()  # the Paddle in the current folder is not hidden unasked
assert not refused(shadow=True) and not refused()
import paddle.inference
from paddle import inference as found
from paddle.inference import Config
assert found is inference and Config is inference.Config and importlib.util.find_spec("paddle")
assert not paddle.device.is_compiled_with_cuda() and not hasattr(paddle, "genuine")
inference.uninstall()
import paddle
assert paddle.genuine and refused(shadow=True)
"""


def test_the_stand_in_never_hides_paddle_silently(tmp_path):
    write(tmp_path, {"paddle/__init__.py": b"genuine = True"})
    script = f"import sys; sys.path[:0] = {[str(tmp_path), *sys.path]!r}\n{INSTALL}"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_pool_gives_predictors_with_handles_of_their_own(folder):
    pool = inference.PredictorPool(inference.Config(folder), 2)
    np.testing.assert_array_equal(predict(pool.retrieve(1), X), EXPECTED)
    with pytest.raises(PreconditionError, match="no data"):
        pool.retrive(0).run()
    with pytest.raises(pc.PaddleCoreError, match="2 predictors"):
        pool.retrieve(2)


def test_names_that_deployment_scripts_use(folder):
    config = inference.Config(folder)
    config.pass_builder().set_passes(["a", "c"])
    other = inference.Config(config)
    other.pass_builder().insert_pass(1, "b")
    other.pass_builder().append_pass("d")
    other.pass_builder().delete_pass("a")
    assert (config.pass_builder().all_passes(), other.pass_builder().all_passes()) == (["a", "c"], ["b", "c", "d"])
    assert inference.Config.Half is inference.PrecisionType.Half
    assert [inference.get_num_bytes_of_data_type(each) for each in inference.DataType] == [4, 8, 4, 1, 1, 2, 1, 8, 2]
    assert inference.get_version().endswith(pc.__version__)


@pytest.mark.parametrize(("method", "argument"), [("set_lod", [0, 2]), ("set_lod", None), ("copy_from_cpu", None)])
def test_a_handle_names_itself_when_it_refuses(folder, method, argument):
    handle = inference.create_predictor(inference.Config(folder)).get_input_handle("x")
    with pytest.raises(pc.PaddleCoreError, match="'x'"):
        getattr(handle, method)(argument)


def test_shared_data_is_read_at_each_run(folder):
    predictor, batch = inference.create_predictor(inference.Config(folder)), np.zeros_like(X)
    predictor.get_input_handle("x").share_external_data(batch)
    batch[:] = X
    predictor.run()
    np.testing.assert_array_equal(predictor.get_output_handle("out0").copy_to_cpu(), EXPECTED)
    np.testing.assert_array_equal(predict(predictor, X[:1]), EXPECTED[:1])


def test_a_tensor_brings_its_lod(folder):
    predictor = inference.create_predictor(inference.Config(folder))
    predict(predictor, pc.core.DenseTensor(X, lod=[[0, 1, 2]]))
    assert predictor.get_output_handle("out0").lod() == [[0, 1, 2]]


def test_a_failed_run_leaves_no_earlier_result_in_the_handles(folder):
    predictor = inference.create_predictor(inference.Config(folder))
    predict(predictor, X)
    with pytest.raises(ValueError, match="rank"):
        predict(predictor, X[0])
    with pytest.raises(PreconditionError, match="no data"):
        predictor.get_output_handle("out0").copy_to_cpu()


def test_a_predictor_never_drops_out(tmp_path):
    built(lambda: ([x := F.data("x", [2, 3])], [F.dropout(x, 0.9)])).save(tmp_path / "m", training=True)
    np.testing.assert_array_equal(inference.create_predictor(inference.Config(tmp_path)).run([X]), [X])


def test_data_types_have_paddles_numbers():
    names = ["FLOAT32", "INT64", "INT32", "UINT8", "INT8", "FLOAT16", "BOOL", "FLOAT64", "BFLOAT16"]
    assert [inference.DataType(number).name for number in range(9)] == names


def test_an_output_without_a_tensor_is_named(folder):
    model = pc.load(folder)
    block = model.program.global_block()
    block.remove_op(len(block.ops) - 2)
    with pytest.raises(PreconditionError, match="nothing in the model computes 'out0'"):
        predict(inference.Predictor(model), X)
