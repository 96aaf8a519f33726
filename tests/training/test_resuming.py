"""A training state holds all that the next step depends on."""

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F
from paddle_core.core import DenseTensor, VarDesc
from paddle_core.core.random_state import generator
from tests.service.support import pause, started


def noisy_training():
    loss = F.mean(F.fc(F.dropout(F.data("x", [4, 8]), 0.5), 1) ** 2)
    F.SGD(0.01).minimize(loss)
    pause(loss)
    return loss


def losses(program, scope, loss):
    return [pc.Executor().run(program, {"x": np.ones((4, 8))}, [loss], scope=scope)[0].item() for _ in range(3)]


@pytest.mark.parametrize("seed", [1, None])
def test_training_with_dropout_resumes_exactly(tmp_path, seed):
    pc.seed(seed)
    program, scope, loss = started(noisy_training)
    losses(program, scope, loss)
    pc.save_state(program, tmp_path / "state", scope)
    straight = losses(program, scope, loss)
    pc.seed(seed)
    pc.load_state(program, tmp_path / "state", resumed := pc.Scope())
    assert losses(program, resumed, loss) == straight


def test_a_state_that_is_saved_during_a_step_resumes_with_that_step(tmp_path):
    program, scope, loss = started(noisy_training)
    paths = iter(tmp_path / name for name in "abc")
    with pause.doing(lambda: pc.save_state(program, next(paths), scope)):
        straight = losses(program, scope, loss)
    pc.load_state(program, tmp_path / "b", scope)
    assert losses(program, scope, loss)[:2] == straight[1:]


def test_the_random_numbers_of_numpy_ops_obey_the_seed():
    program, scope, out = started(lambda: pause(F.data("x", [1])))
    drawn = []
    with pause.doing(lambda: drawn.append((generator().random(), generator(7).random()))):
        for seed in (1, 1, 2):
            pc.seed(seed)
            pc.Executor().run(program, {"x": [0]}, [out], scope=scope)
    assert drawn[0] == drawn[1]
    assert (drawn[2][0] != drawn[0][0], drawn[2][1]) == (True, drawn[0][1])


def test_a_state_keeps_arrays_and_selected_rows(tmp_path):
    program, scope, path = pc.Program(), pc.Scope(), tmp_path / "state"
    kinds = VarDesc.VarType
    for name, kind in [("log", kinds.DENSE_TENSOR_ARRAY), ("unused", kinds.DENSE_TENSOR_ARRAY)]:
        program.global_block().create_var(name=name, type=kind, dtype="float32", persistable=True)
    program.global_block().create_var(name="rows", type=kinds.SELECTED_ROWS, dtype="float32", persistable=True)
    for item in (np.float32([1, 2]), DenseTensor(), np.float32(3)):
        scope.var("log").get_dense_tensor_array().append(item)
    rows = scope.var("rows").get_selected_rows()
    rows.set_height(9)
    rows.set_rows([7, 2])
    rows.get_tensor().set(np.float32([[1], [2]]))
    pc.save_state(program, path, scope)

    loaded = pc.Scope()
    loaded.var("unused").get_dense_tensor_array().append(np.float32([5]))
    pc.load_state(program, path, loaded)
    log = loaded["log"].get_dense_tensor_array()
    items = [item.numpy().tolist() if item.is_initialized() else None for item in log]
    assert (items, len(loaded["unused"].get_dense_tensor_array())) == ([[1, 2], None, 3], 0)
    rows = loaded["rows"].get_selected_rows()
    assert (rows.height(), rows.rows(), rows.get_tensor().numpy().tolist()) == (9, [7, 2], [[1], [2]])

    data = path.read_bytes()
    for size in range(len(data)):
        path.write_bytes(data[:size])
        with pytest.raises(pc.PaddleCoreError):
            pc.load_state(program, path, loaded)


def test_a_state_keeps_vocabularies_strings_and_bytes(tmp_path):
    program, scope, kinds = pc.Program(), pc.Scope(), VarDesc.VarType
    for name, kind in [("words", kinds.VOCAB), ("labels", kinds.STRINGS), ("blob", kinds.RAW), ("unset", kinds.VOCAB)]:
        program.global_block().create_var(name=name, type=kind, persistable=True)
    scope.var("words").set_vocab({"é": 3})
    scope.var("labels").set_string_list(["猫", ""])
    scope.var("blob").set_bytes(b"\0\xff")
    pc.save_state(program, tmp_path / "state", scope)
    pc.load_state(program, tmp_path / "state", loaded := pc.Scope())
    assert loaded["words"].get_map_tensor() == {"é": 3}
    assert loaded["labels"].get_string_tensor() == ["猫", ""]
    assert (loaded["blob"].get_bytes(), "unset" in loaded) == (b"\0\xff", False)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda variable: variable.get_tensor().set(np.zeros((8, 1), "float64")),
        lambda variable: variable.get_tensor().set(np.zeros((4, 2), "float32")),
        lambda variable: (variable.clear(), variable.get_dense_tensor_array()),
    ],
    ids=["dtype", "shape", "type"],
)
def test_a_state_that_would_not_load_does_not_replace_one_that_does(tmp_path, spoil):
    program, scope, _ = started(noisy_training)
    pc.save_state(program, path := tmp_path / "state", scope)
    earlier = path.read_bytes()
    spoil(scope[next(name for name in scope if ".w_" in name)])
    with pytest.raises(ValueError, match="cannot be saved"):
        pc.save_state(program, path, scope)
    assert path.read_bytes() == earlier
