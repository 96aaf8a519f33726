"""Paddle's exports give Paddle's results here, and what is converted from them gives them on Paddle 2.6.2.

PADDLE_CORE_EXPORTS names the cache that export.py filled, and PADDLE_CORE_PADDLE2 a Python with Paddle 2.6.2.
"""

import os
from pathlib import Path

import numpy as np
import pytest

import paddle_core as pc
from tests.formats.support import assert_matches, numbered

from .peers import paddle_outputs, run_on_paddle

CACHE = os.environ.get("PADDLE_CORE_EXPORTS")
CASES = sorted(f"{path.parts[-3]}/{path.parts[-2]}" for path in Path(CACHE).glob("paddle?/*/io.npz")) if CACHE else []

pytestmark = pytest.mark.skipif(not CACHE, reason="PADDLE_CORE_EXPORTS names no folder of exports")


def open_case(case):
    model, arrays = pc.load(Path(CACHE, case)), dict(np.load(Path(CACHE, case, "io.npz")))
    return model, {name: arrays[name] for name in model.feed_names}, numbered(arrays, "out")


@pytest.fixture(scope="module")
def converted(request, tmp_path_factory):
    """A folder for each selected case, with what Paddle 2.6.2 made of its conversion."""
    items = [item for item in request.session.items if "converted" in item.fixturenames]
    jobs = {case: open_case(case)[:2] for case in (item.callspec.params["case"] for item in items)}
    return run_on_paddle("PADDLE_CORE_PADDLE2", jobs, tmp_path_factory.mktemp("converted"))


def test_both_paddles_filled_the_cache():
    assert {"paddle2/vision_resnet", "paddle3/vision_resnet"} <= set(CASES)


@pytest.mark.parametrize("case", CASES)
def test_an_export_matches_paddle(case):
    model, feed, expected = open_case(case)
    assert_matches(model.run(feed), expected)


@pytest.mark.parametrize("case", [case for case in CASES if case.startswith("paddle3")])
def test_a_conversion_matches_on_paddle_2(converted, case):
    assert_matches(paddle_outputs(converted[case]), open_case(case)[2])
