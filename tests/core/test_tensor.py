import copy
import io
import pickle

import numpy as np
import pytest

from paddle_core import PaddleCoreError
from paddle_core.core import DenseTensor, DenseTensorArray, SelectedRows
from paddle_core.core.op_values import Ragged
from paddle_core.core.tensor import CPUPlace
from paddle_core.core.vartype import VarType

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16", "q"]
LAYOUTS = {
    "row-major": lambda array: array,
    "transposed": lambda array: array.T,
    "reversed": lambda array: array[::-1, ::2],
    "broadcast": lambda array: np.broadcast_to(array, (2, 3, 4)),
    "swapped": lambda array: array.astype(array.dtype.newbyteorder()),
    "unaligned": lambda array: np.frombuffer(b"x" + array.tobytes(), array.dtype, offset=1),
    "0-D": lambda array: array[1, 1],
    "empty": lambda array: array[:0],
}
DUPLICATES = [copy.copy, copy.deepcopy, *(lambda item, p=p: pickle.loads(pickle.dumps(item, p)) for p in (0, 2, 5))]


def test_a_new_tensor():
    tensor = DenseTensor()
    assert (tensor.shape(), tensor._dtype(), tensor._is_initialized(), tensor.lod()) == ([0], VarType.FP32, False, [])
    assert np.array(tensor).shape == (0,)


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_set_takes_any_dtype_and_layout(layout):
    for dtype in DTYPES:
        array = layout(np.arange(12).reshape(3, 4).astype(dtype))
        tensor = DenseTensor()
        tensor.set(array, CPUPlace())
        for view in (np.asarray(tensor), tensor.__array__(), np.asarray(memoryview(tensor))):
            assert (view.shape, view.dtype) == (array.shape, array.dtype.newbyteorder("="))
            assert np.array_equal(view, array)
            assert not np.shares_memory(view, array)


@pytest.mark.parametrize(
    "data", [None, "text", [[1], [1, 2]], {"a": 1}, np.zeros([1] * 10), np.zeros(2, "M8[s]"), SelectedRows]
)
def test_bad_data_is_refused_and_loses_nothing(data):
    tensor = DenseTensor([1, 2])
    with pytest.raises(PaddleCoreError):
        tensor.set(data() if data is SelectedRows else data)
    assert np.array(tensor).tolist() == [1, 2]


def test_views_share_the_data_and_are_read_only():
    tensor = DenseTensor(np.arange(4.0))
    views = [np.asarray(tensor), tensor.numpy(), tensor.__array__(), np.frombuffer(tensor)]
    for view in views:
        assert view.ctypes.data == views[0].ctypes.data
        assert not view.flags.writeable
        with pytest.raises(ValueError, match="WRITEABLE"):
            view.flags.writeable = True
    with pytest.raises(TypeError):
        io.BytesIO(bytes(32)).readinto(tensor)
    assert np.array(tensor).flags.writeable
    tensor.set([9.0])
    assert views[0].tolist() == [0, 1, 2, 3]


def test_array_conversion_honours_dtype_and_copy():
    tensor = DenseTensor(np.arange(3))
    assert tensor.__array__(np.float32).dtype == np.float32
    assert tensor.__array__(copy=True).flags.writeable
    with pytest.raises(ValueError, match="without a copy"):
        tensor.__array__(np.float32, copy=False)


def test_a_writable_view_reaches_its_own_tensor_alone():
    tensor = DenseTensor(np.zeros(2))
    earlier = [tensor.numpy(), copy.copy(tensor), DenseTensor()._share_data_with(tensor), DenseTensorArray([tensor])[0]]
    writer, second_writer = tensor.numpy(writable=True), tensor.numpy(writable=True)
    later = [DenseTensor(tensor), DenseTensor()._share_data_with(tensor), DenseTensorArray([tensor])[0]]
    tensor.set_lod([[0, 2]])
    writer[0] = 1
    assert np.array(tensor).tolist() == second_writer.tolist() == [1, 0]
    assert not np.any([np.array(other) for other in earlier + later])


def test_the_version_changes_with_the_data_and_is_withheld_while_it_can_change():
    tensor = DenseTensor(np.zeros(2))
    seen = [tensor._version()]
    tensor.numpy(), tensor.set_lod([[0, 2]])
    assert tensor._version() == seen[0]
    part = tensor.numpy(writable=True)[1:]
    assert tensor._version() == 0
    del part
    seen.append(tensor._version())
    tensor.set(np.zeros(2))
    seen.append(tensor._version())
    assert len({0, *seen}) == 4


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="needs DLPack 1.0")
def test_dlpack_shares_the_data():
    tensor = DenseTensor(np.arange(6, dtype=np.float32).reshape(2, 3))
    array = np.from_dlpack(tensor)
    assert np.shares_memory(array, tensor.numpy())
    del tensor
    assert array.tolist() == [[0, 1, 2], [3, 4, 5]]


def test_a_consumer_of_old_dlpack_gets_a_copy():
    class OldConsumer(OnlyDLPack):
        def __dlpack__(self, **options):
            return self.array.__dlpack__()

    tensor = DenseTensor(np.arange(2.0))
    version, array = tensor._version(), np.from_dlpack(OldConsumer(tensor))
    assert array.tolist() == [0, 1] and not np.shares_memory(array, tensor.numpy())
    assert tensor._version() == version != 0
    with pytest.raises(BufferError, match="read-only"):
        tensor.__dlpack__(copy=False)
    with pytest.raises(BufferError):
        tensor.__dlpack__(dl_device=(2, 0))


class OnlyDLPack:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def test_set_takes_what_speaks_only_dlpack():
    assert DenseTensor(OnlyDLPack(np.arange(3))).numpy().tolist() == [0, 1, 2]


def test_a_cleared_tensor_keeps_its_shape_and_refuses_to_be_read():
    tensor = DenseTensor(np.ones((2, 3)))
    tensor._clear()
    assert (tensor.shape(), tensor._is_initialized()) == ([2, 3], False)
    for read in (np.array, memoryview, lambda t: t.numpy(writable=True)):
        with pytest.raises(PaddleCoreError, match="no data"):
            read(tensor)


def test_lengths_and_offsets_are_one_lod():
    tensor = DenseTensor(np.zeros(5))
    tensor.set_recursive_sequence_lengths([[2, 1], [2, 0, 3]])
    assert tensor.lod() == [[0, 2, 3], [0, 2, 2, 5]]
    assert tensor.recursive_sequence_lengths() == [[2, 1], [2, 0, 3]]
    assert tensor.has_valid_recursive_sequence_lengths()
    tensor.set_lod([])
    assert tensor.lod() == []


@pytest.mark.parametrize(
    "lod", [[[1, 5]], [[0, 4]], [[0, 6, 5]], [[]], [[0, 3], [0, 2, 5]], [[0, 1], []], [0, 5], [[0.0, 5.0]], 5]
)
def test_a_bad_lod_is_refused_and_loses_nothing(lod):
    tensor = DenseTensor(np.zeros(5), lod=[[0, 5]])
    with pytest.raises(PaddleCoreError, match="LoD"):
        tensor.set_lod(lod)
    assert tensor.lod() == [[0, 5]]


def test_a_tensor_made_from_ragged_data_has_its_lod():
    assert DenseTensor(Ragged(np.zeros(3), [[0, 1, 3]])).lod() == [[0, 1, 3]]


def test_set_keeps_the_lod_only_if_it_fits():
    tensor = DenseTensor(lod=[[0, 2, 5]])
    tensor.set(np.ones((5, 2)))
    assert tensor.lod() == [[0, 2, 5]]
    tensor.set(np.ones(4))
    assert tensor.lod() == []


@pytest.mark.parametrize("duplicate", DUPLICATES)
def test_tensors_pickle_and_copy(duplicate):
    cleared, unsigned = DenseTensor(np.ones((2, 3), np.int8)), DenseTensor()
    cleared.clear()
    unsigned._allocate([2], VarType.UINT16)[:] = 7
    for tensor in (DenseTensor(), cleared, unsigned, DenseTensor(2.5), DenseTensor(np.arange(3), [[0, 1, 3]])):
        twin = duplicate(tensor)
        assert (repr(twin), twin.dtype()) == (repr(tensor), tensor.dtype())
        if tensor.is_initialized():
            assert np.array_equal(twin, tensor)
            twin.numpy(writable=True)[...] += 1
            assert not np.array_equal(twin, tensor)


@pytest.mark.parametrize("duplicate", DUPLICATES)
def test_selected_rows(duplicate):
    rows = SelectedRows([4, 0, 4], 10)
    rows.get_tensor().set(np.ones((3, 2)))
    twin = duplicate(rows)
    rows.set_rows([1]), rows.set_height(2), rows.get_tensor().set([[5]]), rows.sync_index()
    assert (rows.rows(), rows.height(), rows.numel()) == ([1], 2, 1)
    assert (twin.rows(), twin.height(), np.array(twin.get_tensor()).tolist()) == ([4, 0, 4], 10, [[1, 1]] * 3)
    for call, argument in ((rows.set_height, -1), (rows.set_height, 1 << 70), (rows.set_rows, [0.5])):
        with pytest.raises(PaddleCoreError):
            call(argument)


@pytest.mark.parametrize("duplicate", DUPLICATES)
def test_tensor_arrays(duplicate):
    array = DenseTensorArray([DenseTensor([1, 2], [[0, 2]]), DenseTensor(), [[3.0]]])
    twin = duplicate(array)
    array[1].set([4])
    array[-1] = [5]
    array[0].numpy(writable=True)[0] = 0
    assert [item.numpy().tolist() for item in array] == [[0, 2], [4], [5]]
    assert [item.numpy().tolist() for item in twin] == [[1, 2], [], [[3]]]
    assert twin[0].lod() == [[0, 2]]


def test_an_item_of_an_emptied_array_raises():
    array = DenseTensorArray([[1]])
    item = array[0]
    assert [moved.numpy().tolist() for moved in array._move_to_list()] == [[1]]
    for use in (item.shape, lambda: item.set([1]), lambda: array[0]):
        with pytest.raises(IndexError):
            use()
    with pytest.raises(TypeError, match="expected a DENSE_TENSOR"):
        array.append(array)


@pytest.mark.parametrize(("cls", "use"), [(DenseTensor, np.array), (SelectedRows, repr), (DenseTensorArray, len)])
def test_a_bare_object_raises(cls, use):
    with pytest.raises(PaddleCoreError, match="never initialised"):
        use(cls.__new__(cls))
