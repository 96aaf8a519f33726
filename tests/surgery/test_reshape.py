"""Model.reshape."""

import pytest

import paddle_core as pc
from paddle_core import framework as F
from tests.surgery.support import build, output_shapes, weight


def by_computed_shape(x):
    dims = F.shape(x)
    merged = F.reshape(x, [dims[0], dims[1] * dims[2]])
    swapped = F.reshape(x, F.concat([dims[2:3], dims[1:2], dims[0:1]]))
    return [merged, swapped]


@pytest.mark.parametrize(
    ("shape", "expected"),
    [([2, 3, 5], [[2, 15], [5, 3, 2]]), ([None, 3, 5], [[-1, 15], [5, 3, -1]]), ([2, -1, 5], [[2, -1], [5, -1, 2]])],
)
@pytest.mark.parametrize("declared", [[-1, -1, -1], [7, 8, 9]])
def test_shapes_pass_through_the_ops_that_compute_them(declared, shape, expected):
    model = build(by_computed_shape, x=declared)
    assert output_shapes(model.reshape({"x": shape})) == expected
    assert list(model.program.global_block().var("x").shape) == declared


def test_a_dimension_that_a_loop_changes_stays_free():
    def growing(x):
        def step(i, grown, kept):
            return i + 1, F.concat([grown, x]), kept * 2

        return F.while_loop(lambda i, *_: i < 3, step, [F.zeros([1], "int64"), x, x])[1:]

    assert output_shapes(build(growing, x=[-1, -1]).reshape({"x": [2, 4]})) == [[-1, 4], [2, 4]]


def test_what_follows_an_unknown_op_is_left_free():
    model = build(lambda x: [F.relu(F.tanh(x))], x=[2, 4])
    model.program.global_block().ops[1].desc.set_type("custom")
    assert output_shapes(model.reshape({"x": [3, 4]})) == [[-1, -1]]


@pytest.mark.parametrize(
    ("shapes", "complaint"),
    [
        ({"image": [1, 5]}, "cannot take these shapes.*matmul"),
        ({"image": [1, 4, 1]}, "of rank 2"),
        ({"image": [-2, 4]}, "or -1"),
        ({"image": [1.5, 4]}, "list of integers"),
        ({"imgae": [1, 4]}, "Did you mean 'image'"),
        ([1, 4], "takes a dict"),
    ],
)
def test_bad_shapes_are_refused(shapes, complaint):
    with pytest.raises(pc.PaddleCoreError, match=complaint):
        build(lambda image: [F.matmul(image, weight("w", 4, 2))], image=[-1, 4]).reshape(shapes)
