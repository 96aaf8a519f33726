import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest


def test_the_demo_reads_every_digit(cli):
    status, out, _ = cli("demo 0123456789")
    assert status == 0 and out.endswith("Drawn 0123456789, read 0123456789: correct\n")


def test_python_m_runs_the_command():
    done = subprocess.run([sys.executable, "-m", "paddle_core", "demo"], capture_output=True, text=True, check=True)
    assert "correct" in done.stdout and not done.stderr


@pytest.mark.parametrize("source", ["picture=x.npy", "x.npy", "all.npz", "picture=all.npz"])
def test_results_are_saved_by_name(cli, pictures, source):
    np.savez("all.npz", picture=pictures, other=np.zeros(1))
    status, out, err = cli(f"run MODEL --input {source} -o out.npz")
    assert status == 0 and out.startswith("chances  float32  [3, 10]") and err == "wrote 'out.npz'\n"
    with np.load("out.npz") as saved:
        assert saved["chances"].argmax(axis=1).tolist() == [3, 1, 4]


def test_nothing_is_overwritten_without_force(cli, pictures):
    Path("out.npy").write_text("precious")
    status, _, err = cli("run MODEL -i x.npy -o out.npy")
    assert status == 3 and "--force" in err and Path("out.npy").read_text() == "precious"
    assert cli("run MODEL -i x.npy -o out.npy --force").status == 0 and np.load("out.npy").shape == (3, 10)


@pytest.mark.parametrize("source", ["in", "picture=in/*.npy", "picture=in/a.npy in/b.npy in/c.npy"])
def test_many_inputs_give_a_file_each(cli, pictures, source):
    Path("in").mkdir()
    for name, picture in zip("abc", pictures, strict=True):
        np.save(f"in/{name}.npy", picture[None])
    status, out, _ = cli(f"run MODEL -o out --json -i {source}")
    assert status == 0 and [run["input"] for run in json.loads(out)["runs"]] == ["a", "b", "c"]
    assert [np.load(f"out/{name}.npz")["chances"].argmax() for name in "abc"] == [3, 1, 4]


def test_a_terminal_gets_a_progress_bar_or_the_line_that_installs_one(cli, monkeypatch):
    pytest.importorskip("tqdm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "3/3" in cli("run MODEL --random --count 3").err
    monkeypatch.setitem(sys.modules, "tqdm", None)
    status, _, err = cli("run MODEL --random --count 3")
    assert status == 0 and "pip install tqdm" in err


def test_random_inputs_follow_the_seed_and_the_shape(cli):
    first, again, other = (cli(f"run MODEL --json --shape picture=2x1x9x8 --seed {seed}").out for seed in (1, 1, 2))
    assert first == again != other and json.loads(first)["runs"][0]["outputs"][0]["shape"] == [2, 10]


def test_json_stays_valid_with_nan(cli, pictures):
    np.save("x.npy", pictures * np.nan)
    report = json.loads(cli("run MODEL -i x.npy --json --fetch picture").out, parse_constant=pytest.fail)
    assert report["runs"][0]["outputs"][0]["max"] == "nan"


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("insect MODEL", 2, "Did you mean 'inspect'?"),
        ("run MODEL --randon", 2, "Did you mean '--random'"),
        ("run MODEL --shape picture=big", 2, "such as x=1,3,640,640"),
        ("run MODEL --random --threads 0", 2, "at least 1"),
        ("run nowhere", 3, "nowhere"),
        ("run x.npy", 3, "x.npy"),
        ("run MODEL", 3, "--input picture=FILE.npy"),
        ("run MODEL -i pictur=x.npy", 3, "Did you mean 'picture'?"),
        ("run MODEL -i picture=none.npy", 3, "'none.npy' does not exist"),
        ("run MODEL -i text.npy", 3, "'text.npy' is not a whole .npy"),
        ("run MODEL -i cut.npy", 3, "'cut.npy' is not a whole .npy"),
        ("run MODEL -i pickle.npy", 3, "'pickle.npy' is not a whole .npy"),
        ("run MODEL -i other.npz", 3, "but none of ['picture']"),
        ("run MODEL -i x.npy --fetch chance", 3, "Did you mean 'chances'"),
        ("run MODEL -i x.npy --lod picture=0,9", 3, "LoD"),
        ("run MODEL -i x.npy -o x.npy/out.npz", 3, "cannot be written"),
        ("run MODEL --shape picture=1,9,8", 3, "has rank 4"),
        ("run MODEL --shape picture=1,1,-9,8", 3, "cannot make up"),
        ("run MODEL --shape picture=1,2,9,8", 3, "op 'conv2d'"),
        ("run MODEL --random --count 2 -o one.npz", 3, "need a folder"),
        ("demo 12a", 3, "digits 0 to 9"),
    ],
)
def test_a_mistake_gets_a_message(cli, pictures, line, status, message):
    Path("text.npy").write_text("1,2,3")
    Path("cut.npy").write_bytes(Path("x.npy").read_bytes()[:-9])
    np.save("pickle.npy", np.array([{}], object))
    np.savez("other.npz", a=pictures, b=pictures)
    outcome = cli(line)
    assert (outcome.status, outcome.out) == (status, "") and message in outcome.err
