"""Every case of every family, and what each should give."""

import os
from functools import cache

import pytest

from tests.ops.case import as_list, families, load_family
from tests.ops.harness import recording


def select(condition):
    """pytest parameters (family, case_id). PADDLE_CORE_OP_FAMILIES, a list with commas, narrows them."""
    chosen = os.environ.get("PADDLE_CORE_OP_FAMILIES")
    return [
        pytest.param(family, case_id, id=f"{family}/{case_id}")
        for family in (chosen.split(",") if chosen else families())
        for case_id, case in load_family(family).items()
        if condition(case)
    ]


@cache
def _recordings(family):
    entries = recording.load(family)
    return {case_id: entries.get(key) for case_id, key in recording.keys(load_family(family)).items()}


def recorded(family, case_id):
    entry = _recordings(family)[case_id]
    if not recording.is_current(entry, load_family(family)[case_id]):
        pytest.fail(f"the recording is missing or stale: run `tests/ops/record.py {family}`", pytrace=False)
    return entry


def expected_outputs(family, case_id):
    case = load_family(family)[case_id]
    if case.expect is None:
        return recorded(family, case_id)["outputs"]
    return {
        name: value
        for slot, values in case.expect.items()
        for name, value in zip(case.output_names[slot], as_list(values), strict=True)
    }
