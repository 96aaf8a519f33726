"""The PyPI package rapidocr-paddle, unchanged, reads the same text on paddle_core as on Paddle 2.6.2.

It must be installed here, where Paddle is not, and in the Python that PADDLE_CORE_PADDLE2 names.
"""

import json
import subprocess
import sys
from importlib.util import find_spec

import pytest

from .peers import interpreter

LINES = ["Paddle models run anywhere", "Invoice 20417 total 356.80", "The quick brown fox"]
# Paddle 2.6.2 fuses attention into an AVX-512 kernel on any CPU, and dies on one that lacks it.
ON_PADDLE = """
import zlib
from paddle import inference
create = inference.create_predictor
inference.create_predictor = lambda config: config.delete_pass("self_attention_fuse_pass") or create(config)
"""
READ = """
import json, sys
from rapidocr_paddle import RapidOCR
print(json.dumps(RapidOCR()(sys.argv[1])[0]))
"""


def read(python, prelude, picture):
    result = subprocess.run([python, "-c", prelude + READ, picture], capture_output=True, text=True, check=True)
    return json.loads(result.stdout.splitlines()[-1])


@pytest.mark.skipif(not find_spec("rapidocr_paddle"), reason="rapidocr-paddle is not installed")
def test_rapidocr_reads_the_same_text(tmp_path):
    from PIL import Image, ImageDraw, ImageFont  # rapidocr-paddle depends on it

    paddle_python, picture = interpreter("PADDLE_CORE_PADDLE2"), Image.new("RGB", (640, 280), "white")
    for row, line in enumerate(LINES):
        ImageDraw.Draw(picture).text((30, 30 + 80 * row), line, "black", ImageFont.load_default(38))
    picture.save(tmp_path / "text.png")
    ours = read(sys.executable, "from paddle_core import inference; inference.install()", tmp_path / "text.png")
    theirs = read(paddle_python, ON_PADDLE, tmp_path / "text.png")
    assert [(box, text) for box, text, _ in ours] == [(box, text) for box, text, _ in theirs]
    assert [score for *_, score in ours] == pytest.approx([score for *_, score in theirs], rel=1e-3)
    assert [text.replace(" ", "") for _, text, _ in ours] == [line.replace(" ", "") for line in LINES]
