"""The builders of `paddle.nn.functional`, which make no parameters."""

# ruff: noqa: F403

from paddle_core.framework.nn.activations import *
from paddle_core.framework.nn.activations import prelu as prelu
from paddle_core.framework.nn.dense import *
from paddle_core.framework.nn.losses import *
from paddle_core.framework.nn.sequences import sequence_mask as sequence_mask
from paddle_core.framework.nn.spatial import *
from paddle_core.framework.tensor_manipulation import one_hot as one_hot
from paddle_core.framework.tensor_math import sigmoid as sigmoid
from paddle_core.framework.tensor_math import tanh as tanh
