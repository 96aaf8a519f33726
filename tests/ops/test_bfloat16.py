"""bfloat16 and uint16 both come and go as uint16 arrays, and are never taken for each other."""

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F
from paddle_core.core import bfloat16, registry
from paddle_core.core.vartype import VarType


@pytest.fixture(autouse=True)
def built_in_ops(own_ops):
    registry.numpy_op("copy_in_numpy", infer=lambda x: x)(np.copy)
    registry.numpy_op("running_sum", infer=lambda x: x)(np.cumsum)


def run(op_type, dtype, data):
    """The op's output as it is declared, and as float32."""
    program = pc.Program()
    with F.program_guard(program):
        block = program.global_block()
        x, out = F.data("x", list(data.shape), dtype), block.create_var(name="out")
        block.append_op(type=op_type, inputs={"X": x}, outputs={"Out": out})
        result = F.cast(out, "float32")
    return out.dtype, pc.Executor().run(program, feed={"x": data}, fetch_list=[result])[0].tolist()


@pytest.mark.parametrize("op_type", ["assign", "copy_in_numpy"])
@pytest.mark.parametrize("dtype", [np.uint16, "uint16", VarType.UINT16])
def test_uint16_keeps_its_numbers(op_type, dtype):
    assert run(op_type, dtype, np.uint16([[1000], [40000]])) == (VarType.UINT16, [[1000], [40000]])


@pytest.mark.parametrize("op_type", ["assign", "copy_in_numpy"])
def test_bfloat16_stays_bfloat16(op_type):
    assert run(op_type, "bfloat16", np.uint16([[0x3F80], [0xC020]])) == (VarType.BF16, [[1], [-2.5]])


def test_a_numpy_op_computes_on_values_not_on_bits():
    bits = bfloat16.narrow(np.float32([1, -2.5, 4]))
    assert run("running_sum", "bfloat16", bits) == (VarType.BF16, [1, -1.5, 2.5])


def test_a_users_op_sees_the_bits():
    pc.numpy_op("flip_sign", infer=lambda x: x)(lambda x: x ^ np.uint16(0x8000))
    assert run("flip_sign", "bfloat16", np.uint16([0x3F80])) == (VarType.BF16, [-1])
    assert run("flip_sign", "uint16", np.uint16([1])) == (VarType.UINT16, [0x8001])


def test_narrowing_undoes_widening_and_rounds_ties_to_even():
    every = np.arange(2**16).astype(np.uint16)
    assert np.array_equal(bfloat16.narrow(bfloat16.widen(every)), every)
    values = np.uint32([0x3F808000, 0x3F818000, 0x3F808001, 0x7F7FFFFF, 0x7F800001]).view(np.float32)
    assert bfloat16.narrow(values).tolist() == [0x3F80, 0x3F82, 0x3F81, 0x7F80, 0x7FC0]
