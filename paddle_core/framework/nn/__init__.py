"""Networks: the functions of `paddle.static.nn`, the layer classes of `paddle.nn`, and its `functional`."""

# ruff: noqa: F403

from paddle_core.framework.control_flow import *
from paddle_core.framework.nn import functional as functional
from paddle_core.framework.nn.layers import *
from paddle_core.framework.nn.module import *
from paddle_core.framework.nn.plain_modules import *
from paddle_core.framework.nn.sequences import *
from paddle_core.framework.nn.weighted_modules import *
