"""`paddle.device`, on a machine that has only its CPU."""

from paddle_core.core import CPUPlace
from paddle_core.standin.refusals import ACCELERATOR, refuse


def is_compiled_with_accelerator(device_type: str | None = None) -> bool:
    return False


def accelerator_count() -> int:
    return 0


def accelerators() -> list[str]:
    return []


def get_cudnn_version() -> None:
    """There is none."""


def empty_cache() -> None:
    """Packages call it on any device. There is no GPU memory to give back."""


def get_device() -> str:
    return "cpu"


def set_device(device: str | CPUPlace) -> CPUPlace:
    if not isinstance(device, CPUPlace) and str(device).lower() != "cpu":
        refuse(f"paddle.set_device({device!r})", ACCELERATOR)
    return CPUPlace()
