import copy
import gc
import pickle
import weakref

import numpy as np
import pytest

from paddle_core import PaddleCoreError
from paddle_core.core import Scope, Variable
from paddle_core.core.memory import allocated

USES_OF_A_SCOPE = {
    "var": lambda scope: scope.var("a"),
    "anonymous var": lambda scope: scope.var(),
    "find_var": lambda scope: scope.find_var("a"),
    "find_var_locally": lambda scope: scope.find_var_locally("a"),
    "find_scope": lambda scope: scope.find_scope("a"),
    "get_var": lambda scope: scope["a"],
    "in": lambda scope: "a" in scope,
    "len": len,
    "iter": list,
    "local_vars": lambda scope: scope.local_vars(),
    "erase": lambda scope: scope.erase([]),
    "erase_vars_except": lambda scope: scope.erase_vars_except([]),
    "rename": lambda scope: scope.rename("a", "b"),
    "new_scope": lambda scope: scope.new_scope(),
    "parent": lambda scope: scope.parent,
    "root": lambda scope: scope.root,
    "kids": lambda scope: scope.kids(),
    "has_kid": lambda scope: scope.has_kid(Scope()),
    "delete_scope": lambda scope: scope.delete_scope(Scope()),
    "drop_kids": lambda scope: scope.drop_kids(),
    "raw_address": lambda scope: scope.raw_address(),
    "with": lambda scope: scope.__enter__(),
    "pickle": pickle.dumps,
    "set_scope": lambda scope: Variable().set_scope(scope),
}


def test_var_is_local_and_find_var_looks_upward():
    root = Scope()
    kid = root.new_scope()
    outer = root.var("a")
    assert kid.new_scope().find_var("a") is outer
    assert kid.find_var_locally("a") is None
    inner = kid.var("a")
    assert inner is not outer
    assert kid.var("a") is kid.find_var(b"a") is kid["a"] is inner
    assert kid.find_scope("a") is kid.find_scope(inner) is kid
    assert kid.find_scope(outer) is root
    assert root.find_scope(inner) is None
    assert root.parent is None
    assert kid.parent is kid.root is root


@pytest.mark.parametrize("name", ["", "a\0b", "权重", "\udcff", "n" * 100_000])
def test_any_name_round_trips(name):
    scope = Scope()
    variable = scope.var(name)
    assert scope.local_var_names() == [name]
    assert scope.find_var(name.encode("utf-8", "surrogateescape")) is variable
    assert scope.find_var(name + "\0") is None
    assert scope.rename(scope.rename(name), name) == name


def test_names_that_differ_in_one_byte_are_distinct():
    names = {
        "x" * at + letter + "x" * (length - at - 1) for length in range(41) for at in range(length) for letter in "xy"
    }
    scope = Scope()
    assert len({scope.var(name) for name in names}) == len(scope) == len(names)


@pytest.mark.parametrize("name", [1, 1.5, ["a"], "\ud800"])
def test_a_bad_name_is_refused_and_changes_nothing(name):
    scope = Scope()
    scope.var("a")
    for call in (scope.var, scope.find_var, scope.find_scope, scope.rename, lambda bad: scope.erase(["a", bad])):
        with pytest.raises(PaddleCoreError, match="name"):
            call(name)
    assert list(scope) == ["a"]


def test_generated_names_never_repeat_or_take_a_users_name():
    scope = Scope()
    scope.var("a"), scope.var("b")
    first, second = scope.rename("a"), scope.rename("b")
    scope.erase(first)
    prefix, number = second.rsplit(".", 1)
    taken = scope.var(f"{prefix}.{int(number) + 1}")
    assert len({taken, scope[second], *(scope.var() for _ in range(5))}) == len(scope) == 7
    assert first not in scope


def test_rename_is_local_and_keeps_identity():
    root = Scope()
    root.var("outer")
    kid = root.new_scope()
    variable, _ = kid.var("a"), kid.var("b")
    with pytest.raises(RuntimeError, match="no local variable 'outer'"):
        kid.rename("outer", "c")
    for taken in "ab":
        with pytest.raises(RuntimeError, match=f"already has a variable '{taken}'"):
            kid.rename("a", taken)
    kid.rename("a", "outer")
    assert kid.find_var("outer") is variable
    assert kid.find_var("a") is None


def test_erase_vars_except():
    scope = Scope()
    kept = [scope.var(name) for name in "abcd"][1::2]
    scope.erase_vars_except(kept)
    assert scope.local_vars() == kept


def test_only_a_direct_child_can_be_deleted():
    root = Scope()
    gone, kid = root.new_scope(), root.new_scope()
    root.delete_scope(gone)
    for other in (kid.new_scope(), root, gone, Scope()):
        assert not root.has_kid(other)
        with pytest.raises(RuntimeError, match="not a direct child"):
            root.delete_scope(other)
    with pytest.raises(TypeError, match="expected a Scope"):
        root.delete_scope(None)
    assert root.kids() == root._kids() == [kid]


def test_container_protocol():
    root = Scope()
    assert root
    root.var("weight")
    kid = root.new_scope()
    kid.var("b"), kid.var("a")
    assert (list(kid), len(kid), "weight" in kid, "a" in root, 3 in root) == (["b", "a"], 2, True, False, False)
    with pytest.raises(KeyError, match="Did you mean 'weight'"):
        root["weigth"]
    assert repr(root) == "<Scope root, variables=1 ['weight'], kids=1>"


def test_a_child_is_a_context_manager():
    root = Scope()
    with pytest.raises(ZeroDivisionError), root.new_scope() as kid:
        assert root.kids() == [kid]
        raise ZeroDivisionError
    assert root.kids() == []
    with root.new_scope():
        root.drop_kids()
    with pytest.raises(PaddleCoreError, match="only a child"), root:
        pass


def _deleted_with_its_parent(root):
    grandchild = root.new_scope().new_scope()
    root.drop_kids()
    return grandchild


@pytest.mark.parametrize("use", USES_OF_A_SCOPE.values(), ids=USES_OF_A_SCOPE)
@pytest.mark.parametrize("make", [_deleted_with_its_parent, lambda root: Scope.__new__(Scope)], ids=["deleted", "bare"])
def test_a_dead_scope_raises(make, use):
    scope = make(Scope())
    assert repr(scope) == "<Scope deleted>"
    with pytest.raises(PaddleCoreError, match=r"was deleted|never initialised"):
        use(scope)


@pytest.mark.parametrize("end", ["erase", "drop_kids", "del"])
def test_variables_tensors_and_views_outlive_their_scope(end):
    root = Scope()
    kid = root.new_scope()
    variable = kid.var("a")
    tensor = variable.get_tensor()
    tensor.set(np.arange(3))
    view = np.asarray(tensor)
    if end == "erase":
        kid.erase(["a"])
    elif end == "drop_kids":
        root.drop_kids()
    del root, kid
    assert np.array(variable.get_tensor()).tolist() == [0, 1, 2]
    del variable
    tensor.set([7])
    del tensor
    assert view.tolist() == [0, 1, 2]


def test_a_child_keeps_its_ancestors_and_nothing_else_does():
    before = allocated()
    root = Scope()
    root.var("a").set_int(3)
    root.var("steps").set_scope(root)
    kid = root.new_scope().new_scope()
    watcher = weakref.ref(root)
    del root
    assert watcher() is None
    assert kid["a"].get_int() == 3
    del kid
    assert allocated() == before


def test_a_million_nested_scopes():
    leaf = root = Scope()
    root.var("a").set_int(1)
    for _ in range(1_000_000):
        leaf = leaf.new_scope()
    assert leaf["a"].get_int() == 1
    assert leaf.find_scope("a") is root
    root.drop_kids()
    assert repr(leaf) == "<Scope deleted>"


def test_a_million_scopes_with_unique_names_leave_memory_flat():
    root = Scope()
    before = allocated()
    for number in range(1_000_000):
        root.new_scope().var(str(number))
        if number % 1000 == 999:
            root.drop_kids()
            assert allocated() == before


def test_the_table_shrinks():
    scope = Scope()
    scope.var("a")
    before = allocated()
    names = [str(number) for number in range(5000)]
    for name in names:
        scope.var(name)
    scope.erase(names)
    assert allocated() == before


def test_a_deep_copy_has_the_whole_tree_and_is_independent():
    root = Scope()
    root.var("w").get_tensor().set(np.arange(3.0))
    root.new_scope()
    leaf = root
    for _ in range(3000):
        leaf = leaf.new_scope()
    leaf.var("n").set_int(4)
    root.var("steps").set_scope(leaf)
    root2, leaf2 = copy.deepcopy((root, leaf))
    assert leaf2.root is root2 is not root
    assert root2["steps"].get_scope() is leaf2
    assert (list(root2), len(root2.kids()), leaf2["n"].get_int()) == (["w", "steps"], 2, 4)
    leaf2["w"].get_tensor().numpy(writable=True)[0] = 9
    assert np.array(root["w"].get_tensor()).tolist() == [0, 1, 2]
    assert np.array(root2["w"].get_tensor()).tolist() == [9, 1, 2]


def test_a_pickle_has_only_what_the_scope_can_see():
    root = Scope()
    mine, sibling = root.new_scope(), root.new_scope()
    for scope, name in [(root, "shadowed"), (sibling, "theirs"), (mine.new_scope(), "below")]:
        scope.var(name).set_bytes(b"a secret")
    root.var("inherited").set_int(1)
    root.var("steps").set_scope(sibling)
    mine.var("shadowed").set_int(2)
    data = pickle.dumps(mine)
    assert b"a secret" not in data
    loaded = pickle.loads(data)
    assert (list(loaded), list(loaded.parent)) == (["shadowed"], ["inherited", "steps"])
    assert (loaded["inherited"].get_int(), loaded["shadowed"].get_int()) == (1, 2)
    assert (loaded.parent.kids(), loaded.kids(), pickle.loads(pickle.dumps(root)).kids()) == ([loaded], [], [])


def test_a_scope_is_not_copied_by_accident():
    with pytest.raises(TypeError, match="deepcopy"):
        copy.copy(Scope())


def test_a_pickle_of_another_format_is_refused():
    load, (version, *rest) = Scope().__reduce__()
    with pytest.raises(PaddleCoreError, match="format 2"):
        load(version + 1, *rest)


def test_a_handle_that_is_dying_is_not_handed_out_again():
    scope = Scope()
    found = []
    variable = scope.var("a")
    variable.set_int(5)
    watcher = weakref.ref(variable, lambda _: found.append(scope.find_var("a")))
    del variable
    gc.collect()
    assert watcher() is None
    assert found[0].get_int() == 5
    assert found[0] is scope.find_var("a")
