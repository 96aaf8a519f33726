"""Model.extract and Model.rename."""

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F
from paddle_core.cli import digits
from tests.surgery.support import build, op, op_types, random, weight

X = random(2, 4)


def residual(x):
    first = op("elementwise_mul", "first", X=x, Y=weight("a", 4))
    second = op("tanh", "second", X=first)
    third = op("elementwise_mul", "third", X=second, Y=weight("b", 4))
    return [op("elementwise_add", "y", X=third, Y=first)]


def looping(x):
    w, start = weight("w", 4), op("tanh", "start", X=x)
    _, end = F.while_loop(
        lambda i, h: i < 3, lambda i, h: (i + 1, op("sin", "inner", X=h * w + start)), [F.zeros([1], "int64"), start]
    )
    return [op("relu", "y", X=op("assign", "end", X=end))]


def test_a_head_and_a_tail_keep_names_and_only_their_weights():
    model = build(residual, x=[-1, 4])
    before = model.program.serialize_to_string()
    head, tail = model.extract(outputs=["second", "first"]), model.extract(inputs=["second", "first"])
    assert (head.feed_names, head.fetch_names, head.scope.local_var_names()) == (["x"], ["second", "first"], ["a"])
    assert (tail.feed_names, tail.fetch_names, list(tail.weights)) == (["second", "first"], ["y"], ["b"])
    np.testing.assert_array_equal(tail.run(head.run([X])), model.run([X]))
    assert model.program.serialize_to_string() == before


@pytest.mark.parametrize(
    "operate", [pc.Model.extract, pc.Model.simplify, lambda m: m.rename({}), lambda m: m.reshape({})]
)
def test_the_new_model_has_weights_of_its_own(operate):
    model = build(residual, x=[-1, 4])
    changed = operate(model)
    changed.scope["a"].get_tensor().numpy(writable=True)[:] = 0
    assert model.weights["a"].all()


def test_an_incomplete_cut_names_what_is_missing():
    with pytest.raises(ValueError, match="add the inputs 'x', or else 'first'"):
        build(residual, x=[-1, 4]).extract(inputs="second")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"outputs": "strat"}, "Did you mean 'start'"),
        ({"outputs": "inner"}, "inside a loop"),
        ({"outputs": []}, "at least one output"),
        ({"inputs": ["x", "x"]}, "twice"),
        ({"inputs": [3]}, "by name"),
        ({"inputs": "feed"}, "no variable 'feed'"),
    ],
)
def test_bad_cuts_are_refused(arguments, complaint):
    with pytest.raises(pc.PaddleCoreError, match=complaint):
        build(looping, x=[-1, 4]).extract(**arguments)


def test_a_loop_goes_whole_to_one_side():
    model = build(looping, x=[-1, 4])
    head, middle = model.extract(outputs="start"), model.extract(inputs="start", outputs="end")
    tail = model.extract(inputs="end")
    assert [(part.program.num_blocks, list(part.weights)) for part in (head, middle, tail)] == [
        (1, []),
        (2, ["w"]),
        (1, []),
    ]
    np.testing.assert_array_equal(tail.run(middle.run(head.run([X]))), model.run([X]))


def test_a_variable_written_in_place_is_cut_at_its_last_value():
    def in_place(x):
        h = op("scale", "h", {"scale": 2.0}, X=x)
        early = op("exp", "early", X=h)
        return [op("tanh", "y", X=op("relu", "h", X=h)), early]

    model = build(in_place, x=[-1, 4])
    np.testing.assert_array_equal(model.extract(outputs="h").run([X])[0], np.maximum(2 * X, 0))
    y, early = model.extract(inputs=["x", "h"]).run([X, -np.abs(X)])
    np.testing.assert_allclose([y, early], [np.tanh(-np.abs(X)), np.exp(2 * X)], rtol=1e-5)
    with pytest.raises(ValueError, match="add the inputs 'x'"):
        model.extract(inputs="h")


def test_an_op_kept_for_one_result_does_not_overwrite_another_that_is_fed():
    model = build(lambda x: [F.subtract(*F.split(x, 2, axis=1))], x=[-1, 4])
    left = model.program.global_block().ops[1].output("Out")[0]
    (result,) = model.extract(inputs=["x", left]).run([X, np.zeros((2, 2), "float32")])
    np.testing.assert_array_equal(result, -X[:, 2:])


def test_a_weight_can_become_an_input():
    head = build(residual, x=[-1, 4]).extract(inputs=["x", "a"], outputs="first")
    assert (op_types(head), list(head.weights)) == (["elementwise_mul"], [])
    np.testing.assert_array_equal(head.run([X, X[0]])[0], X * X[0])


def test_a_gradient_through_a_loop_is_extracted_from_a_program_with_no_feed_or_fetch_ops():
    program = F.Program()
    with F.program_guard(program, F.Program()):
        x = F.data("x", [-1, 4])
        x.stop_gradient = False
        _, cube = F.while_loop(lambda i, _: i < 2, lambda i, h: (i + 1, h * x), [F.zeros([1], "int64"), x])
        (gradient,) = F.gradients([F.sum(cube)], [x])
    model = pc.Model(program)
    np.testing.assert_allclose(model.extract(x, gradient).run([X])[0], 3 * X**2, rtol=1e-5)
    with pytest.raises(ValueError, match="add the inputs 'x'"):
        model.extract(outputs=gradient)
    with pytest.raises(ValueError, match="at least one output"):
        model.simplify()


def test_rename_reaches_inputs_outputs_weights_and_loop_bodies(tmp_path):
    model = build(looping, x=[-1, 4])
    model.rename({"x": "y", "y": "x", "w": "gain", "inner": "step", "start": "begin"}).save(tmp_path / "renamed")
    renamed = pc.load(tmp_path / "renamed")
    assert (renamed.feed_names, renamed.fetch_names, list(renamed.weights)) == (["y"], ["x"], ["gain"])
    assert renamed.program.block(1).has_var("step")
    np.testing.assert_array_equal(renamed.run({"y": X}), model.run({"x": X}))


@pytest.mark.parametrize(
    ("names", "complaint"),
    [
        ({"x": "inner"}, "in use"),
        ({"x": "same", "y": "same"}, "in use"),
        ({"x": "fetch"}, "reserves"),
        ({"innr": "a"}, "Did you mean 'inner'"),
        (["x"], "takes a dict"),
    ],
)
def test_bad_renames_are_refused(names, complaint):
    with pytest.raises(pc.PaddleCoreError, match=complaint):
        build(looping, x=[-1, 4]).rename(names)


def test_a_name_in_bytes_is_shown_whole_in_the_complaint():
    with pytest.raises(pc.PaddleCoreError, match="b'chances'"):
        pc.load(digits.MODEL).extract(outputs=b"chances")
