"""The gradients of amax, amin and prod, in NumPy."""

from typing import Any

from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import FLOATS
from paddle_core.ops.elementary import product_of_others
from paddle_core.ops.math.dtype_sets import FLOATS_AND_COMPLEX
from paddle_core.ops.math.reduced_axes import reduce_infer, spread
from paddle_core.ops.math.reduction import ATTRS, TENSOR_ATTRS
from paddle_core.ops.numpy_definitions import define_grad
from paddle_core.ops.shape_rules import Shape, axes_of


def _define_reduce_grad(type: str, slope: Any, dtypes: str = FLOATS) -> None:
    def infer(x: TensorSpec, dim: list[Any], reduce_all: bool, **attrs: Any) -> TensorSpec:
        if None in dim:
            return TensorSpec((-1,), x.dtype)
        return reduce_infer(x, dim, True, reduce_all)

    def run(x: Array, grad: Array, dim: list[int], reduce_all: bool, **attrs: Any) -> Any:
        axes = axes_of(dim, x.ndim, reduce_all)
        return spread(grad, x, axes) * slope(x, axes) if x.size else x

    define_grad(type, infer, run, "X", "Out", attrs=ATTRS, tensor_attrs=TENSOR_ATTRS, dtypes=dtypes)


def _shared_among_ties(chosen: Array, axes: Shape) -> Any:
    return chosen / chosen.sum(axes, keepdims=True)


_define_reduce_grad("reduce_amax_grad", lambda x, axes: _shared_among_ties(x == x.max(axes, keepdims=True), axes))
_define_reduce_grad("reduce_amin_grad", lambda x, axes: _shared_among_ties(x == x.min(axes, keepdims=True), axes))
_define_reduce_grad("reduce_prod_grad", lambda x, axes: product_of_others(x, axes).conj(), FLOATS_AND_COMPLEX)
