"""What Variables and Scopes hold, as Python objects: views, feeds and fetches, descriptions, snapshots and pickles."""

import weakref
from collections.abc import Callable, Iterable, Mapping
from types import ModuleType
from typing import Any, SupportsIndex

from paddle_core._forks import late_import
from paddle_core.core.errors import OutOfRangeError, PreconditionError, UnsupportedError, WrongTypeError
from paddle_core.core.scope import Scope, _append_step_scope, _step_scopes
from paddle_core.core.tensor import PICKLE_VERSION, VIEW_CLASSES, _as_integer, bound_view, check_pickle_version
from paddle_core.core.variable import Variable, _copy_at_one_moment
from paddle_core.core.vartype import VarType

step_scopes = _step_scopes
append_step_scope = _append_step_scope

_BYTE_KINDS = (VarType.RAW, VarType.STRINGS, VarType.VOCAB)
_MOST_COLUMNS = 1 << 20  # a list grows to reach its column
_State = tuple[int | None, Any]
_Entry = tuple[Scope, str, Variable]


def view(variable: Variable, kind: int) -> Any:
    variable._become(kind)
    last = variable._last_view
    found = last() if last else None
    if found is None or kind != found._KIND:
        found = bound_view(kind, variable)
        variable._last_view = weakref.ref(found)
    return found


def _json() -> ModuleType:
    with late_import:
        import json  # few scopes hold text, and it is slow to import

    return json


def set_strings(variable: Variable, strings: Any) -> None:
    items = list(strings) if isinstance(strings, Iterable) and not isinstance(strings, str) else [None]
    if not all(isinstance(item, str) for item in items):
        raise WrongTypeError("set_string_list takes a list of str")
    variable._set_bytes(VarType.STRINGS, _json().dumps(items).encode())


def set_vocab(variable: Variable, vocab: Any) -> None:
    if not isinstance(vocab, Mapping) or not all(
        isinstance(word, str) and isinstance(number, SupportsIndex) for word, number in vocab.items()
    ):
        raise WrongTypeError("set_vocab takes a dict from str to int")
    numbers = {word: int(number) for word, number in vocab.items()}
    variable._set_bytes(VarType.VOCAB, _json().dumps(numbers).encode())


def decoded(variable: Variable, kind: int, default: Any) -> Any:
    data = variable._bytes(kind)
    return _json().loads(data) if data else default


def _checked(scope: Scope) -> Scope:
    if not isinstance(scope, Scope):
        raise WrongTypeError(f"expected a Scope, not {type(scope).__name__}")
    return scope


def _column(index: int) -> int:
    index = _as_integer(index, "a column")
    if not 0 <= index < _MOST_COLUMNS:
        raise OutOfRangeError(f"a column must be from 0 to {_MOST_COLUMNS - 1}, not {index}")
    return index


def set_feed_variable(scope: Scope, tensor: Any, var_name: str, index: int) -> None:
    """Put `tensor` in column `index` of the scope's feed list `var_name`, which grows as needed."""
    _checked(scope).var(var_name).get_feed_list()._put(_column(index), tensor)


def get_fetch_variable(scope: Scope, var_name: str, index: int) -> Any:
    """The tensor or tensor array that column `index` of the fetch list `var_name` holds now."""
    return _checked(scope).get_var(var_name).get_fetch_list()[_column(index)].__copy__()


def describe(variable: Variable) -> str:
    kind = variable.type()
    if kind is None:
        return "<Variable empty>"
    if kind in VIEW_CLASSES or kind in (VarType.INT32, VarType.FP32):
        return f"<Variable {_state_of(variable, {})[1]!r}>"
    return f"<Variable {kind.name}>"


def _state_of(variable: Variable, positions: Mapping[Scope, int]) -> _State:
    """`positions` numbers the scopes that are pickled along with the variable."""
    kind = variable.type()
    if kind is None:
        return None, None
    content: Any
    if kind in VIEW_CLASSES:
        content = bound_view(kind, variable)
    elif kind in _BYTE_KINDS:
        content = variable._bytes(kind)
    elif kind == VarType.INT32:
        content = variable.get_int()
    elif kind == VarType.FP32:
        content = variable.get_float()
    elif kind == VarType.STEP_SCOPES:
        content = [positions.get(scope) for scope in step_scopes(variable)]
    else:
        raise UnsupportedError(f"a variable of type {kind.name} cannot be pickled or copied")
    return int(kind), content


def _restore(variable: Variable, state: _State, scopes: list[Scope]) -> None:
    kind, content = state
    if kind is None:
        return
    variable._become(kind)
    if kind in VIEW_CLASSES:
        bound_view(kind, variable)._assign(content)
    elif kind in _BYTE_KINDS:
        variable._set_bytes(kind, content)
    elif kind == VarType.INT32:
        variable.set_int(content)
    elif kind == VarType.FP32:
        variable.set_float(content)
    else:
        for position in content:  # a step scope that was not copied comes back as a deleted one
            variable.set_scope(Scope() if position is None else scopes[position])


def reduce_variable(variable: Variable) -> tuple[Any, ...]:
    return _load_variable, (PICKLE_VERSION, _state_of(variable, {}))


def _load_variable(version: int, state: _State) -> Variable:
    check_pickle_version(version)
    variable = Variable()
    _restore(variable, state, [])
    return variable


def _tree(root: Scope) -> list[Scope]:
    """Breadth first and flat, so that no depth can overflow a stack."""
    scopes = [root]
    for scope in scopes:
        scopes += scope.kids()
    return scopes


def _lineage(scope: Scope) -> list[Scope]:
    """From the root down to `scope`."""
    scopes = [scope]
    while (parent := scopes[-1].parent) is not None:
        scopes.append(parent)
    return scopes[::-1]


def _entries(scopes: list[Scope]) -> list[_Entry]:
    found = [(scope, name, scope.find_var_locally(name)) for scope in scopes for name in scope]
    return [(scope, name, variable) for scope, name, variable in found if variable is not None]


def _unshadowed(lineage: list[Scope]) -> list[_Entry]:
    entries = _entries(lineage)
    nearest = {name: scope for scope, name, _ in entries}
    return [(scope, name, variable) for scope, name, variable in entries if nearest[name] is scope]


def _at_one_moment(scopes: list[Scope], choose: Callable[[list[Scope]], list[_Entry]]) -> tuple[list[_Entry], int]:
    """The chosen entries, with copies for variables; and the position of the random stream at that moment."""
    while True:
        additions = scopes[0]._additions()
        entries = choose(scopes)
        copies, position = _copy_at_one_moment(tuple(variable for _, _, variable in entries))
        if scopes[0]._additions() == additions:  # or the copies may lack what a run added as it changed them
            return [(scope, name, copy) for (scope, name, _), copy in zip(entries, copies, strict=True)], position


def snapshot(scope: Scope, local: bool = False) -> tuple[Scope, int]:
    """What `Scope.snapshot` gives, and the position of the random stream at that moment."""
    entries, position = _at_one_moment([scope] if local else _lineage(scope), _unshadowed)
    flat = Scope()
    for _, name, copy in entries:
        flat.var(name)._share(copy)
    return flat, position


def _describe_tree(scopes: list[Scope], entries: list[_Entry]) -> tuple[list[int], list[tuple[int, str, _State]]]:
    """The arguments of `_build_tree`. Each scope comes after its parent."""
    positions = {member: position for position, member in enumerate(scopes)}
    parents = [positions[member.parent or member] for member in scopes[1:]]
    return parents, [(positions[member], name, _state_of(copy, positions)) for member, name, copy in entries]


def _build_tree(parents: list[int], variables: list[tuple[int, str, _State]]) -> list[Scope]:
    scopes = [Scope()]
    for parent in parents:
        scopes.append(scopes[parent].new_scope())
    for position, name, state in variables:
        _restore(scopes[position].var(name), state, scopes)
    return scopes


def copy_tree(scope: Scope, memo: dict[int, Any]) -> Scope:
    """A deep copy stays in the process, so it has the whole tree."""
    scopes = _tree(scope.root)
    if scope not in scopes:
        raise PreconditionError("the scope was deleted while it was being copied")
    copies = _build_tree(*_describe_tree(scopes, _at_one_moment(scopes, _entries)[0]))
    memo.update(zip(map(id, scopes), copies, strict=True))
    memo.setdefault(id(memo), []).extend(scopes)  # where deepcopy keeps objects alive, so that their ids stay theirs
    return copies[scopes.index(scope)]


def reduce_scope(scope: Scope) -> tuple[Any, ...]:
    """A pickle may leave the process, so it has only the variables that the scope can see."""
    lineage = _lineage(scope)
    return _load_lineage, (PICKLE_VERSION, *_describe_tree(lineage, _at_one_moment(lineage, _unshadowed)[0]))


def _load_lineage(version: int, parents: list[int], variables: list[tuple[int, str, _State]]) -> Scope:
    check_pickle_version(version)
    return _build_tree(parents, variables)[-1]


# Stored pickles of whole trees name these two.


def _load_tree(version: int, parents: list[int], variables: list[tuple[int, str, _State]]) -> Scope:
    check_pickle_version(version)
    return _build_tree(parents, variables)[0]


def _load_member(version: int, root: Scope, position: int) -> Scope:
    check_pickle_version(version)
    return _tree(root)[position]
