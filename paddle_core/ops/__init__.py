"""The built-in ops. Importing this package puts them in the op table.

Each module defines its ops as it is imported. Those that most models can do without are imported
only when the table is first asked for an op that it lacks, which a short-lived process notices.
"""

from collections.abc import Mapping
from importlib import import_module

from paddle_core._forks import late_import
from paddle_core.core.registry import defer_builtins, define_op, defining_builtins, numpy_op

__all__ = ["define_op", "numpy_op"]

_COMMON = {
    "control": "arrays blocks selection",
    "linear": "conv excite matmul",
    "math": "binary normalization reduction summation unary",
    "tensor": "choosing creation expanding indexing joining reshaping slicing",
    "training": "random",
    "vision": "pooling resize",
}
_RARE = {
    "control": "assertion gradients layout printing stacking",
    "linear": "conv_nd products",
    "math": "einsum layer_extras linear_algebra norm_gradients tensor_extras vector_norms",
    "sequence": "arithmetic decoding metrics recurrent reductions restructuring rows",
    "tensor": "along_axis arranging matrices scans scattering searching",
    "training": "flow_gradients losses rnn_gradient softmax_loss updates",
    "vision": "anchors boxes patches proposals quantization regions rounding sampling shuffles suppression",
}


def _define(modules_by_family: Mapping[str, str]) -> None:
    with defining_builtins():
        for family, modules in modules_by_family.items():
            for module in modules.split():
                import_module(f"{__name__}.{family}.{module}")


def _define_rare() -> None:
    with late_import:
        _define(_RARE)


_define(_COMMON)
defer_builtins(_define_rare)
