"""Feeds that differ from what the program declares."""

import contextlib

import numpy as np
import pytest

import paddle_core as pc
from paddle_core.core import errors
from tests.core.test_tensor import OnlyDLPack
from tests.runtime.programs import Writer
from tests.runtime.test_executor import X, dense_layer


def run(main, scope, feed):
    return main.run(feed, "y", scope)[0]


def test_a_failure_points_to_the_input_of_another_size():
    with pytest.raises(ValueError, match=r"matmul_v2.*input 'x' \(float32 \[-1, 2\]\) was given shape \[1, 3\]$"):
        run(*dense_layer(), {"x": np.ones((1, 3), "float32")})


def test_float64_is_rounded_for_a_weight_too():
    out = run(*dense_layer(), {"x": X, "w": np.eye(2)})
    assert (out.dtype, out.tolist()) == (np.float32, [[3, 0], [5, 0]])


def test_an_object_that_speaks_only_dlpack():
    assert run(*dense_layer(), {"x": OnlyDLPack(X)}).tolist() == [[3, 0], [5, 0]]


def test_a_feed_too_large_to_convert_is_our_memory_error():
    huge = np.broadcast_to(np.float64(1), (1 << 50, 2))
    with pytest.raises(errors.OutOfMemoryError, match="input 'x'"):
        run(*dense_layer(), {"x": huge})


def test_numbers_are_not_taken_for_the_bits_of_bfloat16():
    main = Writer()
    main.var("x", shape=[2], dtype="bfloat16", fed=True)
    main.unary("assign", "x", "y")
    assert run(main, pc.Scope(), {"x": np.uint16([1, 2])}).tolist() == [1, 2]
    with pytest.raises(ValueError, match=r"'x' .* is bfloat16"):
        run(main, pc.Scope(), {"x": [1, 2]})


@pytest.mark.parametrize(
    ("type", "inputs", "attrs"),
    [("conv2d", {"Input": "x", "Filter": "w"}, {}), ("pool2d", {"X": "x"}, {"ksize": [1, 1], "pooling_type": "avg"})],
)
def test_an_image_without_pixels_gives_no_invented_one(type, inputs, attrs):
    main = Writer()
    main.op(type, inputs, {"Output" if type == "conv2d" else "Out": "y"}, strides=[2, 2], **attrs)
    main.var("w")
    with pytest.raises(ValueError, match="of the input is empty"):
        run(main, pc.Scope(), {"x": np.ones((1, 1, 0, 4), "float32"), "w": np.ones((1, 1, 1, 1), "float32")})


def test_limits_and_seeds_name_a_bad_value(monkeypatch):
    monkeypatch.setattr(pc.limits, "rank", np.int64(1))
    with pytest.raises(errors.LimitError, match=r"input 'x'.*limits\.rank"):
        run(*dense_layer(), {"x": X})
    with pytest.raises(ValueError, match="not True"):
        pc.limits.rank = True
    with pytest.raises(pc.PaddleCoreError, match="Did you mean 'run_bytes'"):
        pc.limits.run_byte = 1
    with pytest.raises(errors.WrongTypeError, match="a seed must be an integer"):
        pc.seed(0.5)


def passed_through(declared, value):
    main = Writer()
    main.var("x", shape=declared, fed=True)
    main.unary("assign", "x", "y")
    return run(main, pc.Scope(), {"x": value})


@pytest.mark.parametrize("wrap", [np.asarray, np.float64, pc.core.DenseTensor])
@pytest.mark.parametrize(
    ("declared", "given"),
    [
        ([-1, 3, 4, 5], (1, 3, 5, 4)),
        ([-1, 3, 4, 5], (2, 4, 5, 3)),
        ([-1, 3, -1, -1], (1, 8, 8, 3)),
        ([1, 3, 4, 5], (7, 3, 5, 4)),
        ([2, 3], (3, 2)),
    ],
)
def test_the_declared_dims_in_another_order_are_refused(declared, given, wrap):
    with pytest.raises(errors.InvalidArgumentError, match=r"input 'x'.*another order.*reshape"):
        passed_through(declared, wrap(np.ones(given, "float32")))


@pytest.mark.parametrize(
    ("declared", "given"),
    [
        ([-1, 3, 4, 5], (1, 3, 6, 4)),
        ([-1, 3, 4, -1], (4, 3, 6, 9)),
        ([-1, 3, -1, -1], (3, 3, 3, 8)),
        ([1, -1], (5, 1)),
    ],
)
def test_other_sizes_are_allowed_even_if_the_batch_equals_a_declared_dim(declared, given):
    assert passed_through(declared, np.ones(given, "float32")).shape == given


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ([[1.0, None]], r"element \[0, 1\] is None"),
        ([[{}, 1.0]], r"element \[0, 0\] is of type dict"),
        ([[1, 2**70]], r"element \[0, 1\] is an integer that does not fit"),
        (np.ones((1, 2), object), "dtype object"),
        (None, "not NoneType"),
    ],
)
def test_the_element_that_is_no_number_is_named(value, cause):
    with pytest.raises(errors.InvalidArgumentError, match=f"input 'x'.*{cause}"):
        passed_through([1, 2], value)


@pytest.mark.parametrize(("declared", "is_refused"), [([2, 2], False), ([2, -1, 2], False), ([-1, 2], True)])
def test_the_rank_of_an_input_that_is_no_data_binds_only_with_a_free_batch(declared, is_refused):
    main = Writer()
    main.var("x", shape=declared)
    main.op("feed", {"X": "feed"}, {"Out": "x"}, col=0)
    main.unary("assign", "x", "y")
    with pytest.raises(ValueError, match="has rank") if is_refused else contextlib.nullcontext():
        assert run(main, pc.Scope(), {"x": [1.0, 2.0]}).tolist() == [1, 2]
