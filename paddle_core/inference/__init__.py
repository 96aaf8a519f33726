"""A stand-in for `paddle.inference` on the CPU."""

from paddle_core.inference.config import Config, PrecisionType
from paddle_core.inference.predictor import (
    DataType,
    PlaceType,
    Predictor,
    PredictorPool,
    Tensor,
    create_predictor,
    get_num_bytes_of_data_type,
    get_version,
)
from paddle_core.inference.stand_in import install, uninstall

__all__ = [
    "Config",
    "DataType",
    "PlaceType",
    "PrecisionType",
    "Predictor",
    "PredictorPool",
    "Tensor",
    "create_predictor",
    "get_num_bytes_of_data_type",
    "get_version",
    "install",
    "uninstall",
]
