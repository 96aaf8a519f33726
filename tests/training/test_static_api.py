"""Statements, feeders, layer classes, initialisers, schedules and the optimisers that wrap others."""

import inspect

import numpy as np
import pytest

from paddle_core import framework as F
from paddle_core.core.errors import PaddleCoreError

X = np.random.default_rng(0).normal(size=(4, 3)).astype("float32")
pytestmark = pytest.mark.usefixtures("start")


def first_value(initializer, shape, dtype="float32"):
    weight = F.create_parameter(shape, dtype, default_initializer=initializer)
    F.Executor().run(F.default_startup_program())
    return np.array(weight.get_value())


def test_every_public_function_and_method_has_a_docstring():
    listed = (F, F.initializer, F.optimizer, F.optimizer.lr, F.optimizer.decay_ops, F.unique_name)
    public = [getattr(module, name) for module in listed for name in module.__all__]
    public += [value for module in (F.nn, F.nn.functional) for name, value in vars(module).items() if name[0] != "_"]
    ours = [each for each in public if callable(each) and each.__module__.startswith("paddle_core")]
    for cls in [each for each in ours if inspect.isclass(each) and each is not F.OpRole]:
        members = [getattr(cls, name) for name in dir(cls) if not name.startswith("_")]
        ours += [member for member in members if inspect.isfunction(member) or isinstance(member, property)]
    assert len(ours) > 500
    assert [each for each in ours if not inspect.getdoc(each)] == []


def test_reprs_are_one_short_line():
    F.fc(F.data("x", [2, 3]), 2)
    assert repr(F.default_main_program()) == "<Program: 2 ops, 5 variables, 1 block>"
    assert repr(F.Executor(optimize=False)) == "Executor(eager_deletion=True, optimize=False)"
    assert "mul(X: x, Y: fc_0.w_0" in str(F.default_main_program())


def test_a_while_block_assigns_to_outer_variables(start):
    count, total = F.zeros([1], "int64"), F.zeros([1], "int64")
    running = count < 4
    with F.While(running).block():
        F.assign(total + F.increment(count), total)
        F.assign(count < 4, running)
    assert start().run(F.CompiledProgram(F.default_main_program()), fetch_list=[total])[0] == 10


def test_a_switch_runs_only_its_first_true_case(start):
    x, result = F.data("x", [1]), F.zeros([1])
    with F.Switch() as switch:
        for bound in (1, 2):
            with switch.case(x < bound):
                F.assign(result + bound, result)
        with switch.default():
            F.assign(result + 10, result)
    executor = start()
    assert [executor.run(feed={"x": [value]}, fetch_list=[result])[0] for value in (0, 1, 2)] == [1, 2, 10]
    with pytest.raises(PaddleCoreError, match="inside `with Switch"):
        switch.default()


def test_branches_of_two_dtypes_give_the_wider_one(start):
    result = F.cond(F.data("x", [1]) > 0, lambda: F.full([1], 2, "int32"), lambda: F.full([1], 0.5))
    for x, expected in ((1, 2), (-1, 0.5)):
        (value,) = start().run(feed={"x": [x]}, fetch_list=[result])
        np.testing.assert_array_equal(value, np.float32([expected]), strict=True)


def test_print_and_assert_run(start, capfd):
    x = F.Print(F.data("x", [1]), message="here")
    F.Assert(x > 0, [x])
    start().run(feed={"x": [1]})
    assert "here" in "".join(capfd.readouterr())
    with pytest.raises(PaddleCoreError, match="assert"):
        start().run(feed={"x": [-1]})


def test_name_scopes_nest_and_are_numbered():
    x = F.data("x", [1])
    with F.name_scope("nest"):
        for _ in range(2):
            with F.name_scope("inner"):
                x = x + 1
    assert not (x + 1).op.has_attr("op_namescope")
    assert [op.attr("op_namescope") for op in x.block.ops[:2]] == ["/nest/inner/", "/nest/inner_1/"]


def test_a_feeder_batches_samples_and_sequences(start):
    words, picture = F.data("words", [None, 1], "float32", lod_level=1), F.data("picture", [None, 2, 2])
    feeder = F.DataFeeder([words, "picture"])
    feed = feeder.feed([([1, 2, 3], range(4)), ([4], range(4))])
    fetches = [F.sequence_pool(words, "sum"), F.sequence_last_step(words), picture]
    sums, last, pictures = start().run(None, feed, fetches)
    assert (sums.tolist(), last.tolist(), pictures.shape) == ([[6], [4]], [[3], [4]], (2, 2, 2))
    assert F.create_lod_tensor([[1, 2, 3], [4]], [[3, 1]]).lod() == feed["words"].lod() == [[0, 3, 4]]
    for samples, message in [([([1],)], "has 1 fields"), ([([1], range(3))], "does not fit")]:
        with pytest.raises(PaddleCoreError, match=message):
            feeder.feed(samples)


def test_sequences_are_padded_reversed_and_convolved(start):
    words = F.data("words", [None, 1], "float32", lod_level=1)
    padded, lengths = F.sequence_pad(F.sequence_reverse(words), F.zeros([1]))
    sums = F.sequence_conv(F.sequence_unpad(padded, lengths), 1, param_attr=F.initializer.Constant(1))
    results = start().run(None, {"words": F.create_lod_tensor([[1.0, 2, 3], [4]], [[3, 1]])}, [padded, sums])
    assert [result.ravel().tolist() for result in results] == [[3, 2, 1, 4, 0, 0], [5, 6, 3, 4]]


def test_a_layer_finds_its_parts_and_switches_their_mode(start):
    class TinyNet(F.nn.Layer):
        def __init__(self):
            super().__init__()
            self.gain = self.create_parameter([1], default_initializer=F.initializer.Constant(2))
            self.steps = F.nn.LayerList([F.nn.Linear(3, 3, bias_attr=False), F.nn.Dropout(0.9)])
            self.shared = self.steps[0]

        def forward(self, x):
            return self.steps[1](self.shared(x)) * self.gain

    net = TinyNet()
    assert {path: var.name for path, var in net.named_parameters()} == {
        "gain": "tiny_net_0.w_0",
        "steps.0.weight": "linear_0.w_0",
    }
    net.eval()
    y, executor = net(F.data("x", [4, 3])), start()
    assert net.set_state_dict({"steps.0.weight": np.eye(3), "other": 0}) == (["gain"], ["other"])
    np.testing.assert_array_equal(executor.run(feed={"x": X}, fetch_list=[y])[0], X * 2)
    with pytest.raises(TypeError, match="slope"):
        F.nn.ReLU(slope=1)


@pytest.mark.parametrize("shape", [(5, 3), (3, 5), (4, 2, 3)])
def test_orthogonal_weights_are(shape):
    matrix = first_value(F.initializer.Orthogonal(gain=2), shape).reshape(shape[0], -1)
    np.testing.assert_allclose(np.linalg.svd(matrix, compute_uv=False), 2, rtol=1e-5)


def test_fixed_initialisers_give_their_patterns():
    assert np.argwhere(first_value(F.initializer.Dirac(2), (4, 1, 3))).tolist() == [[0, 0, 1], [2, 0, 1]]
    assert (first_value(F.initializer.Bilinear(), (1, 1, 4, 4))[0, 0, 1] * 16).tolist() == [3, 9, 9, 3]
    halves = first_value(F.initializer.Assign([1.5, -2]), [2], "float16")
    np.testing.assert_array_equal(halves, np.float16([1.5, -2]), strict=True)


def test_the_default_dtype_and_initialiser_can_be_changed():
    F.set_default_dtype("float64")
    F.initializer.set_global_initializer(F.initializer.Constant(3))
    try:
        layer = F.nn.Linear(1, 1)
        result = layer(F.ones([1, 1])) + F.to_tensor(0.1)
    finally:
        F.set_default_dtype("float32")
        F.initializer.set_global_initializer(None)
    F.Executor().run(F.default_startup_program())
    assert F.Executor().run(fetch_list=[result])[0].item() == 3.1


def test_each_run_reads_the_schedule_and_a_state_restores_it(start):
    weight = F.create_parameter([], "float32", default_initializer=F.initializer.Constant(0))
    schedule = F.optimizer.lr.LinearWarmup(F.optimizer.lr.StepDecay(8, 1, 0.5), 1, 1, 8)
    optimizer = F.Momentum(schedule, momentum=0)
    optimizer.minimize(loss := weight * -1)
    program, executor, positions = F.default_main_program().clone(), start(), []
    states = []
    for _ in range(3):
        states.append(optimizer.state_dict())
        executor.run(program)
        executor.run(program.clone(for_test=True), fetch_list=[loss])
        positions.append(np.array(weight.get_value()))
        program.lr_scheduler.step()
    assert positions == [1, 9, 13]
    optimizer.set_state_dict(states[1])
    assert optimizer.get_lr() == 8


def test_a_program_can_compute_its_own_schedule(start):
    weight = F.create_parameter([], "float32", default_initializer=F.initializer.Constant(0))
    F.SGD(F.optimizer.decay_ops.piecewise_decay([2], [4, 1])).minimize(loss := -weight)
    executor, for_test = start(), F.default_main_program().clone(for_test=True)
    for expected in (4, 8, 9):
        executor.run()
        assert executor.run(for_test, fetch_list=[loss])[0] == -expected


def weights_after(make_optimizer, batches):
    with F.program_guard(F.Program(), F.Program()), F.unique_name.guard():
        F.default_main_program().random_seed = 3
        layers = [F.data("x", [None, 3])]
        for _ in range(6):
            layers.append(F.fc(layers[-1], 64, activation="tanh"))
        make_optimizer(layers).minimize(layers[-1].square().mean())
        executor = F.Executor()
        executor.run(F.default_startup_program())
        for batch in batches:
            executor.run(feed={"x": batch}, fetch_list=["fc_0.w_0"])
        return np.array(F.default_main_program().state_dict()["fc_0.w_0"]), executor.peak_bytes


def test_merged_gradients_are_those_of_one_large_batch():
    merged, _ = weights_after(lambda _: F.optimizer.GradientMergeOptimizer(F.Momentum(0.5), 2), [X[:2], X[2:]] * 2)
    np.testing.assert_allclose(merged, weights_after(lambda _: F.Momentum(0.5), [X] * 2)[0], atol=1e-6)


def test_recomputing_gives_the_same_step_in_less_memory():
    batches = [np.tile(X, (200, 1))]
    plain, plain_peak = weights_after(lambda _: F.SGD(0.5), batches)
    again, peak = weights_after(lambda layers: F.optimizer.RecomputeOptimizer(F.SGD(0.5), layers[3::3]), batches)
    np.testing.assert_allclose(again, plain, atol=1e-6)
    assert peak < plain_peak


def test_a_moving_average_stands_in_for_the_parameters_for_a_while(start):
    weight = F.create_parameter([1], "float64", default_initializer=F.initializer.Constant(0))
    F.SGD(1).minimize(-weight)
    average = F.ExponentialMovingAverage(0.5)
    average.update()
    executor = start()
    for _ in range(2):
        executor.run()
    with average.apply():
        assert np.array(weight.get_value()) == pytest.approx((0.5 * 1 + 2) / 1.5)
    assert np.array(weight.get_value()) == 2
