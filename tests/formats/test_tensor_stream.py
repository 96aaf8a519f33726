import io
import struct
import tracemalloc

import numpy as np
import pytest

from paddle_core.core import DenseTensor, SelectedRows
from paddle_core.core.errors import FormatError, LimitError
from paddle_core.formats import tensor_stream
from paddle_core.formats.files import from_bytes

from .support import record


def read(data):
    source, tensor = from_bytes(data, "the record"), DenseTensor()
    tensor_stream.read_data(source, tensor_stream.read_dense_header(source), tensor)
    assert source.remaining() == 0
    return tensor


def written(tensor):
    stream = io.BytesIO()
    tensor_stream.write_dense(stream, tensor)
    return stream.getvalue()


def test_the_bytes_are_those_that_paddle_writes():
    assert written(DenseTensor(np.float32(1))) == bytes(16) + bytes.fromhex("02000000 0805 0000803f")
    assert written(DenseTensor(np.zeros((0, 2), "float32"))) == bytes(16) + bytes.fromhex("06000000 0805 1000 1002")


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "uint8", "int16", "int32", "int64", "float16", "float32", "float64", "complex64"]
)
@pytest.mark.parametrize("shape", [(), (0, 2), (300,), (2, 1, 3)])
def test_a_record_reads_and_writes_back(dtype, shape):
    array = np.arange(np.prod(shape)).reshape(shape).astype(dtype)
    tensor = read(record(array))
    np.testing.assert_array_equal(tensor.numpy(), array, strict=True)
    assert written(tensor) == record(array)


def test_lod_is_kept():
    data = record(np.ones((5, 2), "float32"), lod=[[0, 2], [0, 1, 5]])
    assert read(data).lod() == [[0, 2], [0, 1, 5]]
    assert written(read(data)) == data


def test_packed_dims_are_read():
    assert read(bytes(16) + bytes.fromhex("07000000 0814 1203 02 8101") + bytes(258)).shape() == [2, 129]


def test_any_nonzero_byte_is_true():
    assert read(record(np.zeros(2, "bool"))[:-1] + b"\x7f").numpy().view("uint8").tolist() == [0, 1]


def test_selected_rows_are_read():
    value = np.ones((2, 3), "float32")
    source, rows = from_bytes(struct.pack("<IQ3q", 0, 2, 7, 1, 9) + record(value)[12:], "rows"), SelectedRows()
    tensor_stream.read_rows(source, tensor_stream.read_rows_header(source), rows)
    assert (rows.rows(), rows.height(), rows.get_tensor().shape()) == ([7, 1], 9, [2, 3])


def test_every_truncation_is_noticed():
    data = record(np.ones((2, 2), "float32"), lod=[[0, 2]])
    for size in range(len(data)):
        with pytest.raises(FormatError, match="cut short"):
            read(data[:size])


@pytest.mark.parametrize("dims", [[1 << 28], [1 << 40, 1 << 40], [0, 1 << 62, 1 << 62], [-1]])
def test_a_huge_claim_allocates_nothing(dims):
    tracemalloc.start()
    with pytest.raises(FormatError):
        tensor_stream.read_dense_header(from_bytes(record(np.ones(1, "float32"), dims=dims), "the record"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1 << 20


def test_the_rank_limit_holds():
    with pytest.raises(LimitError, match="rank 10"):
        read(record(np.ones((1,) * 10, "float32")))
