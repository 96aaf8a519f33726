"""Whatever a model or an input folder holds, the results are whole and the terminal is safe."""

import json
from pathlib import Path

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F
from paddle_core.cli import digits
from tests.systems import needs_links, needs_modes

ESCAPE = "\x1b[31m\x07"


def save(path, network, dtype="float32"):
    """A model of one input `x`, whose outputs are the variables that `network` returns by name."""
    program = pc.Program()
    with F.program_guard(program):
        outputs = network(F.data("x", [2], dtype))
    model = pc.Model(program, pc.Scope()).extract(["x"], [each.name for each in outputs.values()])
    model.rename(dict(zip(model.fetch_names, outputs, strict=True))).save(path)


def printing(x):
    shown = x.block.create_var(name=f"shown{ESCAPE}")
    x.block.append_op("print", {"In": x}, {"Out": shown}, {"message": f"hello{ESCAPE}"})
    return {f"y{ESCAPE}": F.relu(shown)}


@pytest.mark.parametrize("line", ["run m --random", "profile m", "diff m m"])
def test_a_print_op_is_a_message(cli, line):
    save("m", printing)
    outcome = cli(f"{line} --json")
    assert json.loads(outcome.out) and "hello\\x1b[31m\\x07" in outcome.err


@pytest.mark.parametrize(
    "line", ["run m --random", "profile m", "diff m MODEL", "inspect m --full", "check m", "draw m", "simplify m out"]
)
def test_no_text_of_a_model_reaches_the_terminal_raw(cli, line):
    save("m", printing)
    outcome = cli(line)
    assert outcome.out and (outcome.out + outcome.err).replace("\n", "").isprintable()


@pytest.mark.parametrize(
    "names", [("y.npy", "y", "y.npy_"), ("a\0b", "a\0c", "a\\x00b"), ("caf\udce9", "file"), ("n" * 70000, "n" * 70001)]
)
def test_every_output_survives_in_an_archive(cli, names):
    save("m", lambda x: {name: F.scale(x, 0.0, float(k)) for k, name in enumerate(names)})
    outcome = cli("run m --random -o out.npz")
    with np.load("out.npz") as archive:
        assert [archive[key][0] for key in archive.files] == list(range(len(names)))
        assert all(key in names or f"saved as '{key}'" in outcome.err for key in archive.files)


def test_hidden_files_and_folders_among_the_inputs_are_skipped(cli, pictures):
    Path("in/folder.npy").mkdir(parents=True)
    Path("x.npy").rename("in/x.NPY")
    Path("in/._x.npy").write_bytes(b"\0\5\26\7")
    assert [run["input"] for run in json.loads(cli("run MODEL -i in --json").out)["runs"]] == ["x"]


def test_bfloat16_is_made_up_and_reported_as_numbers(cli):
    save("m", lambda x: {"y": F.scale(x, 0.0, -1.5)}, "bfloat16")
    (output,) = json.loads(cli("run m --random --json").out)["runs"][0]["outputs"]
    assert (output["dtype"], output["values"]) == ("bfloat16", [-1.5, -1.5])


def test_diff_looks_at_every_input_file(cli):
    save("a", lambda x: {"y": F.relu(x)})
    save("b", lambda x: {"y": F.abs(x)})
    np.save("positive.npy", np.float32([1, 2]))
    np.save("negative.npy", np.float32([1, -2]))
    results = json.loads(cli("diff a b -i positive.npy negative.npy --json").out)["results"]
    assert results["input"] == "negative" and "y" in results["outputs"]
    assert "one run" in cli("profile a -i positive.npy negative.npy").err


def test_diff_sees_an_attribute_that_keeps_a_model_from_running(cli):
    model = pc.load(digits.MODEL)
    conv = next(op for op in model.program.global_block().ops if op.type == "conv2d")
    conv.desc._set_attr("fuse_relu_before_depthwise_conv", True)
    Path("fused.pdmodel").write_bytes(model.program.serialize_to_string())
    Path("fused.pdiparams").write_bytes(Path(digits.MODEL).with_suffix(".pdiparams").read_bytes())
    outcome = cli("diff MODEL fused")
    assert outcome.status == 1 and "fuse_relu_before_depthwise_conv" in outcome.out


@needs_links
@needs_modes
def test_a_result_is_written_through_a_link_and_keeps_its_mode(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("private.npy").touch(0o600)
    Path("link.npy").symlink_to("private.npy")
    assert "--force" in cli("run MODEL --random --output=~/link.npy").err
    assert cli("run MODEL --random --force --output=~/link.npy").status == 0
    assert Path("link.npy").is_symlink() and np.load("private.npy").shape == (1, 10)
    assert Path("private.npy").stat().st_mode & 0o777 == 0o600
