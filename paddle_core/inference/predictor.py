"""Paddle's predictor and its tensor handles, over a Model."""

import math
import operator
from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from paddle_core import __version__
from paddle_core.core.errors import (
    InvalidArgumentError,
    NotFoundError,
    OutOfMemoryError,
    PreconditionError,
    UnsupportedError,
    WrongTypeError,
    did_you_mean,
)
from paddle_core.core.op_values import Array
from paddle_core.core.tensor import DenseTensor
from paddle_core.core.vartype import VarType, dtype_name, element_type, numpy_dtype
from paddle_core.inference.config import Config
from paddle_core.model import Model
from paddle_core.planner.plans import release_memory


class DataType(IntEnum):
    """With Paddle's numbers, which are not those of VarType."""

    FLOAT32 = 0
    INT64 = 1
    INT32 = 2
    UINT8 = 3
    INT8 = 4
    FLOAT16 = 5
    BOOL = 6
    FLOAT64 = 7
    BFLOAT16 = 8


_DATA_TYPES = {element_type(member.name.lower()): member for member in DataType}


class PlaceType(IntEnum):
    UNK = -1
    CPU = 0
    GPU = 1
    XPU = 2
    CUSTOM = 4


class Tensor:
    """A handle on one input or output of a predictor. It stays valid from run to run."""

    def __init__(self, name: str, shape: Sequence[int], dtype: VarType) -> None:
        self._name, self._shape, self._dtype = name, list(shape), dtype
        self._tensor: DenseTensor | None = None
        self._lod: list[list[int]] = []  # Paddle lets it be set before the data
        self._external: Any = None  # what share_external_data was given

    def name(self) -> str:
        return self._name

    def shape(self) -> list[int]:
        """The data's shape; before there is any, the declared one, with -1 for what is unknown."""
        return list(self._shape)

    def type(self) -> DataType:
        try:
            return _DATA_TYPES[self._dtype]
        except KeyError:
            raise UnsupportedError(f"{self._name!r} is {self._dtype.name}, which has no DataType") from None

    def reshape(self, shape: Sequence[int]) -> None:
        """Announce the shape of the data to come. It is optional, since `copy_from_cpu` sets the shape."""
        try:
            self._shape = [int(size) for size in shape]
        except (TypeError, ValueError):
            raise WrongTypeError(f"the shape of {self._name!r} must be a list of integers, not {shape!r}") from None
        tensor = self._tensor
        if tensor is not None and tensor.shape() != self._shape:
            fits = min(self._shape, default=0) >= 0 and math.prod(self._shape) == tensor.numel()
            self._tensor = DenseTensor(tensor.numpy().reshape(self._shape)) if fits else None

    def copy_from_cpu(self, data: ArrayLike) -> None:
        if data is None:
            raise WrongTypeError(f"{self._name!r} needs an array, not None")
        try:
            tensor = DenseTensor(data)
        except (InvalidArgumentError, WrongTypeError) as error:
            raise type(error)(f"{self._name!r}: {error}") from None
        self._hold(tensor)
        self._lod, self._external = tensor.lod() or self._lod, None

    def share_external_data(self, data: ArrayLike) -> None:
        """Each run reads what `data` holds at that time, in the shape that it has then."""
        self.copy_from_cpu(data)
        self._external = data

    def copy_to_cpu(self) -> Array:
        self._read_external()
        if self._tensor is None:
            raise PreconditionError(
                f"{self._name!r} has no data yet: run() gives it to outputs, copy_from_cpu to inputs"
            )
        try:
            return np.array(self._tensor)
        except MemoryError:
            raise OutOfMemoryError(f"out of memory: could not copy {self._name!r}") from None

    def set_lod(self, lod: Sequence[Sequence[int]]) -> None:
        try:
            self._lod = [list(map(operator.index, level)) for level in lod]
        except TypeError:
            raise WrongTypeError(
                f"the LoD of {self._name!r} must be lists of offsets, such as [[0, 2, 5]], not {lod!r:.80}"
            ) from None

    def lod(self) -> list[list[int]]:
        return [list(level) for level in self._lod]

    def __repr__(self) -> str:
        state = ", no data" if self._tensor is None else ""
        return f"<Tensor {self._name!r}: {dtype_name(self._dtype)}{self._shape}{state}>"

    def _hold(self, tensor: DenseTensor) -> None:
        self._tensor, self._shape, self._dtype = tensor, tensor.shape(), tensor.dtype()

    def _read_external(self) -> None:
        if self._external is not None:
            self.share_external_data(self._external)

    def _as_feed(self) -> DenseTensor:
        self._read_external()
        if self._tensor is None:
            raise PreconditionError(f"input {self._name!r} has no data; call copy_from_cpu on its handle")
        try:
            self._tensor.set_lod(self._lod)
        except (InvalidArgumentError, WrongTypeError) as error:
            raise type(error)(f"input {self._name!r}: {error}") from None
        return self._tensor


class Predictor:
    """Made by `create_predictor`. Give each thread its own `clone`."""

    def __init__(self, source: Config | Model) -> None:
        if not isinstance(source, Config | Model):
            raise WrongTypeError(f"a predictor is made from a Config, not from {type(source).__name__}")
        self._model = source._open() if isinstance(source, Config) else source
        self._model._require_outputs()
        self._output_names = self._model.fetch_names
        self._inputs = {name: self._new_handle(name) for name in self._model.feed_names}
        self._outputs = {name: self._new_handle(name) for name in self._output_names}

    def get_input_names(self) -> list[str]:
        return list(self._inputs)

    def get_output_names(self) -> list[str]:
        return list(self._output_names)

    def get_input_handle(self, name: str) -> Tensor:
        return _handle(self._inputs, name, "input")

    def get_output_handle(self, name: str) -> Tensor:
        return _handle(self._outputs, name, "output")

    get_input_tensor, get_output_tensor = get_input_handle, get_output_handle

    def run(self, inputs: Sequence[ArrayLike] | None = None) -> Any:
        """Run on what the input handles hold. Given `inputs`, run on those instead and give the outputs."""
        for handle in self._outputs.values():
            handle._tensor = None  # or else a run that fails would leave an earlier request's result to be read
        if inputs is not None:
            return self._model.run(inputs)
        feed = {name: handle._as_feed() for name, handle in self._inputs.items()}
        for name, result in zip(self._output_names, self._model.run(feed, return_numpy=False), strict=True):
            if not isinstance(result, DenseTensor):
                found = "no value" if result is None else f"a {type(result).__name__}"
                raise UnsupportedError(f"output {name!r} has {found}, which a handle cannot hold; use Model.run")
            self._outputs[name]._hold(result)
            self._outputs[name]._lod = result.lod()
        return True

    zero_copy_run = run

    def clone(self) -> "Predictor":
        """A predictor with handles of its own that shares this one's weights."""
        return Predictor(self._model)

    def try_shrink_memory(self) -> int:
        """Give back the buffers that are kept for the next run. Paddle's result, a count of bytes, is always 0."""
        release_memory(self._model.program.desc)
        return 0

    def clear_intermediate_tensor(self) -> None:
        """Nothing to do: a run frees each intermediate after its last use."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {list(self._inputs)} -> {self._output_names}>"

    def _new_handle(self, name: str) -> Tensor:
        variable = self._model.program.desc.block(0).find_var(name)
        if variable is None or variable.type() != VarType.DENSE_TENSOR:
            return Tensor(name, [], VarType.FP32)
        return Tensor(name, variable.shape(), variable.dtype())


class PredictorPool:
    """`size` predictors that share their weights: one for each thread."""

    def __init__(self, config: Config, size: int = 1) -> None:
        if not hasattr(size, "__index__") or size < 1:
            raise InvalidArgumentError(f"a pool needs at least one predictor, not {size!r}")
        first = Predictor(config)
        self._predictors = [first, *(first.clone() for _ in range(size - 1))]

    def retrieve(self, index: int) -> Predictor:
        if not hasattr(index, "__index__") or not 0 <= index < len(self._predictors):
            raise InvalidArgumentError(f"the pool has {len(self._predictors)} predictors, and no number {index!r}")
        return self._predictors[index]

    retrive = retrieve  # as Paddle 2 spells it

    def __repr__(self) -> str:
        return f"<PredictorPool of {len(self._predictors)}: {self._predictors[0]!r}>"


def create_predictor(config: Config) -> Predictor:
    return Predictor(config)


def get_version() -> str:
    return f"paddle_core {__version__}"


def get_num_bytes_of_data_type(dtype: DataType) -> int:
    if not isinstance(dtype, DataType):
        raise WrongTypeError(f"expected a DataType, not {dtype!r}")
    return numpy_dtype(element_type(dtype.name.lower())).itemsize


def _handle(handles: dict[str, Tensor], name: str, what: str) -> Tensor:
    if not isinstance(name, str) or name not in handles:
        raise NotFoundError(
            f"the model has no {what} {name!r}, only {list(handles)}.{did_you_mean(str(name), handles)}"
        )
    return handles[name]
