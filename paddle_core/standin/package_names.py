"""Where the names come from that packages use around a model. `importer` explains the notation."""

from paddle_core.standin.importer import Table

_BUILD_QUERIES = "standin.device: " + " ".join(
    f"is_compiled_with_{name}=is_compiled_with_accelerator"
    for name in ("cinn", "cuda", "custom_device", "distribute", "ipu", "mkldnn", "mlu", "npu", "rocm", "xpu")
)
_DEVICE = "standin.device: get_cudnn_version get_device set_device"
_FLAGS = "standin.process: get_flags set_flags"

PACKAGE_NAMES: Table = {
    "paddle": [
        "standin.version: __version__=full_version",
        "standin.process: disable_signal_handler",
        "standin.utils: batch",
        _BUILD_QUERIES,
        _DEVICE,
        _FLAGS,
    ],
    "paddle.base": [_BUILD_QUERIES, _FLAGS],
    "paddle.base.core": [_BUILD_QUERIES, "standin.device: get_cuda_device_count=accelerator_count"],
    "paddle.base.framework": [_BUILD_QUERIES, _FLAGS],
    "paddle.device": [
        "standin.device: get_all_custom_device_type=accelerators get_all_device_type=accelerators",
        "standin.device: get_available_custom_device=accelerators get_available_device=accelerators",
        _BUILD_QUERIES,
        _DEVICE,
    ],
    "paddle.device.cuda": ["standin.device: device_count=accelerator_count empty_cache"],
    "paddle.distributed": ["standin.process: get_rank get_world_size"],
    "paddle.io": ["standin.utils: Dataset IterableDataset"],
    "paddle.jit": ["standin.utils: not_to_static=unchanged to_static"],
    "paddle.nn.functional": [],
    "paddle.reader": ["standin.utils: shuffle"],
    "paddle.utils": ["standin.utils: deprecated run_check try_import"],
    "paddle.version": ["standin.version"],
}
