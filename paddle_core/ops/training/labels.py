"""What the losses ask of class labels."""

import numpy as np

from paddle_core.core.errors import InvalidArgumentError, OutOfRangeError
from paddle_core.core.op_values import Array


def check_labels(labels: Array, classes: int) -> None:
    if labels.dtype.kind not in "iu":
        raise InvalidArgumentError(f"Label must hold integers, not {labels.dtype}")
    outside = (labels < 0) | (labels >= classes)
    if classes == 0 or outside.any():
        raise OutOfRangeError(f"labels {labels[outside][:3].tolist()} are not among {classes} classes")


def counted_labels(labels: Array, classes: int, ignore_index: int) -> tuple[Array, Array]:
    """The labels with 0 in place of ignored ones, and which of them count."""
    counted = labels.astype(np.int64) != ignore_index
    check_labels(labels[counted], classes)
    return np.where(counted, labels, 0), counted
