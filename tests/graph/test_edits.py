"""Edits keep a model's results over several runs, its state and its gradients, or say why they cannot."""

import sys

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F
from paddle_core.core.errors import InvalidArgumentError, PreconditionError
from tests.asserting import assert_alike
from tests.surgery.support import build, op, op_types, output_shapes, random, weight
from tests.training.support import repeat


def differentiable(name, shape):
    variable = F.data(name, shape)
    variable.stop_gradient = False
    return variable


def outputs(model, runs=3):
    return [[result.tolist() for result in model.run({"x": [1.0]})] for _ in range(runs)]


def test_pruning_keeps_a_gradient_that_passes_through_an_array():
    with F.program_guard(program := pc.Program(), pc.Program()):
        x = differentiable("x", [2])
        (gradient,) = F.gradients(F.sum(F.array_read(F.create_array("float32", [x * 3]), 0)), [x])
    assert pc.Executor().run(program.prune(gradient), {"x": [1.0, 2.0]}, [gradient])[0].tolist() == [3, 3]


def counter(x):
    """The output is read before the state is updated, so only later runs need the update."""
    count = weight("count", 1)
    result = x + count
    F.assign(count + 1, count)
    F.assign(weight("calls", 1) * 2, F.default_main_program().global_block().var("calls"))
    return [result]


@pytest.mark.parametrize("edit", ["extract", "simplify"])
def test_state_that_later_runs_read_is_still_updated(edit):
    model = build(counter, x=[1])
    edited = getattr(model, edit)()
    assert outputs(edited) == outputs(model)
    assert ("calls" in edited.weights) == (edit == "simplify")
    for name, value in edited.weights.items():
        np.testing.assert_array_equal(value, model.weights[name])


def test_an_input_that_is_changed_in_place_is_fed_its_first_value():
    model = build(lambda x: [F.assign(x * 2, x) + 1], x=[1])
    pruned = model.program.prune_with_input("x", model.fetch_names)
    assert pc.Executor().run(pruned, {"x": [1.0]}, model.fetch_names)[0].tolist() == [3]


def test_one_feed_cannot_stand_for_two_values():
    def make(x):
        h = op("relu", "h", X=x)
        early = h + 1
        return [early + F.assign(h * 2, h)]

    model = build(make, x=[1])
    with pytest.raises(InvalidArgumentError, match="'h' cannot be fed: it is overwritten"):
        model.program.prune_with_input("h", model.fetch_names)
    assert model.extract(inputs=["x", "h"]).run({"x": [1.0], "h": [10.0]})[0].tolist() == [12]


def test_a_cut_at_a_last_value_that_nothing_reads_leaves_the_earlier_one():
    def make(x):
        h = op("relu", "h", X=x)
        early = h + 1
        F.assign(h * 2, h)
        return [early]

    assert build(make, x=[1]).extract(inputs=["x", "h"]).run({"x": [1.0], "h": [10.0]})[0].tolist() == [2]


def test_use_prune_runs_only_the_optimizer_that_is_fetched():
    with F.program_guard(program := pc.Program(), startup := pc.Program()):
        x, w = F.data("x", [1]), F.create_parameter([1], "float32", "w", default_initializer=F.initializer.Constant(0))
        steps = [F.SGD(rate).minimize(F.sum(w * x)) for rate in (1.0, 100.0)]
    for fetch, expected in ((steps[0], -1), (steps[1], -100), (w, 0), (steps, -101)):
        executor, scope = pc.Executor(), pc.Scope()
        executor.run(startup, scope=scope)
        executor.run(program, {"x": [1.0]}, [fetch], scope=scope, use_prune=True)
        assert scope["w"].get_tensor().numpy().item() == expected


def test_a_clone_for_testing_drops_what_reads_a_gradient():
    with F.program_guard(program := pc.Program(), pc.Program()):
        x = differentiable("x", [2])
        loss = F.sum(x * x)
        positive, gradient = loss > 0, F.gradients(loss, [x])[0]
        F.sqrt(F.cond(positive, lambda: gradient * 2, lambda: gradient * 3))
    kept = {op.type for op in program.clone(for_test=True).global_block().ops}
    assert kept >= {"elementwise_mul", "reduce_sum"} and kept.isdisjoint(["conditional_block", "select_input", "sqrt"])


def loop_with_gradient():
    with F.program_guard(program := pc.Program(), pc.Program()), F.unique_name.guard():
        x = differentiable("x", [1])
        _, a, b = F.while_loop(lambda i, a, b: i < 2, lambda i, a, b: [i + 1, c := a * b, c], [0, x, x])
        F.gradients(a + b, [x])  # of 2 * x ** 4
    return program


def test_any_variable_of_a_loop_is_renamed_without_changing_its_gradient():
    original, refused = loop_with_gradient(), []
    for var in original.list_vars():
        program, names = original.clone(), {"x": "x", "x@GRAD": "x@GRAD"}
        try:
            program.block(var.block.idx).rename_var(var.name, "renamed")
            names.update({var.name: "renamed"} if var.block.idx == 0 else {})
        except InvalidArgumentError:
            refused.append(var)
        assert pc.Executor().run(program, {names["x"]: [2.0]}, [names["x@GRAD"]])[0].tolist() == [64], var.name
    assert refused and all(var.block.forward_block_idx >= 0 and var.name.endswith("@GRAD") for var in refused)


def test_a_desc_alone_renames_any_variable_of_a_loop_but_a_gradient():
    original = loop_with_gradient()
    for var in original.list_vars():
        program = original.clone()
        if "@GRAD" in var.name:
            with pytest.raises(PreconditionError, match=r"Block\.rename_var"):
                program.desc.block(var.block.idx).rename_var(var.name, "renamed")
        elif var.name != "x":
            program.desc.block(var.block.idx).rename_var(var.name, "renamed")
        assert pc.Executor().run(program, {"x": [2.0]}, ["x@GRAD"])[0].tolist() == [64], var.name


@pytest.mark.parametrize("overwrite", [lambda kept, x: kept * 3, lambda kept, x: x * 12])
def test_simplify_does_not_fold_a_name_that_has_two_values(overwrite):
    def make(x):
        kept = F.tanh(weight("w", 1)) * 2
        early = kept + x
        return [early, F.assign(overwrite(kept, x), kept) + x]

    model = build(make, x=[1])
    assert outputs(model.simplify()) == outputs(model) and "tanh" not in op_types(model.simplify())


@pytest.mark.parametrize("attrs", [{"fuse_activation": "relu"}, {"fuse_activation": "relu6"}, {"fuse_relu": True}])
def test_simplify_folds_nothing_past_a_convolutions_own_activation(attrs):
    def make(x):
        return [F.scale(F.scale(op("conv2d", "h", attrs, "Output", Input=x, Filter=weight("w", 2, 2, 1, 1)), -2), 1, 1)]

    model, feed = build(make, x=[1, 2, 3, 3]), [random(1, 2, 3, 3)]
    np.testing.assert_allclose(model.simplify().run(feed)[0], model.run(feed)[0], rtol=1e-6)


def integers():
    return F.default_main_program().global_block().create_var("q", [64, 64], "int8", persistable=True)


def dequantized(x):
    inputs = {"X": integers(), "Scale": weight("scale", 64), "ZeroPoint": F.zeros([64])}
    return op("dequantize_linear", "w", {"quant_axis": 1}, "Y", **inputs)


@pytest.mark.parametrize(
    "matrix",
    [
        dequantized,
        lambda x: F.cast(integers(), "float32"),
        lambda x: F.tile(weight("row", 1, 64), [64, 1]),
        lambda x: F.full([64, 64], 0.5, "float32"),
        lambda x: F.transpose(tied := weight("tied", 64, 64), [1, 0]) * F.sum(x) + tied,
    ],
)
def test_simplify_adds_no_bytes_of_weights(matrix):
    model = build(lambda x: [F.matmul(x, matrix(x))], x=[1, 64])
    if model.program.global_block().has_var("q"):
        model.weights["q"] = np.ones((64, 64), "int8")
    before, after = (sum(value.nbytes for value in each.weights.values()) for each in (model, model.simplify()))
    assert after <= before


def test_simplify_does_not_spell_out_the_ops_that_paddle_left_bare(tmp_path):
    model = build(lambda x: [F.matmul(x, dequantized(x))], x=[1, 64])
    model.weights["q"] = np.ones((64, 64), "int8")
    model.save(tmp_path / "model")
    bare = pc.load(tmp_path / "model").program
    for each in bare.global_block().ops:
        each.desc.remove_attr("op_device"), each.desc.remove_attr("round_type")
    (tmp_path / "model.pdmodel").write_bytes(bare.serialize_to_string())
    pc.load(tmp_path / "model").simplify().save(tmp_path / "simple")
    assert (tmp_path / "simple.pdmodel").stat().st_size < (tmp_path / "model.pdmodel").stat().st_size


@pytest.mark.parametrize(
    ("order", "target"),
    [
        ([0, 1, 2], [1, 6]),
        ([0, 1, 2], [1, -1]),  # which would run, and mix the samples
        ([0, 1, 2], [-1, 3]),
        ([0, 1, 2], [1, 3, -1]),
        ([1, 0, 2], [2, 1, 3, 1]),
        ([1, 2, 0], [6, 1]),
        ([1, 2, 0], [-1, 1]),
    ],
)
@pytest.mark.parametrize("as_tensors", [False, True])
def test_reshape_frees_a_batch_that_was_written_into_an_op(order, target, as_tensors):
    def make(x):
        shape = [F.full([1], dim, "int32") for dim in target] if as_tensors else target
        return [F.softmax(F.reshape(F.transpose(x, order), shape), 0 if order[2] == 0 else -1)]

    model, batch = build(make, x=[1, 2, 3]), random(3, 2, 3)
    expected = np.concatenate([model.run([sample[None]])[0] for sample in batch], min(order.index(0), 1))
    for size in (-1, 3):
        freed = model.reshape({"x": [size, 2, 3]})
        np.testing.assert_allclose(freed.run([batch])[0], expected, rtol=1e-6)
        assert size < 0 or output_shapes(freed) == [list(expected.shape)]


@pytest.mark.parametrize(
    ("make", "shape", "complaint"),
    [
        (lambda x: F.reshape(x, [6]), [-1, 2, 3], r"batch is fixed by op 'reshape2' .* from \[1, 2, 3\] to \[6\]"),
        (lambda x: F.reshape(x, [2, -1]), [-1, 2, 3], "batch is fixed by op 'reshape2'"),
        (lambda x: F.concat([x, F.zeros([1, 1, 3])], 1), [-1, 2, 3], "fixed by op 'concat'"),
        (lambda x: F.reshape(x, [1, 1, 6]), [-1, 2, 3], "batch is fixed by op 'reshape2'"),
        (lambda x: repeat(2, lambda h: F.concat([h, F.ones([1, 1, 3])], 1)[:, :2], x), [-1, 2, 3], "by op 'concat'"),
        (lambda x: F.reshape(x, [0, 6]), [1, -1, 3], "fixed by op 'reshape2'"),
    ],
)
def test_reshape_names_the_op_that_fixes_a_size(make, shape, complaint):
    with pytest.raises(InvalidArgumentError, match=complaint):
        build(lambda x: [make(x)], x=[1, 2, 3]).reshape({"x": shape})


@pytest.mark.parametrize(
    "make",
    [
        lambda x: F.reshape(F.softmax(F.reshape(x, [-1, 3])), [1, 2, 3]),
        lambda x: F.reshape(F.softmax(F.reshape(x, [-1, 3])), [1, -1, 3]),
        lambda x: F.reshape(repeat(2, lambda h: F.tanh(h + x), F.zeros([1, 2, 3])), [1, 6]),
    ],
)
def test_reshape_follows_a_batch_that_was_merged_or_came_out_of_a_loop(make):
    model, batch = build(lambda x: [make(x)], x=[1, 2, 3]), random(3, 2, 3)
    expected = np.concatenate([model.run([sample[None]])[0] for sample in batch])
    assert_alike(model.reshape({"x": [-1, 2, 3]}).run([batch])[0], expected)


def test_reshape_frees_dims_that_can_only_change_together():
    model = build(lambda x, mask: [F.matmul(mask, x)], x=[8, 4], mask=[8, 8])
    assert output_shapes(model.reshape({"x": [-1, 4], "mask": [-1, -1]})) == [[-1, 4]]
    assert output_shapes(build(lambda x: [F.reshape(x, [24])], x=[4, 6]).reshape({"x": [8, 3]})) == [[24]]


def test_reshape_leaves_open_a_dim_that_grows_from_run_to_run():
    def make(x):
        cache = x.block.create_var("cache", [1, 2], "float32", persistable=True)
        F.assign(joined := F.concat([cache, x]), cache)
        return [joined]

    assert output_shapes(build(make, x=[-1, 2]).reshape({"x": [1, 2]})) == [[-1, 2]]


def test_a_saved_model_keeps_a_schedule_that_its_output_reads(tmp_path):
    def make(x):
        with x.block.program.role_guard(F.OpRole.LRSched):
            rate = F.increment(weight("step", 1)) * 0.5
        return [x * rate]

    model = build(make, x=[1])
    model.save(tmp_path / "model")
    assert outputs(pc.load(tmp_path / "model")) == outputs(model)


def calls_made(function):
    """A count of work that does not depend on the machine."""
    count = 0

    def note(*_):
        nonlocal count
        count += 1

    sys.setprofile(note)
    try:
        function()
    finally:
        sys.setprofile(None)
    return count


@pytest.mark.parametrize("work", ["plan", "rename"])
def test_work_grows_linearly(work):
    def calls_for(readers):
        def make(x):
            shared = F.tanh(x)
            return [F.add_n([F.relu(F.scale(shared, float(index))) for index in range(readers)])]

        model = build(make, x=[1])
        names = {name: f"new_{name}" for name in model.program.global_block().vars.keys() - {"feed", "fetch"}}
        return calls_made(lambda: model.run([[1.0]]) if work == "plan" else model.rename(names))

    calls_for(2)  # imports what it needs
    assert calls_for(400) < 11 * calls_for(40)
