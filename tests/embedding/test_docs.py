"""Runs the code on the pages about scopes and embedding, as a reader would."""

import re
import shlex
import sys

from tests.manual import blocks_of, code_of

from .building import build_extension, run, run_python


def promised_output(script):
    return re.findall(r"^print\(.*  # (.*)$", script.read_text(), re.M)[0] + "\n"


def test_the_scopes_page(tmp_path):
    code = code_of("docs/scopes.md")
    assert run_python(code + "print(weights.kids())", tmp_path) == "[]\n"


def test_the_embedding_page(tmp_path):
    commands = []
    for language, code in blocks_of("docs/embedding.md"):
        if language == "sh":
            commands += [shlex.split(line)[1:] for line in code.splitlines()]
        else:
            (tmp_path / re.match(r"# (\S+)\n", code)[1]).write_text(code)
    outputs = [run(sys.executable, *arguments, cwd=tmp_path) for arguments in commands]
    assert outputs[-1] == promised_output(tmp_path / "cython_demo.py")

    (tmp_path / "built").mkdir()
    build_extension(tmp_path / "runner.pyx", tmp_path / "built")
    use_runner = """
from numpy_demo import np, pc, program
from built import runner
scope = pc.Scope()
scope.var("x").get_tensor().set(np.float32([0, 100]))
runner.run(pc.prepare(program, ["x"], ["y"]), scope)
print(np.array(scope["y"].get_tensor()))
"""
    assert run_python(use_runner, tmp_path) == promised_output(tmp_path / "numpy_demo.py") * 2

    build_extension(tmp_path / "tensors.pyx", tmp_path / "built")
    output = run_python("import sys; sys.path.append('built'); import tensors_demo", tmp_path)
    assert output == promised_output(tmp_path / "numpy_demo.py") + promised_output(tmp_path / "tensors_demo.py")
