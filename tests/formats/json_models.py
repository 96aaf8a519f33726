"""Small models for the JSON writer, each with a feed. The same ones are read back here, and run on Paddle 3."""

from dataclasses import replace
from functools import cache

import numpy as np

import paddle_core as pc
from paddle_core.core.vartype import VarType
from paddle_core.surgery.parts import set_interface
from tests.graph.random_models import SHAPE, random_model
from tests.ops.case import Rows, TensorArray, load_family
from tests.ops.harness import on_core
from tests.ops.harness.catalog import expected_outputs, select
from tests.ops.harness.compare import assert_outputs

from .recorded import recorded_arrays, recorded_cases
from .support import numbered


def _is_plain(case):
    return not (case.refused or case.inplace) and all(type(value) is np.ndarray for value in case.feed.values())


@cache
def cases_by_op():
    found = {}
    for parameter in select(_is_plain):
        family, case_id = parameter.values
        found.setdefault(load_family(family)[case_id].op, []).append((family, case_id))
    return found


class OpCase:
    """A case of the op tests, as a model whose outputs are those of its results that are dense tensors."""

    def __init__(self, family, case_id):
        self.name, self.case = f"{family}/{case_id}", replace(load_family(family)[case_id], check_lod=False)
        results = expected_outputs(family, case_id).items()
        self.expected = {name: value for name, value in results if not isinstance(value, Rows | TensorArray | None)}
        self.feed = self.case.feed

    def model(self):
        program = pc.Program(on_core.build(self.case, outputs=self.expected))
        set_interface(program, list(self.feed), list(self.expected))
        return pc.Model(program)

    def check(self, outputs):
        assert_outputs(dict(zip(self.expected, outputs, strict=True)), self.expected, self.case, self.name)


def recorded_export(case):
    """The model, its feed, and Paddle's outputs."""
    files, arrays = recorded_cases()[case], recorded_arrays(case)
    model = pc.loads(files["model.json"], files.get("model.pdiparams"))
    return model, {name: arrays[name] for name in model.feed_names}, numbered(arrays, "out")


def random_forward_models(seeds):
    """With nested loops and branches, arrays, overwritten variables and state."""
    for seed in seeds:
        model, rng = random_model(seed).model, np.random.default_rng(seed)
        if model.program.global_block().var("x").desc.dtype() == VarType.FP32:  # the others have gradients
            yield seed, model, {name: rng.uniform(-1, 1, SHAPE).astype("float32") for name in model.feed_names}
