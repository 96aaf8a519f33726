"""The written graph keeps the model's interface, and is clean."""

import numpy as np
import pytest

from paddle_core import framework as F
from tests.export.exported import Exported, model_of, numbers, op, weight


def convolve(x, *shape, **attrs):
    return op("conv2d", "Output", attrs, Input=x, Filter=weight(numbers(*shape)))


def test_names_order_and_free_dims_are_kept():
    def build(z, unused, a):
        total = z + a
        return [total, a, F.assign(total), weight([1, 2]), total]

    model = model_of(build, z=[-1, 3], unused=([2], "int64"), a=[-1, 1])
    exported = Exported(model)
    assert [each.name for each in exported.session.get_inputs()] == ["z", "unused", "a"]
    assert [each.name for each in exported.session.get_outputs()] == model.fetch_names
    assert exported.dims("input") == [["z.0", 3], [2], ["a.0", 1]]
    for batch in (1, 4):
        exported.check(numbers(batch, 3), [0, 0], numbers(batch, 1))


def test_one_name_cannot_stand_for_two_values():
    with pytest.raises(NotImplementedError, match="output 'x' has the name of an input"):
        Exported(model_of(lambda x: F.assign(x + 1, x), x=[2]))


@pytest.mark.parametrize(
    ("is_checked", "is_dense", "dims"),
    [(False, False, ["x.0", 3, "x.2", "x.3"]), (True, False, ["x.0", 3, 4, 4]), (False, True, ["x.0", 3, 4, 4])],
)
def test_the_size_of_an_image_is_freed_if_nothing_holds_it(is_checked, is_dense, dims):
    def build(x):
        x.desc.set_need_check_feed(is_checked)
        maps = convolve(x, 2, 3, 1, 1)
        return F.matmul(F.flatten(maps, 1), weight(numbers(32, 2))) if is_dense else maps

    exported = Exported(model_of(build, x=[-1, 3, 4, 4]))
    assert exported.dims("input") == [dims]
    exported.check(numbers(2, 3, *(dim if dim == 4 else 7 for dim in dims[2:])))


def test_a_size_that_was_chosen_stays_fixed():
    model = model_of(lambda x: convolve(x, 2, 3, 1, 1), x=[-1, 3, 4, 4])
    model.program.global_block().var("x").desc.set_need_check_feed(False)
    assert Exported(model.reshape({"x": [-1, 3, 8, 8]})).dims("input") == [["x.0", 3, 8, 8]]


@pytest.mark.parametrize("axes", [[], [1, 2]])
def test_the_rank_of_an_output_follows_a_squeeze_of_free_dims(axes):
    exported = Exported(
        model_of(lambda x: F.softmax(op("squeeze2", "Out", {"axes": axes}, X=x)) * 2, x=[-1, -1, -1, 2])
    )
    for dims in ([3, 1, 1], [1, 4, 1], [2, 3, 4]):
        exported.check(numbers(*dims, 2))


def test_constants_are_folded_and_dead_ops_dropped():
    def build(x):
        F.exp(x)
        inverse = op("inverse", "Output", Input=weight([[2, 1], [1, 3]]))
        return x @ (F.tanh(inverse) + F.full([2, 2], 1.5))

    exported = Exported(model_of(build, x=[-1, 2]))
    assert exported.ops == {"MatMul": 1} and len(exported.proto.graph.initializer) == 1
    exported.check(numbers(3, 2))


def test_a_large_fill_is_not_stored():
    exported = Exported(model_of(lambda x: x + F.full([300, 300], 2.0), x=[300]))
    assert exported.proto.ByteSize() < 1000
    exported.check(numbers(300))


@pytest.mark.parametrize(
    ("dtypes", "casts"),
    [("float64 float32", 0), ("float64 int32", 1), ("int32 float32", 2), ("bool int64 float32", 2)],
)
def test_only_casts_that_change_a_value_stay(dtypes, casts):
    def build(x):
        for dtype in dtypes.split():
            x = F.cast(x, dtype)
        return F.abs(x)

    exported = Exported(model_of(build, x=[5]))
    assert exported.ops["Cast"] == casts
    exported.check(numbers(5) * 10)


def test_dims_are_passed_on_without_casts():
    def build(x):
        dims = F.shape(x)
        return [F.reshape(x, [dims[0], 2, dims[2] // 2, -1]), F.reshape(x, [dims[1], dims[0], dims[2]])]

    exported = Exported(model_of(build, x=[-1, -1, 6]))
    assert (exported.ops["Cast"], exported.ops["Shape"], exported.ops["Concat"]) == (0, 1, 1)
    exported.check(numbers(2, 5, 6))


@pytest.mark.parametrize(("padding", "groups", "left"), [(0, 1, {}), (0, 2, {}), (1, 2, {"Add": 1, "Mul": 1})])
def test_factors_and_terms_beside_a_convolution_go_into_its_weights(padding, groups, left):
    def build(x):
        x = F.relu(x) * weight([[[2]], [[-3]], [[0.5]], [[0]]]) + weight([0.25])
        x = convolve(x, 6, 4 // groups, 3, 3, paddings=[padding] * 2, groups=groups)
        statistics = {slot: weight(numbers(6, low=0.5, seed=k)) for k, slot in enumerate(["Scale", "Bias", "Mean"])}
        return op("batch_norm", "Y", {"is_test": True}, X=x, Variance=weight([2] * 6), **statistics)

    exported = Exported(model_of(build, x=[-1, 4, 5, 5]))
    assert exported.ops == {"Relu": 1, "Conv": 1, **left}
    exported.check(numbers(2, 4, 5, 5))


def test_a_convolution_whose_own_result_is_read_keeps_it():
    def build(x):
        scaled = x * 2
        maps = convolve(scaled, 2, 2, 1, 1)
        return [scaled, maps, maps + weight(np.ones((2, 1, 1)))]

    Exported(model_of(build, x=[1, 2, 3, 3])).check(numbers(1, 2, 3, 3))
