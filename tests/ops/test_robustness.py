"""No damage to a case makes an op, its upgrade or its rewrite crash, leak or raise anything but a PaddleCoreError."""

import contextlib
import os
import random
from collections import defaultdict
from itertools import count

import pytest

from paddle_core.core.errors import PaddleCoreError
from paddle_core.core.limits import limits
from paddle_core.core.registry import EMPTY_NAME, find_op
from paddle_core.formats.legacy import for_paddle2
from paddle_core.formats.legacy.conversion import REWRITES
from paddle_core.formats.versions import upgrade
from paddle_core.graph.shapes import infer_op
from tests.ops.case import Case, cotangent, data_of, load_family
from tests.ops.harness import on_core
from tests.ops.harness.catalog import recorded, select
from tests.ops.harness.mutate import mutate, summary
from tests.switches import allow_internal_ops

MUTATIONS = int(os.environ.get("PADDLE_CORE_OP_MUTATIONS", "20"))

CASE_IDS = defaultdict(list)
for parameter in select(lambda case: case.refused is None):
    family_name, case_name = parameter.values
    CASE_IDS[family_name, load_family(family_name)[case_name].op].append(case_name)


def gradient_cases(case, entry):
    """The gradient ops that Paddle emitted for a case, as cases of their own."""
    values = case.feed | entry["outputs"]
    values |= {f"{name}@GRAD": cotangent(name, data_of(values[name])) for name in case.grad_targets}
    for op in entry["backward"]["ops"][1:]:
        inputs = {slot: [values[name] for name in names if name in values] for slot, names in op["inputs"].items()}
        outputs = [f"{slot}*{len(names)}" for slot, names in op["outputs"].items() if set(names) - {EMPTY_NAME}]
        yield Case(op["type"], {slot: items for slot, items in inputs.items() if items}, op["attrs"], " ".join(outputs))


def attempt(rng, case):
    """Says whether the case ran."""
    ran = False
    images = [name for name, value in case.feed.items() if getattr(data_of(value), "ndim", 0) == 4]
    through = {name: "to_channels_last" for name in images if not case.inplace and rng.random() < 0.3}
    with contextlib.suppress(PaddleCoreError):
        on_core.run(on_core.build(case, through), case.feed, case.compared_names)
        ran = True
    with contextlib.suppress(PaddleCoreError):
        block = on_core.build(case).block(0)
        for name, value in case.feed.items():
            if hasattr(value, "shape"):
                block.var(name).set_shape([rng.choice([dim, dim, -1]) for dim in value.shape])
        infer_op(block, block.op(0))
    if case.op in REWRITES or rng.random() < 0.2:
        with contextlib.suppress(PaddleCoreError):
            program = on_core.build(case)
            upgrade(program, rng.choice([1008005, 2006002, 3003001]))
            for_paddle2(program)
    return ran


@pytest.fixture
def little_memory():
    original, limits.run_bytes = limits.run_bytes, 4 << 20
    yield
    limits.run_bytes = original


@pytest.mark.parametrize(("family", "op"), CASE_IDS, ids=["/".join(key) for key in CASE_IDS])
def test_damaged_cases(family, op, little_memory):
    cases = []
    for case_id in CASE_IDS[family, op]:
        case = load_family(family)[case_id]
        cases.append(case)
        if case.has_recorded_gradient:
            cases.extend(gradient_cases(case, recorded(family, case_id)))
    ran = 0
    for number in count():
        if number >= MUTATIONS and ran >= MUTATIONS // 5:
            break
        assert number < 10 * MUTATIONS, f"only {ran} damaged cases got past the checks to test the kernel behind them"
        rng = random.Random(f"{op} {number}")
        case = rng.choice(cases)
        case = mutate(rng, case, find_op(case.op).attrs)
        print(number, summary(case), flush=True)
        try:
            with allow_internal_ops():
                ran += attempt(rng, case)
        except Exception as error:
            raise AssertionError(f"{error!r} from {summary(case)}") from error
