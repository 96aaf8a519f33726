"""What a case table is written with. Imports only NumPy, so that Paddle's environment can load it."""

import runpy
import zlib
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

CASES_FOLDER = Path(__file__).parent / "cases"


class Lod(NamedTuple):
    """An array with its LoD: lists of offsets, outermost level first."""

    data: np.ndarray
    lod: list


class Rows(NamedTuple):
    """A SelectedRows."""

    rows: list
    height: int
    data: np.ndarray


class TensorArray(NamedTuple):
    """A tensor array in one variable. A plain list fills a slot with several variables."""

    items: list


@dataclass
class Case:
    """One op with its inputs. README.md describes each field."""

    op: str
    inputs: dict
    attrs: dict = field(default_factory=dict)
    outputs: str = "Out"
    name: str = field(default="", kw_only=True)
    grad: str = field(default="", kw_only=True)
    grad_of: str = field(default="", kw_only=True)
    paddle_grad: bool = field(default=True, kw_only=True)
    numeric_grad: bool = field(default=True, kw_only=True)
    inplace: dict = field(default_factory=dict, kw_only=True)
    recorded_as: str = field(default="", kw_only=True)
    expect: dict | None = field(default=None, kw_only=True)
    refused: str | None = field(default=None, kw_only=True)
    tolerance: float | None = field(default=None, kw_only=True)
    compare: Any = field(default=None, kw_only=True)
    check_lod: bool = field(default=True, kw_only=True)
    unknown_dims: bool = field(default=True, kw_only=True)

    def __post_init__(self):
        self.inputs = {slot: as_list(values) for slot, values in self.inputs.items() if values is not None}
        self.paddle_grad &= not self.recorded_as

    @property
    def input_names(self):
        return {slot: [f"{slot}.in{k}" for k in range(len(values))] for slot, values in self.inputs.items()}

    @property
    def feed(self):
        return {name: self.inputs[slot][k] for slot, names in self.input_names.items() for k, name in enumerate(names)}

    @property
    def output_names(self):
        names = {}
        for word in self.outputs.split():
            slot, _, count = word.lstrip("~").partition("*")
            own = [f"{slot}.out{k}" for k in range(int(count or 1))]
            names[slot] = self.input_names[self.inplace[slot]] if slot in self.inplace else own
        return names

    @property
    def compared_names(self):
        ignored = {word[1:].partition("*")[0] for word in self.outputs.split() if word.startswith("~")}
        return [name for slot, names in self.output_names.items() if slot not in ignored for name in names]

    @property
    def grad_sources(self):
        return [name for slot in self.grad.split() for name in self.input_names[slot]]

    @property
    def grad_targets(self):
        outputs = self.output_names
        return [name for slot in self.grad_of.split() or list(outputs)[:1] for name in outputs[slot]]

    @property
    def is_recorded(self):
        return self.expect is None and self.refused is None

    @property
    def has_recorded_gradient(self):
        return bool(self.grad) and self.paddle_grad and self.is_recorded


def as_list(values):
    values = values if isinstance(values, list) else [values]
    return [value if isinstance(value, Lod | Rows | TensorArray) else np.asarray(value) for value in values]


def data_of(value):
    """The array of anything but a tensor array."""
    return value.data if isinstance(value, Lod | Rows) else value


def with_data(value, data):
    return value._replace(data=data) if isinstance(value, Lod | Rows) else data


def arrays_of(value):
    return [data_of(item) for item in (value.items if isinstance(value, TensorArray) else [value])]


_calls = Counter()


def _uniform(shape, seed, *arguments):
    """Numbers in [0, 1) by SplitMix64, since NumPy's own streams may change between versions.

    Without a seed, the nth call with these arguments gets the nth stream, so that a new case
    leaves most others' data alone.
    """
    key = repr(([int(dim) for dim in shape], [str(argument) for argument in arguments]))
    if seed is None:
        _calls[key] += 1
        seed = -_calls[key]
    start = np.uint64(zlib.crc32(f"{key}{seed}".encode()) << 32)
    bits = (np.arange(int(np.prod(shape)), dtype=np.uint64) + start) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (bits >> np.uint64(11)).astype(np.float64) / 2.0**53


def floats(*shape, low=-1.0, high=1.0, dtype="float32", seed=None):
    """Uniform in [low, high). `floats()` is 0-D."""
    return (low + (high - low) * _uniform(shape, seed, low, high, dtype)).astype(dtype).reshape(shape)


def complexes(*shape, low=-1.0, high=1.0, dtype="complex64", seed=None):
    """Both parts uniform in [low, high)."""
    parts = floats(2, *shape, low=low, high=high, dtype="float64", seed=seed)
    return np.asarray(parts[0] + 1j * parts[1], dtype)


def ints(*shape, low=0, high=10, dtype="int64", seed=None):
    """Uniform integers in [low, high)."""
    return np.floor(low + (high - low) * _uniform(shape, seed, low, high, dtype)).astype(dtype).reshape(shape)


def bools(*shape, seed=None):
    return (_uniform(shape, seed) < 0.5).reshape(shape)


def distinct(*shape, dtype="float32", seed=None):
    """Evenly spaced values in random order, none of them 0 if floats: no ties, and no kinks nearby."""
    order = np.argsort(_uniform(shape, seed, "distinct", dtype), kind="stable")
    centred = order - order.size // 2
    values = (centred + 0.5) / max(order.size / 4, 1) if np.dtype(dtype).kind == "f" else centred
    return values.astype(dtype).reshape(shape)


def tensor(*shape, dtype="float32", seed=None):
    """Data that suits `dtype`, for a case that is repeated over dtypes."""
    kind = np.dtype(dtype).kind
    if kind == "b":
        return bools(*shape, seed=seed)
    if kind in "iu":
        return ints(*shape, low=0 if kind == "u" else -9, dtype=dtype, seed=seed)
    return floats(*shape, dtype=dtype, seed=seed)


def i32(*values):
    return np.array(values, "int32")


def i64(*values):
    return np.array(values, "int64")


def f32(*values):
    return np.array(values, "float32")


def cotangent(name, like):
    """The gradient that is fed for an output."""
    make = complexes if like.dtype.kind == "c" else floats
    return make(*like.shape, dtype=like.dtype.name, seed=zlib.crc32(name.encode()))


# Paddle's numbers for dtypes, for attributes.
DTYPE = {
    "bool": 0,
    "int16": 1,
    "int32": 2,
    "int64": 3,
    "float16": 4,
    "float32": 5,
    "float64": 6,
    "uint8": 20,
    "int8": 21,
    "uint16": 22,
    "complex64": 23,
    "complex128": 24,
}


def families():
    return sorted(path.stem for path in CASES_FOLDER.glob("[!_]*.py"))


@cache
def load_family(family):
    """The cases of cases/<family>.py by id, such as `concat-3` or `concat-3-empty`."""
    _calls.clear()
    seen = Counter()
    cases = {}
    for case in runpy.run_path(str(CASES_FOLDER / f"{family}.py"))["CASES"]:
        cases["-".join(filter(None, [case.op, str(seen[case.op]), case.name]))] = case
        seen[case.op] += 1
    return cases
