"""A reshape, transpose and reshape of an image run as one op, with the result of the three."""

import numpy as np
import pytest

from paddle_core.core.desc import ProgramDesc
from paddle_core.core.scope import Scope
from paddle_core.framework import Executor
from tests.ops.case import floats
from tests.ops.harness.on_core import append_op, declare
from tests.switches import allow_internal_ops

SHUFFLES = {
    "channels": ((2, 12, 3, 5), (2, 2, 6, 3, 5), (0, 2, 1, 3, 4), (2, 12, 3, 5)),
    "pixels": ((1, 12, 3, 5), (1, 3, 2, 2, 3, 5), (0, 1, 4, 2, 5, 3), (1, 3, 6, 10)),
    "windows": ((1, 4, 6, 5), (1, 2, 2, 3, 2, 5), (0, 1, 3, 2, 4, 5), (6, 4, 5)),
    "merged image": ((2, 6, 2, 3), (2, 3, 2, 1, 6), (0, 2, 1, 3, 4), (2, 6, 2, 3)),
    "across channels": ((2, 3, 4, 5), (4, 1, 5, 3, 2), (3, 0, 4, 2, 1), (5, 2, 4, 3)),
    "empty": ((0, 4, 2, 2), (0, 2, 2, 2, 2), (0, 2, 1, 3, 4), (0, 4, 2, 2)),
}


@pytest.mark.parametrize("shape_is_tensor", [False, True])
@pytest.mark.parametrize("first_op", ["memcpy", "to_channels_last"])
@pytest.mark.parametrize("name", SHUFFLES)
def test_shuffle(name, first_op, shape_is_tensor):
    dims, blocks, order, result = SHUFFLES[name]
    feed = {"x": floats(*dims), "shape": np.array(result, "int32")}
    program = ProgramDesc()
    block = program.block(0)
    for variable, value in (feed | {"image": feed["x"]}).items():
        declare(block, variable, value)
    shape_input, shape_attr = ({"Shape": ["shape"]}, {}) if shape_is_tensor else ({}, {"shape": result})
    append_op(block, first_op, {"X": ["x"]}, {"Out": ["image"]}, {})
    append_op(block, "reshape2", {"X": ["image"]}, {"Out": ["blocks"]}, {"shape": blocks})
    append_op(block, "transpose2", {"X": ["blocks"]}, {"Out": ["moved"]}, {"axis": order})
    append_op(block, "reshape2", {"X": ["moved"], **shape_input}, {"Out": ["out"]}, shape_attr)
    trace = []
    with allow_internal_ops():
        (out,) = Executor().run(program, feed=feed, fetch_list=["out"], scope=Scope(), trace=trace)
    np.testing.assert_array_equal(out, feed["x"].reshape(blocks).transpose(order).reshape(result), strict=True)
    if name not in ("across channels", "empty"):
        assert [event.type for event in trace] == [first_op, "fused.shuffle"]
