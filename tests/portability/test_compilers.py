import os
import subprocess
import sys

import pytest

from tests.imports import ROOT


def test_a_build_with_an_unfit_compiler_says_which_to_use(tmp_path):
    pytest.importorskip("setuptools", "77")
    command = [sys.executable, "setup.py", "--quiet", "build_ext", "--build-lib", tmp_path, "--build-temp", tmp_path]
    environment = os.environ | {"CC": "no-such-cc", "DIST_EXTRA_CONFIG": ""}  # which may choose a compiler too
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert "This compiler will not do" in done.stderr and "Clang" in done.stderr
