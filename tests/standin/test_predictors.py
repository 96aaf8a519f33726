"""Paddle 1's predictor, thread settings, and what the predictor's classes print."""

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework, inference
from paddle_core.core.errors import InvalidArgumentError, WrongTypeError
from paddle_core.inference.fluid import PaddleBuf, PaddleTensor, create_paddle_predictor
from paddle_core.platform.cores import usable_cores
from tests.formats.support import built

A, B = np.array([[5], [7], [9]]), np.array([[1], [2], [3]])


@pytest.fixture
def config(tmp_path):
    def subtract():
        a, b = (framework.data(name, [-1, 1], "int64") for name in "ab")
        return [a, b], [a - b]

    model = built(subtract)
    model.rename({model.fetch_names[0]: "gap"}).save(tmp_path / "m")
    return inference.Config(tmp_path)


def test_tensors_go_in_and_come_out_with_their_lod(config):
    a = PaddleTensor(A.ravel())
    a.shape, a.lod = [3, 1], [[0, 1, 3]]
    predictor = create_paddle_predictor(config)
    (gap,) = predictor.run([a, PaddleTensor(B)])
    assert (gap.name, gap.shape, gap.dtype, gap.lod) == ("gap", [3, 1], inference.DataType.INT64, [[0, 1, 3]])
    assert gap.data.int64_data() == [4, 5, 6]
    assert predictor.clone().run([a, gap])[0].as_ndarray().tolist() == B.tolist()


def test_names_count_only_when_the_config_says_so(config):
    inputs = [PaddleTensor(B, "b"), PaddleTensor(A, "a")]
    assert create_paddle_predictor(config).run(inputs)[0].data.int64_data() == [-4, -5, -6]
    config.switch_specify_input_names(True)
    assert create_paddle_predictor(config).clone().run(inputs)[0].data.int64_data() == [4, 5, 6]


def test_it_also_has_handles(config):
    predictor = create_paddle_predictor(config)
    assert predictor.get_input_tensor_shape() == {"a": [-1, 1], "b": [-1, 1]}
    predictor.get_input_tensor("a").copy_from_cpu(A)
    predictor.get_input_tensor("b").copy_from_cpu(B)
    predictor.zero_copy_run()
    assert predictor.get_output_tensor("gap").copy_to_cpu().tolist() == (A - B).tolist()


def test_a_tensor_is_made_in_parts():
    tensor = PaddleTensor()
    tensor.data, tensor.shape = PaddleBuf([0.5, 2]), [2, 1]
    assert tensor.as_ndarray().tolist() == [[0.5], [2]]
    tensor.shape = [3]
    with pytest.raises(InvalidArgumentError, match=r"float32\[3\].* has 8 bytes"):
        tensor.as_ndarray()
    assert PaddleTensor(A.astype(">i4")).data.int32_data() == [5, 7, 9]


def test_wrong_inputs_are_named(config):
    predictor = create_paddle_predictor(config)
    with pytest.raises(WrongTypeError, match="list of PaddleTensors"):
        predictor.run([A, B])
    with pytest.raises(InvalidArgumentError, match=r"1 tensors.*\['a', 'b'\]"):
        predictor.run([PaddleTensor(A)])


@pytest.mark.parametrize(("variable", "asked", "expected"), [("", 999, usable_cores()), ("", 1, 1), ("3", 1, 3)])
def test_a_packages_threads_yield_to_the_cores_and_to_the_user(config, monkeypatch, variable, asked, expected):
    monkeypatch.setenv("PADDLE_CORE_NUM_THREADS", variable)
    before = pc.get_num_threads()
    try:
        pc.set_num_threads(3)
        config.set_cpu_math_library_num_threads(asked)
        inference.create_predictor(config)
        assert pc.get_num_threads() == expected
    finally:
        pc.set_num_threads(before)


def test_reprs_are_short_and_say_what_is_inside(config, tmp_path):
    pool = inference.PredictorPool(config, 2)
    assert repr(config) == f"<Config of {str(tmp_path)!r}>"
    assert repr(pool) == "<PredictorPool of 2: <Predictor: ['a', 'b'] -> ['gap']>>"
    handle = pool.retrieve(0).get_input_handle("a")
    assert repr(handle) == "<Tensor 'a': int64[-1, 1], no data>"
    handle.copy_from_cpu(A)
    assert repr(handle) == "<Tensor 'a': int64[3, 1]>"
