"""The JSON that `save` writes gives the same results on the Paddle 3.3.1 that PADDLE_CORE_PADDLE3 names."""

import shutil

import pytest

from paddle_core.core import DenseTensor
from tests.formats.json_models import random_forward_models, recorded_export
from tests.formats.recorded import recorded_cases
from tests.formats.support import assert_matches
from tests.formats.test_json_round_trips import REFUSED_EXPORTS, WITH_A_LOD
from tests.test_real_models import MODELS, Recorded

from .peers import interpreter, paddle_outputs, run_on_paddle
from .seeding import fetch_probes, make_comparable
from .test_exports import BEYOND_THE_PREDICTOR
from .test_real_graphs import GRAPHS, seeded

PADDLE = "PADDLE_CORE_PADDLE3"
REFUSED_GRAPHS = ("yolov3_sketch",)  # whose regions have a LoD


def on_paddle_3(jobs, scratch):
    folders = run_on_paddle(PADDLE, jobs, scratch, "json")
    return {name: paddle_outputs(folder) for name, folder in folders.items()}


def test_real_models(shared, tmp_path):
    interpreter(PADDLE)
    recordings = {name: Recorded(shared / "models" / name) for name in MODELS if name not in WITH_A_LOD}
    jobs = {name: (recorded.model, recorded.feed) for name, recorded in recordings.items()}
    for name, outputs in on_paddle_3(jobs, tmp_path).items():
        recordings[name].check(outputs)


def test_exports_of_paddle_3(tmp_path):
    interpreter(PADDLE)
    shown = (case for case in recorded_cases() if f"paddle3/{case}" not in BEYOND_THE_PREDICTOR)
    exports = {case: recorded_export(case) for case in shown if case not in REFUSED_EXPORTS}
    for case, outputs in on_paddle_3({case: export[:2] for case, export in exports.items()}, tmp_path).items():
        assert_matches(outputs, exports[case][2])


def test_loops_branches_and_arrays(tmp_path):
    interpreter(PADDLE)
    jobs = {str(seed): (model, feed) for seed, model, feed in random_forward_models(range(200))}
    for name, outputs in on_paddle_3(jobs, tmp_path).items():
        model, feed = jobs[name]
        assert_matches(outputs, model.run(feed))


@pytest.mark.parametrize("name", [name for name in GRAPHS if name not in REFUSED_GRAPHS])
def test_a_graph_with_seeded_weights(shared, tmp_path, name):
    interpreter(PADDLE)
    model, feed = seeded(shared / "graphs" / name)
    if any(isinstance(value, DenseTensor) for value in feed.values()):
        pytest.skip("its inputs have a LoD")
    make_comparable(model)
    fetch_probes(model)
    assert_matches(on_paddle_3({name: (model, feed)}, tmp_path)[name], model.run(feed))
    shutil.rmtree(tmp_path)  # some are hundreds of megabytes
