"""What an optimiser does to gradients before it uses them: clipping, then weight decay."""

from collections.abc import Callable
from dataclasses import dataclass

import paddle_core.framework.tensor_math as tensor_math
from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.vartype import VarType
from paddle_core.framework.op_building import apply, converted
from paddle_core.framework.variable import Variable

__all__ = ["ClipGradByGlobalNorm", "ClipGradByNorm", "ClipGradByValue", "L1Decay", "L2Decay"]

Pairs = list[tuple[Variable, Variable]]
Regularizer = Callable[[Variable, Variable], Variable]


def dense_gradient(parameter: Variable, gradient: Variable) -> Variable:
    if gradient.type != VarType.SELECTED_ROWS:
        return gradient
    result = apply("selected_rows_to_dense", {"X": gradient})
    result.desc.set_shape(parameter.shape)
    return result


def _with_penalty(parameter: Variable, gradient: Variable, penalty: Variable) -> Variable:
    return tensor_math.add_n([dense_gradient(parameter, gradient), penalty])


@dataclass
class L2Decay:
    """Adds `coeff * parameter` to a gradient."""

    coeff: float = 0.0

    def __call__(self, parameter: Variable, gradient: Variable) -> Variable:
        return _with_penalty(parameter, gradient, parameter * self.coeff) if self.coeff else gradient


@dataclass
class L1Decay:
    """Adds `coeff * sign(parameter)` to a gradient."""

    coeff: float = 0.0

    def __call__(self, parameter: Variable, gradient: Variable) -> Variable:
        return _with_penalty(parameter, gradient, tensor_math.sign(parameter) * self.coeff) if self.coeff else gradient


def _clipped(pairs: Pairs, clip: Callable[[Variable, Variable], Variable]) -> Pairs:
    return [(weight, clip(weight, gradient) if _needs_clip(weight) else gradient) for weight, gradient in pairs]


def _needs_clip(parameter: Variable) -> bool:
    return bool(getattr(parameter, "need_clip", True))


@dataclass
class ClipGradByValue:
    """Keeps each element between `min`, by default `-max`, and `max`. A sparse gradient becomes dense."""

    max: float
    min: float | None = None

    def __call__(self, pairs: Pairs) -> Pairs:
        low = -self.max if self.min is None else self.min
        return _clipped(pairs, lambda *pair: tensor_math.clip(dense_gradient(*pair), low, self.max))


@dataclass
class ClipGradByGlobalNorm:
    """Scales all gradients alike, so that their joint L2 norm is at most `clip_norm`."""

    clip_norm: float

    def __post_init__(self) -> None:
        if not self.clip_norm > 0:
            raise InvalidArgumentError(f"clip_norm must be above 0, not {self.clip_norm!r}")

    def __call__(self, pairs: Pairs) -> Pairs:
        squares = [_squared_norm(gradient) for parameter, gradient in pairs if _needs_clip(parameter)]
        if not squares:
            return pairs
        norm = tensor_math.sqrt(tensor_math.add_n(squares))
        factor = self.clip_norm / tensor_math.maximum(norm, self.clip_norm)
        return _clipped(pairs, lambda _, gradient: apply("scale", {"X": gradient, "ScaleTensor": factor}))


class ClipGradByNorm(ClipGradByGlobalNorm):
    """Scales each gradient by itself."""

    def __call__(self, pairs: Pairs) -> Pairs:
        return [ClipGradByGlobalNorm.__call__(self, [pair])[0] for pair in pairs]


def _squared_norm(gradient: Variable) -> Variable:
    if gradient.type == VarType.SELECTED_ROWS:
        gradient = apply("get_tensor_from_selected_rows", {"X": apply("merge_selected_rows", {"X": gradient})})
    return converted(tensor_math.sum(tensor_math.square(gradient)), VarType.FP64)
