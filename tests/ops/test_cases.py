"""Every case gives Paddle's result, however its inputs arrive, and its shape rule foresees that."""

import numpy as np
import pytest

from paddle_core.core.errors import PaddleCoreError
from paddle_core.core.op_values import TensorSpec
from paddle_core.core.registry import find_op
from paddle_core.core.vartype import array_type, element_type, spec_dtype
from paddle_core.graph.shapes import infer_specs
from paddle_core.kernels.cpu import available_isas, get_isa, set_isa
from tests.ops.case import Rows, TensorArray, arrays_of, data_of, load_family
from tests.ops.harness import on_core
from tests.ops.harness.catalog import expected_outputs, select
from tests.ops.harness.compare import assert_outputs
from tests.switches import allow_internal_ops


def arrivals(case):
    """Ways for inputs to reach the op: by name, the op that each input passes first."""
    shared = {name for slot in case.inplace.values() for name in case.input_names[slot]}
    dense = {
        name: data_of(value)
        for name, value in case.feed.items()
        if not isinstance(value, Rows | TensorArray) and name not in shared
    }
    images = [name for name, array in dense.items() if array.ndim == 4]
    ways = {"fed": {}}
    if dense and find_op("memcpy"):
        ways["in buffers that the op may reuse"] = dict.fromkeys(dense, "memcpy")
    if images:
        ways["channels-last"] = dict.fromkeys(images, "to_channels_last")
    if len(images) > 1:
        ways["the first channels-last"] = {images[0]: "to_channels_last"}
        ways["the last channels-last"] = {images[-1]: "to_channels_last"}
    return ways


def check_every_arrival(case, expected):
    original = get_isa()
    try:
        with allow_internal_ops():
            for way, through in arrivals(case).items():
                program = on_core.build(case, through, expected)
                for isa in available_isas():
                    set_isa(isa)
                    assert_outputs(on_core.run(program, case.feed, list(expected)), expected, case, f"{way}, {isa}")
    finally:
        set_isa(original)


def check_with_weights(case, expected):
    """All inputs but the first are weights, which the op may pack once and then reuse."""
    weights = {name: value for name, value in list(case.feed.items())[1:] if isinstance(value, np.ndarray)}
    if not weights or case.inplace:
        return
    program = on_core.build(case, outputs=expected)
    scope = on_core.store_weights(program, weights)
    feed = {name: value for name, value in case.feed.items() if name not in weights}
    for turn in ("first", "second"):
        assert_outputs(on_core.run(program, feed, list(expected), scope), expected, case, f"{turn} run with weights")
    for name, value in weights.items():
        assert np.array(scope.find_var(name).get_tensor()).tobytes() == value.tobytes(), f"{name} was changed"


def spec_of(value, hide):
    array = next(iter(arrays_of(value)), np.zeros(0, "float32"))
    shape = tuple(-1 if axis < hide else dim for axis, dim in enumerate(array.shape))
    return TensorSpec(shape, spec_dtype(array_type(array.dtype)), None, on_core.kind_of(value))


def check_shape_rule(case, expected):
    attr_slots = {slot for slots in find_op(case.op).tensor_attrs.values() for slot in slots}
    data_slots = [slot for slot in case.inputs if slot not in attr_slots]
    hidden_dims = {"known dims": {}}
    if case.unknown_dims:
        hidden_dims["an unknown batch"] = dict.fromkeys(data_slots[:1], 1)
        hidden_dims["unknown dims"] = dict.fromkeys(data_slots, 9)
    counts = {slot: len(names) for slot, names in case.output_names.items()}
    for way, hidden in hidden_dims.items():
        inputs = {slot: [spec_of(item, hidden.get(slot, 0)) for item in items] for slot, items in case.inputs.items()}
        inferred = infer_specs(case.op, inputs, case.attrs, counts)
        for slot, names in case.output_names.items():
            for name, spec in zip(names, inferred.get(slot, ()), strict=False):
                if spec is None or name not in expected or isinstance(expected[name], Rows | TensorArray):
                    continue
                result = data_of(expected[name])
                message = f"with {way}, {name} is inferred {spec.dtype}{spec.shape}, not {result.dtype}{result.shape}"
                assert element_type(spec.dtype) == array_type(result.dtype), message
                assert len(spec.shape) == result.ndim, message
                assert all(dim in (-1, true) for dim, true in zip(spec.shape, result.shape, strict=True)), message


@pytest.mark.parametrize(("family", "case_id"), select(lambda case: case.refused is None))
def test_result(family, case_id):
    case, expected = load_family(family)[case_id], expected_outputs(family, case_id)
    check_every_arrival(case, expected)
    check_with_weights(case, expected)
    check_shape_rule(case, expected)


@pytest.mark.parametrize(("family", "case_id"), select(lambda case: case.refused is not None))
def test_refusal(family, case_id):
    case = load_family(family)[case_id]
    assert find_op(case.op) is not None
    with pytest.raises(PaddleCoreError, match=case.refused):
        on_core.run_case(case)
