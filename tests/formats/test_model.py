import copy
import pickle

import numpy as np
import pytest

import paddle_core as pc

from .support import EXPECTED, WEIGHTS, X, assert_is_dense_model, dense_model, program_bytes


def test_a_feed_is_a_dict_or_a_list():
    model = dense_model()
    np.testing.assert_array_equal(model.run([X]), [EXPECTED])
    for feed in (X, [X, X], None, {"y": X}, {"x": X[0]}):
        with pytest.raises(pc.PaddleCoreError, match="'x'"):
            model.run(feed)


def test_any_variable_can_be_fetched():
    model = dense_model()
    product, output = model.run({"x": X}, fetch=["matmul_v2_0.tmp_0", "out0"])
    np.testing.assert_array_equal(product, X @ WEIGHTS["w"])
    np.testing.assert_array_equal([output], model.run({"x": X}, fetch="out0"))


def test_names_follow_edits_of_the_program():
    model = dense_model()
    model.fetch_names.clear()
    assert_is_dense_model(model)
    model.program.global_block()._rename_var("out0", "y")
    model.program.global_block()._rename_var("b", "bias")
    assert (model.fetch_names, model.weights.missing()) == (["y"], ["bias"])


def test_the_origin_gives_the_writer():
    assert dense_model().origin[:2] == ("pir-json", "PIR 4")
    assert pc.loads(program_bytes()).origin[:2] == ("pdmodel", "2.6.2")


def test_assigning_a_weight_changes_the_next_result_and_no_earlier_view():
    model = dense_model()
    assert_is_dense_model(model)
    before = model.weights["w"]
    model.weights["w"] = before * 2.0
    np.testing.assert_array_equal(model.run({"x": X})[0], np.maximum(X @ WEIGHTS["w"] * 2 + WEIGHTS["b"], 0))
    np.testing.assert_array_equal(before, WEIGHTS["w"])
    assert list(model.weights) == ["b", "w"]
    assert not before.flags.writeable


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [("bb", [1], KeyError), ("b", [1, 2], ValueError), ("b", ["a"] * 4, TypeError), ("b", [[1], [1, 2]], TypeError)],
)
def test_a_wrong_weight_is_refused_and_changes_nothing(name, value, error):
    model = dense_model()
    with pytest.raises(error, match=repr(name)) as raised:
        model.weights[name] = value
    assert isinstance(raised.value, pc.PaddleCoreError)
    assert_is_dense_model(model)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_is_whole_and_independent(duplicate):
    model = dense_model()
    assert_is_dense_model(model)
    model.executor = pc.Executor(optimize=False)
    twin = duplicate(model)
    model.weights["b"] = np.zeros(4)
    assert_is_dense_model(twin)
    assert (twin.origin, twin.executor.optimize) == (model.origin, False)


def test_fetching_a_weight_that_was_not_loaded_says_so():
    with pytest.raises(FileNotFoundError, match="loaded without"):
        pc.loads(dense_model().program.desc.serialize_to_string()).run(fetch=["w"])


def test_a_path_that_no_file_can_have_is_refused(tmp_path):
    with pytest.raises(pc.PaddleCoreError, match="cannot name a file"):
        dense_model().save(tmp_path / "\ud800")
