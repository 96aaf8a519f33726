
import numpy as np
import pytest

import paddle_core as pc
from paddle_core.core import errors
from paddle_core.framework import prepare_safe_eager_deletion
from tests.runtime.programs import VarType, Writer, loop_feed, scope_with, tanh_loop
from tests.switches import poison_freed_buffers, without_skip_sets
from tests.systems import ctrl_c, signalled

FOREVER = {"x": np.ones(4), "w": np.ones(4), "n": np.array([2**62])}


def expected_tanh_loop(x, w, n):
    h, dx, dw = x, np.ones_like(x), np.zeros_like(x)
    for _ in range(n[0]):
        slope = 1 - np.tanh(h * w) ** 2
        h, dx, dw = np.tanh(h * w), slope * w * dx, slope * (h + w * dw)
    return h, dx, dw


@pytest.mark.parametrize("eager", [True, False])
@pytest.mark.parametrize("steps", [0, 1, 5])
def test_a_loop_and_its_gradient(steps, eager):
    main, feed = tanh_loop(with_gradient=True), loop_feed(steps)
    with poison_freed_buffers():
        for _ in range(2):
            results = main.run(feed, "h h@GRAD w@GRAD", executor=pc.Executor(eager_deletion=eager))
            np.testing.assert_allclose(results, expected_tanh_loop(**feed), atol=1e-12)


def test_without_the_skip_sets_the_gradient_finds_its_input_freed():
    main = tanh_loop(with_gradient=True)
    with without_skip_sets(), pytest.raises(errors.PreconditionError, match=r"'tanh_grad'.*'next' was freed"):
        main.run(loop_feed(3), "w@GRAD")
    assert main.run(loop_feed(3), "w@GRAD")[0].shape == (4,)


def peak_of(main, fetch, steps):
    executor = pc.Executor()
    main.run(loop_feed(steps, size=1000), fetch, executor=executor)
    return executor.peak_bytes


@pytest.mark.parametrize("with_gradient", [False, True], ids=["no gradient op", "gradient not fetched"])
def test_a_loop_without_a_gradient_does_not_grow(with_gradient):
    main = tanh_loop(with_gradient)
    assert peak_of(main, "h", 10) == peak_of(main, "h", 10_000)


def test_a_differentiated_loop_holds_one_tensor_a_step():
    # It reads h before the step and after it, and one step's result is the next one's start.
    main = tanh_loop(with_gradient=True)
    per_step = (peak_of(main, "w@GRAD", 110) - peak_of(main, "w@GRAD", 10)) / 100
    assert 8000 <= per_step < 8000 * 1.1


def test_fetched_step_scopes_are_real_child_scopes():
    main, feed, scope = tanh_loop(with_gradient=False), loop_feed(3), pc.Scope()
    (steps,) = main.run(feed, "steps", scope)
    assert scope.kids() == steps and len(steps) == 3
    h = feed["x"]
    for step in steps:
        np.testing.assert_allclose(np.array(step["h"].get_tensor()), h)
        h = np.tanh(h * feed["w"])
        np.testing.assert_allclose(np.array(step["next"].get_tensor()), h)


def test_a_body_variable_can_be_fetched():
    main, feed = tanh_loop(with_gradient=False), loop_feed(1)
    np.testing.assert_allclose(main.run(feed, "product")[0], feed["x"] * feed["w"])
    assert main.run(loop_feed(0), "product") == [None]


def test_nothing_of_one_step_shows_in_the_next():
    main = Writer()
    main.var("n")
    main.var("total")

    def fill_body(body):
        body.var("local", VarType.DENSE_TENSOR_ARRAY)
        body.unary("lod_array_length", "local", "length")
        body.op("write_to_array", {"X": "length", "I": "length"}, {"Out": "local"})
        body.unary("lod_array_length", "local", "total")

    main.counted_loop("n", fill_body, x="total", out="total")
    assert main.run({"n": np.array([5])}, "total")[0] == 1


def nested_loops(depth):
    main = Writer()
    main.var("n")
    main.constant("total", 0)

    def nest(block, level):
        if level == depth:
            block.unary("increment", "total", "total", step=1.0)
        else:
            block.counted_loop("n", lambda body: nest(body, level + 1), x="total", out="total", tag=level)

    nest(main, 0)
    return main


def test_loops_nest_up_to_the_limit():
    assert nested_loops(4).run({"n": np.array([3])}, "total")[0] == 81
    assert nested_loops(pc.limits.block_depth).run({"n": np.array([1])}, "total")[0] == 1
    with pytest.raises(errors.LimitError, match="block_depth"):
        nested_loops(pc.limits.block_depth + 1).run({"n": np.array([1])}, "total")


def test_a_block_cannot_own_itself():
    main = Writer()
    body = main.sub_block()
    for block in (main, body):
        block.op("while", {"Condition": "c"}, {}, sub_block=body)
    with pytest.raises(pc.PaddleCoreError, match="block 1"):
        main.run({"c": np.array([True])})


@pytest.mark.parametrize("condition", [np.array([1]), np.array([True, True]), np.zeros(0, bool)])
def test_a_condition_must_be_one_bool(condition):
    main = Writer()
    main.op("while", {"Condition": "c"}, {}, sub_block=main.sub_block())
    with pytest.raises(errors.InvalidArgumentError, match="one element"):
        main.run({"c": condition})


def test_ctrl_c_stops_an_endless_loop():
    main, scope = tanh_loop(with_gradient=False), scope_with(kept=np.ones(2))
    with pytest.raises(KeyboardInterrupt), signalled(ctrl_c, 0.1):
        main.run(FOREVER, "h", scope)
    assert scope.local_var_names() == ["kept"] and not scope.kids()
    feed = loop_feed(2)
    np.testing.assert_allclose(main.run(feed, "h", scope)[0], expected_tanh_loop(**feed)[0])


def test_a_deadline_stops_an_endless_loop():
    with pytest.raises(errors.DeadlineError, match=r"deadline of 0\.05 s"):
        tanh_loop(with_gradient=False).run(FOREVER, "h", timeout=0.05)


def test_the_memory_limit_stops_an_endless_differentiated_loop(monkeypatch):
    monkeypatch.setattr(pc.limits, "run_bytes", 1 << 20)
    with pytest.raises(errors.OutOfMemoryError):
        tanh_loop(with_gradient=True).run(FOREVER, "w@GRAD")


@pytest.mark.parametrize("op_type", ["conditional_block", "conditional_block_infer"])
@pytest.mark.parametrize("taken", [True, False])
def test_a_conditional_and_select_input(taken, op_type):
    main = Writer()
    main.var("x")
    main.unary("logical_not", "p", "not_p")
    for condition, result, factor in (("p", "yes", 2.0), ("not_p", "no", 3.0)):
        main.var(result)
        branch = main.sub_block()
        branch.unary("scale", "x", result, scale=factor)
        slots = {"Cond": condition, "Input": "x"}, {"Out": result, "Scope": f"{result}_scope"}
        main.op(op_type, *slots, sub_block=branch, is_scalar_condition=True)
    main.unary("cast", "p", "mask", in_dtype=0, out_dtype=2)
    main.op("select_input", {"X": "no yes", "Mask": "mask"}, {"Out": "y"})
    y, yes = main.run({"p": np.array([taken]), "x": np.ones(1)}, "y yes")
    assert y == (2 if taken else 3) and (yes is None) != taken


def test_a_conditional_without_a_scalar_runs_on_non_empty_inputs():
    main = Writer()
    main.var("y")
    branch = main.sub_block()
    branch.constant("y", 7)
    main.op("conditional_block", {"Input": "x"}, {"Out": "y"}, sub_block=branch)
    assert [main.run({"x": np.ones(size)}, "y")[0] for size in (2, 0)] == [7, None]


def test_select_output_leaves_the_other_outputs_alone():
    main = Writer()
    main.constant("a", 7)
    main.op("select_output", {"X": "x", "Mask": "mask"}, {"Out": "a b"})
    assert main.run({"x": np.ones(1), "mask": np.int32([1])}, "a b") == [7, 1]
    with pytest.raises(errors.InvalidArgumentError, match="Mask is 2"):
        main.run({"x": np.ones(1), "mask": np.int32([2])}, "a b")


def array_program():
    main = Writer()
    main.var("array", VarType.DENSE_TENSOR_ARRAY)
    for value, index in ("ai", "bj"):
        main.op("write_to_array", {"X": value, "I": index}, {"Out": "array"})
    main.op("read_from_array", {"X": "array", "I": "k"}, {"Out": "read"})
    main.unary("lod_array_length", "array", "length")
    main.op("tensor_array_to_tensor", {"X": "array"}, {"Out": "joined", "OutIndex": "extents"})
    return main


def array_feed(i, j, k):
    return {"a": np.ones(2), "b": np.zeros(3), "i": np.array([i]), "j": np.array([j]), "k": np.array([k])}


def test_arrays():
    array, read, length, joined, extents = array_program().run(array_feed(1, 0, 1), "array read length joined extents")
    assert [item.tolist() for item in array] == [[0, 0, 0], [1, 1]]
    assert [item.tolist() for item in (read, length, joined, extents)] == [[1, 1], [2], [0, 0, 0, 1, 1], [3, 2]]


@pytest.mark.parametrize(
    ("indices", "fetch", "message"),
    [
        ((-1, 0, 0), "length", "cannot write slot -1"),
        ((0, 2**40, 0), "length", "memory limit"),
        ((0, 2, 1), "read", "slot 1 of the array was never written"),
        ((0, 2, 1), "joined", "slot 1 of the array was never written"),
        ((0, 1, 2), "read", "cannot read slot 2 of an array of length 2"),
    ],
)
def test_a_bad_array_slot_is_named(indices, fetch, message):
    with pytest.raises(pc.PaddleCoreError, match=message):
        array_program().run(array_feed(*indices), fetch)


def loop_ops(main):
    ops = {op.type(): op for op in main.block.all_ops()}
    return ops["while"], ops["while_grad"]


@pytest.mark.parametrize("form", ["block", "ops", "lists"])
def test_prepare_safe_eager_deletion_writes_both_skip_sets(form):
    main = tanh_loop(with_gradient=True)
    loop, gradient = loop_ops(main)
    main.run(loop_feed(2), "w@GRAD")
    assert not loop.has_attr("skip_eager_deletion_vars")
    arguments = {
        "block": {"block_id": 0},
        "ops": {"ops": main.block.all_ops()},
        "lists": {"while_ops": [loop], "while_grad_ops": [gradient]},
    }
    prepare_safe_eager_deletion(main.program, **arguments[form])
    assert loop.attr("skip_eager_deletion_vars") == ["h", "h@GRAD", "next", "w"]
    assert gradient.attr("skip_eager_deletion_vars") == ["h@GRAD", "w@GRAD"]


def test_prepare_safe_eager_deletion_does_nothing_for_a_sub_block():
    main = tanh_loop(with_gradient=True)
    before = main.program.serialize_to_string()
    prepare_safe_eager_deletion(main.program, block_id=1)
    assert main.program.serialize_to_string() == before


def test_a_gradient_op_without_its_forward_op_is_an_error():
    main = tanh_loop(with_gradient=True)
    loop, gradient = loop_ops(main)
    with pytest.raises(errors.PreconditionError, match="has no forward op"):
        prepare_safe_eager_deletion(main.program, while_ops=[], while_grad_ops=[gradient])
    loop.set_output("StepScopes", ["other"])
    with pytest.raises(errors.PreconditionError, match="has no forward op"):
        main.run(loop_feed(2), "w@GRAD")


def test_an_assertion_in_a_loop_stops_the_run_though_nothing_reads_it():
    main = Writer()
    main.var("n")
    main.constant("most", 2, "int64")

    def fill_body(body):
        body.binary("less_than", "i", "most", "holds")
        body.op("assert", {"Cond": "holds", "Data": "i"}, {})

    main.counted_loop("n", fill_body, x="i most", out="i")
    assert main.run({"n": [2]}, "most") == [2]
    with pytest.raises(ValueError, match=r"assertion does not hold; \[2\]"):
        main.run({"n": [3]}, "most")
