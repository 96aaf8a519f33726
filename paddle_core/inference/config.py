"""Which model a predictor runs."""

import os
from collections.abc import Callable, Iterable
from copy import copy
from enum import IntEnum
from typing import Any, NoReturn

from paddle_core.core.errors import InvalidArgumentError, PreconditionError, UnsupportedError, WrongTypeError
from paddle_core.formats.files import Bytes, StrPath, as_path
from paddle_core.formats.weights import stored_variables
from paddle_core.framework.executor import Executor
from paddle_core.framework.inference_mode import set_test_mode
from paddle_core.kernels.cpu import get_num_threads, set_num_threads
from paddle_core.model import Model, load, loads
from paddle_core.platform.cores import usable_cores


class PrecisionType(IntEnum):
    Float32 = 0
    Int8 = 1
    Half = 2
    Bfloat16 = 3


def _ignored(self: object, *arguments: Any, **options: Any) -> None:
    """Accepted, and without effect: it tunes something that paddle_core decides for itself."""


def _never(self: "Config") -> bool:
    return False


def _setter(switch: str, default: bool = True) -> Callable[..., None]:
    def set_switch(self: "Config", x: bool = default) -> None:
        """Remembered for its getter, and without effect on the results."""
        self._switches[switch] = bool(x)

    return set_switch


def _getter(switch: str, default: bool = False) -> Callable[["Config"], bool]:
    return lambda self: self._switches.get(switch, default)


def _refused(device: str) -> Callable[..., NoReturn]:
    def refuse(self: "Config", *arguments: Any, **options: Any) -> NoReturn:
        raise UnsupportedError(f"paddle_core runs on the CPU only, and cannot use {device}; call disable_gpu() instead")

    return refuse


class _PassBuilder:
    """Paddle's list of graph passes, which callers edit. The edits are remembered, and have no effect."""

    def __init__(self) -> None:
        self._passes: list[str] = []

    def all_passes(self) -> list[str]:
        return list(self._passes)

    def set_passes(self, passes: Iterable[str]) -> None:
        self._passes = list(passes)

    def append_pass(self, name: str) -> None:
        self.insert_pass(len(self._passes), name)

    def insert_pass(self, index: int, name: str) -> None:
        self._passes = [*self._passes[:index], name, *self._passes[index:]]

    def delete_pass(self, name: str) -> None:
        self._passes = [each for each in self._passes if each != name]

    append_analysis_pass = turn_on_debug = enable_mkldnn = enable_onednn = _ignored


class Config:
    """`Config(program_file, params_file)`, `Config(folder)`, `Config(folder, prefix)` or a copy of another."""

    def __init__(self, model: "StrPath | Config | None" = None, params: StrPath | None = None) -> None:
        self._model = self._params = ""
        self._buffers: tuple[Bytes, Bytes | None] | None = None
        self._threads: int | None = None
        self._switches: dict[str, bool] = {}
        self._pass_builder = _PassBuilder()
        if isinstance(model, Config):
            vars(self).update(vars(model), _switches=dict(model._switches), _pass_builder=copy(model._pass_builder))
        elif model is not None:
            self.set_model(model, params)

    def set_model(self, model: StrPath, params: StrPath | None = None) -> None:
        self.set_prog_file(model)
        self.set_params_file(params or "")
        if self._params and os.path.isdir(self._model) and not os.path.isfile(self._params):
            self._model, self._params = os.path.join(self._model, self._params), ""  # Paddle 3's folder and prefix

    def set_prog_file(self, path: StrPath) -> None:
        self._model, self._buffers = as_path(path, "the model's path"), None

    def set_params_file(self, path: StrPath) -> None:
        self._params = as_path(path, "the weights' path") if path else ""

    def set_model_buffer(self, program: Bytes, program_size: int, params: Bytes | None, params_size: int) -> None:
        self._buffers = (_first(program, program_size), _first(params, params_size) if params_size else None)

    def model_dir(self) -> str:
        return self._model if os.path.isdir(self._model) else ""

    def prog_file(self) -> str:
        return "" if self.model_dir() else self._model

    def params_file(self) -> str:
        return self._params

    def model_from_memory(self) -> bool:
        return self._buffers is not None

    def set_cpu_math_library_num_threads(self, cpu_math_library_num_threads: int) -> None:
        """Sets the process's thread count when the predictor is made, to no more than the usable cores.

        PADDLE_CORE_NUM_THREADS wins over it: a package's default knows less than whoever runs the package.
        """
        if not hasattr(cpu_math_library_num_threads, "__index__"):
            raise WrongTypeError(f"the number of threads must be an integer, not {cpu_math_library_num_threads!r}")
        self._threads = max(int(cpu_math_library_num_threads), 1)  # Paddle takes anything less for 1

    def cpu_math_library_num_threads(self) -> int:
        return self._threads or get_num_threads()

    def enable_mkldnn_bfloat16(self) -> None:
        """Asks for precision="bfloat16"."""
        self._switches["bfloat16"] = True

    def pass_builder(self) -> _PassBuilder:
        return self._pass_builder

    def summary(self) -> str:
        source = "memory" if self._buffers else self._model
        return f"engine: paddle_core\nmodel: {source}\nthreads: {self.cpu_math_library_num_threads()}"

    def __repr__(self) -> str:
        if self._buffers:
            return "<Config of a model in memory>"
        return f"<Config of {self._model!r}>" if self._model else "<Config of no model>"

    def _open(self) -> Model:
        if self._buffers is None and not self._model:
            raise PreconditionError("the Config names no model; call set_model or set_model_buffer")
        model = loads(*self._buffers) if self._buffers else self._load_files()
        model._require_weights()
        if self.mkldnn_bfloat16_enabled():
            model.executor = Executor(precision="bfloat16")
        set_test_mode(model.program.desc)  # as Paddle's predictor does, whatever the file says
        if self._threads is not None and not _user_chose_threads():
            set_num_threads(min(self._threads, usable_cores()))
        return model

    def _load_files(self) -> Model:
        if self._params and not os.path.exists(self._params):
            model = load(self._model, weights=False)
            if not stored_variables(model.program.desc):
                return model  # a model without weights has no such file, and callers name it anyway
        return load(self._model, self._params or None)

    switch_ir_optim, ir_optim = _setter("ir_optim"), _getter("ir_optim", True)
    enable_memory_optim, memory_optim_enabled = _setter("memory_optim"), _getter("memory_optim")
    switch_use_feed_fetch_ops, use_feed_fetch_ops_enabled = _setter("feed_fetch"), _getter("feed_fetch")
    disable_glog_info, glog_info_disabled = _setter("quiet"), _getter("quiet")
    switch_specify_input_names, specify_input_name = _setter("input_names"), _getter("input_names")
    enable_new_ir, new_ir_enabled = _setter("new_ir"), _getter("new_ir")
    enable_mkldnn = enable_onednn = _setter("onednn")
    disable_mkldnn = disable_onednn = _setter("onednn", False)
    mkldnn_enabled = onednn_enabled = _getter("onednn")
    enable_onednn_bfloat16 = enable_mkldnn_bfloat16
    mkldnn_bfloat16_enabled = onednn_bfloat16_enabled = _getter("bfloat16")

    disable_gpu = delete_pass = set_optimization_level = enable_new_executor = enable_custom_passes = _ignored
    switch_ir_debug = enable_profile = enable_low_precision_io = _ignored
    set_optim_cache_dir = enable_save_optim_model = use_optimized_model = _ignored
    enable_onnxruntime = disable_onnxruntime = enable_ort_optimization = _ignored
    set_mkldnn_cache_capacity = set_mkldnn_op = enable_mkldnn_int8 = set_bfloat16_op = _ignored
    set_onednn_cache_capacity = set_onednn_op = enable_onednn_int8 = _ignored
    disable_mkldnn_fc_passes = disable_onednn_fc_passes = _ignored
    exp_disable_mixed_precision_ops = exp_enable_mixed_precision_ops = exp_disable_tensorrt_ops = _ignored

    use_gpu = use_xpu = tensorrt_engine_enabled = lite_engine_enabled = onnxruntime_enabled = _never
    mkldnn_int8_enabled = onednn_int8_enabled = use_opencl = _never
    enable_use_gpu = _refused("a GPU")
    enable_tensorrt_engine = _refused("TensorRT")
    enable_lite_engine = enable_opencl = _refused("Paddle-Lite")
    enable_xpu = _refused("an XPU")
    enable_npu = enable_mlu = enable_ipu = enable_custom_device = _refused("an accelerator")

    Precision = PrecisionType
    Float32, Int8, Half, Bfloat16 = PrecisionType


def _user_chose_threads() -> bool:
    try:
        return int(os.environ.get("PADDLE_CORE_NUM_THREADS", "")) > 0
    except ValueError:
        return False


def _first(data: Any, size: int) -> bytes:
    if not isinstance(data, Bytes):
        raise WrongTypeError(f"a model's buffer must be bytes, not {type(data).__name__}")
    if not hasattr(size, "__index__") or not 0 <= size <= len(data):
        raise InvalidArgumentError(f"a buffer of {len(data)} bytes was given the size {size!r}")
    return bytes(data[:size])
