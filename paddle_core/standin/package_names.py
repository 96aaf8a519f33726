"""Where the names come from that packages use around a model. `importer` explains the notation."""

from paddle_core.standin.importer import Table

_DEVICE_QUERIES = "standin.device: get_device set_device " + " ".join(
    f"is_compiled_with_{name}=is_compiled_with_accelerator" for name in ("cuda", "rocm", "xpu", "npu", "mlu", "cinn")
)

PACKAGE_NAMES: Table = {
    "paddle": ["standin.version: __version__=full_version", _DEVICE_QUERIES],
    "paddle.device": [_DEVICE_QUERIES],
    "paddle.version": ["standin.version"],
}
