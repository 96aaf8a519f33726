import copy
import pickle

import numpy as np
import pytest

from paddle_core import PaddleCoreError
from paddle_core.core import DenseTensor, DenseTensorArray, Scope, Variable
from paddle_core.core.contents import get_fetch_variable, set_feed_variable
from paddle_core.core.vartype import VarType

# For each kind: how to fill a variable, how to read it, and what that gives.
KINDS = {
    VarType.INT32: (lambda v: v.set_int(np.int64(-7)), Variable.get_int, -7),
    VarType.FP32: (lambda v: v.set_float(0.1), Variable.get_float, float(np.float32(0.1))),
    VarType.DENSE_TENSOR: (lambda v: v.get_tensor().set([1, 2]), lambda v: v.get_tensor().numpy().tolist(), [1, 2]),
    VarType.SELECTED_ROWS: (lambda v: v.get_selected_rows().set_rows([3]), lambda v: v.get_selected_rows().rows(), [3]),
    VarType.DENSE_TENSOR_ARRAY: (
        lambda v: v.get_lod_tensor_array().append([1]),
        lambda v: len(v.get_dense_tensor_array()),
        1,
    ),
    VarType.FEED_MINIBATCH: (lambda v: v.get_feed_list().append([1]), lambda v: v.get_feed_list()[0].shape(), [1]),
    VarType.FETCH_LIST: (lambda v: v.get_fetch_list().append([1]), lambda v: v.get_fetch_list()[0].shape(), [1]),
    VarType.STEP_SCOPES: (lambda v: v.set_scope(Scope()), lambda v: len(v.get_step_scopes()), 1),
    VarType.RAW: (lambda v: v.set_bytes(b"a\0b"), Variable.get_bytes, b"a\0b"),
    VarType.STRINGS: (lambda v: v.set_string_list(["a", "词"]), Variable.get_string_tensor, ["a", "词"]),
    VarType.VOCAB: (lambda v: v.set_vocab({"a": 1}), Variable.get_map_tensor, {"a": 1}),
}


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_the_first_use_fixes_the_type(kind):
    fill, read, expected = KINDS[kind]
    variable = Scope().var("a")
    assert (variable.type(), variable.is_initialized(), variable.is_int()) == (None, False, False)
    fill(variable)
    for other in KINDS.keys() - {kind}:
        for use in KINDS[other][:2]:
            with pytest.raises(ValueError, match=r"the variable holds .*, not "):
                use(variable)
    assert (variable.type(), read(variable)) == (kind, expected)
    assert (variable.is_int(), variable.is_float()) == (kind == VarType.INT32, kind == VarType.FP32)
    variable.clear()
    assert repr(variable) == "<Variable empty>"


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_every_kind_pickles_and_copies(kind):
    fill, read, expected = KINDS[kind]
    scope = Scope()
    variable = scope.var("a")
    fill(variable)
    twins = [pickle.loads(pickle.dumps(variable)), copy.deepcopy(variable), pickle.loads(pickle.dumps(scope))["a"]]
    variable.clear()
    assert [(twin.type(), read(twin)) for twin in twins] == [(kind, expected)] * 3


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_a_bare_variable_raises(kind):
    for use in KINDS[kind][:2]:
        with pytest.raises(PaddleCoreError, match="never initialised"):
            use(Variable.__new__(Variable))


@pytest.mark.parametrize("read", [Variable.get_int, Variable.get_float])
def test_an_empty_variable_has_no_scalar(read):
    with pytest.raises(RuntimeError, match="empty"):
        read(Variable())


@pytest.mark.parametrize(
    ("method", "argument"),
    [
        ("set_int", 1 << 31),
        ("set_int", 1.5),
        ("set_float", "1"),
        ("set_float", 10**400),
        ("set_bytes", "text"),
        ("set_string_list", "text"),
        ("set_string_list", [1]),
        ("set_vocab", {"a": "b"}),
        ("set_scope", None),
    ],
)
def test_a_refused_value_leaves_the_variable_empty(method, argument):
    variable = Variable()
    with pytest.raises(PaddleCoreError):
        getattr(variable, method)(argument)
    assert variable.type() is None


@pytest.mark.parametrize("read", [Variable.get_reader, Variable.get_lod_rank_table])
def test_what_is_not_supported_says_so(read):
    with pytest.raises(NotImplementedError, match="paddle_core"):
        read(Variable())


def test_get_tensor_gives_the_held_tensor():
    variable = Variable()
    tensor = variable.get_tensor()
    assert variable.get_tensor() is tensor
    variable.clear()
    variable.set_int(1)
    with pytest.raises(ValueError, match="holds an int"):
        tensor.shape()


def test_step_scopes_are_not_owned():
    root = Scope()
    steps = [root.new_scope() for _ in range(9)]
    variable = root.var("steps")
    for step in steps:
        variable.set_scope(step)
    assert variable.get_step_scopes() == steps
    del step, steps
    root.drop_kids()
    with pytest.raises(PaddleCoreError, match="deleted"):
        variable.get_scope().var("a")


def test_feed_lists_grow_on_demand():
    scope = Scope()
    set_feed_variable(scope, DenseTensor(np.ones(3), lod=[[0, 1, 3]]), "feed", 2)
    feeds = scope["feed"].get_feed_list()
    assert [item.is_initialized() for item in feeds] == [False, False, True]
    assert feeds[2].lod() == [[0, 1, 3]]
    for column in (-1, 10**8, 1 << 40):
        with pytest.raises(IndexError):
            set_feed_variable(scope, np.ones(1), "feed", column)


def test_a_fetch_list_holds_tensors_and_arrays():
    scope = Scope()
    fetches = scope.var("fetch").get_fetch_list()
    fetches.append([1.0])
    fetches.append(DenseTensorArray([[2], [3]]))
    first = get_fetch_variable(scope.new_scope(), "fetch", 0)
    fetches[0] = [5.0]
    assert np.array(first).tolist() == [1]
    assert [np.array(item).tolist() for item in get_fetch_variable(scope, "fetch", 1)] == [[2], [3]]
    assert np.array(pickle.loads(pickle.dumps(fetches))[1][1]).tolist() == [3]
    with pytest.raises(IndexError):
        get_fetch_variable(scope, "fetch", 2)
    with pytest.raises(RuntimeError, match="'other'"):
        get_fetch_variable(scope, "other", 0)
