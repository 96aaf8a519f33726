"""The op that a Python `assert` on a tensor becomes in an export."""

import numpy as np

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.op_values import Array
from paddle_core.core.registry import no_gradient, numpy_op


@numpy_op(
    "assert",
    inputs="Cond Data*",
    outputs="",
    attrs={"summarize": -1},
    infer=lambda *_, **__: None,
    pure=False,
    gradient=no_gradient,
)
def _assert(condition: Array, data: list[Array], *, summarize: int) -> None:
    if condition.dtype != np.bool_ or condition.size != 1:
        raise InvalidArgumentError("its condition must be a bool tensor with one element")
    if not condition.item():
        shown = "".join(f"; {tensor.ravel()[: None if summarize < 0 else summarize]}" for tensor in data)
        raise InvalidArgumentError(f"the program's assertion does not hold{shown}")
