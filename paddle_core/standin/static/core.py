"""`paddle.base.core`. Importing this gives tensors and places the private methods that Paddle's have."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from paddle_core.core import CPUPlace, DenseTensor, Scope
from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.vartype import VarType, numpy_dtype
from paddle_core.standin.static.errors import also_raising

__all__ = ["LoDTensor", "Tensor", "cpu_places", "from_dlpack", "get_variable_tensor"]

bool_, uint8, int8 = VarType.BOOL, VarType.UINT8, VarType.INT8
int16, int32, int64 = VarType.INT16, VarType.INT32, VarType.INT64
bfloat16, float16, float32, float64 = VarType.BF16, VarType.FP16, VarType.FP32, VarType.FP64
complex64, complex128 = VarType.COMPLEX64, VarType.COMPLEX128


class _AnyTensor(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, DenseTensor)


class LoDTensor(DenseTensor, metaclass=_AnyTensor):
    """Paddle's constructor takes the sequences' lengths, not the data."""

    __slots__ = ()

    def __init__(self, recursive_sequence_lengths: Sequence[Sequence[int]] = ()) -> None:
        super().__init__()
        self.set_recursive_sequence_lengths(recursive_sequence_lengths)

    def set(self, array: Any, place: Any = None, zero_copy: bool = False) -> None:
        with also_raising(ValueError):
            super().set(array)


Tensor = LoDTensor


def cpu_places(device_count: int | None = None) -> list[CPUPlace]:
    return [CPUPlace()] * (device_count or 1)


def get_variable_tensor(scope: Scope, name: str) -> DenseTensor:
    return scope.get_var(name).get_tensor()


def from_dlpack(exported: Any) -> DenseTensor:
    return DenseTensor(exported)


def create_loaded_parameter(variables: Iterable[Any], scope: Scope, executor: Any) -> None:
    for var in variables:
        scope.var(var.name).get_tensor()._allocate(var.shape, var.dtype).fill(0)


def set_eager_deletion_mode(threshold: float, fraction: float, fast_mode: bool) -> None:
    """A run always frees a tensor after its last use."""


def _set_dims(tensor: DenseTensor, dims: Sequence[int]) -> None:
    if tensor.is_initialized() and tensor.numel() == np.prod(dims):
        tensor.set(tensor.numpy().reshape(dims))
    else:
        tensor._reset(dims, tensor.dtype(), False)


def _mutable_data(tensor: DenseTensor, place: Any, dtype: VarType) -> int:
    if not tensor.is_initialized() or tensor.dtype() != dtype:
        lod = tensor.lod()
        tensor._allocate(tensor.shape(), dtype).fill(0)
        tensor.set_lod(lod)
    return _address(tensor)


def _address(tensor: DenseTensor) -> int:
    return tensor.numpy().ctypes.data


def _first_rows(tensor: DenseTensor, count: int) -> Any:
    return tensor.numpy() if count < 0 else tensor.numpy()[:count]


def _elements(tensor: DenseTensor, dtype: VarType, writable: bool) -> Any:
    if tensor.dtype() != dtype:
        raise InvalidArgumentError(f"the tensor holds {tensor.dtype().name}, not {dtype.name}")
    return tensor.numpy(writable).reshape(-1)


def _typed_members(word: str, dtype: VarType) -> dict[str, Any]:
    return {
        f"_alloc_{word}": lambda tensor, place: _mutable_data(tensor, place, dtype),
        f"_get_{word}_element": lambda tensor, index: _elements(tensor, dtype, False)[index].item(),
        f"_set_{word}_element": lambda tensor, index, value: _elements(tensor, dtype, True).put(index, value),
    }


def add_members(cls: type, **members: Any) -> None:
    """Only adds: nothing that paddle_core's own users call may change."""
    for name, member in members.items():
        if not hasattr(cls, name):
            setattr(cls, name, member)


add_members(
    DenseTensor,
    _set_dims=_set_dims,
    _mutable_data=_mutable_data,
    _ptr=_address,
    _copy_from=lambda tensor, source, place, batch_size=-1: tensor.set(_first_rows(source, batch_size)),
    _as_type=lambda tensor, dtype: DenseTensor(tensor.numpy().astype(numpy_dtype(dtype)), tensor.lod()),
    _to_dlpack=DenseTensor.copy,  # it speaks the protocol, and unlike a capsule it can be read twice
    __getitem__=lambda tensor, key: DenseTensor(tensor.numpy()[key]),
)
_WORDS = {"int": int32, "float": float32, "double": float64, "complex64": complex64, "complex128": complex128}
for _word, _dtype in _WORDS.items():
    add_members(DenseTensor, **_typed_members(_word, _dtype))
add_members(CPUPlace, is_cpu_place=lambda place: True, _equals=CPUPlace.__eq__)
add_members(CPUPlace, **{f"is_{kind}_place": lambda place: False for kind in ("gpu", "xpu", "cuda_pinned", "custom")})
