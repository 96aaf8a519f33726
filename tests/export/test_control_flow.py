"""Loops, branches and tensor arrays."""

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F
from paddle_core.core.errors import UnsupportedError
from paddle_core.surgery.parts import set_interface
from tests.export.exported import Exported, model_of, numbers, op
from tests.graph.random_models import SHAPE, random_model
from tests.runtime.programs import Writer

COUNT, FLAG = ([], "int64"), ([], "bool")


def counted(count, step, *state):
    return F.while_loop(lambda i, *_: i < count, lambda i, *now: [i + 1, *step(i, *now)], [0, *state])[1:]


def written(main, inputs, outputs):
    program = pc.Program(main.program)
    set_interface(program, inputs.split(), outputs.split())
    return pc.Model(program)


@pytest.mark.parametrize("opset", [13, 18])
def test_a_loop_runs_any_number_of_times(opset):
    model = model_of(lambda x, n: counted(n, lambda _, h: [F.tanh(h * x)], x), x=[-1, 3], n=COUNT)
    exported = Exported(model, opset=opset)
    assert exported.ops["Loop"] == 1
    for count in (0, 1, 5):
        exported.check(numbers(count + 1, 3), count)


def test_a_loop_may_grow_a_tensor():
    exported = Exported(model_of(lambda x, n: counted(n, lambda _, h: [F.concat([h, x * 2])], x), x=[2, 3], n=COUNT))
    assert exported.dims("output")[0][1:] == [3]
    assert exported.check(numbers(2, 3), 3)[0].shape == (8, 3)


def test_state_that_nothing_needs_leaves_a_loop():
    model = model_of(lambda x, n: counted(n, lambda _, a, b: [F.tanh(a), F.exp(b)], x, x)[0], x=[2], n=COUNT)
    exported = Exported(model)
    assert (exported.ops["Tanh"], exported.ops["Exp"]) == (1, 0)
    exported.check(numbers(2), 2)


def test_printing_and_asserting_leave_no_node():
    def step(i, h):
        F.default_main_program().current_block().append_op("assert", {"Cond": i < 9}, {})
        return [F.tanh(op("print", In=h))]

    exported = Exported(model_of(lambda x, n: counted(n, step, x), x=[2], n=COUNT))
    assert exported.ops["Less"] == 2  # the loop's own condition, before it and within it
    exported.check(numbers(2), 2)


def test_both_sides_of_a_branch_are_one_if():
    def build(x, flag):
        return F.cond(flag, lambda: [F.tanh(x), x[:1]], lambda: [F.exp(x), x * 2])

    exported = Exported(model_of(build, x=[3], flag=FLAG))
    assert exported.ops["If"] == 1 and set(exported.ops).isdisjoint(["Not", "Cast", "Expand"])
    for flag in (False, True):
        exported.check(numbers(3), flag)


def test_a_branch_on_a_constant_is_not_written():
    exported = Exported(model_of(lambda x: F.cond(F.full([], 1) > 0, lambda: F.tanh(x), lambda: F.exp(x)), x=[3]))
    assert exported.ops == {"Tanh": 1}


def test_one_of_many_inputs_is_selected():
    def build(x, k):
        return op("select_input", X=[x, x * 2, F.exp(x)], Mask=k)

    exported = Exported(model_of(build, x=[2], k=([1], "int32")))
    for k in range(3):
        exported.check(numbers(2), np.array([k], "int32"))


def one_sided(has_default):
    main = Writer()
    main.var("x", shape=[2], fed=True)
    main.var("flag", shape=[1], dtype="bool", fed=True)
    main.var("y", shape=[2])
    if has_default:
        main.unary("exp", "x", "y")
    body = main.sub_block()
    body.unary("tanh", "x", "y")
    main.op("conditional_block", {"Cond": "flag"}, {"Out": "y"}, sub_block=body, is_scalar_condition=True)
    return written(main, "x flag", "y")


def test_a_branch_that_is_not_taken_leaves_a_variable_as_it_was():
    exported = Exported(one_sided(has_default=True))
    for flag in (False, True):
        exported.check(numbers(2), [flag])


def test_an_output_that_may_be_unset_is_refused():
    with pytest.raises(UnsupportedError, match="output 'y' may be left without a value"):
        Exported(one_sided(has_default=False))


@pytest.mark.parametrize(("dtype", "shape", "is_read"), [("float64", [1], False), ("int32", [], True)])
def test_a_loop_variable_may_start_with_another_type(dtype, shape, is_read):
    """As in Paddle's exports, which give a variable that Python leaves undefined some first value."""
    main = Writer()
    main.var("x", shape=[1], fed=True)
    main.var("n", shape=[1], dtype="int64", fed=True)
    main.constant("h", 3, dtype, shape)

    def fill_body(body):
        body.unary("cast", "h" if is_read else "i", "old", out_dtype=5)
        body.binary("elementwise_add", "old", "x", "h")

    main.counted_loop("n", fill_body, x="h x", out="h")
    Exported(written(main, "x n", "h")).check(numbers(1), [3])


@pytest.mark.parametrize("is_read", [False, True])
def test_a_loop_variable_may_start_with_another_rank(is_read):
    main = Writer()
    main.var("x", shape=[2, 3], fed=True)
    main.var("n", shape=[1], dtype="int64", fed=True)
    main.constant("h", 3)

    def fill_body(body):
        body.binary("elementwise_add", "x", "h" if is_read else "x", "sum")
        body.unary("reduce_sum" if is_read else "assign", "sum", "h", **({"reduce_all": True} if is_read else {}))

    main.counted_loop("n", fill_body, x="h x", out="h")
    main.unary("unsqueeze2", "h", "y", axes=[-1])
    Exported(written(main, "x n", "y")).check(numbers(2, 3), [2])


def stacked(array, **attrs):
    return op("tensor_array_to_tensor", "Out OutIndex", attrs, X=array)


@pytest.mark.parametrize("use_stack", [False, True])
def test_a_loop_fills_an_array(use_stack):
    def build(x, n):
        array = F.create_array("float32")

        def step(i, h):
            F.array_write(h, F.array_length(array) if use_stack else i, array)
            return [F.tanh(h)]

        counted(n, step, x)
        return [*stacked(array, axis=1, use_stack=use_stack), F.array_read(array, n - 1), F.array_length(array)]

    exported = Exported(model_of(build, x=[-1, 2], n=COUNT))
    assert exported.ops["If"] == (not use_stack)
    for count in (1, 4):
        exported.check(numbers(count, 2), count)


def test_a_write_may_replace_a_slot_or_skip_some():
    def build(x, slot):
        array = F.create_array("float32", [x, x + 1])
        F.array_write(x * 5, slot, array)
        return [F.array_read(array, slot), F.array_read(array, 1), F.array_length(array)]

    exported = Exported(model_of(build, x=[2], slot=COUNT))
    for slot in (0, 1, 2, 5):
        exported.check(numbers(2), slot)


def test_an_array_whose_slots_are_known_is_plain_tensors():
    exported = Exported(model_of(lambda x: stacked(F.create_array("float32", [x, F.exp(x)]))[0], x=[2]))
    assert exported.ops == {"Exp": 1, "Concat": 1}


def test_an_array_is_sliced_and_given_as_a_sequence():
    def build(x, start):
        array = F.create_array("float32", [x, x + 1, x + 2])
        return op("slice", attrs={"axes": [0], "ends": [3]}, Input=array, StartsTensor=start)

    exported = Exported(model_of(build, x=[2], start=([1], "int64")))
    np.testing.assert_array_equal(exported.run(np.zeros(2, "float32"), [-2])[0], [[1, 1], [2, 2]])


def test_random_programs_with_nested_blocks():
    """Their state is made an input, since ONNX keeps none."""
    tried = 0
    for seed in range(24):
        model, state, *_ = random_model(seed)
        if model.weights["w_0"].dtype == "float32":  # the others end in gradients
            values = [model.weights[name].copy() for name in state]
            for name in state:
                model.program.global_block().var(name).desc.set_persistable(False)
            set_interface(model.program, [*model.feed_names, *state], model.fetch_names)
            Exported(model).check(numbers(*SHAPE, seed=1), numbers(*SHAPE, seed=2), *values)
            tried += 1
    assert tried > 10
