"""Loads and runs one model on one engine, inside a worker. It computes in float32 unless the model says otherwise."""

import resource
import sys
from collections.abc import Callable
from typing import Any

from harness.timing import best_time

Runner = Callable[[dict[str, Any]], list[Any]]
_loaded: dict[str, Any] = {}


def _ours(model: dict[str, Any], threads: int) -> Runner:
    import paddle_core as pc

    pc.set_num_threads(threads)
    return pc.load(model["program"], precision=model.get("precision", "float32")).run


def _paddle(model: dict[str, Any], threads: int, onednn: bool = False) -> Runner:
    from paddle import inference

    config = inference.Config(model["program"], model["params"])
    config.disable_gpu()
    config.disable_glog_info()
    config.set_cpu_math_library_num_threads(threads)
    if onednn:
        config.enable_mkldnn()
        if model.get("is_int8"):
            config.enable_mkldnn_int8()
    else:
        config.disable_mkldnn()  # a new Config turns it on where it finds AVX2
    predictor = inference.create_predictor(config)

    def run(feed: dict[str, Any]) -> list[Any]:
        for name, value in feed.items():
            predictor.get_input_handle(name).copy_from_cpu(value)
        predictor.run()
        return [predictor.get_output_handle(name).copy_to_cpu() for name in predictor.get_output_names()]

    return run


def _onnxruntime(model: dict[str, Any], threads: int) -> Runner:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model["onnx"], options, providers=["CPUExecutionProvider"])
    return lambda feed: session.run(None, feed)


def _openvino(model: dict[str, Any], threads: int) -> Runner:
    import openvino

    core = openvino.Core()
    graph = core.read_model(model["program"])
    graph.reshape({name: shape for name, (shape, _) in model["inputs"].items()})  # its fastest mode
    hint = {"float32": "f32", "bfloat16": "bf16"}[model.get("precision", "float32")]
    settings = {"INFERENCE_PRECISION_HINT": hint, "INFERENCE_NUM_THREADS": threads, "PERFORMANCE_HINT": "LATENCY"}
    request = core.compile_model(graph, "CPU", settings).create_infer_request()
    return lambda feed: list(request.infer(feed).values())


# By name: the environment, and how to load a model.
ENGINES: dict[str, tuple[str, Callable[[dict[str, Any], int], Runner]]] = {
    "ours": ("ours", _ours),
    "Paddle 2.6.2, plain": ("paddle2", _paddle),
    "Paddle 2.6.2 + oneDNN": ("paddle2", lambda model, threads: _paddle(model, threads, onednn=True)),
    "Paddle 3.3.1 + oneDNN": ("paddle3", lambda model, threads: _paddle(model, threads, onednn=True)),
    "ONNX Runtime": ("onnxruntime", _onnxruntime),
    "OpenVINO": ("openvino", _openvino),
}


def make_feed(inputs: dict[str, Any]) -> dict[str, Any]:
    import numpy as np

    random = np.random.RandomState(0)
    return {
        name: (random.rand(*shape) * (1 if dtype == "float32" else 1000)).astype(dtype)
        for name, (shape, dtype) in inputs.items()
    }


def load(engine: str, model: dict[str, Any], threads: int) -> list[float]:
    """Load and run once. Returns each output's mean magnitude, to show that the engines agree."""
    _loaded.clear()
    _loaded.update(run=ENGINES[engine][1](model, threads), feed=make_feed(model["inputs"]))
    return sorted(float(abs(output).mean()) for output in _loaded["run"](_loaded["feed"]))


def time_run(budget: float) -> float:
    run, feed = _loaded["run"], _loaded["feed"]
    run(feed)
    return best_time(lambda: run(feed), budget)


def peak_rss() -> int:
    if sys.platform == "linux":  # ru_maxrss would start from the parent's
        with open("/proc/self/status") as status:
            return next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
