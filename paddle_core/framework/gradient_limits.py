"""Stored pickles of Programs and optimisers look for these classes here."""

from paddle_core.framework.clipping_and_decay import (
    ClipGradByGlobalNorm,
    ClipGradByNorm,
    ClipGradByValue,
    L1Decay,
    L2Decay,
)

__all__ = ["ClipGradByGlobalNorm", "ClipGradByNorm", "ClipGradByValue", "L1Decay", "L2Decay"]
