"""Every op has a case, and works in every dtype that it offers."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from paddle_core.core import bfloat16
from paddle_core.core.errors import PaddleCoreError
from paddle_core.core.registry import all_ops, find_op
from paddle_core.core.vartype import array_type, dtype_name
from tests.ops.case import TensorArray, data_of, families, load_family, with_data
from tests.ops.harness import on_core
from tests.ops.harness.catalog import recorded, select
from tests.ops.harness.compare import assert_close

TESTS = Path(__file__).parents[1]

# These do nothing without a program around them. Each is named in the file of tests that builds one.
TESTED_IN_PROGRAMS = {
    "runtime/test_control_flow.py": """
        assert conditional_block conditional_block_infer lod_array_length read_from_array select_input select_output
        tensor_array_to_tensor while write_to_array
    """,
    "runtime/test_executor.py": "feed fetch",
    "runtime/test_printing.py": "print",
}


def test_every_op_has_a_case():
    covered = set()
    for family in families():
        for case_id, case in load_family(family).items():
            if case.refused is None:
                covered.add(case.op)
            if case.grad:
                covered |= {f"{case.op}_grad", find_op(case.op).gradient}
            if case.has_recorded_gradient:
                covered |= {op["type"] for op in recorded(family, case_id)["backward"]["ops"]}
    for file, types in TESTED_IN_PROGRAMS.items():
        text = (TESTS / file).read_text("utf-8")
        covered |= {name for op in types.split() if f'"{op}"' in text for name in (op, f"{op}_grad")}
    lacking = [op.type for op in all_ops() if op.builtin and op.type not in covered]
    assert not lacking, f"add a case to tests/ops/cases for {' '.join(lacking)}"


CASES = defaultdict(list)
for parameter in select(lambda case: case.refused is None):
    each_case = load_family(parameter.values[0])[parameter.values[1]]
    CASES[each_case.op].append(each_case)

KINDS = [  # each narrowest first
    ("bool", "uint8", "int8", "int16", "int32", "int64"),
    ("bfloat16", "float16", "float32", "float64"),
    ("complex64", "complex128"),
]
TOLERANCES = {"bfloat16": 4e-2, "float16": 1e-2, "float32": 2e-4, "complex64": 2e-4}


def first_input(case):
    return next(case.inputs[slot.name][0] for slot in find_op(case.op).inputs if case.inputs.get(slot.name))


def dtype_of(value):
    return None if isinstance(value, TensorArray) else dtype_name(array_type(data_of(value).dtype))


def values_of(array):
    return bfloat16.widen(array) if array.dtype == np.uint16 else array


def stored_as(values, dtype):
    return bfloat16.narrow(values) if dtype == "bfloat16" else np.asarray(values).astype(dtype)


def fitted(array, dtype):
    """Numbers like these that `dtype` holds exactly. Integers are small, so that none overflows."""
    values = values_of(array)
    values = values if "complex" in dtype else values.real
    if dtype == "bool":
        return values > np.median(values)
    if "int" in dtype:
        return np.clip(np.ceil(np.abs(values.astype("float64")) * (3 if array.dtype.kind in "fc" else 1)), 0, 4)
    return values_of(stored_as(values, dtype))


def like_the_first(case, value, dtype):
    return fitted(data_of(value), dtype) if dtype_of(value) == dtype_of(first_input(case)) else None


def the_first_alone(case, value, dtype):
    return fitted(data_of(value), dtype) if value is first_input(case) else None


def without_zeros(case, value, dtype):
    numbers = like_the_first(case, value, dtype)
    return numbers if numbers is None or value is first_input(case) else np.where(numbers == 0, 1, numbers)


def run_as(case, dtype, numbers_for):
    """The results, with each input that `numbers_for` gives numbers for in this dtype."""

    def converted(value):
        numbers = numbers_for(value)
        return value if numbers is None else with_data(value, stored_as(numbers, dtype))

    inputs = {slot: list(map(converted, values)) for slot, values in case.inputs.items()}
    results = on_core.run_case(replace(case, inputs=inputs))
    return [values_of(data_of(value)) for value in results.values() if not isinstance(value, TensorArray | None)]


def comparison_for(dtype, offered):
    """The dtype to compare with, which is of the same kind if there is one, and the narrower of the two."""
    kind = next(kind for kind in KINDS if dtype in kind)
    preferred = ("float64", *reversed(kind)) if dtype == "bool" else (*reversed(kind), "float64", "float32")
    reference = next((each for each in preferred if each in offered and each != dtype), dtype)
    return reference, min(dtype, reference, key=kind.index) if reference in kind else dtype


def is_wild(case):
    """Whether rounding may change its result much: it has huge numbers, or asks for a rank at full precision."""
    arrays = [values_of(data_of(value)) for value in case.feed.values() if dtype_of(value)]
    has_tolerance = "tol" in case.attrs or case.inputs.keys() & {"TolTensor", "rtol"}
    is_small = all(array.size and (np.abs(array) < 1000).all() for array in arrays)
    return not is_small or (case.op.startswith("matrix_rank") and not has_tolerance)


def assert_agree(op, actual, expected, tolerance):
    for ours, wanted in zip(actual, expected, strict=True):
        narrow = min(ours.dtype, wanted.dtype, key=lambda each: (each.itemsize, each.kind != "b"))
        if not find_op(op).pure:  # its random numbers may depend on the dtype
            assert ours.shape == wanted.shape
        elif ours.dtype.kind in "iu" and wanted.dtype.kind == "f":
            assert ours.shape == wanted.shape and (np.abs(ours - wanted) <= 1).all()
        else:
            wanted = wanted & 1 if op == "bitwise_not" and narrow.kind == "b" else wanted
            assert_close(ours.astype(narrow), wanted.astype(narrow), tolerance, str(ours.dtype))


def check_dtype(op, dtype, offered):
    """Compares on the first case that runs in both dtypes."""
    reference, narrower = comparison_for(dtype, offered)
    cases = sorted((case for case in CASES[op] if dtype_of(first_input(case))), key=is_wild)
    for convert, case in product((like_the_first, without_zeros, the_first_alone), cases):
        numbers_for = partial(convert, case, dtype=narrower)
        try:
            expected, actual = run_as(case, reference, numbers_for), run_as(case, dtype, numbers_for)
        except PaddleCoreError:
            continue
        return assert_agree(op, actual, expected, TOLERANCES.get(narrower, 1e-5))
    pytest.fail(f"no case of {op} runs in {dtype}", pytrace=False)


@pytest.mark.parametrize("op", [op for op in CASES if find_op(op).dtypes and find_op(op).inputs])
def test_every_dtype_gives_the_result_of_another(op):
    offered = {dtype_name(dtype) for dtype in find_op(op).dtypes}
    with np.errstate(all="ignore"):
        for dtype in sorted(offered - {dtype_of(first_input(case)) for case in CASES[op]}):
            check_dtype(op, dtype, offered)
