"""Making feeds out of samples and sequences."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.tensor import DenseTensor
from paddle_core.framework.executor import program_of
from paddle_core.framework.op_building import check_variable
from paddle_core.framework.program import Program
from paddle_core.framework.variable import Variable
from paddle_core.runtime.feeds import convert_values

__all__ = ["DataFeeder", "create_lod_tensor", "create_random_int_lodtensor"]


class DataFeeder:
    """Turns a batch of samples into a feed. `feed_list` has the input, or its name, for each field of a sample."""

    def __init__(self, feed_list: Iterable[Variable | str], place: Any = None, program: Program | None = None) -> None:
        block = program_of(program).global_block()
        self._inputs = [
            block.var(each) if isinstance(each, str) else check_variable(each, "each item of feed_list")
            for each in feed_list
        ]

    def feed(self, iterable: Iterable[Sequence[Any]]) -> dict[str, DenseTensor]:
        """A tensor for each input, in its dtype and shape. The fields of an input with a `lod_level` are sequences."""
        samples = list(iterable)
        for sample in samples:
            if len(sample) != len(self._inputs):
                names = [var.name for var in self._inputs]
                raise InvalidArgumentError(f"a sample has {len(sample)} fields, and the inputs are {names}")
        return {var.name: _batch(var, [sample[field] for sample in samples]) for field, var in enumerate(self._inputs)}


def _batch(var: Variable, items: list[Any]) -> DenseTensor:
    lengths = []
    for _ in range(var.lod_level or 0):
        lengths.append([len(sequence) for sequence in items])
        items = [item for sequence in items for item in sequence]
    array = convert_values(items, var.dtype, f"input {var.name!r}")
    shape = (len(items), *var.shape[1:])
    if array.ndim != len(shape):  # a sample may come flat
        try:
            array = array.reshape(shape)
        except ValueError:
            raise InvalidArgumentError(
                f"input {var.name!r} has the shape {list(var.shape)}, which a batch of {list(array.shape)} does not fit"
            ) from None
    tensor = DenseTensor(array)
    tensor.set_recursive_sequence_lengths(lengths)
    return tensor


def create_lod_tensor(data: Any, recursive_seq_lens: Sequence[Sequence[int]], place: Any = None) -> DenseTensor:
    """A tensor of sequences with these lengths, level by level. `data` is an array, or a list of the sequences."""
    if isinstance(data, list):
        if [len(sequence) for sequence in data] != list(recursive_seq_lens[-1]):
            raise InvalidArgumentError(f"the sequences do not have the lengths {recursive_seq_lens[-1]!r:.80}")
        data = np.concatenate(data)
        data = data[:, None] if data.ndim == 1 else data
    tensor = DenseTensor(np.asarray(data))
    tensor.set_recursive_sequence_lengths(recursive_seq_lens)
    if not tensor.has_valid_recursive_sequence_lengths():
        raise InvalidArgumentError(f"the lengths do not add up to the rows of a tensor of shape {tensor.shape()}")
    return tensor


def create_random_int_lodtensor(
    recursive_seq_lens: Sequence[Sequence[int]], base_shape: Sequence[int], place: Any, low: int, high: int
) -> DenseTensor:
    """Sequences of int64 items of `base_shape`, from `low` to `high` inclusive. `np.random.seed` fixes them."""
    data = np.random.randint(low, high + 1, [sum(recursive_seq_lens[-1]), *base_shape], np.int64)
    return create_lod_tensor(data, recursive_seq_lens)
