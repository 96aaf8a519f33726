"""The manual's examples run, its links lead somewhere, and its generated table is current."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys

import pytest

import paddle_core as pc
from paddle_core.cli import digits
from paddle_core.cli.main import main
from tests.manual import PROJECT, code_of

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
# Each page's Python runs as one script, in a folder where "model" is the demo's model.
RUN_HERE = ["README.md", "docs/precision.md", "docs/static-api.md"] + [
    f"docs/{name}.md" for name in ("python-api", "running", "limits", "training", "programs", "speed", "adding-an-op")
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pc.load(digits.MODEL).save("model")
    return tmp_path


@pytest.mark.parametrize("page", RUN_HERE)
def test_python_examples_run(page, folder):
    code = code_of(page)
    assert code
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_surgery_example_runs(shared, folder):
    shutil.copytree(shared / "models/blazeface_v2", folder / "blazeface_v2", copy_function=shutil.copyfile)
    exec(code_of("docs/surgery.md"), {})
    assert pc.load("out/blazeface_no_nms").fetch_names == ["boxes", "scores"]


def test_the_script_that_made_the_demo_trains_a_reader():
    script = runpy.run_path(str(PROJECT / "examples/train_demo.py"))
    try:
        assert script["accuracy"](script["train"](steps=120), 500) > 0.5
    finally:
        pc.seed()


@pytest.mark.parametrize("page", ["README.md", "docs/cli.md"])
def test_command_examples_run(page, folder):
    lines = [line for line in code_of(page, "sh").splitlines() if line.startswith("paddle-core ")]
    assert lines
    for line in lines:
        assert main(shlex.split(line, comments=True)[1:]) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), flags=re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], name


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert not [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme]


def test_the_onnx_examples_run(folder):
    pytest.importorskip("onnx")
    pytest.importorskip("onnxruntime")
    exec(code_of("docs/onnx.md"), {})
    assert main(shlex.split(code_of("docs/onnx.md", "sh"))[1:]) == 0
    assert sorted(path.name for path in folder.rglob("*.onnx")) == ["model.onnx", "model.onnx", "older.onnx"]


def test_the_op_table_is_current():
    pytest.importorskip("onnx")
    table = runpy.run_path(str(PROJECT / "docs" / "make_op_table.py"))
    assert table["page"]() == table["PAGE"].read_text("utf-8"), "run python docs/make_op_table.py"
