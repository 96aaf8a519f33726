"""DenseTensor, SelectedRows and lists of tensors: views of what a Variable holds, or values of their own."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, SupportsIndex, TypeVar

import numpy as np

from paddle_core.core.array_checks import ViewError, as_indices, as_offsets
from paddle_core.core.convert import Contents, TensorContents
from paddle_core.core.errors import FormatError, InvalidArgumentError, OutOfRangeError, WrongTypeError
from paddle_core.core.op_values import Array, Ragged
from paddle_core.core.variable import Variable
from paddle_core.core.vartype import VarType, numpy_dtype

PICKLE_VERSION = 1
_NOT_IN_NUMPY = (VarType.BF16, VarType.FP8_E4M3FN, VarType.FP8_E5M2)
_DLPACK_CPU = (1, 0)
_NUMPY_EXPORTS_READ_ONLY = tuple(map(int, np.__version__.split(".")[:2])) >= (2, 1)

_V = TypeVar("_V", bound="_Value")


def check_pickle_version(version: object) -> None:
    if version != PICKLE_VERSION:
        raise FormatError(f"the pickle has format {version!r}, and this paddle_core reads format {PICKLE_VERSION}")


def _as_integer(value: Any, what: str) -> int:
    if not isinstance(value, SupportsIndex):
        raise WrongTypeError(f"{what} must be an integer, not {type(value).__name__}")
    return int(as_indices([value], what)[0])


class CPUPlace:
    """The only place there is. Accepted wherever Paddle asks for one."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CPUPlace)

    def __hash__(self) -> int:
        return hash(CPUPlace)

    def __repr__(self) -> str:
        return "Place(cpu)"


class _Value(Contents):
    """A copy shares its data until one side is written to, so copies are cheap and independent."""

    __slots__ = ()
    _KIND: ClassVar[VarType]

    def __init__(self) -> None:
        self._bind(Variable(), self._KIND)

    def __copy__(self: _V) -> _V:
        twin = type(self).__new__(type(self))
        _Value.__init__(twin)
        twin._assign(self)
        return twin

    def __deepcopy__(self: _V, memo: dict[int, Any]) -> _V:
        return self.__copy__()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (), (PICKLE_VERSION, *self._state())

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        check_pickle_version(state[0])
        self._restore(*state[1:])

    def _state(self) -> tuple[Any, ...]:
        raise NotImplementedError

    def _restore(self, *state: Any) -> None:
        raise NotImplementedError


class DenseTensor(TensorContents, _Value):
    """An array with optional sequence offsets (LoD). `np.asarray(tensor)` is a read-only view of it."""

    __slots__ = ("__weakref__",)
    _KIND = VarType.DENSE_TENSOR

    def __init__(self, array: Any = None, lod: Any = None) -> None:
        super().__init__()
        if isinstance(array, DenseTensor | Ragged):
            self._assign(array)
        elif array is not None:
            self._set_data(array)
        if lod is not None:
            self.set_lod(lod)

    def set(self, array: Any, place: Any = None, zero_copy: bool = False) -> None:
        """Hold a copy of `array`. The LoD stays if it still fits, and earlier views keep the old data."""
        self._set_data(array)

    def numpy(self, writable: bool = False) -> Array:
        """A view of the data. What is written to a writable one reaches this tensor and no other."""
        return self._writable_view() if writable else self._view()

    def shape(self) -> list[int]:
        return list(self._describe()[0])

    def dtype(self) -> VarType:
        return VarType(self._describe()[1])

    def numel(self) -> int:
        return math.prod(self._describe()[0])

    def is_initialized(self) -> bool:
        """Whether it has data."""
        return self._describe()[2]

    def clear(self) -> None:
        """Let go of the data. The shape, dtype and LoD stay."""
        self._clear()

    def share_data_with(self, other: "DenseTensor") -> "DenseTensor":
        """Hold the data of `other` without copying it. A later write to either does not reach the other."""
        self._set_data(other)
        return self

    def copy(self, place: Any = None) -> "DenseTensor":
        return self.__copy__()

    def _allocate(self, shape: Any, dtype: int) -> Array:
        """New, uninitialised data, as a writable view for the caller to fill."""
        self._reset(shape, dtype, True)
        return self._writable_view()

    def _place(self) -> CPUPlace:
        return CPUPlace()

    _get_dims, _dtype, _numel, _is_initialized = shape, dtype, numel, is_initialized
    _share_data_with, _copy = share_data_with, copy

    def recursive_sequence_lengths(self) -> list[list[int]]:
        return [np.diff(level).tolist() for level in self.lod()]

    def set_recursive_sequence_lengths(self, recursive_sequence_lengths: Any) -> None:
        """Set the LoD from lengths: [[2, 3]] gives the offsets [[0, 2, 5]]."""
        self.set_lod([[0, *np.cumsum(level).tolist()] for level in as_offsets(recursive_sequence_lengths)])

    def has_valid_recursive_sequence_lengths(self) -> bool:
        lod = self.lod()
        return not lod or lod[-1][-1:] == self.shape()[:1]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        view = self._view()
        if dtype is None or np.dtype(dtype) == view.dtype:
            return view.copy() if copy else view
        if copy is False:
            raise InvalidArgumentError(f"a {view.dtype} tensor cannot be seen as {np.dtype(dtype)} without a copy")
        return view.astype(dtype)

    def __dlpack__(
        self, *, stream: Any = None, max_version: Any = None, dl_device: Any = None, copy: bool | None = None
    ) -> Any:
        if stream is not None or (dl_device is not None and tuple(dl_device) != _DLPACK_CPU):
            raise ViewError("a DenseTensor is on the CPU, and has no stream")
        if self.dtype() == VarType.BF16:
            raise ViewError("bfloat16 is not exported through DLPack; tensor.numpy() gives its bits")
        if _NUMPY_EXPORTS_READ_ONLY and max_version is not None and max_version[0] >= 1:
            return self._view().__dlpack__(max_version=max_version, copy=copy)
        if copy is False:
            raise ViewError("sharing needs DLPack 1.0 and NumPy 2.1, which can mark the data read-only")
        return self._view().copy().__dlpack__()

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CPU

    def _state(self) -> tuple[Any, ...]:
        frozen = self.__copy__()
        shape, dtype, has_data = frozen._describe()
        return shape, dtype, frozen._view() if has_data else None, frozen.lod()

    def _restore(self, *state: Any) -> None:
        shape, dtype, data, lod = state
        if data is None:
            self._reset(shape, dtype, False)
        else:
            self._set_data(data, dtype)
        self.set_lod(lod)

    def __repr__(self) -> str:
        shape, dtype, has_data = self._describe()
        lod = f", lod={self.lod()}" if self.lod() else ""
        name = VarType(dtype).name if dtype in _NOT_IN_NUMPY else numpy_dtype(dtype).name
        return f"DenseTensor(shape={list(shape)}, dtype={name}{lod}{'' if has_data else ', no data'})"


class SelectedRows(_Value):
    """Some rows of a tensor that has `height` of them. Row ids may be unsorted and repeated."""

    __slots__ = ("__weakref__",)
    _KIND = VarType.SELECTED_ROWS

    def __init__(self, rows: Any = (), height: int = 0) -> None:
        super().__init__()
        self.set_rows(rows)
        self.set_height(height)

    def rows(self) -> list[int]:
        return self._rows()[0]

    def set_rows(self, rows: Any) -> None:
        self._set_rows(rows, self.height())

    def height(self) -> int:
        return self._rows()[1]

    def set_height(self, height: int) -> None:
        height = _as_integer(height, "a height")
        if height < 0:
            raise InvalidArgumentError(f"a height cannot be negative, and this one is {height}")
        self._set_rows(self.rows(), height)

    def get_tensor(self) -> DenseTensor:
        """The values, one slice for each entry of `rows()`. Not a copy."""
        tensor = DenseTensor.__new__(DenseTensor)
        self._sibling(tensor, VarType.DENSE_TENSOR)
        return tensor

    def numel(self) -> int:
        return self.get_tensor().numel()

    def sync_index(self) -> None:
        """Nothing to do: unlike Paddle's, this class keeps no index that could fall behind its rows."""

    def _state(self) -> tuple[Any, ...]:
        return *self._rows(), self.get_tensor()

    def _restore(self, *state: Any) -> None:
        rows, height, tensor = state
        self.set_rows(rows)
        self.set_height(height)
        self.get_tensor()._assign(tensor)

    def __repr__(self) -> str:
        return f"SelectedRows({len(self.rows())} rows of {self.height()}, {self.get_tensor()!r})"


class _TensorList(_Value):
    __slots__ = ("__weakref__",)

    def __init__(self, items: Iterable[Any] = ()) -> None:
        super().__init__()
        if not isinstance(items, Iterable):
            raise WrongTypeError(f"expected a list of tensors, not {type(items).__name__}")
        self._restore(*items)

    def append(self, tensor: Any) -> None:
        """Add the tensor as it is now. Its data is shared until either side is written to."""
        self._put(-1, tensor)

    def move_to_list(self) -> list[Any]:
        """The items, which this list gives up."""
        taken = type(self)()
        self._take(taken)
        return [item.__copy__() for item in taken]

    _move_to_list = move_to_list

    def _position(self, index: int) -> int:
        index, length = _as_integer(index, "an index"), len(self)
        if not -length <= index < length:
            raise OutOfRangeError(f"index {index} is outside a list of {length} tensors")
        return index % length

    def __len__(self) -> int:
        return self._length()

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        return bound_view(*self._item(self._position(index)))

    def __setitem__(self, index: int, tensor: Any) -> None:
        self._put(self._position(index), tensor)

    def __iter__(self) -> Iterator[Any]:
        return (self[position] for position in range(len(self)))

    def _state(self) -> tuple[Any, ...]:
        return tuple(self.__copy__())

    def _restore(self, *state: Any) -> None:
        for item in state:
            self.append(item)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self[:8]!r}{f' and {len(self) - 8} more' if len(self) > 8 else ''})"


class DenseTensorArray(_TensorList):
    """A list of tensors. Their shapes may differ, and an unset one has no data."""

    __slots__ = ()
    _KIND = VarType.DENSE_TENSOR_ARRAY


class FeedList(_TensorList):
    """The tensors that `feed` ops read, by column."""

    __slots__ = ()
    _KIND = VarType.FEED_MINIBATCH


class FetchList(_TensorList):
    """The tensors and tensor arrays that `fetch` ops write, by column."""

    __slots__ = ()
    _KIND = VarType.FETCH_LIST


LoDTensor = DenseTensor
LoDTensorArray = DenseTensorArray
VIEW_CLASSES: dict[int, type[_Value]] = {
    cls._KIND: cls for cls in (DenseTensor, SelectedRows, DenseTensorArray, FeedList, FetchList)
}


def bound_view(kind: int, variable: Variable, index: int = -1) -> Any:
    """A view of the variable's value, or of one item of it."""
    cls = VIEW_CLASSES.get(kind)
    if cls is None:
        raise WrongTypeError(f"a value of type {VarType(kind).name} has no Python form")
    view = cls.__new__(cls)
    view._bind(variable, kind, index)
    return view
