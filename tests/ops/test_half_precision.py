"""Every op that takes float32 takes float16 and bfloat16 too, and agrees with float32 on the same numbers."""

from dataclasses import replace

import numpy as np
import pytest

from paddle_core.core import bfloat16
from paddle_core.core.registry import find_op
from tests.ops.case import Rows, TensorArray, data_of, load_family, with_data
from tests.ops.harness import on_core
from tests.ops.harness.catalog import select

# How to store float32 values, how to read them back, and the distance between neighbours near 1.
HALVES = {
    "float16": (lambda values: values.astype("float16"), lambda stored: stored.astype("float32"), 2**-10),
    "bfloat16": (bfloat16.narrow, bfloat16.widen, 2**-7),
}
# The first two give a type of their own, and the third gives sparse rows, which are not widened.
NOT_IN_HALF = ("accuracy", "quantize", "lookup_table_v2_grad")


def is_single(value):
    return not isinstance(value, Rows | TensorArray | None) and data_of(value).dtype == np.float32


def first_suitable(seen):
    """One case of each op that is not in `seen`."""

    def condition(case):
        definition, values = find_op(case.op), list(case.feed.values())
        if case.op in seen or case.refused or not definition.pure or definition.exact_dtype or definition.raw:
            return False
        if any("dtype" in name for name in case.attrs) or not any(map(is_single, values)):
            return False
        if any(isinstance(value, Rows | TensorArray) or data_of(value).dtype.kind == "c" for value in values):
            return False
        seen.add(case.op)
        return True

    return condition


def converted(values, convert):
    return [with_data(value, np.asarray(convert(data_of(value)))) if is_single(value) else value for value in values]


@pytest.mark.parametrize("half", HALVES)
@pytest.mark.parametrize(("family", "case_id"), select(first_suitable(set(NOT_IN_HALF))))
def test_an_op_in_half_precision(family, case_id, half):
    narrow, widen, spacing = HALVES[half]
    case = load_family(family)[case_id]
    attr_slots = {slot for slots in find_op(case.op).tensor_attrs.values() for slot in slots}

    def with_inputs(convert):
        inputs = {slot: converted(values, convert) for slot, values in case.inputs.items() if slot not in attr_slots}
        return replace(case, inputs=case.inputs | inputs)

    with np.errstate(over="ignore"):
        stored, wide = with_inputs(narrow), on_core.run_case(with_inputs(lambda values: widen(narrow(values))))
        declared = {name: converted([value], narrow)[0] for name, value in wide.items() if value is not None}
    results = on_core.run(on_core.build(stored, outputs=declared), stored.feed, list(declared))
    for name, value in declared.items():
        actual, expected = data_of(results[name]), data_of(value)
        assert actual.dtype == expected.dtype, name
        if is_single(wide[name]):
            actual, expected = widen(actual), widen(expected)
            size = np.abs(expected[np.isfinite(expected)]).max(initial=0)
            np.testing.assert_allclose(actual, expected, rtol=2 * spacing, atol=2 * spacing * size, err_msg=name)
        else:
            np.testing.assert_allclose(actual, expected, rtol=1e-6, err_msg=name)
