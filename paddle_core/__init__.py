"""PaddlePaddle's static-graph core as a small, embeddable Cython library."""

from paddle_core import core, framework
from paddle_core.core import Scope, VarDesc
from paddle_core.core.errors import PaddleCoreError
from paddle_core.core.include import get_include
from paddle_core.core.limits import limits
from paddle_core.core.op_values import Ragged, TensorSpec
from paddle_core.core.registry import define_op, numpy_op
from paddle_core.formats.training_state import load_state, save_state
from paddle_core.framework import Executor, Program
from paddle_core.framework.embedding import prepare
from paddle_core.kernels.cpu import available_isas, get_isa, get_num_threads, set_isa, set_num_threads
from paddle_core.model import Model, load, loads
from paddle_core.runtime.services import seed

__version__ = "0.1.0"

__all__ = [
    "Executor",
    "Model",
    "PaddleCoreError",
    "Program",
    "Ragged",
    "Scope",
    "TensorSpec",
    "VarDesc",
    "available_isas",
    "core",
    "define_op",
    "framework",
    "get_include",
    "get_isa",
    "get_num_threads",
    "limits",
    "load",
    "load_state",
    "loads",
    "numpy_op",
    "prepare",
    "save_state",
    "seed",
    "set_isa",
    "set_num_threads",
]
