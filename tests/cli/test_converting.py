"""convert, to ONNX."""

import os

import pytest

import paddle_core as pc
from paddle_core.cli import digits
from tests.export.exported import onnx


@pytest.mark.parametrize(("words", "path"), [("m.onnx", "m.onnx"), ("-o out/ --format onnx", "out/inference.onnx")])
def test_the_suffix_or_the_option_picks_onnx(cli, words, path):
    outcome = cli(f"convert MODEL {words} --opset 15")
    assert outcome.status == 0 and f"wrote '{os.path.normpath(path)}'" in outcome.err
    assert onnx.load(path).opset_import[0].version == 15
    assert cli(f"convert MODEL {words}").status == 3 and cli(f"convert MODEL {words} --force").status == 0


def test_an_edit_is_written_as_onnx_too(cli):
    assert cli("reshape MODEL m.onnx --shape picture=3,1,9,8").status == 0
    assert onnx.load("m.onnx").graph.input[0].type.tensor_type.shape.dim[0].dim_value == 3


@pytest.mark.parametrize("inputs", ["", "--input x.npy", "--shape picture=5,1,9,8"])
def test_verify_runs_both(cli, pictures, inputs):
    outcome = cli(f"convert MODEL m.onnx --verify {inputs}")
    assert outcome.status == 0 and "gives the same results" in outcome.out


@pytest.mark.parametrize("is_large", [False, True])
def test_verify_names_the_first_tensor_that_differs(cli, monkeypatch, is_large):
    from paddle_core.export.table import OpMapping, mappings

    monkeypatch.setitem(mappings(), "relu", OpMapping(lambda b, x: b.op("Abs", x), frozenset()))
    if is_large:
        monkeypatch.setattr("paddle_core.export.files._MOST_INLINE_BYTES", 0)
    outcome = cli("convert MODEL m.onnx --verify")
    (first,) = next(op for op in pc.load(digits.MODEL).program.global_block().ops if op.type == "relu").output("Out")
    assert outcome.status == 1 and f"first part at {first}, from relu" in outcome.out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("m --verify", "--verify is for ONNX"),
        ("m.onnx --shape picture=1,1,9,8", "inputs are for --verify"),
        ("m.onnx --verify --input absent.npy", "does not exist"),
        ("m --format caffe", "it can be"),
    ],
)
def test_mistakes_are_found_before_anything_is_written(cli, words, message):
    outcome = cli(f"convert MODEL {words}")
    assert outcome.status > 1 and message in outcome.err and not os.listdir()
