"""The models that are timed, and their conversion for the peers."""

import json
from pathlib import Path
from typing import Any

from harness import peers
from harness.worker import Worker, WorkerError

OCR = {"ocr_v4_det": [1, 3, 640, 640], "ocr_v4_rec": [1, 3, 48, 320], "ocr_v4_cls": [1, 3, 48, 192]}
OTHERS = {
    "humanseg_v2_lite": [1, 3, 144, 256],
    "ocr_rec_crnn_french": [1, 3, 32, 320],
    "slanet_ch_randw": [1, 3, 488, 488],
}
EXPORTED = {"resnet50": [1, 3, 224, 224], "mobilenet_v3": [1, 3, 224, 224], "bert_encoder": [1, 128, 768]}


def describe(name: str) -> dict[str, Any]:
    """What `engines.load` needs to know of a model. Exports and converts it the first time."""
    folder = peers.work_folder("models")
    if name in EXPORTED:
        program, params, feed = folder / f"{name}.pdmodel", folder / f"{name}.pdiparams", "x"
    else:
        source = peers.real_model(name)
        meta = json.loads((source / "meta.json").read_text())
        program, params, feed = source / meta["model_file"], source / meta["params_file"], meta["feed_names"][0]
    onnx = folder / f"{name}.onnx"
    if not onnx.exists() or not program.exists():
        with Worker("paddle2", __name__) as paddle:
            if name in EXPORTED:
                paddle.call("export", name, str(folder / name))
            try:
                paddle.call("convert", str(program), str(params), str(onnx))
            except WorkerError:
                onnx.touch()  # ONNX Runtime will then be reported as unable to run it
    inputs = {feed: ({**OCR, **OTHERS, **EXPORTED}[name], "float32")}
    return {"program": str(program), "params": str(params), "onnx": str(onnx), "inputs": inputs}


def export(name: str, prefix: str) -> None:
    import paddle

    paddle.seed(0)
    if name == "bert_encoder":
        layer = paddle.nn.TransformerEncoderLayer(768, 12, 3072, activation="gelu")
        network = paddle.nn.TransformerEncoder(layer, 12)
    else:
        network = paddle.vision.models.resnet50() if name == "resnet50" else paddle.vision.models.mobilenet_v3_large()
    network.eval()
    paddle.jit.save(network, prefix, input_spec=[paddle.static.InputSpec(EXPORTED[name], "float32", "x")])


def convert(program: str, params: str, target: str) -> None:
    import paddle2onnx

    Path(target).write_bytes(paddle2onnx.export(program, params, opset_version=16, verbose=False))
