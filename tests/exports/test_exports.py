"""Paddle's exports give Paddle's results here, and what is converted from them gives them on Paddle 2.6.2.

PADDLE_CORE_EXPORTS names the cache that export.py filled, and PADDLE_CORE_PADDLE2 a Python with Paddle 2.6.2.
"""

import json
import os
from pathlib import Path

import numpy as np
import pytest

import paddle_core as pc
from paddle_core.core.errors import UnsupportedError
from tests.formats.support import assert_matches, numbered

from .manifest import MODULES, faults
from .peers import paddle_outputs, run_on_paddle

CACHE = os.environ.get("PADDLE_CORE_EXPORTS")
MANIFESTS = {
    paddle: {path.stem: json.loads(path.read_text()) for path in Path(CACHE, paddle).glob("*.json")}
    for paddle in (("paddle2", "paddle3") if CACHE else ())
}
CASES = [
    f"{paddle}/{name}"
    for paddle, manifests in MANIFESTS.items()
    for manifest in manifests.values()
    for name in manifest["cases"]
]
JSON_CASES = [case for case in CASES if case.startswith("paddle3")]
NO_LEGACY_FORM = {
    f"paddle3/{name}"
    for name in (
        *("antialias", "bare_bits", "bare_views", "linalg_lu", "linalg_rank", "rare_draws"),
        *("rare_pools", "resize_in_3_3", "special_functions", "statistics"),
    )
}
# These are saved, but Paddle 2.6.2's predictor cannot show their results on a CPU.
BEYOND_THE_PREDICTOR = {
    f"paddle3/{name}"
    for name in (
        *("bare_stft", "complex_constants", "complex_parts", "framing", "real_fourier"),  # complex outputs
        *("correlation", "margin_cross_entropy"),  # kernels for a GPU only
        *("fake_quantize", "neighbors", "weighted_neighbors"),  # kernels that fail
    )
}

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


@pytest.mark.parametrize("paddle", ["paddle2", "paddle3"])
def test_every_case_was_exported_as_it_now_stands(paddle):
    assert list(faults(MANIFESTS[paddle], MODULES)) == []


@pytest.mark.parametrize("case", CASES)
def test_an_export_matches_paddle(case):
    model, feed, expected = open_case(case)
    assert_matches(model.run(feed), expected)


@pytest.mark.parametrize("case", [case for case in JSON_CASES if case not in NO_LEGACY_FORM | BEYOND_THE_PREDICTOR])
def test_a_conversion_matches_on_paddle_2(converted, case):
    assert_matches(paddle_outputs(converted[case]), open_case(case)[2])


@pytest.mark.parametrize("case", sorted(NO_LEGACY_FORM))
def test_what_paddle_2_cannot_compute_is_not_saved(tmp_path, case):
    with pytest.raises(UnsupportedError, match="has no form for"):
        open_case(case)[0].save(tmp_path / "model")
