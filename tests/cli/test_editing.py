from pathlib import Path

import numpy as np
import pytest

import paddle_core as pc
from paddle_core.cli import digits


def test_edits_chain_and_keep_the_result(cli, pictures):
    assert cli("convert MODEL a").status == 0
    assert "[3, 10]" in cli("reshape a -o b.pdmodel --shape picture=3,1,9,8").out
    assert cli("rename b -o folder/ --name picture=image chances=p").status == 0
    assert cli("simplify folder -o d").status == 0
    edited = pc.load("d")
    assert (edited.feed_names, edited.fetch_names) == (["image"], ["p"])
    np.testing.assert_allclose(edited.run([pictures])[0], pc.load(digits.MODEL).run([pictures])[0], atol=1e-6)


def test_head_then_tail_is_the_model(cli, pictures):
    model = pc.load(digits.MODEL)
    (middle,) = next(op for op in model.program.global_block().ops if op.type == "pool2d").output("Out")
    assert cli("extract MODEL -o head --outputs", middle).status == 0
    assert cli("extract MODEL -o tail --inputs", middle).status == 0
    np.testing.assert_allclose(pc.load("tail").run(pc.load("head").run([pictures])), model.run([pictures]), atol=1e-6)


@pytest.mark.parametrize("existing", ["out.pdmodel", "out.pdiparams"])
def test_neither_file_is_overwritten_without_force(cli, existing):
    Path(existing).write_text("precious")
    assert cli("convert MODEL out").status == 3 and [path.name for path in Path().iterdir()] == [existing]
    assert cli("convert MODEL out --force").status == 0 and pc.load("out").feed_names == ["picture"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("convert MODEL", "-o OUT"),
        ("convert MODEL out.onnx --format pdmodel", "ends in .onnx, but the format is"),
        ("extract MODEL out", "--inputs or --outputs"),
        ("extract MODEL out --outputs chance", "Did you mean 'chances'"),
        ("reshape MODEL out --shape pictur=1,1,9,8", "Did you mean 'picture'"),
        ("rename MODEL out --name picture=chances", "chances"),
    ],
)
def test_a_mistake_writes_nothing(cli, line, message):
    status, out, err = cli(line)
    assert (status, out) == (3, "") and message in err and not list(Path().iterdir())


def test_convert_writes_json(cli):
    outcome = cli("convert MODEL -o out/ --format json")
    prefix = Path("out/inference")
    assert outcome.status == 0 and f"wrote '{prefix}.json' and '{prefix}.pdiparams'" in outcome.err
    assert pc.load("out").origin.format == "pir-json"
