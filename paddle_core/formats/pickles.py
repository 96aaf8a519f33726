"""Reading Paddle's pickles without running anything that they name."""

import io
import math
import pickletools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paddle_core.core.errors import FormatError, PaddleCoreError
from paddle_core.formats.files import Source

_PROGRAM_NAMES = "StructuredToParameterName@@"
_SPLIT_ARRAYS = "UnpackBigParamInfor@@"
_DTYPES = frozenset(["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"])
_DEEPEST = 16

Arrays = dict[str, NDArray[Any]]


def read_pickled_arrays(source: Source) -> tuple[Arrays, dict[str, str]]:
    """The arrays, and for those that have one, the name in the program."""
    with _errors_named(source):
        state = _unpickle_dict(source)
        names = dict(state.pop(_PROGRAM_NAMES, {}))
        _join_split_arrays(state)
        arrays = dict(_arrays_in(state, (), names, set()))
        return arrays, {key: name for key, name in names.items() if isinstance(name, str)}


def read_pickled_value(source: Source, convert: Callable[[NDArray[Any]], Any]) -> Any:
    """The next pickle's nest of plain values, with `convert` applied to its arrays."""
    rebuilt: dict[int, Any] = {}  # shared references could make the walk endless

    def rebuild(value: Any, depth: int) -> Any:
        if _is_named_tensor(value):
            value = value[1]
        if isinstance(value, _Object) and isinstance(value.result, np.ndarray):
            return convert(value.result)
        if isinstance(value, _Object | _Global) or depth > _DEEPEST:
            raise FormatError("it holds something other than arrays and plain values, or is nested too deeply")
        if isinstance(value, dict) and id(value) not in rebuilt:
            rebuilt[id(value)] = {key: rebuild(item, depth + 1) for key, item in value.items()}
        elif isinstance(value, list | tuple) and id(value) not in rebuilt:
            rebuilt[id(value)] = type(value)(rebuild(item, depth + 1) for item in value)
        return rebuilt.get(id(value), value)

    with _errors_named(source):
        start, stream = source.stream.tell(), io.BytesIO(source.stream.read())
        state = _unpickle(stream)
        source.stream.seek(start + stream.tell())
        if isinstance(state, dict):
            state.pop(_PROGRAM_NAMES, None)
            _join_split_arrays(state)
        return rebuild(state, 0)


def _join_split_arrays(state: dict[Any, Any]) -> None:
    for key, parts in state.pop(_SPLIT_ARRAYS, {}).items():
        pieces = [state.pop(name).result for name in parts["slices"]]
        state[key] = _Object("ndarray", np.concatenate(pieces).reshape(parts["OriginShape"]))


def _is_named_tensor(value: Any) -> bool:
    return isinstance(value, tuple) and len(value) == 2 and isinstance(value[0], str) and isinstance(value[1], _Object)


def read_structured_names(source: Source) -> dict[str, str]:
    """From a .pdiparams.info file: the key that each weight of the program has in its layer's state dict."""
    with _errors_named(source):
        keys = {name: notes.get("structured_name") for name, notes in _unpickle_dict(source).items()}
        return {name: key for name, key in keys.items() if isinstance(key, str)}


@contextmanager
def _errors_named(source: Source) -> Iterator[None]:
    try:
        yield
    except PaddleCoreError as error:
        raise FormatError(f"{source.label} cannot be read as a state dict: {error}") from None
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise FormatError(f"{source.label} is a damaged pickle ({error!s:.200})") from None


def _unpickle_dict(source: Source) -> dict[Any, Any]:
    state = _unpickle(io.BytesIO(source.stream.read()))
    if not isinstance(state, dict):
        raise FormatError("it holds no state dict")
    return state


def _arrays_in(value: Any, keys: tuple[str, ...], names: dict[str, Any], seen: set[int]) -> Iterator[tuple[str, Any]]:
    if _is_named_tensor(value):
        names[".".join(keys)], value = value
    if isinstance(value, _Object):
        if isinstance(value.result, np.ndarray):
            yield ".".join(keys), value.result
    elif isinstance(value, dict | list | tuple) and id(value) not in seen and len(keys) < _DEEPEST:
        seen.add(id(value))  # shared or circular references could make the walk endless
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _arrays_in(item, (*keys, str(key)), names, seen)


class _Global(NamedTuple):
    name: str


class _Object:
    """An array or a dtype, which a pickle first creates and then gives its state."""

    def __init__(self, kind: str, result: Any = None) -> None:
        self.kind, self.result = kind, result

    def build(self, state: Any) -> None:
        if self.kind == "dtype":
            self.result = self.result.newbyteorder(">" if state[1] == ">" else "<")
        else:
            shape, dtype, fortran, data = state[-4:]
            self.result = _array(data, dtype, shape, "F" if fortran else "C")


def _array(data: Any, dtype: _Object, shape: Any, order: Any) -> NDArray[Any]:
    if isinstance(data, str):  # Python 2's byte string
        data = data.encode("latin-1")
    if dtype.kind != "dtype" or len(shape) > 32 or not all(isinstance(dim, int) and dim >= 0 for dim in shape):
        raise FormatError("an array's description is damaged")
    if math.prod(shape) * dtype.result.itemsize != len(data):
        raise FormatError(f"an array of shape {list(shape)} has {len(data)} bytes")
    return np.frombuffer(data, dtype.result).reshape(shape, order=order)


def _dtype(code: Any, *_: Any) -> _Object:
    if not isinstance(code, str) or code not in _DTYPES:
        raise FormatError("it holds an array that is not of numbers")
    return _Object("dtype", np.dtype(code))


def _static_tensor(expression: Any, variables: Any) -> Any:
    """Paddle pickles a static-graph tensor as eval("data", {"data": array})."""
    if expression != "data":
        raise FormatError("it asks for code to be run")
    return variables["data"]


_CALLS: dict[str, Callable[..., Any]] = {
    "numpy.core.multiarray._reconstruct": lambda *_: _Object("ndarray"),
    "numpy.core.multiarray.scalar": lambda dtype, data: _Object("ndarray", _array(data, dtype, (), "C")),
    "numpy.core.numeric._frombuffer": lambda *arguments: _Object("ndarray", _array(*arguments)),
    "numpy.ndarray": lambda: None,  # only ever an argument
    "numpy.dtype": _dtype,
    "collections.OrderedDict": lambda items=(): _set_items({}, [part for pair in items for part in pair]),
    "builtins.tuple": lambda items: items if isinstance(items, tuple) else tuple(items[:2]),
    "builtins.bytes": lambda: b"",
    "builtins.eval": _static_tensor,
    "_codecs.encode": lambda text, _: text,  # protocol 2 keeps bytes as Latin-1 text, which _array undoes
}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_LITERALS = ("BININT", "LONG1", "BINFLOAT", "BINSTRING", "BINUNICODE", "BINBYTES", "BYTEARRAY")
_TEXT_OPCODES = ("STRING", "UNICODE", "INST", "PERSID")  # of protocol 0, with escapes that are not worth decoding
_OPCODES = {opcode.code.encode("latin-1"): opcode for opcode in pickletools.opcodes}


def _global(module: Any, name: Any) -> _Global:
    if not (isinstance(module, str) and isinstance(name, str)):
        raise FormatError("a reference to a function is damaged")
    full_name = f"{module}.{name}".replace("numpy._core.", "numpy.core.").replace("__builtin__.", "builtins.")
    if full_name not in _CALLS:
        raise FormatError(f"it refers to {full_name!r:.100}, and only arrays and plain containers are allowed")
    return _Global(full_name)


def _set_items(target: dict[Any, Any], items: list[Any]) -> dict[Any, Any]:
    if not isinstance(target, dict) or not all(isinstance(key, str | int) for key in items[::2]):
        raise FormatError("a dict has keys that are not names or numbers")
    target.update(zip(items[::2], items[1::2], strict=True))
    return target


def _instructions(stream: io.BytesIO) -> Iterator[tuple[str, Any]]:
    while (opcode := _OPCODES[stream.read(1)]).name != "STOP":
        if opcode.name == "GLOBAL":
            yield opcode.name, [stream.readline().decode().rstrip("\n") for _ in ("module", "name")]
        else:
            yield opcode.name, opcode.arg.reader(stream) if opcode.arg and opcode.name not in _TEXT_OPCODES else None


def _unpickle(stream: io.BytesIO) -> Any:
    """The part of pickle's stack machine that builds plain data.

    pickle.Unpickler is not used even with find_class overridden: it allocates what a damaged file claims,
    and would hand untrusted state to NumPy's __setstate__.
    """
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[Any, Any] = {}

    def pop(count: int | None = None) -> list[Any]:
        start = marks.pop() if count is None else len(stack) - count
        items = stack[start:]
        del stack[start:]
        return items

    for name, argument in _instructions(stream):
        match name:
            case "PROTO" | "FRAME":
                pass
            case "MARK":
                marks.append(len(stack))
            case "EMPTY_DICT" | "EMPTY_LIST":
                stack.append({} if name == "EMPTY_DICT" else [])
            case "TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3":
                stack.append(tuple(pop(int(name[5]) if name[5:] else None)))
            case "APPEND" | "APPENDS":
                items = pop(1 if name == "APPEND" else None)
                stack[-1].extend(items)
            case "SETITEM" | "SETITEMS":
                items = pop(2 if name == "SETITEM" else None)
                _set_items(stack[-1], items)
            case "MEMOIZE" | "BINPUT" | "LONG_BINPUT":
                memo[len(memo) if name == "MEMOIZE" else argument] = stack[-1]
            case "BINGET" | "LONG_BINGET":
                stack.append(memo[argument])
            case "GLOBAL" | "STACK_GLOBAL":
                stack.append(_global(*(argument or pop(2))))
            case "REDUCE":
                function, arguments = pop(2)
                stack.append(_CALLS[function.name](*arguments))
            case "BUILD":
                (state,) = pop(1)
                stack[-1].build(state)
            case _ if name in _CONSTANTS:
                stack.append(_CONSTANTS[name])
            case _ if any(literal in name for literal in _LITERALS):
                stack.append(argument)
            case _:
                raise FormatError(f"it uses pickle's {name}, and only arrays and plain containers are allowed")
    return stack.pop()
