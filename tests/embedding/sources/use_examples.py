"""What test_examples.py runs in a new process, after importing an example: `use_examples.NAME(arguments)`."""

import numpy as np

import paddle_core as pc
from paddle_core import framework

IMAGE = np.random.default_rng(0).random((2, 3, 4, 5), np.float32)


def apply(op_type, x, **attrs):
    block = framework.default_main_program().current_block()
    out = block.create_var()
    block.append_op(type=op_type, inputs={"X": x}, outputs={"Out": out}, attrs=attrs)
    return out


def loop(steps, body, start):
    counter, limit = (framework.fill_constant([1], "int64", value) for value in (0, steps))
    return framework.while_loop(lambda i, _: i < limit, lambda i, state: [i + 1, body(state)], [counter, start])[1]


def saved_and_loaded(program, x, outputs):
    pc.Model(program).extract(inputs=[x.name], outputs=[output.name for output in outputs]).save("saved")
    return pc.load("saved")


def gap_in_a_loop_with_its_gradient():
    program = pc.Program()
    with framework.program_guard(program):
        x = framework.data("x", [-1, 3, 4, 5], "float32")
        x.stop_gradient = False
        assert apply("gap", x).shape == (-1, 3, 1, 1)
        y = loop(3, lambda state: state + apply("gap", state), x)
        (gradient,) = framework.gradients([y], [x])
    # Each step doubles the mean of a plane, and so doubles its sum.
    expected = IMAGE + 7 * IMAGE.mean((2, 3), keepdims=True)
    np.testing.assert_allclose(saved_and_loaded(program, x, [y]).run({"x": IMAGE})[0], expected, rtol=1e-5)
    for version in (program, pc.Program.parse_from_string(program.desc.serialize_to_string())):
        result, slope = pc.Executor().run(version, {"x": IMAGE}, [y.name, gradient.name])
        np.testing.assert_allclose(result, expected, rtol=1e-5)
        np.testing.assert_allclose(slope, np.full_like(IMAGE, 8), rtol=1e-5)


def gap_in_a_real_model(folder):
    model = pc.load(folder)
    block = model.program.global_block()
    (gap,) = [op for op in block.ops if op.type == "gap"]
    image = np.random.default_rng(0).random([abs(dim) for dim in block.var("x").shape], np.float32)
    before, after, result = model.run({"x": image}, fetch=[*gap.input("X"), *gap.output("Out"), *model.fetch_names])
    np.testing.assert_allclose(after, before.mean((2, 3), keepdims=True), rtol=1e-4, atol=1e-6)
    np.testing.assert_allclose(model.run({"x": image})[0], result, rtol=1e-4, atol=1e-6)


def gap_without_the_gil(pool):
    program, scope = pc.Program(), pc.Scope()
    with framework.program_guard(program):
        x = framework.data("x", [-1, 3, 4, 5], "float32")
        prepared = pc.prepare(program, [x], [apply("gap", x)])
    scope.var("image").get_tensor().set(IMAGE)
    pool(prepared, scope)
    np.testing.assert_allclose(scope["pooled"].get_tensor().numpy(), IMAGE.mean((2, 3), keepdims=True), rtol=1e-5)


def cube_in_a_saved_loop(call):
    program = pc.Program()
    with framework.program_guard(program):
        x = framework.data("x", [1], "float32")
        y = loop(2, lambda state: apply("cube", state, factor=0.5), x)
    model = saved_and_loaded(program, x, [y])
    assert call(pc.prepare(model.program), model.scope, 2) == 32
    assert model.scope.kids() == []
