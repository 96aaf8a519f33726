"""`gradients` and `append_backward`, outside loops."""

import numpy as np
import pytest

from paddle_core import framework as F
from paddle_core.core.errors import PaddleCoreError, UnsupportedError
from paddle_core.core.scope import Scope
from paddle_core.core.tensor import SelectedRows
from paddle_core.core.vartype import VarType
from tests.training.support import W, X, build, check, repeat, run, run_every_way

FEED = {"x": X, "w": W}


def overwritten_after_use(x, w):
    y = x * w
    z = F.sin(y)
    F.assign(y * y, y)
    return z + y * w


def overwritten_input(x, w):
    y = F.exp(x)
    F.assign(w * x, x)
    return x * y


def accumulated_into_a_constant(x, w):
    total = F.zeros([2, 2], "float64")
    for term in (x * w, F.sin(x)):
        F.assign(total + term, total)
    return total * total


def overwritten_in_a_branch(taken):
    def function(x, w):
        y = F.sin(x)
        F.cond(F.to_tensor(taken), lambda: (F.assign(w * w, y), None)[1])
        return y * x + w

    return function


def overwritten_slot(x, w):
    array = F.create_array("float64", [x * x, x])
    first = array[0]
    F.array_write(w, 0, array)
    return first * array[0] + array[0]


def overwritten_index(x, w):
    i, array = F.zeros([1], "int64"), F.create_array("float64", [x, w])
    first = array[i]
    return first * F.sin(array[F.increment(i)])


def swapped_arrays(x, w):
    def body(first, second):
        return second, F.array_write(first[0] * second[0], 0, F.assign(first))

    start = F.create_array("float64", [x])
    return repeat(3, body, start, F.create_array("float64", [w]))[1][0] + start[0]


def chosen_array(x, w):
    arrays = [F.create_array("float64", items) for items in ([x, x * w], [w])]
    return F.tensor_array_to_tensor(F.cond(F.sum(x) > 0, lambda: arrays[0], lambda: arrays[1]))[0] ** 2


def computed_table(x, w):
    return F.embedding(F.to_tensor([1, 1, 0]), F.tanh(x * w), is_sparse=True) ** 2


PROGRAMS = {
    "read twice by one op": lambda x, w: x * x + F.concat([w, w]).sum(0),
    "unused output": lambda x, w: F.split(x @ w, 2)[1] ** 2,
    "through a shape": lambda x, w: F.reshape(x * w, [F.shape(x)[1] * 2]) * F.argmax(w).astype("float64"),
    "overwritten after use": overwritten_after_use,
    "overwritten input": overwritten_input,
    "accumulated into a constant": accumulated_into_a_constant,
    "overwritten in a branch": overwritten_in_a_branch(True),
    "overwritten in a branch not taken": overwritten_in_a_branch(False),
    "overwritten slot": overwritten_slot,
    "overwritten index": overwritten_index,
    "swapped arrays": swapped_arrays,
    "chosen array": chosen_array,
    "branches of two shapes": lambda x, w: F.cond(F.sum(x) < 0, lambda: x * w, lambda: F.sin(x @ w)[0]),
    "computed table": computed_table,
    "table in a loop": lambda x, w: repeat(2, lambda h: h * F.embedding(F.to_tensor([1, 1]), h * w, True), x),
    "broadcast where": lambda x, w: F.where(x[0] > 0, x * w, w[:, :1]) ** 2,
    "indexing": lambda x, w: x[::-1, None, F.to_tensor(-1)] * w[[1, -1, 0]].sum(0),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_gradients_are_true(name):
    assert check(PROGRAMS[name])[1].keys() == {"x", "w"}


def test_an_input_that_is_cut_off_or_unused_has_no_gradient():
    program, (x, w), y = build(lambda x, w: x * x, FEED)
    assert F.gradients(y, [w]) == [None]
    assert F.gradients(y, x, no_grad_set={x.name}) == [None]
    x.stop_gradient = True
    assert F.gradients(y, x) == [None]
    assert len(program.global_block().ops) == 1


def test_a_flag_holds_on_what_is_computed_from_an_overwritten_constant():
    def function(x, w):
        frozen = F.sin(F.assign(x * w, F.zeros([2, 2], "float64")))
        frozen.stop_gradient = True
        return frozen * x

    program, inputs, y = build(function, FEED)
    dx, dw = F.gradients(y, inputs)
    assert dw is None
    np.testing.assert_allclose(run(program, FEED, [dx])[0], np.sin(X * W))


def test_intermediates_target_gradients_and_no_grad_set():
    program, (x, w), (y, skipped) = build(lambda x, w: (x * w, F.exp(x)), FEED)
    gradients = F.gradients([y * y + skipped, y], [x, y], [w, None], no_grad_set=[skipped])
    assert [gradient.name for gradient in gradients] == [x.grad_name, y.grad_name]
    dx, dy = run_every_way(program, FEED, gradients)
    np.testing.assert_allclose(dy, 2 * X * W * W + 1)
    np.testing.assert_allclose(dx, dy * W)


@pytest.mark.parametrize(("op_type", "message"), [("label_smooth_grad", "has no gradient"), ("rare", "not supported")])
def test_an_op_without_a_gradient_is_named_and_nothing_changes(op_type, message):
    program, inputs, loss = build(lambda x, w: repeat(2, lambda h: F.tanh(F.exp(h) * w), x), FEED)
    next(op for op in program.block(1).ops if op.type == "exp").desc.set_type(op_type)
    before = program.serialize_to_string()
    with pytest.raises(UnsupportedError, match=f"'{op_type}' .block 1.*{message}"):
        F.gradients(loss, inputs)
    assert program.serialize_to_string() == before


def test_an_output_whose_gradient_would_be_lost_is_refused():
    program, (x, _), _ = build(lambda x, w: F.smooth_l1_loss(x, w, "none"), FEED)
    block = program.global_block()
    with pytest.raises(UnsupportedError, match="no gradient through its output"):
        F.gradients(block.var(block.ops[0].output("Residual")[0]), x)


def test_bad_arguments():
    program, (x, w), y = build(lambda x, w: x * w, FEED)
    _, (stranger, _), _ = build(lambda x, w: None, FEED)
    for call, message in [
        (lambda: F.gradients([], x), "at least one target"),
        (lambda: F.gradients(y, X), "must be a Variable"),
        (lambda: F.gradients(y, stranger), "not in block 0"),
        (lambda: F.gradients(y, x, w[0]), "must have the shape"),
        (lambda: F.append_backward(y, ["xx"]), "Did you mean 'x'"),
        (lambda: F.cond(F.sum(y) > 0, lambda: F.gradients(y, x)), "inside a loop body or a branch"),
    ]:
        with pytest.raises(PaddleCoreError, match=message):
            call()
    assert program.current_block().idx == 0


def test_append_backward_gives_the_trainable_parameters_and_marks_the_loss():
    program = F.Program()
    with F.program_guard(program, F.Program()), F.unique_name.guard():
        hidden = F.fc(F.data("x", [None, 2]), 3, bias_attr=F.ParamAttr(trainable=False))
        F.create_parameter([1], "float32", "unused")
        pairs = F.append_backward(F.mean(hidden))
    assert [(parameter.name, gradient.name, gradient.shape) for parameter, gradient in pairs] == [
        ("fc_0.w_0", "fc_0.w_0@GRAD", (2, 3))
    ]
    assert [op.attr("op_role") for op in program.global_block().ops][1:5] == [0, 256, 257, 1]


@pytest.mark.parametrize("steps", [0, 1, 3])
def test_an_embedding_in_a_loop_has_a_sparse_gradient(steps):
    def function(x, ids):
        def body(i, total):
            return i + 1, total + F.embedding(ids[i], x, is_sparse=True).sum()

        return F.while_loop(lambda i, _: i < steps, body, [0, F.zeros([], "float64")])[1]

    feed = {"x": np.ones((5, 2)), "ids": np.array([[4, 0], [4, 4], [2, 0]])}
    program, inputs, loss = build(function, feed)
    (gradient,) = F.gradients(loss, inputs[0])
    assert gradient.type == VarType.SELECTED_ROWS
    (value,) = F.Executor().run(program, feed, [gradient], scope=Scope(), return_numpy=False)
    assert isinstance(value, SelectedRows) or not steps
    counts = np.bincount(feed["ids"][:steps].ravel(), minlength=5)
    np.testing.assert_array_equal(run(program, feed, [gradient])[0], np.stack([counts, counts], 1))


def test_dropout_in_a_loop_uses_each_steps_own_mask():
    feed = {"x": np.ones(200)}
    program, inputs, result = build(lambda x: repeat(3, lambda h: F.dropout(h, 0.5), x), feed)
    value, gradient = run(program, feed, [result, *F.gradients(result, inputs)])
    np.testing.assert_array_equal(gradient, value)
    assert set(value) == {0, 8}
    assert 5 < np.count_nonzero(value) < 60
