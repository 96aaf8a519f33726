import gc
import threading

import numpy as np
import pytest

import paddle_core as pc
from paddle_core.core import DenseTensor, Scope, errors
from paddle_core.core.memory import allocated
from paddle_core.framework import global_scope, scope_guard
from tests.runtime.programs import Writer, dense_layer, scope_with

X = np.array([[1, -2], [3, -4]], np.float32)


def test_any_variable_can_be_fetched_and_the_program_is_untouched():
    main, scope = dense_layer()
    before = main.program.serialize_to_string()
    results = main.run({"x": X}, "y sum product doubled w x", scope)
    for result, expected in zip(results, [np.maximum(X + 2, 0), X + 2, X, [2, 2], np.eye(2), X], strict=True):
        np.testing.assert_array_equal(result, expected)
    assert main.program.serialize_to_string() == before
    assert sorted(scope.local_var_names()) == ["b", "w"]


def test_results_share_memory_with_nothing():
    main, scope = dense_layer()
    x = X.copy()
    fetch = "y y x w doubled"
    first = main.run({"x": x}, fetch, scope)
    kept = [result.copy() for result in first]
    for result in main.run({"x": x}, fetch, scope):
        result[...] = 99
    for again, earlier, expected in zip(main.run({"x": x}, fetch, scope), first, kept, strict=True):
        np.testing.assert_array_equal(again, expected)
        np.testing.assert_array_equal(earlier, expected)
    assert not np.shares_memory(first[0], first[1])


def test_an_edited_weight_changes_the_next_result():
    main, scope = dense_layer()
    np.testing.assert_array_equal(main.run({"x": X}, "sum", scope)[0], X + 2)
    scope.var("w").get_tensor().set(3 * np.eye(2, dtype=np.float32))
    np.testing.assert_array_equal(main.run({"x": X}, "sum", scope)[0], 3 * X + 2)
    w, b = (scope.var(name).get_tensor().numpy(writable=True) for name in "wb")
    for factor in (4, 5):
        w[...], b[...] = factor * np.eye(2), factor
        np.testing.assert_array_equal(main.run({"x": X}, "sum", scope)[0], factor * X + 2 * factor)
    w[...] = 0
    del w, b
    np.testing.assert_array_equal(main.run({"x": X}, "sum", scope)[0], np.full((2, 2), 10))


def test_an_edited_program_changes_the_next_result():
    main, scope = dense_layer()
    main.run({"x": X}, "sum", scope)
    main.block.op(1)._set_attr("scale", 5.0)
    np.testing.assert_array_equal(main.run({"x": X}, "sum", scope)[0], X + 5)


def test_threads_share_a_plan_but_not_their_scopes():
    main, _ = dense_layer()
    wrong = []

    def work(factor):
        scope = scope_with(w=factor * np.eye(2, dtype=np.float32), b=np.full(2, factor, np.float32))
        for rows in range(1, 200):
            x = np.ones((rows % 7 + 1, 2), np.float32)
            if not np.array_equal(main.run({"x": x}, "y", scope)[0], 3 * factor * x):
                wrong.append((factor, rows))

    threads = [threading.Thread(target=work, args=(factor,)) for factor in range(1, 7)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not wrong


def test_persistables_are_read_from_ancestors_and_written_where_they_live():
    main = Writer()
    for name in ("count", "new"):
        main.var(name, persistable=True)
    main.unary("increment", "count", "count", step=1.0)
    main.unary("scale", "count", "new", scale=2.0)
    root = scope_with(count=np.zeros(1, np.float32))
    child = root.new_scope()
    view = np.asarray(root.var("count").get_tensor())
    for _ in range(3):
        main.run(scope=child)
    assert len(child) == 0 and view[0] == 0
    assert [np.array(root[name].get_tensor())[0] for name in ("count", "new")] == [3, 6]


def test_a_failed_run_writes_nothing_and_names_the_op():
    main = Writer()
    main.var("count", persistable=True)
    main.unary("increment", "count", "count", step=1.0)
    main.binary("elementwise_add", "a", "b", "y")
    scope = scope_with(count=np.zeros(1, np.float32))
    message = r"op 'elementwise_add' \(block 0, op 1; inputs 'a' float32 \[2, 2\], 'b' float32 \[3\]\)"
    with pytest.raises(errors.InvalidArgumentError, match=message):
        main.run({"a": X, "b": np.ones(3, np.float32)}, "y", scope)
    assert np.array(scope["count"].get_tensor())[0] == 0
    np.testing.assert_array_equal(main.run({"a": X, "b": X}, "y", scope)[0], 2 * X)


def test_ops_that_work_in_place_leave_the_feed_alone():
    main = Writer()
    main.unary("relu", "x", "x")
    main.unary("scale", "x", "x", scale=2.0)
    x = X.copy()
    np.testing.assert_array_equal(main.run({"x": x}, "x")[0], 2 * np.maximum(X, 0))
    np.testing.assert_array_equal(x, X)


def test_all_unsupported_ops_are_listed_at_once():
    main = Writer()
    main.unary("relu", "x", "a")
    main.unary("warp", "a", "b")
    main.unary("warp", "b", "c")
    main.var("n")
    main.counted_loop("n", lambda body: body.unary("weft", "c", "d"), x="c", out="")
    with pytest.raises(errors.UnsupportedError, match=r"'warp' x2, 'weft'"):
        main.run({"x": X}, "a")
    np.testing.assert_array_equal(main.run({"x": X}, "a", use_prune=True)[0], np.maximum(X, 0))


def test_a_fed_intermediate_cuts_the_graph_when_pruning():
    main, scope = dense_layer()
    np.testing.assert_array_equal(main.run({"product": X}, "sum", scope, use_prune=True)[0], X + 2)


@pytest.mark.parametrize("declared", [False, True])
def test_pruning_keeps_the_updates_of_a_fed_input(declared):
    main = Writer()
    for name in "ixn":
        main.var(name, shape=[1], fed=declared)
    main.unary("scale", "x", "x", scale=3.0)
    main.binary("less_than", "i", "n", "c")
    body = main.sub_block()
    body.binary("elementwise_add", "x", "i", "x")
    body.unary("increment", "i", "i", step=1.0)
    body.binary("less_than", "i", "n", "c")
    main.op("while", {"X": "i x n", "Condition": "c"}, {"Out": "i x c"}, sub_block=body)
    assert main.run({"i": [0], "x": [1], "n": [4]}, "x i", use_prune=True, timeout=20) == [9, 4]


def test_a_fed_intermediate_stands_for_its_last_value():
    main = Writer()
    main.var("n")
    main.unary("scale", "x", "h", scale=2.0)
    main.unary("scale", "x", "step", scale=1.0)

    def fill_body(body):
        body.binary("elementwise_add", "h", "step", "h")
        body.unary("assign", "step", "step")

    main.counted_loop("n", fill_body, x="h step", out="h step")
    main.unary("scale", "h", "y", scale=10.0)
    assert main.run({"h": [7.0]}, "y", use_prune=True) == [70]
    assert main.run({"x": [1.0], "n": [3], "step": [5.0]}, "y", use_prune=True) == [170]
    assert main.run({"x": [1.0], "n": [3], "i": [9]}, "y i", use_prune=True, timeout=20) == [50, 9]


@pytest.mark.parametrize(
    ("feed", "message"),
    [
        ({}, r"needs input 'x' \(float32 \[-1, 2\]\)"),
        ({"xx": X}, r"no input 'xx'. Did you mean 'x'\?"),
        ({"x": X[0]}, r"input 'x' \(float32 \[-1, 2\]\) has rank 2, but was given shape \[2\]"),
        ({"x": [[1, 2], [3]]}, r"input 'x' .* not an array"),
        ({"x": np.array([["a", "b"]])}, r"input 'x' .* needs numbers"),
        ({"x": X.astype(np.complex64)}, r"input 'x' .* complex64 values"),
        ({"x": None}, r"input 'x'"),
        ({"x": DenseTensor()}, r"input 'x' .* holds no data"),
        ({0: X}, r"names"),
        (X, r"feed must map"),
    ],
)
def test_a_bad_feed_is_named(feed, message):
    main, scope = dense_layer()
    with pytest.raises(pc.PaddleCoreError, match=message):
        main.run(feed, "y", scope)


def test_a_misspelt_fetch_gets_the_nearest_name():
    main, scope = dense_layer()
    with pytest.raises(errors.NotFoundError, match="Did you mean 'product'"):
        main.run({"x": X}, "prodcut", scope)


def test_a_missing_weight_is_named():
    main, _ = dense_layer()
    with pytest.raises(pc.PaddleCoreError, match=r"'b' .*no value"):
        main.run({"x": X}, "y")


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


@pytest.mark.parametrize(
    "disguise",
    [
        np.asfortranarray,
        lambda x: np.repeat(x, 2, axis=1)[:, ::2],
        lambda x: x.astype(">f4"),
        lambda x: x.astype(np.float64),
        lambda x: x.astype(np.int32),
        lambda x: x.tolist(),
        lambda x: np.frombuffer(x.tobytes(), np.float32).reshape(2, 2),
        unaligned,
        DenseTensor,
        lambda x: DenseTensor(x.astype(np.float64), lod=[[0, 2]]),
    ],
)
def test_inputs_as_users_pass_them_give_the_clean_result(disguise):
    main, scope = dense_layer()
    (result,) = main.run({"x": disguise(X)}, "sum", scope)
    assert result.dtype == np.float32
    np.testing.assert_array_equal(result, X + 2)


def test_empty_batches_nan_and_infinity_pass_through():
    main, scope = dense_layer()
    assert main.run({"x": X[:0]}, "y", scope)[0].shape == (0, 2)
    scope.var("w").get_tensor().set(np.ones((2, 2), np.float32))
    (y,) = main.run({"x": np.array([[np.nan, 0], [np.inf, 0]], np.float32)}, "sum", scope)
    np.testing.assert_array_equal(y, [[np.nan] * 2, [np.inf] * 2])


def test_integer_inputs_refuse_values_that_would_change():
    main = Writer()
    main.var("ids", shape=[-1], dtype="int32", fed=True)
    assert main.run({"ids": np.array([1, 2])}, "ids")[0].dtype == np.int32
    for values in (np.array([2**40]), np.array([1.0]), [1.5]):
        with pytest.raises(errors.InvalidArgumentError, match="int32 cannot hold"):
            main.run({"ids": values}, "ids")


def test_lod_follows_the_rows():
    main, scope = dense_layer()
    (y,) = main.run({"x": DenseTensor(X, lod=[[0, 1, 2]])}, "y", scope, return_numpy=False)
    assert y.lod() == [[0, 1, 2]]


def test_eager_deletion_keeps_only_what_is_still_needed():
    main = Writer()
    for index in range(10):
        main.unary("transpose2", f"v{index}", f"v{index + 1}", axis=[1, 0])
    x = np.ones((100, 100), np.float32)
    measured = {}
    for eager in (True, False):
        executor = pc.Executor(eager_deletion=eager, optimize=False)
        main.run({"v0": x}, "v10", executor=executor)
        measured[eager] = (executor.peak_bytes // x.nbytes, executor.current_bytes // x.nbytes)
    assert measured == {True: (2, 1), False: (10, 10)}


def test_the_memory_limit_stops_a_run_before_it_allocates(monkeypatch):
    main = Writer()
    main.constant("big", 1, shape=(1 << 10, 1 << 10))
    monkeypatch.setattr(pc.limits, "run_bytes", 1 << 20)
    with pytest.raises(MemoryError, match="memory limit") as raised:
        main.run(fetch="big")
    assert isinstance(raised.value, pc.PaddleCoreError)


def test_a_trace_lists_each_op_that_ran():
    main, scope = dense_layer()
    trace = []
    main.run({"x": X}, "y", scope, executor=pc.Executor(optimize=False), trace=trace)
    assert [event.type for event in trace] == ["matmul_v2", "scale", "elementwise_add", "relu"]
    assert all(event.begin_ns <= event.end_ns and event.live_bytes > 0 for event in trace)


def test_scope_guard_sets_the_default_scope():
    main, scope = dense_layer()
    with scope_guard(scope):
        np.testing.assert_array_equal(pc.Executor().run(main.program, {"x": X}, "sum")[0], X + 2)
    assert global_scope() is not scope


def test_a_result_outlives_its_program_and_scope():
    main, scope = dense_layer()
    (y,) = main.run({"x": X}, "sum", scope)
    del main, scope
    gc.collect()
    np.testing.assert_array_equal(y, X + 2)


def test_a_dropped_scope_is_refused():
    main, scope = dense_layer()
    child = scope.new_scope()
    scope.drop_kids()
    with pytest.raises(pc.PaddleCoreError):
        main.run({"x": X}, "y", child)
    with pytest.raises(pc.PaddleCoreError):
        main.run({"x": X}, "y", Scope.__new__(Scope))


def test_run_takes_paddles_arguments_in_paddles_order():
    main, scope = dense_layer()
    results = pc.Executor().run(main.program, [{"x": X}], ["x", ["product", "b"]], "feed", "fetch", scope, False)
    assert [result.shape() for result in results] == [[2, 2], [2, 2], [2]]


def test_an_optimiser_among_the_targets_survives_pruning():
    framework, program, startup, scope = pc.framework, pc.Program(), pc.Program(), Scope()
    with framework.program_guard(program, startup):
        weight = framework.create_parameter([1], "float32", default_initializer=framework.initializer.Constant(3))
        loss = framework.sum(weight * 2)
        step = framework.SGD(0.5).minimize(loss)
    executor = pc.Executor()
    executor.run(startup, scope=scope)
    runs = [([loss], True), ([step, loss], True), ([loss, step[0]], False), ([loss], True)]
    losses = [executor.run(program, {}, targets, scope=scope, use_prune=prune) for targets, prune in runs]
    assert losses == [[6], [6], [4], [2]]


def test_create_variables_puts_persistables_in_the_root():
    main, _ = dense_layer()
    child = Scope().new_scope()
    pc.Executor(pc.CPUPlace()).create_variables(main.program, child, 0)
    assert sorted(child.parent) == ["b", "w"] and "product" in child.local_var_names()
    assert child["w"].type() == pc.VarDesc.VarType.DENSE_TENSOR and not child["w"].get_tensor()._is_initialized()


def test_a_dropped_program_frees_its_plans_without_a_collection():
    before = allocated()
    gc.disable()
    try:
        main, scope = dense_layer()
        main.run({"x": X}, "y", scope)
        del main, scope
        assert allocated() == before
    finally:
        gc.enable()
