"""`print`, which shows a tensor as it passes."""

import sys

import numpy as np

from paddle_core.core.op_values import Array, Ragged, TensorSpec
from paddle_core.core.registry import GradientBuilder, numpy_op
from paddle_core.core.text import plain


def _gradient(builder: GradientBuilder) -> None:
    builder.emit("assign", {"X": builder.output_grad("Out")}, {"Out": builder.input_grad("In")})


@numpy_op(
    "print",
    inputs="In",
    attrs={"message": "", "summarize": -1, "print_phase": "BOTH", "is_forward": True},
    harmless="first_n print_tensor_layout print_tensor_lod print_tensor_name print_tensor_shape print_tensor_type",
    infer=lambda x, **_: TensorSpec(x.shape, x.dtype),
    lod=True,
    pure=False,
    gradient=_gradient,
)
def _print(x: Ragged, *, message: str, summarize: int, print_phase: str, is_forward: bool) -> Array:
    """An op keeps no state, so it prints at every call, whatever `first_n` says."""
    if print_phase.upper() != ("BACKWARD" if is_forward else "FORWARD"):
        shown = np.array2string(x.data.ravel()[: None if summarize < 0 else summarize], threshold=sys.maxsize)
        parts = [plain(message), x.data.dtype.name, str(list(x.data.shape)), f"lod={x.lod}" if x.lod else "", shown]
        print(*filter(None, parts))
    return x.data
