"""The public API, through sources/consumer.pyx."""

import importlib.util
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import core
from paddle_core import framework as F
from paddle_core.core.user_ops import define_op, numpy_op
from paddle_core.framework.preparation import prepare
from tests.runtime.test_stowed_weights import stowed_layer
from tests.systems import signalled

from .building import SOURCES, build_extension, run_python

VarType = core.VarDesc.VarType
INPUT, OUTPUT, ATTRIBUTE = 1, 2, 4


@pytest.fixture(scope="module")
def consumer(tmp_path_factory):
    library = build_extension(SOURCES / "consumer.pyx", tmp_path_factory.mktemp("consumer"))
    spec = importlib.util.spec_from_file_location("consumer", library)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def holding(data):
    variable = core.Variable()
    variable.get_tensor().set(np.array(data, np.float32))
    return variable


def one_op_program(op_type, **inputs):
    program = core.ProgramDesc()
    block = program.block(0)
    op = block.append_op()
    op.set_type(op_type)
    for slot, name in inputs.items():
        block.var(name).set_shape([-1])
        block.var(name).set_persistable(name == "w")
        op.set_input(slot, [name])
    op.set_output("Out", [block.var("out").name()])
    return program


def test_a_cplusplus_consumer_imports_before_the_library(tmp_path):
    build_extension(SOURCES / "consumer.pyx", tmp_path, cplusplus=True)
    code = "import consumer, paddle_core; s = paddle_core.Scope(); print(consumer.lookup(s) is s['w'], len(s.kids()))"
    assert run_python(code, tmp_path) == "True 1\n"


def test_a_tree_made_in_c_lives_while_python_refers_to_it(consumer):
    kid, names = consumer.own_tree()
    assert names == ["named", "b", "c"]
    assert (kid.parent["outer"].get_int(), kid.parent.kids()) == (ord("a"), [kid])


def test_a_dead_or_bare_scope_is_a_failure(consumer):
    root = core.Scope()
    kid = root.new_scope()
    root.drop_kids()
    for scope in (kid, core.Scope.__new__(core.Scope)):
        with pytest.raises(pc.PaddleCoreError):
            consumer.lookup(scope)


def test_scalars_and_bytes(consumer):
    assert consumer.scalars() == (-3, 0.5, 3, b"ab", VarType.RAW)


def test_tensors(consumer):
    variable = core.Variable()
    consumer.fill(variable)
    tensor = variable.get_tensor()
    before, version = tensor.numpy(), tensor._version()
    consumer.write_first(variable, 7)
    assert (tensor.lod(), before.ravel().tolist()) == ([[0, 2], [0, 1, 3]], [0, 1, 2])
    assert tensor._version() not in (0, version)
    assert consumer.read(variable, meanwhile=variable.clear) == ([3, 1], [7, 1, 2])


def test_a_weight_that_is_held_only_in_its_packed_form(consumer):
    layer = stowed_layer()
    variable, values = layer.scope.find_var("w"), layer.original.ravel().tolist()
    assert layer.is_stowed()
    assert consumer.read(variable) == (list(layer.original.shape), values)
    consumer.write_first(variable, 7)
    assert consumer.read(variable)[1] == [7, *values[1:]]


def test_arrays_and_selected_rows(consumer):
    array, rows = core.Variable(), core.Variable()
    array.get_dense_tensor_array().append(np.float32([1, 2]))
    rows.get_selected_rows().set_rows([4, 1])
    rows.get_selected_rows().set_height(9)
    rows.get_selected_rows().get_tensor().set(np.float32([5, 6]))
    assert consumer.read_items(array) == [([2], [1, 2])]
    assert (consumer.rows(rows), consumer.read(rows)) == (([4, 1], 9), ([2], [5, 6]))


def test_failures_are_a_status_and_a_message(consumer):
    scope = core.Scope()
    expected = [
        (1, "scope is NULL"),
        (1, "variable is NULL"),
        (2, "no local variable 'missing'"),
        (3, "already has a variable 'tensor'"),
        (6, "empty"),
        (1, "holds a DenseTensor, not an int"),
        (7, "more bytes"),
        (1, "not a dtype"),
        (1, "rank"),
        (1, "LoD"),
        (4, "no block 7"),
        (4, "no op -1"),
        (2, "no variable 'missing'"),
        (6, "'steps'.*STEP_SCOPES"),
        (1, "not a pc_var_flag"),
    ]
    for (status, message), (wanted, pattern) in zip(
        consumer.failures(scope, core.ProgramDesc()), expected, strict=True
    ):
        assert re.search(pattern, message)
        assert status == wanted, message
    assert scope["empty"].type() is None


def test_a_null_pointer_is_a_failure(consumer):
    program = one_op_program("scale", X="x")
    for status, message in consumer.null_pointers(core.Scope(), program, prepare(program, "x", "out")):
        assert (status, message.endswith("is NULL")) == (1, True), message


def test_a_miss_differs_from_a_deleted_scope(consumer):
    root = core.Scope()
    kid = root.new_scope()
    assert consumer.status_of_a_miss(kid) == 0
    root.drop_kids()
    assert consumer.status_of_a_miss(kid) == 6


def test_a_cimported_class_cannot_be_subclassed(tmp_path):
    (tmp_path / "source").mkdir()
    source = tmp_path / "source/heir.pyx"
    source.write_text("from paddle_core.core cimport Scope\ncdef class Heir(Scope):\n    cdef int more\n")
    with pytest.raises(AssertionError, match="'Scope' of type 'Heir' is final"):
        build_extension(source, tmp_path)


def test_a_renamed_variable_keeps_its_gradient_through_a_loop(consumer):
    program = pc.Program()
    with F.program_guard(program):
        x = F.data("x", [1], "float32")
        x.stop_gradient = False
        _, y = F.while_loop(lambda i, h: i < 2, lambda i, h: [i + 1, h * x], [F.zeros([1], "int64"), F.ones([1])])
        (gradient,) = F.gradients([y], [x])
    consumer.rename(x.desc, b"base")
    assert pc.Executor().run(program, {"base": [3.0]}, [gradient], scope=core.Scope())[0] == [6]
    with pytest.raises(ValueError, match="@EMPTY@"):
        consumer.rename(x.desc, b"@EMPTY@")


def test_walking_a_program(consumer):
    program = one_op_program("scale", X="x")
    sub_block = program.append_block(program.block(0))
    op = sub_block.append_op()
    op.set_type("anything")
    attrs = {
        "i": [-2],
        "long": [1 << 40],
        "floats": [0.5, -1.5],
        "strings": ["a", ""],
        "flags": [True, False],
        "no": [],
    }
    for name, items in attrs.items():
        op._set_attr(name, items[0] if len(items) == 1 else items)
    op._set_float64_attr("double", 0.1)
    op._set_scalars_attr("scalars", [3, 0.25])
    op.set_block_attr("block", sub_block)
    attrs |= {"double": [0.1], "scalars": [3, 0.25], "block": [1]}
    inner = ("anything", {(ATTRIBUTE, name): items for name, items in attrs.items()})
    variables = [("x", 7, VarType.FP32, [-1], 0, False), ("out", 7, VarType.FP32, [], 0, False)]
    scale = ("scale", {(INPUT, "X"): ["x"], (OUTPUT, "Out"): ["out"]})
    assert consumer.walk(program) == [(-1, variables, [scale]), (0, [], [inner])]
    assert consumer.one_op(op) == inner


def test_editing_a_var_desc(consumer):
    block = one_op_program("scale", X="_x").block(0)
    desc = block.var("_x")
    consumer.edit(desc)
    assert consumer.describe(desc) == ("x", 7, VarType.INT64, [-1, 5], 1, True)
    assert (desc.name(), desc.dtype(), desc.shape(), desc.lod_level()) == ("x", VarType.INT64, [-1, 5], 1)
    assert block.op(0).input("X") == ["x"]
    block._remove_var("x")
    block.var("tenant")
    for dead in (desc, core.VarDesc.__new__(core.VarDesc)):
        with pytest.raises(pc.PaddleCoreError):
            consumer.describe(dead)
    with pytest.raises(TypeError, match="expected a VarDesc"):
        consumer.edit(block)


def test_threads_run_one_prepared_program_and_see_new_weights(consumer):
    prepared = prepare(one_op_program("elementwise_mul", X="x", Y="w"), ["x"], ["out"])

    def work(number):
        scope, result = core.Scope(), core.Variable()
        scope.var("w").get_tensor().set(np.float32([0, 1]))
        for step in range(200):
            consumer.write_first(scope["w"], step)
            consumer.run(prepared, scope, holding([number, 2]), result)
            assert consumer.read(result) == ([2], [number * step, 2])

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(4)))


@pytest.mark.usefixtures("own_ops")
def test_a_failed_run_says_why_and_changes_nothing(consumer):
    numpy_op("broken", infer=lambda x: x)(lambda x: 1 / 0)
    program = one_op_program("elementwise_mul", X="x", Y="w")
    scope, result = core.Scope(), holding([9])
    cases = [
        (prepare(program, ["x"], ["out"]), 0, "op 'elementwise_mul'.*'w' has no value"),
        (prepare(program, ["x", "w"], ["out"]), 0, "2 feeds and 1 results, not 1 and 1"),
        (prepare(program, ["x"], ["out"]), -1, "timeout"),
        (prepare(one_op_program("broken", X="x"), "x", "out"), 0, "op 'broken'.*ZeroDivisionError"),
        (program, 0, "expected the result of prepare"),
    ]
    for prepared, timeout, message in cases:
        with pytest.raises(pc.PaddleCoreError, match=message):
            consumer.run(prepared, scope, holding([1]), result, timeout)
        assert consumer.read(result) == ([1], [9])


@pytest.mark.parametrize("wrong", [np.float32([[1]]), np.float64([1])])
def test_a_feed_is_held_to_its_declaration(consumer, wrong):
    feed = core.Variable()
    feed.get_tensor().set(wrong)
    program = one_op_program("scale", X="x")
    program.block(0).var("x").set_need_check_feed(True)
    with pytest.raises(ValueError, match=f"input 'x' is float32 of rank 1, not {wrong.dtype} of rank {wrong.ndim}"):
        consumer.run(prepare(program, "x", "out"), core.Scope(), feed, core.Variable())


def test_a_signal_handler_stops_a_run_on_the_main_thread(consumer):
    program = pc.Program()
    with F.program_guard(program):
        (endless,) = F.while_loop(lambda h: h > 0, lambda h: [h * 1], [F.data("x", [1])])
    prepared = prepare(program, "x", endless)
    with pytest.raises(pc.PaddleCoreError, match="ZeroDivisionError"), signalled(lambda: 1 / 0, 0.1):
        consumer.run(prepared, core.Scope(), holding([1]), core.Variable(), 60)


def test_a_feed_may_have_other_sizes_but_not_the_declared_ones_in_another_order(consumer):
    program, feed, result = pc.Program(), core.Variable(), core.Variable()
    with F.program_guard(program):
        doubled = 2 * F.data("x", [-1, 3, 4, 5])
    prepared = prepare(program, "x", doubled)
    feed.get_tensor().set(np.ones((4, 3, 6, 5), "float32"))
    consumer.run(prepared, core.Scope(), feed, result)
    assert result.get_tensor().shape() == [4, 3, 6, 5]
    feed.get_tensor().set(np.ones((1, 4, 5, 3), "float32"))
    with pytest.raises(ValueError, match="another order"):
        consumer.run(prepared, core.Scope(), feed, result)


@pytest.mark.usefixtures("own_ops")
def test_an_op_in_python_keeps_its_kind_of_error(consumer):
    @numpy_op("refusing", infer=lambda x: x)
    def refusing(x):
        raise core.errors.OutOfRangeError("too far")

    with pytest.raises(IndexError, match="too far"):
        consumer.run(prepare(one_op_program("refusing", X="x"), "x", "out"), core.Scope(), holding([1]), holding([1]))


@pytest.mark.usefixtures("own_ops")
def test_an_op_that_reads_only_dims_writes_row_major_after_a_convolution(consumer):
    consumer.define_counting_ops()
    program = pc.Program()
    startup, scope = pc.Program(), core.Scope()
    with F.program_guard(program, startup):
        image = F.conv2d(F.data("x", [1, 2, 3, 3], "float32"), 4, 1)
    block = program.global_block()
    block.append_op("count_up", {"X": image}, {"Out": block.create_var(name="out")})
    pc.Executor().run(startup, scope=scope)
    (out,) = pc.Executor().run(program, {"x": np.ones((1, 2, 3, 3))}, ["out"], scope=scope)
    assert out.ravel().tolist() == list(range(36))
    with pytest.raises(pc.PaddleCoreError, match="only a kernel may"):
        block.append_op("hasty", {"X": image}, {"Out": block.create_var(name="other")})


@pytest.mark.parametrize(
    ("options", "message"),
    [({"no_need_buffer": "Y"}, "not among its inputs"), ({"updates": "Q"}, "outputs"), ({"inputs": ["X"]}, "string")],
)
def test_an_option_that_names_no_slot_is_refused(consumer, options, message):
    with pytest.raises(pc.PaddleCoreError, match=message):
        define_op("mistaken", kernel=consumer.adding_kernel(1), **options)


def test_an_op_defined_first_of_all_clashes_with_a_built_in_one(tmp_path):
    code = """
from paddle_core import numpy_op
try:
    numpy_op("relu", infer=lambda x: x)(abs)
except RuntimeError as error:
    print(error)
"""
    assert "already defined" in run_python(code, tmp_path)


@pytest.mark.usefixtures("own_ops")
def test_a_native_kernel_can_be_replaced(consumer):
    program = one_op_program("add_some", X="x")
    for amount in (1, 5):
        define_op("add_some", kernel=consumer.adding_kernel(amount), dtypes="float32", replace=True)
        (out,) = pc.Executor().run(program, {"x": np.float32([1, 2])}, ["out"], scope=core.Scope())
        assert out.tolist() == [1 + amount, 2 + amount]
