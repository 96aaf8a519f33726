"""A stand-in for `paddle.inference` on the CPU."""

from paddle_core.inference.config import Config, PrecisionType
from paddle_core.inference.predictor import DataType, Predictor, Tensor, create_predictor, get_version
from paddle_core.inference.stand_in import install, uninstall

__all__ = [
    "Config",
    "DataType",
    "PrecisionType",
    "Predictor",
    "Tensor",
    "create_predictor",
    "get_version",
    "install",
    "uninstall",
]
