"""Files in which a plain op's attributes carry a fusion or the scales of its weights."""

import numpy as np
import pytest

import paddle_core as pc
from paddle_core.core.vartype import VarType
from tests.kernels.network import Network, assert_close
from tests.ops.harness.on_core import append_op, declare, store_weights


def written(network, folder, edit, stored=None):
    """The network as a model from a file. `edit` gets its block first, and `stored` replaces the weights."""
    scope = store_weights(network.program, network.weights)
    model = pc.Model(pc.Program(network.program), scope).extract(list(network.feed), network.results[-1:])
    model.save(folder / "m")
    program = model.program.desc
    edit(program.block(0))
    (folder / "m.pdmodel").write_bytes(program.serialize_to_string())
    if stored is not None:  # written by a model that declares them as they are
        holder = pc.load(folder / "m", weights=False)
        for name, value in stored.items():
            holder.program.desc.block(0).var(name).set_dtype(value.dtype)
            holder.weights[name] = value
        holder.save(folder / "stored")
        (folder / "stored.pdiparams").replace(folder / "m.pdiparams")
    return pc.load(folder / "m")


def marking(op_type, **attrs):
    def edit(block):
        for op in block.all_ops():
            for name, value in attrs.items() if op.type() == op_type else ():
                op._set_attr(name, value)

    return edit


def product(op_type, network, **attrs):
    return network.op(op_type, {"X": network.input(2, 4), "Y": network.weight(4, 4)}, **attrs)


LAYERS = {
    "conv2d": lambda network: network.conv(network.input(1, 2, 3, 3), 4, 2, 1, 1),
    "depthwise_conv2d": lambda n: n.conv(n.input(1, 2, 3, 3), 2, 1, 2, 2, type="depthwise_conv2d", groups=2),
    "conv2d_transpose": lambda network: network.conv(network.input(1, 2, 3, 3), 2, 3, 2, 2, type="conv2d_transpose"),
    "matmul": lambda network: product("matmul", network, transpose_Y=True, alpha=3.0),
    "matmul_v2": lambda network: product("matmul_v2", network, trans_y=True),
    "elementwise_sub": lambda network: network.binary("sub", network.input(2, 3), network.weight(2), axis=0),
}


@pytest.mark.parametrize("op_type", LAYERS)
def test_an_activation_that_an_older_pass_fused_is_applied(op_type, tmp_path):
    network = Network()
    LAYERS[op_type](network)
    model = written(network, tmp_path, marking(op_type, fuse_activation="leaky_relu", fuse_alpha=0.25))
    (plain,) = network.run()
    assert plain.min() < 0
    assert_close(model.run(network.feed)[0], np.maximum(plain, plain / 4))


def test_an_older_relu6_gets_the_parameters_that_paddle_reads_now(tmp_path):
    network = Network()
    LAYERS["conv2d"](network)
    model = written(network, tmp_path, marking("conv2d", fuse_activation="relu6", fuse_alpha=0.25))
    (conv,) = [op for op in model.program.global_block().ops if op.type == "fused_conv2d"]
    assert (conv.attr("fuse_alpha"), conv.attr("fuse_beta")) == (0, 0.25)
    assert_close(model.run(network.feed)[0], network.run()[0].clip(0, 0.25))


def test_a_batch_norm_with_a_relu(tmp_path):
    network = Network()
    network.op("scale", network.batch_norm(network.input(4, 3)), scale=2.0)
    model = written(network, tmp_path, marking("batch_norm", fuse_with_relu=True))
    assert_close(model.run(network.feed)[0], np.maximum(network.run()[0], 0))


def test_an_int8_mul(tmp_path):
    network = Network()
    product("mul", network)
    model = written(network, tmp_path, marking("mul", scale_x=4.0, scale_y=[10.0], force_fp32_output=True))
    levels = np.float32([[1, -2, 3, 100], [0, 5, 6, -7]])
    assert_close(model.run([levels])[0], levels / 4 @ (np.rint(network.weights["weight0"] * 10) / 10))


def test_a_plain_program_keeps_its_bytes(tmp_path):
    network = Network()
    LAYERS["conv2d"](network)
    model = written(network, tmp_path, marking("conv2d", fuse_activation="", Scale_weights=[1.0], use_mkldnn=True))
    assert model.program.serialize_to_string() == (tmp_path / "m.pdmodel").read_bytes()


@pytest.mark.parametrize("by_channel", [False, True])
@pytest.mark.parametrize("dtype", ["int8", "int16", "float32"])
@pytest.mark.parametrize(("op_type", "axis"), [("conv2d", 0), ("mul", 1)])
def test_weights_whose_scales_are_attributes(op_type, axis, dtype, by_channel, tmp_path):
    """With float32 it is the twin that the quantiser writes for testing, whose weights need no scales."""
    network = Network()
    LAYERS[op_type](network) if op_type == "conv2d" else product("mul", network)
    shape, top = network.weights["weight0"].shape, 30000 if dtype == "int16" else 127
    steps = (np.float32([1, 2, 3, 4]) if by_channel else np.float32([3])) / top
    levels = network.random.integers(-top, top, shape)
    values = network.weights["weight0"] = np.float32(np.moveaxis(np.moveaxis(levels, axis, -1) * steps, -1, axis))
    stored = {"weight0": values if dtype == "float32" else levels.astype(dtype)}
    model = written(network, tmp_path, marking(op_type, weight0_quant_scale=steps.tolist()), stored)
    model.save(tmp_path / "again")
    for each in (model, pc.load(tmp_path / "again")):
        assert each.weights["weight0"].dtype == dtype
        assert_close(each.run(network.feed)[0], network.run()[0])


def test_levels_that_were_converted_to_int8(tmp_path):
    """ConvertToInt8Pass leaves their scale to the op that dequantises the layer's result."""
    network = Network()
    levels = network.weights["w.int8"] = network.random.integers(-127, 127, (4, 3), "int8")
    declare(network.block, "w.int8", levels)
    append_op(network.block, "mul", {"X": [network.input(2, 4)], "Y": ["w.int8"]}, {"Out": ["y"]}, {})
    network.results.append("y")
    model = written(network, tmp_path, lambda block: None)
    assert_close(model.run(network.feed)[0], network.feed["input0"] @ levels)


def test_scales_that_do_not_fit_their_weight(tmp_path):
    network = Network()
    product("mul", network)
    with pytest.raises(pc.PaddleCoreError, match=r"'weight0'.*3 scales"):
        written(network, tmp_path, marking("mul", weight0_quant_scale=[1.0] * 3), {"weight0": np.eye(4, dtype="int8")})


@pytest.mark.parametrize("activation", ["", "relu"])
def test_a_convolution_whose_scales_are_only_in_its_shifts(activation, tmp_path):
    network = Network()
    x, filters, bias = network.input(1, 2, 1, 1), network.weight(2, 2, 1, 1), network.weight(2)
    network.op("fused_conv2d", {"Input": x, "Filter": filters, "Bias": bias}, "Output")
    # The input has 2 levels to the unit, the two filters 5 and 10, and the output 20.
    shifts = np.float32([1 / 10, 1 / 20]) * (1 if activation else 20)
    attrs = {"Scale_in": 2.0, "Scale_out": 20.0, "Output_shift_scale": shifts.tolist(), "Bias_scales": [1.0]}
    stored = {filters: np.int8([5, 10, -10, 0]).reshape(2, 2, 1, 1), bias: np.int32([1, 20])}
    model = written(network, tmp_path, marking("fused_conv2d", fuse_activation=activation, **attrs), stored)
    model.save(tmp_path / "again")
    for each in (model, pc.load(tmp_path / "again")):
        (levels,) = each.run([np.float32([4, 2]).reshape(1, 2, 1, 1)])
        assert levels.ravel().tolist() == [82, 0 if activation else -20]


@pytest.mark.parametrize("block_count", [1, 2])
def test_a_pylayer_runs_unless_it_has_a_backward_of_its_own(block_count, tmp_path):
    network = Network()
    network.op("tanh", network.input(3))

    def wrap(block):
        bodies = [block.program().append_block(block) for _ in range(block_count)]
        (op,) = [op for op in block.all_ops() if op.type() == "tanh"]
        x, y = op.input("X"), op.output("Out")
        append_op(bodies[0], "tanh", {"X": x}, {"Out": ["inner"]}, {})
        bodies[0].append_op().copy_from(op)
        bodies[0].op(1).set_input("X", ["inner"])
        block.var("scope").set_type(VarType.STEP_SCOPES)
        op.set_type("pylayer")
        op.remove_input("X")
        op.set_input("Input", x)
        op.set_output("Out", y)
        op.set_output("Scope", ["scope"])
        op.set_blocks_attr("blocks", bodies)

    model = written(network, tmp_path, wrap)
    if block_count == 1:
        assert_close(model.run(network.feed)[0], np.tanh(network.run()[0]))
    else:
        with pytest.raises(NotImplementedError, match="pylayer"):
            model.run(network.feed)
