"""Paddle 2.6.2 runs what surgery makes of real models, with the same results."""

import json
import random
from math import inf

import numpy as np
import pytest

from paddle_core import core
from tests.formats.support import assert_matches, numbered
from tests.surgery.support import random_cut
from tests.test_real_models import MODELS, Recorded


def save_with_inputs(model, values, prefix):
    model.save(prefix)
    arrays = {}
    for name, value in zip(model.feed_names, values, strict=True):
        arrays[name] = np.array(value)
        arrays[name + ".lod"] = json.dumps(value.lod() if isinstance(value, core.DenseTensor) else [])
    np.savez(f"{prefix}.in.npz", **arrays)


@pytest.mark.parametrize("name", MODELS)
def test_paddle_runs_the_results_of_surgery(run_in_paddle, shared, tmp_path, name):
    recorded = Recorded(shared / "models" / name)
    model, inputs = recorded.model, list(recorded.feed.values())
    cut = random_cut(model, random.Random(name))
    between = model.run(inputs, fetch=cut, return_numpy=False)
    names = dict.fromkeys([*model.feed_names, *model.fetch_names, *cut, *list(model.weights)[:3]])
    variants = {
        "tail": (model.extract(inputs=cut), between),
        "reshaped": (model.reshape({key: np.array(value).shape for key, value in recorded.feed.items()}), inputs),
        "renamed": (model.rename({old: f"new_{index}" for index, old in enumerate(names)}), inputs),
        "simplified": (model.simplify(), inputs),
        "head": (model.extract(outputs=cut), inputs),
    }
    for variant, (changed, values) in variants.items():
        save_with_inputs(changed, values, tmp_path / variant)
    assert run_in_paddle("run_models.py", tmp_path) == {}
    for variant in variants:
        with np.load(tmp_path / f"{variant}.out.npz") as arrays:
            outputs = numbered(arrays, "arr_")
        if variant == "head":
            assert_matches(outputs, [np.array(tensor) for tensor in between], recorded.meta.get("tolerance_factor", 1))
        else:
            recorded.check(outputs)


@pytest.mark.parametrize("name", ["blazeface_v2", "lac_seg_gru_crf", "ocr_v4_cls"])
def test_paddle_runs_quantised_models(run_in_paddle, shared, tmp_path, name):
    recorded = Recorded(shared / "models" / name)
    inputs = [recorded.feed[key] for key in recorded.model.feed_names]
    weights_only, calibrated = (recorded.model.quantize(samples, tolerance=inf) for samples in (None, [inputs]))
    # A level may round the other way in Paddle, and later layers amplify that. So only the start is compared.
    rounding = [op for op in calibrated.program.global_block().ops if op.type == "quantize_linear"]
    start = calibrated.extract(outputs=rounding[1].input("X")) if rounding[1:] else calibrated
    variants = {"weights": weights_only, "start": start, "whole": calibrated}
    for variant, model in variants.items():
        save_with_inputs(model, [recorded.feed[key] for key in model.feed_names], tmp_path / variant)
    assert run_in_paddle("run_models.py", tmp_path) == {}
    for variant in ("weights", "start"):
        model = variants[variant]
        with np.load(tmp_path / f"{variant}.out.npz") as arrays:
            expected = model.run([recorded.feed[key] for key in model.feed_names])
            assert_matches(numbered(arrays, "arr_"), expected, recorded.meta.get("tolerance_factor", 1))
