import pickle
import re
import subprocess
import sys
from pathlib import Path

import pytest

from .support import WEIGHTS, dense_pir, params_bytes, write

DOCS = Path(__file__).resolve().parents[2] / "docs"


@pytest.mark.parametrize("page", ["formats.md", "inference.md"])
def test_the_examples_print_what_they_say(tmp_path, page):
    files = {
        "inference.json": dense_pir().dumps(),
        "inference.pdiparams": params_bytes(),
        "checkpoint.pdparams": pickle.dumps(WEIGHTS),
    }
    write(tmp_path / "exported", files)
    code = "".join(re.findall(r"^```python\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.S | re.M))
    script = f"import sys; sys.path[:0] = {sys.path!r}\n{code}"  # a new process, since an example replaces `paddle`
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, stdout=subprocess.PIPE, text=True, check=True)
    assert result.stdout.splitlines() == re.findall(r"^print\(.*  # (.*)$", code, re.M)
