import copy
import itertools
import pickle
import threading

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F
from tests.systems import ON_WINDOWS

from .support import EXPECTED, WEIGHTS, X, assert_is_dense_model, built, dense_model, parameter, program_bytes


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
        dense_model().save(tmp_path / ("\0" if ON_WINDOWS else "\ud800"))  # Windows allows a lone surrogate


@pytest.mark.parametrize("fetch", [None, "out0"])
def test_a_feed_cannot_replace_a_weight(fetch):
    model = dense_model()
    with pytest.raises(ValueError, match=r"names the weights 'b'.*model\.weights"):
        model.run({"x": X, "b": np.zeros(4, "float32")}, fetch)
    with pytest.raises(ValueError, match="names the weights 'b'"):
        pc.inference.Predictor(model).run({"x": X, "b": np.zeros(4, "float32")})
    assert_is_dense_model(model)


def test_a_pickle_holds_only_what_the_models_scope_sees():
    shared = dense_model()
    mine, theirs = shared.scope.new_scope(), shared.scope.new_scope()
    secret = np.arange(1000, 1064, dtype="float32")
    theirs.var("secret").get_tensor().set(secret)
    for model in (shared, pc.Model(shared.program, mine)):
        data = pickle.dumps(model)
        assert secret.tobytes() not in data
        assert_is_dense_model(pickle.loads(data))


@pytest.mark.parametrize(
    ("dtype", "value", "held"),
    [
        ("int32", np.int64([5]), 5),
        ("int32", [5.0], 5),
        ("int32", np.int64([2**32 + 5]), None),
        ("int32", [0.5], None),
        ("int32", np.float32([5]), None),
        ("float32", np.int64([5]), 5),
        ("float32", np.complex64([1j]), None),
    ],
)
def test_a_weight_is_converted_as_a_feed_is(dtype, value, held):
    model = built(lambda: ([x := F.data("x", [1], dtype)], [x + parameter("w", np.zeros(1, dtype))]))
    if held is None:
        with pytest.raises(ValueError, match=r"input 'x'.*cannot hold"):
            model.run([value])
        with pytest.raises(ValueError, match=r"weight 'w'.*cannot hold"):
            model.weights["w"] = value
    else:
        model.weights["w"] = value
    np.testing.assert_array_equal(model.weights["w"], np.array([held or 0], dtype), strict=True)


def test_an_update_with_a_bad_entry_changes_no_weight():
    model = dense_model()
    with pytest.raises(ValueError, match="'b'"):
        model.weights.update({"w": WEIGHTS["w"] * 2, "b": [1, 2]})
    assert_is_dense_model(model)


def test_runs_saves_and_pickles_see_whole_updates(tmp_path):
    zeros = np.zeros(20_000, "float32")
    model = built(lambda: ([], [F.max(F.abs(parameter("a", zeros) - parameter("b", zeros)))]))
    done = threading.Event()

    def keep_updating():
        for step in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
            model.weights.update({"a": zeros + step, "b": zeros + step})

    updater = threading.Thread(target=keep_updating)
    updater.start()
    try:
        for _ in range(10):
            model.save(tmp_path / "m")
            copies = [model, pc.load(tmp_path / "m"), pickle.loads(pickle.dumps(model)), model.extract()]
            assert [each.run()[0] for each in copies] == [0] * 4
    finally:
        done.set()
        updater.join()
