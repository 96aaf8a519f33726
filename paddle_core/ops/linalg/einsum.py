"""Einstein summation, in NumPy."""

import re
from collections import Counter
from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.op_attrs import required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import numpy_op
from paddle_core.ops.broadcasting import sum_to
from paddle_core.ops.math.dtype_sets import NUMBERS_AND_COMPLEX
from paddle_core.ops.shape_rules import Shape, broadcast_shape, check_count, common_dtype, numel

_MOST_LABELS = 26
_Labels = list[int]


def parse_equation(equation: str, shapes: list[Shape]) -> tuple[list[_Labels], _Labels, list[int]]:
    """A number for each axis of each operand and of the result, and the dim of each number."""
    left, arrow, right = equation.replace(" ", "").partition("->")
    terms = left.split(",")
    if len(terms) != len(shapes) or not all(re.fullmatch(r"[A-Za-z]*(\.\.\.)?[A-Za-z]*", t) for t in [*terms, right]):
        raise InvalidArgumentError(f"{equation!r:.80} is not an equation for {len(shapes)} operands")

    def spell(term: str, hidden: int) -> str:
        """Digits name the axes that an ellipsis hides, counted from its end."""
        return term.replace("...", "876543210"[9 - hidden :])

    hidden = [max(len(shape) - len(term) + 3, 0) * ("..." in term) for term, shape in zip(terms, shapes, strict=True)]
    terms = [spell(term, count) for term, count in zip(terms, hidden, strict=True)]
    uses = Counter("".join(terms))
    if not arrow:
        right = "..." + "".join(sorted(letter for letter, count in uses.items() if count == 1 and letter.isalpha()))
    result = spell(right, max(hidden))
    if not set(result) <= set(uses) or len(uses) > _MOST_LABELS:
        raise InvalidArgumentError(f"the result of {equation!r:.80} must name axes of the operands")

    dims = dict.fromkeys(uses, 1)
    for term, shape in zip(terms, shapes, strict=True):
        own: dict[str, int] = {}
        if len(term) != len(shape) or any(
            own.setdefault(letter, dim) != dim for letter, dim in zip(term, shape, strict=True) if dim >= 0
        ):
            raise InvalidArgumentError(f"{equation!r:.80} does not fit an operand of shape {list(shape)}")
        for letter, dim in zip(term, shape, strict=True):
            (dims[letter],) = broadcast_shape((dims[letter],), (dim,))
    number = list(uses).index
    return [list(map(number, term)) for term in terms], list(map(number, result)), list(dims.values())


def _distinct(term: _Labels) -> _Labels:
    return list(dict.fromkeys(term))


def _contract(operands: list[Array], terms: list[_Labels], result: _Labels) -> Any:
    """The result has each of its labels once."""
    arguments = [item for pair in zip(operands, terms, strict=True) for item in pair]
    return np.einsum(*arguments, _distinct(result), optimize=all(operand.size for operand in operands))


def _on_diagonal(values: Array, term: _Labels, shape: Shape) -> Array:
    """A tensor that is zero but where the axes that share a label have one index."""
    if len(term) == values.ndim:
        return sum_to(values, shape) if values.shape != shape else values
    result = np.zeros(shape, values.dtype)
    diagonal = np.einsum(result, term, _distinct(term))  # a writable view
    diagonal[...] = sum_to(values, diagonal.shape)
    return result


def _einsum_infer(operands: list[TensorSpec], equation: str) -> Any:
    _, result, dims = parse_equation(equation, [operand.shape for operand in operands])
    if len(result) > 9:
        raise InvalidArgumentError(f"the result of {equation!r:.80} would have rank {len(result)}")
    return TensorSpec(tuple(dims[label] for label in result), common_dtype(*operands)), None, operands


_OPTIONS: dict[str, Any] = {"attrs": {"equation": required("string")}, "dtypes": NUMBERS_AND_COMPLEX}


@numpy_op(
    "einsum",
    infer=_einsum_infer,
    inputs="Operands+",
    outputs="Out InnerCache* XShape*",
    gradient="einsum_grad",
    **_OPTIONS,
)
def _einsum(operands: list[Array], equation: str) -> Any:
    """XShape holds the operands themselves: Paddle's gradient op is given them in no other way."""
    terms, result, dims = parse_equation(equation, [operand.shape for operand in operands])
    values = np.asarray(_contract(operands, terms, result), operands[0].dtype)
    return _on_diagonal(values, result, tuple(dims[label] for label in result)), None, operands


def _einsum_grad_infer(operands: list[TensorSpec], kept: list[TensorSpec], grad: TensorSpec, equation: str) -> Any:
    operands = operands or kept
    result = _einsum_infer(operands, equation)[0]
    check_count("Out@GRAD", grad, numel(result.shape))
    common_dtype(result, grad)
    return operands


@numpy_op(
    "einsum_grad",
    infer=_einsum_grad_infer,
    inputs="Operands* x_shape* Out@GRAD",
    outputs="Operands@GRAD*",
    ignored_inputs="InnerCache",
    **_OPTIONS,
)
def _einsum_grad(operands: list[Array], kept: list[Array], grad: Array, equation: str) -> Any:
    operands = [operand.conj() for operand in operands or kept]
    terms, result, dims = parse_equation(equation, [operand.shape for operand in operands])
    grad = grad.reshape([dims[label] for label in result])
    grads = []
    for index, (operand, term) in enumerate(zip(operands, terms, strict=True)):
        labels = _distinct(term)
        ones = np.ones([dims[label] for label in labels], grad.dtype)  # for labels that no other operand has
        full = _contract(
            [grad, ones, *operands[:index], *operands[index + 1 :]],
            [result, labels, *terms[:index], *terms[index + 1 :]],
            labels,
        )
        grads.append(_on_diagonal(np.asarray(full), term, operand.shape))
    return grads
