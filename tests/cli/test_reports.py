import json
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F
from paddle_core.cli import digits

HOSTILE = 'a"];\\N<b>&amp;\x1b[31m\n'


def saved(model, name):
    model.save(name)
    return name


def loop_model():
    program = F.Program()
    with F.program_guard(program):
        x = F.data("x", [2], "float32")
        _, y = F.while_loop(
            lambda i, _: i < 3,
            lambda i, h: [i + 1, F.cond(i < 1, lambda: F.tanh(h), lambda: h * x)],
            [F.zeros([1], "int64"), x],
        )
    return pc.Model(program).extract(inputs=["x"], outputs=[y.name])


def test_inspect(cli):
    report = json.loads(cli("inspect MODEL --json").out)
    assert report["format"] == "pdmodel" and report["ops"]["conv2d"] == 2 and not report["unsupported_ops"]
    assert report["inputs"] == [{"name": "picture", "dtype": "float32", "shape": [-1, 1, 9, 8], "lod_level": 0}]
    assert report["weights"]["bytes"] == 4 * (16 * 10 + 32 * 401 + 10 * 33)
    brief, full = cli("inspect MODEL").out, cli("inspect MODEL --full").out
    assert "picture  float32  [?, 1, 9, 8]" in brief and full.startswith(brief) and "Filter" in full


def test_check_passes_a_good_model(cli):
    assert cli("check MODEL") == (0, "ok\n", "")
    assert cli("check", saved(loop_model(), "loop")) == (0, "ok\n", "")


def test_check_and_inspect_name_what_is_wrong(cli):
    model = pc.load(digits.MODEL)
    name = next(iter(model.weights))
    model.weights[name] = model.weights[name] * np.nan
    block = model.program.desc.block(0)
    next(op for op in block.all_ops() if op.type() == "softmax").set_type("hardmax")
    block._remove_op(1, 2)
    saved(model, "broken")
    status, out, _ = cli("check broken")
    assert status == 1 and "'hardmax' is not supported" in out and "nothing computes" in out
    assert "Unsupported  hardmax" in cli("inspect broken").out


def test_check_finds_bad_weights(cli):
    model = pc.load(digits.MODEL)
    name = next(iter(model.weights))
    model.weights[name] = model.weights[name] * np.nan
    assert f"weight {name!r} has" in cli("check", saved(model, "bad")).out
    weights = Path("bad.pdiparams")
    weights.write_bytes(weights.read_bytes()[:-3])
    status, out, _ = cli("check bad --json")
    assert status == 1 and "bad.pdiparams" in json.loads(out)["problems"][0]
    weights.unlink()
    assert "missing" in cli("check bad").out


def test_diff_finds_the_first_tensor_that_parts(cli):
    assert cli("diff MODEL MODEL").status == 0
    model = pc.load(digits.MODEL)
    second = [op for op in model.program.global_block().ops if op.type == "conv2d"][1]
    (name,) = second.input("Filter")
    model.weights[name] = model.weights[name] * 2
    status, out, _ = cli("diff --json MODEL", saved(model, "changed"))
    report = json.loads(out)
    assert status == 1 and not report["structure"] and [line.split(":")[0] for line in report["weights"]] == [name]
    assert report["results"]["first_difference"]["name"] == second.output("Output")[0]
    assert "first part at" in cli("diff MODEL changed").out


def test_diff_finds_a_changed_attribute_and_sees_through_a_rename(cli):
    model = pc.load(digits.MODEL).rename({"picture": "image"})
    report = json.loads(cli("diff --json MODEL", saved(model, "renamed")).out)
    assert "picture" in report["structure"][0] and not report["results"]["outputs"]
    model = pc.load(digits.MODEL)
    next(op for op in model.program.global_block().ops if op.type == "pool2d")._set_attr("pooling_type", "avg")
    assert "attribute pooling_type 'max' -> 'avg'" in cli("diff MODEL", saved(model, "average")).out


def test_profile_gives_a_table_and_a_trace(cli):
    status, out, _ = cli("profile --no-optimize --json --trace trace.json", saved(loop_model(), "loop"))
    report = json.loads(out)
    assert status == 0 and {row["type"]: row["calls"] for row in report["types"]}["elementwise_mul"] == 2
    assert 0 < report["peak_bytes"] <= report["peak_bytes_without_eager_deletion"]
    slices = {event["name"]: event for event in json.loads(Path("trace.json").read_text())["traceEvents"]}
    loop, inner = slices["while"], slices["tanh"]
    assert loop["ts"] <= inner["ts"] and inner["ts"] + inner["dur"] <= loop["ts"] + loop["dur"]
    assert "Peak memory" in cli("profile MODEL").out


def test_profile_plots_or_says_what_to_install(cli, monkeypatch):
    pytest.importorskip("matplotlib")
    assert cli("profile MODEL --plot memory.svg").status == 0
    assert "Eager deletion off" in Path("memory.svg").read_text()
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    status, _, err = cli("profile MODEL --plot other.png")
    assert status == 3 and "pip install matplotlib" in err


def test_draw_nests_sub_blocks(cli):
    lines = cli("draw", saved(loop_model(), "loop")).out.splitlines()
    depths = [(len(line) - len(line.lstrip())) // 2 for line in lines if "subgraph cluster" in line]
    assert depths == [1, 2, 2] and any("style=dashed" in line for line in lines)
    assert cli("draw loop --block 1").out.count("subgraph") == 2
    assert cli("draw MODEL --expand").out.count("->") > cli("draw MODEL").out.count("->")
    assert cli("draw loop --block 9").status == 3


def test_draw_says_how_to_get_graphviz(cli, monkeypatch):
    monkeypatch.setenv("PATH", "")
    status, _, err = cli("draw MODEL -o graph.png")
    assert status == 3 and "install graphviz" in err and not Path("graph.png").exists()


def test_names_stay_plain_text_in_the_terminal(cli):
    saved(pc.load(digits.MODEL).rename({"picture": HOSTILE}), "odd")
    for line in (
        "inspect odd --full",
        "inspect odd --json",
        "run odd",
        "run odd --random",
        "diff MODEL odd",
        "draw odd",
    ):
        _, out, err = cli(line)
        assert "<b>" in out + err and "\x1b" not in out + err


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_names_stay_plain_text_in_svg(cli):
    saved(pc.load(digits.MODEL).rename({"picture": HOSTILE}), "odd")
    assert cli("draw odd -o graph.svg").status == 0
    texts = [text.text for text in ElementTree.parse("graph.svg").iter("{http://www.w3.org/2000/svg}text")]
    assert 'a"];\\N<b>&amp;\\x1b[31m\\n' in texts
