"""What `framework` exports for building and training programs, named as in `paddle` and `paddle.static`."""

# ruff: noqa: F403

import sys
from typing import TYPE_CHECKING

import paddle_core.framework.initializer as initializer  # noqa: F401
import paddle_core.framework.nn as nn  # noqa: F401
import paddle_core.framework.optimizer as optimizer  # noqa: F401
from paddle_core.framework.backward import *
from paddle_core.framework.clipping_and_decay import *
from paddle_core.framework.compiled_program import *
from paddle_core.framework.control_flow import *
from paddle_core.framework.feeding import *
from paddle_core.framework.nn.activations import *
from paddle_core.framework.nn.dense import dropout as dropout
from paddle_core.framework.nn.dense import linear as linear
from paddle_core.framework.nn.layers import *
from paddle_core.framework.nn.losses import *
from paddle_core.framework.nn.metrics import *
from paddle_core.framework.nn.sequences import *
from paddle_core.framework.nn.spatial import adaptive_avg_pool2d as adaptive_avg_pool2d
from paddle_core.framework.nn.spatial import avg_pool2d as avg_pool2d
from paddle_core.framework.nn.spatial import interpolate as interpolate
from paddle_core.framework.nn.spatial import max_pool2d as max_pool2d
from paddle_core.framework.nn.spatial import pad as pad
from paddle_core.framework.optimizer.algorithms import *
from paddle_core.framework.optimizer.averaging import ExponentialMovingAverage as ExponentialMovingAverage
from paddle_core.framework.statements import *
from paddle_core.framework.tensor_arrays import *
from paddle_core.framework.tensor_creation import *
from paddle_core.framework.tensor_indexing import *
from paddle_core.framework.tensor_manipulation import *
from paddle_core.framework.tensor_math import *

if not TYPE_CHECKING:  # to a type checker, the imports above are enough
    __all__ = [name for name in dir() if not name.startswith("_") and name not in ("sys", "TYPE_CHECKING")]

# Where pickles of format 1 look for ParamAttr.
sys.modules[f"{__name__}.creation"] = sys.modules["paddle_core.framework.tensor_creation"]
