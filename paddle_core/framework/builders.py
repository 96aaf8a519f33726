"""What `framework` exports for building and training programs, named as in `paddle` and `paddle.static`."""

# ruff: noqa: F403

import sys
from typing import TYPE_CHECKING

# Not `from paddle_core.framework import ...`, which would ask its __getattr__ and so take late_import.
import paddle_core.framework.backward as backward
import paddle_core.framework.clipping_and_decay as clipping_and_decay
import paddle_core.framework.control_flow as control_flow
import paddle_core.framework.initializer as initializer
import paddle_core.framework.layers as layers
import paddle_core.framework.losses as losses
import paddle_core.framework.nn as nn
import paddle_core.framework.optimizer as optimizer
import paddle_core.framework.tensor_arrays as tensor_arrays
import paddle_core.framework.tensor_creation as tensor_creation
import paddle_core.framework.tensor_manipulation as tensor_manipulation
import paddle_core.framework.tensor_math as tensor_math
from paddle_core.framework.backward import *
from paddle_core.framework.clipping_and_decay import *
from paddle_core.framework.control_flow import *
from paddle_core.framework.layers import *
from paddle_core.framework.losses import *
from paddle_core.framework.optimizer import SGD as SGD
from paddle_core.framework.optimizer import Adam as Adam
from paddle_core.framework.optimizer import AdamW as AdamW
from paddle_core.framework.optimizer import Momentum as Momentum
from paddle_core.framework.tensor_arrays import *
from paddle_core.framework.tensor_creation import *
from paddle_core.framework.tensor_manipulation import *
from paddle_core.framework.tensor_math import *

if not TYPE_CHECKING:  # to a type checker, the imports above are enough
    __all__ = ["SGD", "Adam", "AdamW", "Momentum", "initializer", "nn", "optimizer"]
    __all__ += backward.__all__
    __all__ += clipping_and_decay.__all__
    __all__ += control_flow.__all__
    __all__ += layers.__all__
    __all__ += losses.__all__
    __all__ += tensor_arrays.__all__
    __all__ += tensor_creation.__all__
    __all__ += tensor_manipulation.__all__
    __all__ += tensor_math.__all__

sys.modules[f"{__name__}.creation"] = tensor_creation  # where pickles of format 1 look for ParamAttr
