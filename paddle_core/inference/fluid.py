"""The predictor of Paddle 1, which takes and gives PaddleTensors."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from paddle_core.core.errors import InvalidArgumentError, WrongTypeError
from paddle_core.core.op_values import Array
from paddle_core.inference.config import Config
from paddle_core.inference.predictor import DataType, Predictor


class PaddleBuf:
    """The bytes of a PaddleTensor, which have no dtype of their own."""

    def __init__(self, data: int | ArrayLike = 0) -> None:
        """`data` is an array, a list of floats, or a count of bytes."""
        self._bytes = b""
        if isinstance(data, int):
            self.resize(data)
        else:
            self.reset(data)

    def reset(self, data: ArrayLike) -> None:
        self._bytes = (data if isinstance(data, np.ndarray) else np.array(data, np.float32)).tobytes()

    def resize(self, length: int) -> None:
        self._bytes = self._bytes.ljust(length, b"\0")  # as in Paddle, it never shrinks

    def length(self) -> int:
        return len(self._bytes)

    def empty(self) -> bool:
        return not self._bytes

    def tolist(self, dtype: str) -> list[Any]:
        return list(np.frombuffer(self._bytes, dtype, self.length() // np.dtype(dtype).itemsize).tolist())

    def float_data(self) -> list[float]:
        return self.tolist("float32")

    def int32_data(self) -> list[int]:
        return self.tolist("int32")

    def int64_data(self) -> list[int]:
        return self.tolist("int64")

    def __repr__(self) -> str:
        return f"<PaddleBuf of {self.length()} bytes>"


class PaddleTensor:
    """An input or an output. `name`, `shape`, `dtype`, `lod` and `data` may each be assigned to."""

    def __init__(
        self, data: ArrayLike | None = None, name: str = "", lod: Sequence[Sequence[int]] = (), copy: bool = True
    ) -> None:
        """The data is copied, whatever `copy` says."""
        array = np.zeros(0, np.float32) if data is None else np.asarray(data)
        if array.dtype.name.upper() not in DataType.__members__:
            raise WrongTypeError(f"a PaddleTensor cannot hold {array.dtype}")
        self.name = name
        self.shape: Sequence[int] = [] if data is None else list(array.shape)
        self.dtype = DataType[array.dtype.name.upper()]
        self.lod = [list(level) for level in lod]
        self.data = PaddleBuf(array.astype(array.dtype.name, copy=False))  # in this machine's byte order

    def as_ndarray(self) -> Array:
        dtype = np.dtype("uint16" if self.dtype == DataType.BFLOAT16 else DataType(self.dtype).name.lower())
        if min(self.shape, default=0) < 0 or math.prod(self.shape) * dtype.itemsize != self.data.length():
            raise InvalidArgumentError(f"{self!r} does not fit its data, which has {self.data.length()} bytes")
        return np.frombuffer(self.data._bytes, dtype).reshape(self.shape).copy()

    def __repr__(self) -> str:
        return f"<PaddleTensor {self.name!r}: {DataType(self.dtype).name.lower()}{list(self.shape)}>"


class AnalysisPredictor(Predictor):
    """Made by `create_paddle_predictor`."""

    def __init__(self, source: Any) -> None:
        super().__init__(source)
        self._by_name = isinstance(source, Config) and source.specify_input_name()

    def run(self, inputs: Sequence[PaddleTensor]) -> list[PaddleTensor]:  # type: ignore[override]
        """Inputs go by position, or by name after the Config's `switch_specify_input_names`."""
        if not isinstance(inputs, list | tuple) or not all(isinstance(each, PaddleTensor) for each in inputs):
            raise WrongTypeError(f"run takes a list of PaddleTensors, not {inputs!r:.80}")
        names = self.get_input_names()
        if len(inputs) != len(names):
            raise InvalidArgumentError(f"run was given {len(inputs)} tensors, and the model's inputs are {names}")
        # Handles of its own, since callers share one of these predictors between threads.
        predictor = Predictor(self._model)
        for name, tensor in zip(names, inputs, strict=True):
            handle = predictor.get_input_handle(tensor.name if self._by_name else name)
            handle.copy_from_cpu(tensor.as_ndarray())
            handle.set_lod(tensor.lod)
        predictor.run()
        outputs = map(predictor.get_output_handle, self.get_output_names())
        return [PaddleTensor(output.copy_to_cpu(), output.name(), output.lod()) for output in outputs]

    def clone(self) -> "AnalysisPredictor":
        clone = AnalysisPredictor(self._model)
        clone._by_name = self._by_name
        return clone

    def get_input_tensor_shape(self) -> dict[str, list[int]]:
        """The declared shape of each input."""
        return {name: self._new_handle(name).shape() for name in self.get_input_names()}


def create_paddle_predictor(config: Config) -> AnalysisPredictor:
    return AnalysisPredictor(config)
