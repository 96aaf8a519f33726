"""Where an ONNX model is written, what is refused, and that a refusal leaves every file alone."""

import os

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import export
from paddle_core import framework as F
from paddle_core.cli import digits
from paddle_core.core.errors import (
    InvalidArgumentError,
    MissingFileError,
    NotFoundError,
    UnsupportedError,
    WrongTypeError,
)
from tests.export.exported import Exported, model_of, numbers, onnx, op, session_of, weight
from tests.formats.support import assert_matches

PICTURES = numbers(2, 1, 9, 8)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def reader():
    return pc.load(digits.MODEL)


@pytest.mark.parametrize(
    ("path", "options"), [("m", {"format": "onnx"}), ("m.onnx", {}), ("m.onnx", {"format": "onnx"})]
)
def test_the_format_or_the_suffix_asks_for_onnx(path, options):
    reader().save(path, **options)
    assert os.listdir() == ["m.onnx"]
    assert_matches(session_of("m.onnx").run(None, {"picture": PICTURES}), reader().run([PICTURES]))


@pytest.mark.parametrize("opset", [None, *range(13, 22)])
def test_every_opset_is_written(opset):
    exported = Exported(reader(), opset=opset)
    assert [(each.domain, each.version) for each in exported.proto.opset_import] == [("", opset or 18)]
    exported.check(PICTURES)


@pytest.mark.parametrize(
    ("path", "options", "error", "message"),
    [
        ("m", {"format": "tflite"}, InvalidArgumentError, "it can be 'pdmodel', .*'onnx'"),
        ("m.pdmodel", {"format": "onnx"}, InvalidArgumentError, "ends in .pdmodel, but the format is 'onnx'"),
        ("m", {"opset": 18}, InvalidArgumentError, "opset is for ONNX"),
        ("m.onnx", {"opset": 9}, InvalidArgumentError, "from 13 to 21, not 9"),
        ("m.onnx", {"opset": "18"}, WrongTypeError, "must be an integer"),
    ],
)
def test_bad_options_are_named(path, options, error, message):
    with pytest.raises(error, match=message):
        reader().save(path, **options)
    assert not os.listdir()


def test_saving_changes_neither_the_model_nor_its_paddle_files():
    def contents(model):
        return model.program.desc.serialize_to_string(), [array.tobytes() for array in model.weights.values()]

    reader().save("m")
    model = pc.load("m")
    before = contents(model)
    model.save("m", format="onnx")
    assert contents(model) == before == contents(pc.load("m"))


def test_the_same_model_gives_the_same_bytes(tmp_path):
    reader().save("a.onnx")
    reader().save("b.onnx")
    assert (tmp_path / "a.onnx").read_bytes() == (tmp_path / "b.onnx").read_bytes()


def test_a_model_without_weights_is_refused():
    with pytest.raises(MissingFileError, match="needs the weights"):
        pc.load(digits.MODEL, weights=False).save("m.onnx")


def test_a_missing_package_is_named(monkeypatch):
    monkeypatch.setattr(export, "find_spec", lambda name: None)
    with pytest.raises(NotFoundError, match=r"paddle-core\[onnx\]"):
        reader().save("m.onnx")


def test_large_weights_go_into_a_second_file(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("paddle_core.export.files._MOST_INLINE_BYTES", 2000)
        reader().save("out/m.onnx")
    os.rename("out", "moved")
    assert sorted(os.listdir("moved")) == ["m.onnx", "m.onnx.data"]
    assert os.path.getsize("moved/m.onnx") < os.path.getsize("moved/m.onnx.data")
    onnx.checker.check_model("moved/m.onnx", full_check=True)
    assert_matches(session_of("moved/m.onnx").run(None, {"picture": PICTURES}), reader().run([PICTURES]))
    reader().save("moved/m.onnx")
    assert os.listdir("moved") == ["m.onnx"]


def test_one_error_lists_all_that_cannot_be_expressed(tmp_path):
    def build(x, words, flag):
        words.desc.set_lod_level(1)
        calls = weight([0])
        F.assign(calls + 1, calls)
        attrs = {"score_threshold": 0.1, "nms_top_k": 5, "keep_top_k": 5}
        inner = F.cond(flag, lambda: op("relu", X=x), lambda: x)
        twice = op("tanh", X=op("tanh", X=x))
        return [inner, twice, op("multiclass_nms", attrs=attrs, BBoxes=x, Scores=x), words * calls]

    model = model_of(build, x=[1, 8, 8], words=[-1, 1], flag=([], "bool"))
    for each in (each for block in model.program.blocks for each in block.ops if each.type in ("relu", "tanh")):
        each.desc.set_type(f"my_{each.type}")
    (tmp_path / "m.onnx").write_text("precious")
    with pytest.raises(UnsupportedError) as raised:
        model.save("m.onnx")
    assert str(raised.value).partition("of the model: ")[2].split("; ") == [
        "state that lasts from one run to the next: 'w_0'",
        "input 'words' has a LoD",
        "op 'multiclass_nms' that writes 'multiclass_nms_0': its boxes are polygons",
        "op 'my_relu' that writes 'relu_0': it has no ONNX form",
        "op 'my_tanh' that writes 'tanh_0', and 1 more: it has no ONNX form",
    ]
    assert os.listdir() == ["m.onnx"] and (tmp_path / "m.onnx").read_text() == "precious"


def test_a_training_program_is_written_for_inference():
    model = model_of(lambda x: F.dropout(x * weight([2, 3]), 0.5), x=[2])
    np.testing.assert_array_equal(Exported(model).run(np.ones(2, "float32"))[0], [2, 3])
