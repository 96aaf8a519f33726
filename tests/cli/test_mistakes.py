"""Options that contradict each other or would do nothing are refused, never ignored."""

import os

import pytest

import paddle_core as pc
from paddle_core import framework as F
from paddle_core.cli import digits


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run MODEL -i ~no-such-user/x.npy", "does not exist"),
        ("run MODEL -i picture=", "needs a file"),
        ("run MODEL -i x.npy -i picture=x.npy", "'picture' is given twice"),
        ("run MODEL -i x.npy --count 3", "--count"),
        ("run MODEL -i x.npy --shape picture=1,1,9,8", "a file gives it"),
        ("run MODEL --shape pool2d_0.tmp_0=1", "inputs are ['picture']"),
        ("run MODEL -i x.npy --lod picture=0,9", "does not fit input 'picture'"),
        ("run MODEL -i x.npy --lod pool2d_0.tmp_0=0,3", "not among the inputs"),
        ("run MODEL -i x.npy --output=", "path is empty"),
        ("draw MODEL --output=", "path is empty"),
        ("rename MODEL out --name picture=a picture=b", "'picture' twice"),
        ("reshape MODEL out --shape picture=1,1,9,8 --shape picture=2,1,9,8", "'picture' twice"),
        ("profile MODEL --trace t.png --plot ./t.png", "both write"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(cli, pictures, line, cause):
    outcome = cli(line)
    assert outcome.status in (2, 3) and cause in outcome.err
    assert not outcome.out and os.listdir() == ["x.npy"]


def test_an_output_that_is_no_tensor_is_mentioned(cli):
    program = pc.Program()
    with F.program_guard(program):
        x = F.data("x", [1])
        y = F.while_loop(lambda value: value < 2, lambda value: [value + 1], [x])[0]
    pc.Model(program, pc.Scope()).extract(["x"], [y.name]).save("m")
    (loop,) = [op for op in pc.load("m").program.global_block().ops if op.type == "while"]
    assert "holds no dense tensor" in cli("run m --random --fetch", *loop.output("StepScopes")).err


def test_diff_sees_through_the_type_that_an_attribute_is_stored_as(cli, tmp_path):
    model = pc.load(digits.MODEL)
    conv = next(op for op in model.program.global_block().ops if op.type == "conv2d")
    conv.desc._set_int32s_attr("groups", [1])
    (tmp_path / "old.pdmodel").write_bytes(model.program.serialize_to_string())
    assert "Structure: same" in cli("diff MODEL old.pdmodel").out
    assert "Weights: not compared" in cli("diff old.pdmodel old.pdmodel").out
