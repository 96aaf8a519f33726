import pickle
import re
import subprocess
import sys

import pytest

from tests.manual import code_of

from .support import WEIGHTS, dense_pir, params_bytes, write


@pytest.mark.parametrize("page", ["formats.md", "inference.md"])
def test_the_examples_print_what_they_say(tmp_path, page):
    files = {
        "inference.json": dense_pir().dumps(),
        "inference.pdiparams": params_bytes(),
        "checkpoint.pdparams": pickle.dumps(WEIGHTS),
    }
    write(tmp_path / "exported", files)
    code = code_of(f"docs/{page}")
    script = f"import sys; sys.path[:0] = {sys.path!r}\n{code}"  # a new process, since an example replaces `paddle`
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, stdout=subprocess.PIPE, text=True, check=True)
    assert result.stdout.splitlines() == re.findall(r"^print\(.*  # (.*)$", code, re.M)
