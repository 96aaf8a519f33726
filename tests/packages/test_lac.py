"""LAC, which is written for Paddle 1's predictor, analyses Chinese as it does on Paddle."""

import re
from importlib.util import find_spec

import pytest

pytestmark = pytest.mark.skipif(not find_spec("LAC"), reason="LAC is not installed")

SENTENCES = ["今天上午我们在北京大学图书馆看书", "这个模型不需要安装框架也能运行", "好"]


def test_each_mode_from_python(on_both):
    script = f"from LAC import LAC\nfor mode in 'seg', 'lac', 'rank': print('>', LAC(mode=mode).run({SENTENCES}))"
    ours, theirs = (re.findall("^> .*", output, re.M) for output in on_both("python", "-c", script))
    assert ours == theirs
    assert len(ours) == 3
    assert all("'模型'" in answer for answer in ours)


def test_the_command(on_both):
    ours, theirs = (re.findall(r"[一-鿿]+/\w+", output) for output in on_both("lac", stdin="\n".join(SENTENCES)))
    assert ours == theirs
    assert "模型/n" in ours
