"""Builders for tensors whose rows form sequences of different lengths, as their LoD says."""

from collections.abc import Sequence
from typing import Any

from paddle_core.core.vartype import element_type
from paddle_core.framework.op_building import append, apply
from paddle_core.framework.variable import Variable

__all__ = [
    "sequence_concat", "sequence_expand", "sequence_expand_as", "sequence_first_step", "sequence_last_step",
    "sequence_mask", "sequence_pad", "sequence_pool", "sequence_reshape", "sequence_reverse", "sequence_softmax",
    "sequence_unpad",
]


def sequence_pool(input: Variable, pool_type: str, is_test: bool = False, pad_value: float = 0.0) -> Variable:
    """One row for each sequence: its "sum", "average", "sqrt", "max", "first" or "last"; `pad_value` if it is empty."""
    attrs = {"pooltype": pool_type.upper(), "pad_value": pad_value}
    return apply("sequence_pool", {"X": input}, attrs, outputs="Out MaxIndex")


def sequence_first_step(input: Variable) -> Variable:
    """The first row of each sequence."""
    return sequence_pool(input, "first")


def sequence_last_step(input: Variable) -> Variable:
    """The last row of each sequence."""
    return sequence_pool(input, "last")


def sequence_softmax(input: Variable, use_cudnn: bool = False, name: str | None = None) -> Variable:
    """The softmax over each sequence of numbers."""
    return apply("sequence_softmax", {"X": input}, name=name)


def sequence_concat(input: Sequence[Variable], name: str | None = None) -> Variable:
    """Each sequence of the first input, followed by the same sequence of the others."""
    return apply("sequence_concat", {"X": input}, name=name)


def sequence_reverse(x: Variable, name: str | None = None) -> Variable:
    """Each sequence, backwards."""
    return apply("sequence_reverse", {"X": x}, name=name, outputs="Y")


def sequence_reshape(input: Variable, new_dim: int) -> Variable:
    """The elements of each sequence, in rows of `new_dim`."""
    return apply("sequence_reshape", {"X": input}, {"new_dim": new_dim})


def sequence_expand(x: Variable, y: Variable, ref_level: int = -1, name: str | None = None) -> Variable:
    """Each sequence or row of `x`, as many times as the same sequence of `y` is long at `ref_level`."""
    return apply("sequence_expand", {"X": x, "Y": y}, {"ref_level": ref_level}, name)


def sequence_expand_as(x: Variable, y: Variable, name: str | None = None) -> Variable:
    """Each row of `x`, repeated to the length of the same sequence of `y`."""
    return apply("sequence_expand_as", {"X": x, "Y": y}, name=name)


def sequence_pad(
    x: Variable, pad_value: Variable, maxlen: int | None = None, name: str | None = None
) -> tuple[Variable, Variable]:
    """The sequences as a batch of one length, by default the longest; and their own lengths."""
    attrs = {"padded_length": -1 if maxlen is None else maxlen}
    results = append("sequence_pad", {"X": x, "PadValue": pad_value}, {"Out": 1, "Length": 1}, attrs, name)
    return results["Out"][0], results["Length"][0]


def sequence_unpad(x: Variable, length: Variable, name: str | None = None) -> Variable:
    """The reverse of `sequence_pad`."""
    return apply("sequence_unpad", {"X": x, "Length": length}, name=name)


def sequence_mask(x: Variable, maxlen: int | None = None, dtype: Any = "int64", name: str | None = None) -> Variable:
    """For each length in `x`, that many ones, and then zeros up to `maxlen` or the longest."""
    attrs = {"maxlen": -1 if maxlen is None else maxlen, "out_dtype": int(element_type(dtype))}
    return apply("sequence_mask", {"X": x}, attrs, name, "Y")
