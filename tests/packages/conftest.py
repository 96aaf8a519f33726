"""Runs a package twice, on paddle_core and on Paddle, with its network checks off and its sockets refused."""

import os
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

import pytest

OFFLINE = """
import sys

def refuse_the_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise SystemExit(f"the package tried to reach {arguments}")

sys.addaudithook(refuse_the_network)
"""
ON_PADDLE = """
import os
import zlib  # Paddle 2.6.2 aborts if this comes after it
import paddle

if paddle.__version__.startswith("2."):
    # LAC knows only the old name of this module.
    paddle.fluid = sys.modules["paddle.fluid"] = paddle.base
    sys.modules["paddle.fluid.core"] = paddle.base.core
    # Paddle 2.6.2 fuses attention into an AVX-512 kernel on any CPU, and dies on one that lacks it.
    create = paddle.inference.create_predictor
    paddle.inference.create_predictor = lambda config: config.delete_pass("self_attention_fuse_pass") or create(config)
else:
    # Paddle 3.3.1 fails on these models with oneDNN, which PaddleOCR turns on by default.
    os.environ["PADDLE_PDX_ENABLE_MKLDNN_BYDEFAULT"] = "0"
"""
NO_CHECKS = {"NO_ALBUMENTATIONS_UPDATE": "1", "PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK": "1", "HF_HUB_OFFLINE": "1"}


@pytest.fixture
def on_both(tmp_path):
    """Gives all that a command printed: under `paddle-core exec`, then with Paddle on its path."""
    if "PADDLE_CORE_PADDLE_PATH" not in os.environ:
        pytest.skip("PADDLE_CORE_PADDLE_PATH names no folder that holds Paddle")
    assert find_spec("paddle") is None, "Paddle must not be installed here"

    def run(engine, words, stdin, prelude, *path):
        home = tmp_path / engine
        home.mkdir(exist_ok=True)
        (home / "sitecustomize.py").write_text(OFFLINE + prelude)
        path = os.pathsep.join(filter(None, [str(home), *path, os.environ.get("PYTHONPATH")]))
        environment = os.environ | NO_CHECKS | {"HOME": str(home), "PYTHONPATH": path, "PYTHONUTF8": "1"}
        done = subprocess.run(words, input=stdin, env=environment, cwd=home, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, f"on {engine}: {done.stderr[-3000:]}"
        return done.stdout + done.stderr

    def compare(command, *arguments, stdin=""):
        words = [Path(sysconfig.get_path("scripts"), command), *arguments]
        ours = run("paddle_core", [sys.executable, "-m", "paddle_core", "exec", *words], stdin, "")
        return ours, run("Paddle", words, stdin, ON_PADDLE, os.environ["PADDLE_CORE_PADDLE_PATH"])

    return compare
