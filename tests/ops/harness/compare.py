"""When two results count as equal."""

import numpy as np

from tests.ops.case import Lod, Rows, TensorArray, data_of

TOLERANCES = {"float16": 2e-3, "float32": 1e-5, "complex64": 1e-5, "float64": 1e-7, "complex128": 1e-7}


def assert_close(actual, expected, tolerance=None, where=""):
    """Floats may differ by `tolerance` times the sum of their own size and the array's typical size."""
    assert actual.dtype == expected.dtype, f"{where}: dtype {actual.dtype}, expected {expected.dtype}"
    assert actual.shape == expected.shape, f"{where}: shape {actual.shape}, expected {expected.shape}"
    if actual.tobytes() == expected.tobytes():
        return
    if expected.dtype.name not in TOLERANCES:
        np.testing.assert_array_equal(actual, expected, err_msg=where)
        return
    tolerance = TOLERANCES[expected.dtype.name] if tolerance is None else tolerance
    sizes = np.abs(expected[np.isfinite(expected) & (expected != 0)])
    floor = tolerance * (float(np.sort(sizes)[sizes.size * 3 // 4]) if sizes.size else 1.0)
    if not np.allclose(actual, expected, tolerance, floor, equal_nan=True):
        np.testing.assert_allclose(actual, expected, tolerance, floor, err_msg=where)


def assert_same(actual, expected, case, where):
    if isinstance(expected, TensorArray):
        assert isinstance(actual, TensorArray), f"{where}: not a tensor array"
        assert len(actual.items) == len(expected.items), f"{where}: {len(actual.items)} items"
        for index, (item, expected_item) in enumerate(zip(actual.items, expected.items, strict=True)):
            assert_same(item, expected_item, case, f"{where}[{index}]")
        return
    assert not isinstance(actual, TensorArray), f"{where}: a tensor array"
    assert isinstance(actual, Rows) == isinstance(expected, Rows), f"{where}: only one is a SelectedRows"
    if isinstance(expected, Rows):
        assert (actual.rows, actual.height) == (list(expected.rows), expected.height), f"{where}: rows and height"
    elif case.check_lod:
        lods = [value.lod if isinstance(value, Lod) else [] for value in (actual, expected)]
        assert lods[0] == lods[1], f"{where}: LoD {lods[0]}, expected {lods[1]}"
    assert_close(data_of(actual), data_of(expected), case.tolerance, where)


def assert_outputs(actual, expected, case, where):
    if case.compare is not None:
        case.compare(*({name.partition(".")[0]: value for name, value in side.items()} for side in (actual, expected)))
        return
    for name, value in expected.items():
        assert_same(actual[name], value, case, f"{name} ({where})")


def densify(value):
    if not isinstance(value, Rows):
        return data_of(value)
    dense = np.zeros((value.height, *value.data.shape[1:]), value.data.dtype)
    np.add.at(dense, list(value.rows), value.data)
    return dense
