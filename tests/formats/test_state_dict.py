import collections
import os
import pickle

import numpy as np
import pytest

import paddle_core as pc
from paddle_core.core.errors import FormatError
from paddle_core.formats import load_state_dict

from .support import WEIGHTS, assert_is_dense_model, program_bytes, write


class Reduces:
    def __init__(self, function, *arguments):
        self.call = (function, arguments)

    def __reduce__(self):
        return self.call


def loaded(tmp_path, state, protocol=4):
    return load_state_dict(write(tmp_path, {"m.pdparams": pickle.dumps(state, protocol)}) / "m.pdparams")


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_arrays_are_read(tmp_path, protocol):
    grid = np.arange(300).reshape(20, 15)
    state = collections.OrderedDict(
        plain=grid.astype("float32"),
        fortran=np.asfortranarray(grid),
        swapped=grid.astype(">i4"),
        flags=grid > 9,
        empty=np.zeros((0, 3)),
        scalar=np.float16(1.5),
    )
    arrays = loaded(tmp_path, state, protocol)
    assert list(arrays) == list(state)
    for name, array in state.items():
        assert (arrays[name].dtype.name, arrays[name].tolist()) == (array.dtype.name, array.tolist())


def test_paddles_own_wrappers_are_undone(tmp_path):
    state = {
        "big@@.0": np.arange(4),
        "big@@.1": np.arange(4, 6),
        "UnpackBigParamInfor@@": {"big": {"OriginShape": (2, 3), "slices": ["big@@.0", "big@@.1"]}},
        "model": {"named": Reduces(tuple, ("linear_0.w_0", np.ones(1))), "epoch": 3},
        "static": Reduces(eval, "data", {"data": np.zeros(1)}),
    }
    arrays = {name: array.tolist() for name, array in loaded(tmp_path, state).items()}
    assert arrays == {"big": [[0, 1, 2], [3, 4, 5]], "model.named": [1], "static": [0]}


@pytest.mark.parametrize(
    "state", [WEIGHTS, {"a": WEIGHTS["w"], "z": WEIGHTS["b"], "StructuredToParameterName@@": {"a": "w", "z": "b"}}]
)
def test_a_state_dict_gives_a_program_its_weights(tmp_path, state):
    write(tmp_path, {"m.pdmodel": program_bytes(), "m.pdparams": pickle.dumps(state)})
    for path in (tmp_path, tmp_path / "m.pdparams"):
        assert_is_dense_model(pc.load(path))


def test_another_models_state_dict_is_refused():
    with pytest.raises(FormatError, match="lacks the weights 'b'"):
        pc.loads(program_bytes(), pickle.dumps({"w": WEIGHTS["w"]}))
    with pytest.raises(FormatError, match=r"'b'.*expects FP32 \[4\]"):
        pc.loads(program_bytes(), pickle.dumps(WEIGHTS | {"b": WEIGHTS["w"]}))


@pytest.mark.parametrize("protocol", [2, 4])
def test_no_code_is_run(tmp_path, protocol):
    marker = str(tmp_path / "made")
    for payload in (Reduces(os.mkdir, marker), Reduces(eval, f"__import__('os').mkdir({marker!r})", {})):
        with pytest.raises(FormatError, match=r"refers to '\w+\.mkdir'|code to be run"):
            loaded(tmp_path, {"w": payload}, protocol)
    assert not os.path.exists(marker)


def test_arrays_of_objects_are_refused(tmp_path):
    with pytest.raises(FormatError, match="not of numbers"):
        loaded(tmp_path, {"w": np.array([None])})


def test_a_circular_container_ends(tmp_path):
    state = {"w": np.ones(1)}
    state["again"] = [state, state]
    assert list(loaded(tmp_path, state)) == ["w"]
