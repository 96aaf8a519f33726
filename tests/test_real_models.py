"""Real models give Paddle's results, however they are run."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import core
from paddle_core.kernels import cpu
from tests.conftest import SHARED
from tests.formats.support import assert_matches, numbered
from tests.kernels.settings import running_on

MODELS = sorted(path.parent.name for path in SHARED.glob("models/*/meta.json")) or ["absent"]
SHARED_BY_THREADS = [
    *("ocr_v4_det", "ocr_v4_rec", "ocr_v4_cls", "ocr_cls_v2", "ocr_det_v3", "humanseg_v2_lite"),
    *("ocr_rec_crnn_french", "blazeface_v2", "lac_seg_gru_crf", "slanet_ch_randw"),
]


def in_fixed_order(detections):
    """By label and then by box: scores may be too close to order by."""
    return detections[np.lexsort(np.delete(detections, 1, axis=1).round(2).T[::-1])]


class Recorded:
    """A model, with inputs and Paddle's outputs for them."""

    def __init__(self, folder):
        self.meta = json.loads((folder / "meta.json").read_text())
        self.model = pc.load(folder)
        with np.load(folder / "io.npz") as arrays:
            self.expected = numbered(arrays, "out")
            self.feed = {}
            for index, name in enumerate(self.meta["feed_names"]):
                data, lod = arrays[f"in{index}"], [level.tolist() for level in numbered(arrays, f"in{index}_lod")]
                self.feed[name] = core.DenseTensor(data, lod=lod) if lod else data

    def run_on(self, executor):
        model = self.model
        return executor.run(model.program, feed=self.feed, fetch_list=model.fetch_names, scope=model.scope)

    def check(self, outputs):
        expected = self.expected
        if self.meta.get("unordered_rows"):
            outputs, expected = (
                [in_fixed_order(a) if a.ndim == 2 else a for a in side] for side in (outputs, expected)
            )
        assert_matches(outputs, expected, self.meta.get("tolerance_factor", 1))


@pytest.mark.parametrize("name", MODELS)
def test_model_matches_on_every_instruction_set(shared, name):
    recorded = Recorded(shared / "models" / name)
    assert recorded.model.feed_names == recorded.meta["feed_names"]
    assert len(recorded.model.fetch_names) == len(recorded.meta["fetch_names"])
    for isa in cpu.available_isas():
        for threads in (1, 3):
            with running_on(isa, threads):
                recorded.check(recorded.model.run(recorded.feed))


@pytest.mark.parametrize("name", MODELS)
def test_model_matches_without_deletion_or_optimisation(shared, name):
    recorded = Recorded(shared / "models" / name)
    for eager_deletion, optimize in ((False, True), (True, False), (False, False)):
        recorded.check(recorded.run_on(pc.Executor(eager_deletion=eager_deletion, optimize=optimize)))


@pytest.mark.parametrize("name", SHARED_BY_THREADS)
def test_model_matches_when_two_threads_share_it(shared, name):
    recorded = Recorded(shared / "models" / name)
    with ThreadPoolExecutor(2) as threads:
        for outputs in threads.map(recorded.model.run, [recorded.feed] * 4):
            recorded.check(outputs)
