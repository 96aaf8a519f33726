"""PIR ops that Paddle 3's passes may write, but none of its functions. The cases follow Paddle's op definitions."""

import numpy as np
import pytest

import paddle_core as pc

from .support import Pir

X = np.float32([[1, 2, 3], [4, 5, 6]])
IDS = np.int64([[1], [0], [1]])
INT32 = {"#": "1.a_dtype", "D": "int32"}
SHAPE = {"#": "1.a_intarray", "D": [1, 2]}

# For each op: its operands, its attributes and its result.
CASES = {
    "copy_to": ([X], {"blocking": True}, X),
    "lookup_table": ([X, IDS], {"padding_idx": 0, "entry": "none"}, np.float32([X[1], [0, 0, 0], X[1]])),
    "ones": ([], {"shape": SHAPE, "dtype": INT32}, np.int32([[1, 1]])),
    "ones_like": ([X], {"dtype": INT32}, np.ones((2, 3), "int32")),
    "shadow_feed": ([X], {"dst_place_type": 0}, X),
    "trans_layout": ([X], {"perm": [1, 0]}, X.T),
    "zeros": ([], {"shape": SHAPE, "dtype": INT32}, np.int32([[0, 0]])),
    "zeros_like": ([X], {"dtype": INT32}, np.zeros((2, 3), "int32")),
}
UNEXPORTED = {*CASES, "lod_array_length"}


@pytest.mark.parametrize("name", CASES)
def test_an_op_follows_its_definition(name):
    arrays, attrs, expected = CASES[name]
    pir = Pir()
    operands = [pir.data(f"x{index}", array.shape, array.dtype.name) for index, array in enumerate(arrays)]
    pir.fetch(pir.op(f"1.{name}", operands, expected.shape, expected.dtype.name, **attrs))
    np.testing.assert_array_equal(pc.loads(pir.dumps()).run(arrays)[0], expected, strict=True)


def test_the_length_of_an_array_under_its_older_name():
    pir, kind = Pir(), {"#": "1.t_dense_tensor_array", "D": [{"#": "0.t_f32"}, [2, 3], "NCHW"]}
    empty, written = ({**pir.value([]), "TT": kind} for _ in range(2))
    pir.add("1.create_array", [], [empty])
    pir.add("1.array_write_", [empty["%"], pir.data("x", X.shape), pir.full(0.0, dtype="int64")], [written])
    pir.fetch(pir.op("1.lod_array_length", [written["%"]], [1], "int64"))
    assert pc.loads(pir.dumps()).run([X])[0].tolist() == [1]
