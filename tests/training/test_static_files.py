"""Checkpoints, exports and single values, in the files of `paddle.static`."""

import io
import os
import pickle
from functools import partial

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F
from paddle_core.core import DenseTensor, SelectedRows
from paddle_core.core.errors import FormatError, MissingFileError, PaddleCoreError

FEED = {"x": np.float32([[1, 2, 3], [0, -1, 4]])}


@pytest.fixture
def trained(start):
    y = F.dropout(F.fc(F.data("x", [None, 3]), 2), name="y")
    F.Adam(0.1).minimize(y.square().mean())
    start().run(feed=FEED)


def ends():
    return [F.default_main_program().global_block().var(name) for name in ("x", "y.tmp_0")]


def state():
    return {name: np.array(value).tolist() for name, value in F.default_main_program().state_dict().items()}


@pytest.mark.parametrize("suffix", ["", ".pdparams", ".pdopt", ".pdmodel"])
def test_a_checkpoint_restores_everything_into_an_empty_scope(trained, tmp_path, suffix):
    program, before = F.default_main_program(), state()
    F.save(program, tmp_path / "run")
    assert pickle.loads((tmp_path / "run.pdparams").read_bytes()).keys() == {"fc_0.w_0", "fc_0.b_0"}
    with F.scope_guard(pc.Scope()):
        F.load(program, tmp_path / f"run{suffix}")
        assert state() == before


def test_a_checkpoint_that_does_not_fit_changes_nothing(trained, tmp_path):
    program = F.default_main_program()
    F.save(program, tmp_path / "run")
    F.Executor().run(feed=FEED)
    before = state()
    with pytest.raises(PaddleCoreError, match=r"'fc_0\.b_0' has the shape"):
        F.set_program_state(program, F.load_program_state(tmp_path / "run") | {"fc_0.b_0": np.zeros(3)})
    (tmp_path / "run.pdopt").unlink()
    with pytest.raises(FormatError, match="no value for 'learning_rate_0'"):
        F.load(program, tmp_path / "run")
    with pytest.raises(MissingFileError, match="no checkpoint"):
        F.load(program, tmp_path / "other")
    assert state() == before


def test_nothing_is_saved_before_the_startup_program_has_run(trained, tmp_path):
    for save in (partial(F.save, F.default_main_program()), lambda path: F.save_inference_model(path, *ends())):
        with F.scope_guard(pc.Scope()), pytest.raises(PaddleCoreError, match="run the startup program"):
            save(tmp_path / "run")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("filename", [None, "all"])
def test_variables_go_to_a_file_each_or_to_one(trained, tmp_path, filename):
    program, before = F.default_main_program(), state()
    F.save_vars(None, tmp_path, filename=filename)
    persistables = [var for var in program.list_vars() if var.persistable]
    assert F.load_program_state(tmp_path / (filename or ""), filename and persistables).keys() == before.keys()
    with F.scope_guard(pc.Scope()):
        F.load_vars(None, tmp_path, filename=filename)
        assert state() == before


def test_an_export_is_for_inference_and_leaves_the_program_alone(trained, tmp_path):
    before = F.default_main_program().serialize_to_string()
    F.save_inference_model(tmp_path / "model", *ends())
    assert F.default_main_program().serialize_to_string() == before
    assert F.serialize_program(*ends()) == F.load_from_file(tmp_path / "model.pdmodel")
    data, weights = F.serialize_program(*ends()), F.serialize_persistables(*ends())
    expected = FEED["x"] @ state()["fc_0.w_0"] + state()["fc_0.b_0"]
    with F.scope_guard(pc.Scope()):
        program, inputs, outputs = F.load_inference_model(tmp_path / "model")
        assert inputs == ["x"]
        np.testing.assert_allclose(F.Executor().run(program, FEED, outputs)[0], expected, atol=1e-5)
    with F.scope_guard(pc.Scope()):
        F.deserialize_persistables(program := F.deserialize_program(data), weights)
        np.testing.assert_allclose(F.Executor().run(program, FEED)[0], expected, atol=1e-5)
    (tmp_path / "model.pdiparams").unlink()
    with pytest.raises(MissingFileError, match="needs the weights"):
        F.load_inference_model(tmp_path / "model")


def test_a_value_is_read_as_a_copy_and_set_by_the_rules_for_feeds(trained):
    bias = F.default_main_program().global_block().var("fc_0.b_0")
    old = bias.get_value()
    bias.set_value(np.float64([7, 8]))
    assert np.array(old).tolist() != [7, 8]
    np.testing.assert_array_equal(bias.get_value(), np.float32([7, 8]), strict=True)
    with pytest.raises(PaddleCoreError, match="not persistable"):
        ends()[1].get_value()
    with pytest.warns(UserWarning, match="no place for 1 of the values, such as 'other'"):
        F.default_main_program().set_state_dict({"other": 1, bias.name: old})
    assert state()[bias.name] == np.array(old).tolist()


def test_values_follow_each_other_in_a_stream():
    stream, rows = io.BytesIO(), SelectedRows([4, 1], 9)
    rows.get_tensor().set(np.eye(2))
    F.save_object({"epoch": np.int64(3), "more": [DenseTensor(np.arange(2)), "text"]}, stream)
    F.save_object(rows, stream, use_binary_format=True)
    F.save_object(DenseTensor(np.arange(3), [[0, 1, 3]]), stream, use_binary_format=True)
    stream.seek(0)
    nest, sparse, ragged = F.load_object(stream, return_numpy=True), F.load_object(stream), F.load_object(stream)
    assert (nest["epoch"], nest["more"][0].tolist(), nest["more"][1]) == (3, [0, 1], "text")
    assert (sparse.rows(), sparse.height(), ragged.lod()) == ([4, 1], 9, [[0, 1, 3]])


def test_a_pickle_runs_no_code(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    (tmp_path / "run.pdparams").write_bytes(pickle.dumps({"w": MakesFolder()}))
    for load in (F.load_object, F.load_program_state):
        with pytest.raises(FormatError, match="mkdir"):
            load(tmp_path / "run.pdparams")
    assert not (tmp_path / "made").exists()
