"""Writes an op's test case as ONNX, and runs it in ONNX Runtime."""

import numpy as np

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.registry import find_op
from tests.export.exported import onnx, session_of
from tests.ops.case import data_of
from tests.ops.harness import on_core
from tests.ops.harness.compare import assert_close, assert_outputs

# isort: split
from onnxruntime.capi import onnxruntime_pybind11_state as engine

from paddle_core.export.assembly import assemble
from paddle_core.export.schemas import DEFAULT_OPSET
from paddle_core.export.translation import translate

# Every input is fed, with fixed dims or with free ones; or all but the first are weights.
ARRIVALS = ("fixed", "free", "weights")

_NOT_IN_NUMPY = (onnx.TensorProto.BFLOAT16, onnx.TensorProto.COMPLEX64, onnx.TensorProto.COMPLEX128)


def is_plain(case):
    """Whether it runs, on dense tensors of dtypes that ONNX Runtime takes from NumPy."""
    values = case.feed.values()
    are_plain = all(isinstance(x, np.ndarray) and x.dtype.kind != "c" and x.dtype != np.uint16 for x in values)
    return are_plain and case.refused is None


def _free_dims(case, block):
    """All but those that no real model leaves free: a 1, a filter's, a box's width, and those of attributes."""
    fixed = {"Filter", *(slot for slots in find_op(case.op).tensor_attrs.values() for slot in slots)}
    for slot in case.inputs.keys() - fixed:
        for name, x in zip(case.input_names[slot], case.inputs[slot], strict=True):
            dims = [1 if dim == 1 else -1 for dim in x.shape]
            block.var(name).set_shape([*dims[:-1], x.shape[-1]] if slot == "BBoxes" else dims)


def exported(case, arrival="fixed", opset=DEFAULT_OPSET, fetches=None):
    """With all the case's results, or if some have no ONNX form, the first."""
    program, feed = on_core.build(case), case.feed
    fetches = fetches or [name for name in case.compared_names if name not in feed] or case.compared_names
    weights = dict(list(feed.items())[1:]) if arrival == "weights" else {}
    scope = on_core.store_weights(program, weights)
    if arrival == "free":
        _free_dims(case, program.block(0))
    feeds = [name for name in feed if name not in weights]
    try:
        return assemble(translate(program, scope, feeds, fetches, opset, {}), feeds, fetches, opset)
    except UnsupportedError as error:
        assert "refuses it" not in str(error) or "complex" in str(error), "a mapping made a node that is not valid"
        if "its output" not in str(error) or len(fetches) == 1:
            raise
    return exported(case, arrival, opset, fetches[:1])


def through_onnx(case, arrival="fixed", opset=DEFAULT_OPSET):
    """The results by name. None if the op is refused, or if ONNX Runtime lacks it in a dtype other than float32."""
    try:
        model = exported(case, arrival, opset)
    except UnsupportedError:
        return None
    onnx.checker.check_model(model, full_check=True)
    if any(output.type.tensor_type.elem_type in _NOT_IN_NUMPY for output in model.graph.output):
        return None
    try:
        session = session_of(model.SerializeToString())
        results = session.run(None, {each.name: case.feed[each.name] for each in session.get_inputs()})
    except (engine.NotImplemented, engine.RuntimeException) as error:
        lacks_kernel = isinstance(error, engine.NotImplemented) or "does not support double" in str(error)
        if not lacks_kernel or next(iter(case.feed.values())).dtype == np.float32:
            raise
        return None
    return dict(zip((output.name for output in model.graph.output), results, strict=True))


def matches(case, expected, arrival="fixed", opset=DEFAULT_OPSET):
    """Asserts that the results are right, and tells whether there were any."""
    actual = through_onnx(case, arrival, opset)
    if actual is None:
        return False
    expected = {name: data_of(value) for name, value in expected.items() if name in actual}
    if case.compare is not None:
        assert_outputs(actual, expected, case, arrival)
    else:
        for name, value in expected.items():
            assert_close(actual[name], value, case.tolerance, f"{name} ({arrival}, opset {opset})")
    return True
