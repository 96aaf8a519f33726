"""The models that are timed, and their conversion for the peers."""

import json
from pathlib import Path
from typing import Any

from harness import peers
from harness.worker import Worker, WorkerError

# Real models, by workload: the model's folder, and the shape of its one input.
REAL = {
    "ocr_v4_det": ("ocr_v4_det", [1, 3, 640, 640]),
    "ocr_v4_rec": ("ocr_v4_rec", [1, 3, 48, 320]),
    "ocr_v4_rec_batch_6": ("ocr_v4_rec", [6, 3, 48, 320]),
    "ocr_v4_cls": ("ocr_v4_cls", [1, 3, 48, 192]),
    "humanseg_v2_lite": ("humanseg_v2_lite", [1, 3, 144, 256]),
    "ocr_rec_crnn_french": ("ocr_rec_crnn_french", [1, 3, 32, 320]),
    "slanet_ch_randw": ("slanet_ch_randw", [1, 3, 488, 488]),
}
_IMAGE = {"x": ([1, 3, 224, 224], "float32")}
# The inputs of the networks in networks.py.
EXPORTED: dict[str, dict[str, Any]] = {
    **dict.fromkeys(["resnet50", "mobilenet_v3", "resnext50", "densenet121", "shufflenet_v2"], _IMAGE),
    "vit_small": _IMAGE,
    "unet": _IMAGE,
    "bert_base": {"ids": ([1, 128], "int64"), "mask": ([1, 128], "float32")},
    "encoder_16": {"x": ([1, 16, 384], "float32")},
    "encoder_512": {"x": ([1, 512, 384], "float32")},
    "bilstm": {"x": ([1, 100, 128], "float32")},
}

OCR = ["ocr_v4_det", "ocr_v4_rec", "ocr_v4_cls"]
OTHERS = ["humanseg_v2_lite", "ocr_rec_crnn_french", "slanet_ch_randw"]
WIDE = [*EXPORTED, "ocr_v4_det", "ocr_v4_rec", "ocr_v4_rec_batch_6"]


def describe(name: str, with_onnx: bool = True) -> dict[str, Any]:
    """What `engines.load` needs to know of a workload. Exports and converts its model the first time."""
    folder = peers.work_folder("models")
    if name in EXPORTED:
        program, params, inputs = folder / f"{name}.pdmodel", folder / f"{name}.pdiparams", EXPORTED[name]
        if not program.exists():
            with Worker("paddle2", "harness.networks") as paddle:
                paddle.call("export", name, inputs, str(folder / name))
    else:
        name, shape = REAL[name]
        source = peers.real_model(name)
        meta = json.loads((source / "meta.json").read_text())
        program, params = source / meta["model_file"], source / meta["params_file"]
        inputs = {meta["feed_names"][0]: (shape, "float32")}
    onnx = folder / f"{name}.onnx"
    if with_onnx:
        ensure_onnx(str(program), str(params), str(onnx))
    return {"program": str(program), "params": str(params), "onnx": str(onnx), "inputs": inputs}


def ensure_onnx(program: str, params: str, target: str) -> None:
    if not Path(target).exists():
        with Worker("paddle2", __name__) as paddle:
            try:
                paddle.call("convert", program, params, target)
            except WorkerError:
                Path(target).touch()  # ONNX Runtime will then be reported as unable to run it


def convert(program: str, params: str, target: str) -> None:
    import paddle2onnx

    Path(target).write_bytes(paddle2onnx.export(program, params, opset_version=16, verbose=False))
