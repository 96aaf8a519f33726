"""Other people's models, here and on the peers that PADDLE_CORE_PADDLE2, _PADDLE3 and _OPENVINO name."""

import json
import shutil
import subprocess

import numpy as np
import pytest

import paddle_core as pc
from paddle_core.core import DenseTensor
from tests.conftest import SHARED
from tests.formats.support import assert_matches, numbered

from .peers import interpreter, paddle_outputs, run_on_paddle
from .seeding import fetch_probes, make_comparable, seed_weights, seeded_feed

NOT_FOR_STOCK_INFERENCE = ("ctr_test", "ctr_train_main", "ctr_train_startup", "custom_op_gap", "lite_opt_model")
GRAPHS = sorted(path.name for path in SHARED.glob("graphs/*") if path.name not in NOT_FOR_STOCK_INFERENCE)
PIR_GRAPHS = [name for name in GRAPHS if name.endswith("_pir")]
MODELS = sorted(path.name for path in SHARED.glob("models/*"))

RUN_ON_OPENVINO = """
import sys, numpy, openvino
folder = sys.argv[1]
model = openvino.Core().compile_model(f"{folder}/model.pdmodel", "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
numpy.savez(f"{folder}/outputs.npz", *model(dict(numpy.load(f"{folder}/feed.npz"))).values())
"""
RUN_THROUGH_ONNX = """
import os, sys, zlib
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import numpy, onnxruntime, paddle2onnx
folder = sys.argv[1]
model = paddle2onnx.export(f"{folder}/model.pdmodel", f"{folder}/model.pdiparams", opset_version=16, verbose=False)
outputs = onnxruntime.InferenceSession(model).run(None, dict(numpy.load(f"{folder}/feed.npz")))
numpy.savez(f"{folder}/outputs.npz", *outputs)
"""
READERS = {"PADDLE_CORE_OPENVINO": RUN_ON_OPENVINO, "PADDLE_CORE_PADDLE2": RUN_THROUGH_ONNX}


def seeded(folder):
    model, rng = pc.load(folder), np.random.default_rng(0)
    seed_weights(model, rng)
    feed = seeded_feed(model, rng)
    if model.origin.format == "pir-json":  # these go to peers that are given no probes
        make_sensitive(model, feed)
    return model, feed


def make_sensitive(model, feed):
    """Strengthens the filters until the output depends on the input by far more than the tolerance."""
    for _ in range(5):
        output, opposite = model.run(feed)[0], model.run({name: -array for name, array in feed.items()})[0]
        if np.abs(output - opposite).max() > 0.02 * np.abs(output).max():
            return
        model.weights.update({name: array * 1.2 for name, array in model.weights.items() if array.ndim == 4})
    pytest.fail("the output ignores the input")


def on_paddle_2(model, feed, scratch):
    return paddle_outputs(run_on_paddle("PADDLE_CORE_PADDLE2", {"saved": (model, feed)}, scratch)["saved"])


@pytest.mark.parametrize("name", GRAPHS)
def test_a_graph_with_seeded_weights_agrees_with_paddle_2(shared, tmp_path, name):
    interpreter("PADDLE_CORE_PADDLE2")
    model, feed = seeded(shared / "graphs" / name)
    make_comparable(model)
    outputs = model.run(feed)  # before the probes, which prevent some fusions
    fetch_probes(model)
    expected = on_paddle_2(model, feed, tmp_path)
    assert all(output.size and np.isfinite(output).all() for output in expected)
    assert_matches(outputs, expected[: len(outputs)])
    assert_matches(model.run(feed), expected)
    shutil.rmtree(tmp_path)  # some are hundreds of megabytes


@pytest.mark.parametrize("name", PIR_GRAPHS)
def test_a_json_graph_agrees_with_paddle_3(shared, tmp_path, name):
    interpreter("PADDLE_CORE_PADDLE3")
    model, feed = seeded(shared / "graphs" / name)
    model.save(tmp_path / name / "model")
    (tmp_path / name / "model.pdmodel").unlink()
    shutil.copy(model.origin.program_file, tmp_path / name / "model.json")
    folders = run_on_paddle("PADDLE_CORE_PADDLE3", {name: (None, feed)}, tmp_path)
    assert_matches(model.run(feed), paddle_outputs(folders[name]))


@pytest.mark.parametrize("peer", READERS, ids=["OpenVINO", "Paddle2ONNX"])
@pytest.mark.parametrize("name", [*PIR_GRAPHS, *(name for name in MODELS if "_pir" in name)])
def test_another_tool_runs_a_converted_model(shared, tmp_path, name, peer):
    python = interpreter(peer)
    if name in MODELS:
        model = pc.load(shared / "models" / name)
        feed = dict(
            zip(model.feed_names, numbered(dict(np.load(shared / "models" / name / "io.npz")), "in"), strict=True)
        )
    else:
        model, feed = seeded(shared / "graphs" / name)
    model.save(tmp_path / "model")
    np.savez(tmp_path / "feed.npz", **feed)
    subprocess.run([python, "-c", READERS[peer], tmp_path], check=True)
    assert_matches(paddle_outputs(tmp_path), model.run(feed))


@pytest.mark.parametrize("name", MODELS)
def test_a_saved_model_gives_its_recorded_outputs_on_paddle_2(shared, tmp_path, name):
    interpreter("PADDLE_CORE_PADDLE2")
    folder = shared / "models" / name
    model, arrays = pc.load(folder), dict(np.load(folder / "io.npz"))
    feed = {
        feed_name: DenseTensor(arrays[f"in{index}"], lod=numbered(arrays, f"in{index}_lod"))
        for index, feed_name in enumerate(model.feed_names)
    }
    factor = json.loads((folder / "meta.json").read_text("utf-8")).get("tolerance_factor", 1)
    assert_matches(on_paddle_2(model, feed, tmp_path), numbered(arrays, "out"), factor)
