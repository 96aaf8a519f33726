"""Options work before, between and after the operands."""

import pytest

import paddle_core as pc
from paddle_core.cli import digits


@pytest.mark.parametrize(
    "line",
    [
        "run --input x.npy MODEL",
        "run --input picture=x.npy MODEL --fetch chances",
        "run --fetch chances MODEL -i x.npy",
        "run -i x.npy --fetch chances MODEL",
        "run --input=x.npy -- MODEL",
    ],
)
def test_the_model_may_follow_a_list(cli, pictures, line):
    assert cli(line) == cli("run MODEL -i x.npy")


@pytest.mark.parametrize(
    "line",
    [
        "rename --name picture=a chances=b MODEL out",
        "rename MODEL --name picture=a chances=b out",
        "rename --name picture=a MODEL --name chances=b -f out",
        "rename -o out --name picture=a chances=b MODEL",
    ],
)
def test_an_edit_finds_its_model_and_its_target(cli, line):
    assert cli(line).status == 0
    assert (pc.load("out").feed_names, pc.load("out").fetch_names) == (["a"], ["b"])


@pytest.mark.parametrize(
    "line",
    ["extract --outputs pool2d_0.tmp_0 chances MODEL out", "extract MODEL --outputs pool2d_0.tmp_0 chances -f out"],
)
def test_a_list_of_names_keeps_its_names(cli, line):
    assert cli(line).status == 0
    assert pc.load("out").fetch_names == ["pool2d_0.tmp_0", "chances"]


@pytest.mark.parametrize("line", ["-i x.npy MODEL other", "MODEL -i x.npy other", "-i x.npy MODEL --seed 1 other"])
def test_diff_keeps_its_models_in_order(cli, pictures, line):
    pc.load(digits.MODEL).rename({"chances": "p"}).save("other")
    assert cli(f"diff {line}") == cli("diff MODEL other -i x.npy")


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("run -i x.npy x.npy", 2, "required: MODEL"),
        ("run -i x.npy modle", 3, "modle"),
        ("diff MODEL -i x.npy", 2, "required: OTHER"),
        ("run MODEL MODEL --random", 2, "unexpected"),
        ("extract MODEL --outputs chances out", 3, "-o OUT"),
    ],
)
def test_a_missing_operand_is_not_guessed(cli, pictures, line, status, cause):
    outcome = cli(line)
    assert outcome.status == status and cause in outcome.err
