"""Writing a variable's declaration, or checking it against the one that is there."""

from collections.abc import Iterable
from typing import Any

from paddle_core.core.desc import BlockDesc, VarDesc
from paddle_core.core.errors import InvalidArgumentError, WrongTypeError
from paddle_core.core.vartype import VarType, element_type

SHAPED_TYPES = frozenset({VarType.DENSE_TENSOR, VarType.DENSE_TENSOR_ARRAY, VarType.SELECTED_ROWS})
LOD_TYPES = frozenset({VarType.DENSE_TENSOR, VarType.DENSE_TENSOR_ARRAY})


def declare_var(block: BlockDesc, name: str, need_check_feed: bool, **fields: Any) -> VarDesc:
    """`fields` are type, shape, dtype, lod_level and persistable; None means "not given"."""
    fields = {field: value for field, value in fields.items() if value is not None}
    if "shape" in fields:
        fields["shape"] = dims_of(fields["shape"])
    if "dtype" in fields:
        fields["dtype"] = element_type(fields["dtype"])
    if fields.get("dtype") == VarType.STRINGS:  # Paddle takes this type of variable for a dtype
        fields["type"] = fields.pop("dtype")
        fields.pop("shape", None)
    var = block.find_var(name)
    if var is not None:
        for field, value in fields.items():
            declared = getattr(var, field)()
            if declared != value:
                raise InvalidArgumentError(f"variable {name!r} already exists with {field} {declared!s}, not {value!s}")
        return var
    var = block.var(name)
    for field, value in fields.items():
        getattr(var, "set_" + field)(value)
    var.set_need_check_feed(need_check_feed)
    var.set_stop_gradient(False)
    return var


def dims_of(shape: Any) -> list[int]:
    """None stands for an unknown dimension, as -1 does."""
    if not isinstance(shape, Iterable):
        raise WrongTypeError(f"a shape is a list of integers, not {shape!r:.80}")
    return [-1 if dim is None else dim for dim in shape]


def tensor_fields(var: VarDesc) -> dict[str, Any]:
    """Shape, dtype and lod_level, each None if the variable's type lacks it."""
    var_type = var.type()
    return {
        "shape": var.shape() if var_type in SHAPED_TYPES else None,
        "dtype": var.dtype() if var_type in SHAPED_TYPES else None,
        "lod_level": var.lod_level() if var_type in LOD_TYPES else None,
    }
