"""What release 0.1.0 stored opens whole. `record.py` wrote the files, at commit 17faf71."""

import pickle
from pathlib import Path

import numpy as np

import paddle_core as pc
from tests.stored.record import FEED, network

FOLDER = Path(__file__).parent / "0.1.0"
OUTPUTS = np.load(FOLDER / "outputs.npy")


def unpickled(name):
    return pickle.loads((FOLDER / "objects.pickle").read_bytes())[name]


def check_next_steps(program, scope, y):
    outputs = [pc.Executor().run(program, FEED, [y], scope=scope)[0] for _ in range(3)]
    np.testing.assert_allclose(outputs, OUTPUTS[1:], rtol=1e-5)


def test_a_saved_and_a_pickled_model_give_their_old_results():
    for model in pc.load(FOLDER / "model"), unpickled("model"):
        np.testing.assert_allclose(model.run(FEED)[0], OUTPUTS[0], rtol=1e-5)


def test_training_goes_on_from_a_state_of_version_1():
    (program, _, y), scope = network(), pc.Scope()
    pc.load_state(program, FOLDER / "training.state", scope)
    check_next_steps(program, scope, y)


def test_training_goes_on_from_a_pickled_program_and_scope():
    check_next_steps(*unpickled("training"))


def test_a_pickled_scope_has_its_whole_tree():
    child = unpickled("child")
    sibling, same = child.root.kids()
    assert (same, child["steps"].get_scope()) == (child, sibling)
    assert (sibling["number"].get_float(), child.kids()[0]["raw"].get_bytes()) == (0.5, b"raw")
    dense, rows = child["dense"].get_tensor(), child["rows"].get_selected_rows()
    assert (dense.numpy().tolist(), dense.lod()) == ([0, 1, 2], [[0, 1, 3]])
    assert (rows.rows(), rows.get_tensor().numpy().tolist()) == ([4], [[1, 1]])
    assert [item.numpy().tolist() for item in child["array"].get_dense_tensor_array()] == [[5]]
    assert child["vocabulary"].get_map_tensor() == {"a": 1}
