"""Scopes, variables, tensors and descs, on C structs. Named as in `paddle.base.core`."""

from paddle_core.core.contents import get_fetch_variable, set_feed_variable
from paddle_core.core.desc import AttrType, BlockDesc, OpDesc, ProgramDesc, VarDesc
from paddle_core.core.scope import Scope
from paddle_core.core.tensor import (
    CPUPlace,
    DenseTensor,
    DenseTensorArray,
    FeedList,
    FetchList,
    LoDTensor,
    LoDTensorArray,
    SelectedRows,
)
from paddle_core.core.variable import Variable

_Scope = Scope  # Paddle's name for the class

__all__ = [
    "AttrType",
    "BlockDesc",
    "CPUPlace",
    "DenseTensor",
    "DenseTensorArray",
    "FeedList",
    "FetchList",
    "LoDTensor",
    "LoDTensorArray",
    "OpDesc",
    "ProgramDesc",
    "Scope",
    "SelectedRows",
    "VarDesc",
    "Variable",
    "get_fetch_variable",
    "set_feed_variable",
]
