"""The builders that Paddle keeps in `paddle.static.nn`, so that ported code finds them there too."""

from paddle_core.framework.control_flow import case, cond, switch_case, while_loop
from paddle_core.framework.layers import batch_norm, conv2d, embedding, fc, layer_norm

__all__ = ["batch_norm", "case", "cond", "conv2d", "embedding", "fc", "layer_norm", "switch_case", "while_loop"]
