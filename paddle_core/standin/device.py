"""`paddle.device`, on a machine that has only its CPU."""

from paddle_core.core import CPUPlace
from paddle_core.standin.refusals import ACCELERATOR, refuse


def is_compiled_with_accelerator(device_type: str | None = None) -> bool:
    return False


def get_device() -> str:
    return "cpu"


def set_device(device: str) -> CPUPlace:
    if device.lower() != "cpu":
        refuse(f"paddle.set_device({device!r})", ACCELERATOR)
    return CPUPlace()
