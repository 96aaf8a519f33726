"""Paddle 2.6.2's own backward pass of nested loops that share counters and arrays. See record_nested_loops.py."""

import base64
import json
import lzma
from pathlib import Path

import numpy as np
import pytest

import paddle_core as pc
from paddle_core.core.errors import PreconditionError
from tests.training.support import W, X, finite_differences, run, run_every_way

RECORDS = json.loads(lzma.decompress(Path(__file__).with_name("nested_loops.json.xz").read_bytes()))
FEED = {"x": X, "w": W}
INCOMPLETE = {21, 25, 33}  # Paddle left out the gradient ops of some writes


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: record["seed"])
def test_the_gradient_is_the_true_one_also_after_edits(record):
    program, names = pc.Program.parse_from_string(base64.b64decode(record["program"])), record["names"]
    if record["seed"] in INCOMPLETE:
        with pytest.raises(PreconditionError, match="no gradient op for op 'write_to_array'"):
            run(program, FEED, names)
        return
    forward = program.clone(for_test=True)
    true = list(finite_differences(lambda feed: run(forward, feed, [record["loss"]])[0], FEED).values())
    np.testing.assert_allclose(run_every_way(program, FEED, names), true, atol=1e-7)

    model = pc.Model(program).extract(list(FEED), names)
    variables = [var for var in model.program.list_vars() if var.block.idx or var.name.startswith("fill_constant")]
    model = model.rename({var.name: f"new {var.name}" for var in variables if "@GRAD" not in var.name})
    np.testing.assert_allclose(model.simplify().run(FEED), true, atol=1e-7)
