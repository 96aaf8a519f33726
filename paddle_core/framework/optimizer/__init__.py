"""Optimisers, named as in `paddle.optimizer`. `minimize` appends the backward pass and the updates."""

from paddle_core.framework.optimizer import decay_ops, lr
from paddle_core.framework.optimizer.algorithms import (
    SGD,
    Adadelta,
    Adagrad,
    Adam,
    Adamax,
    AdamW,
    Lamb,
    Momentum,
    RMSProp,
)
from paddle_core.framework.optimizer.averaging import ExponentialMovingAverage
from paddle_core.framework.optimizer.base import Optimizer
from paddle_core.framework.optimizer.wrappers import GradientMergeOptimizer, RecomputeOptimizer

__all__ = [
    "SGD",
    "Adadelta",
    "Adagrad",
    "Adam",
    "AdamW",
    "Adamax",
    "ExponentialMovingAverage",
    "GradientMergeOptimizer",
    "Lamb",
    "Momentum",
    "Optimizer",
    "RMSProp",
    "RecomputeOptimizer",
    "decay_ops",
    "lr",
]
