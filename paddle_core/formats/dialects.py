"""Gives a form of its own to what Paddle's tools leave in the attributes of plain ops.

Older oneDNN passes keep an op's type when they fuse others into it, and the weight-only quantiser notes its scales on
the ops that read the weights. A program with none of this is not touched.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from paddle_core.core.desc import BlockDesc, OpDesc, ProgramDesc
from paddle_core.core.errors import FormatError
from paddle_core.core.op_values import Array
from paddle_core.core.scope import Scope
from paddle_core.core.vartype import VarType
from paddle_core.graph.blocks import all_blocks


class _FusedForm(NamedTuple):
    type: str
    attrs: Mapping[str, str] = {}  # those that it names differently
    inputs: Mapping[str, str] = {}


_FUSED_FORMS = {
    "conv2d": _FusedForm("fused_conv2d"),
    "depthwise_conv2d": _FusedForm("fused_conv2d"),
    "conv3d": _FusedForm("fused_conv3d"),
    "conv2d_transpose": _FusedForm("fused_conv2d_transpose"),
    "matmul": _FusedForm("fused_matmul", {"transpose_X": "trans_x", "transpose_Y": "trans_y", "alpha": "matmul_alpha"}),
    "matmul_v2": _FusedForm("fused_matmul"),
    "mul": _FusedForm(
        "fc",
        {
            "x_num_col_dims": "in_num_col_dims",
            "scale_x": "Scale_in",
            "scale_y": "Scale_weights",
            "scale_out": "Scale_out",
        },
        {"X": "Input", "Y": "W"},
    ),
    "softplus": _FusedForm("fused_softplus"),
    "transpose2": _FusedForm("fused_transpose"),
    **{
        f"elementwise_{verb}": _FusedForm(
            f"fused_elementwise_{verb}", {name: name.lower() for name in ("Scale_x", "Scale_y", "Scale_out")}
        )
        for verb in ("add", "sub", "mul", "div")
    },
}
# The attributes that show a fusion, each with the value that it has without one.
_UNFUSED: dict[str, Any] = {
    "fuse_activation": "",
    "fuse_relu": False,
    "fuse_residual_connection": False,
    "Scale_weights": [1.0],
    **dict.fromkeys(("fused_output_scale", "Scale_in", "Scale_x", "Scale_y", "scale_x"), 1.0),
    **{f"fused_{move}": [] for move in ("reshape_X", "reshape_Y", "reshape_Out")},
    **{f"fused_{move}": [] for move in ("squeeze2_axes", "unsqueeze2_axes", "reshape2_shape")},
}
_MARKS = tuple(_UNFUSED)
_PLAIN_CONVOLUTIONS = ("conv2d", "depthwise_conv2d")  # these add a bias and apply relu themselves
_WEIGHTED = frozenset([*_PLAIN_CONVOLUTIONS, "conv2d_transpose", "mul", "matmul", "matmul_v2"])
_WITH_ADDENDS = ("conv3d", "conv2d_transpose", "matmul", "matmul_v2")
_LEVELS = {VarType.INT8: 8, VarType.INT16: 16}
_UPGRADED = frozenset([*_FUSED_FORMS, "fused_conv2d", "batch_norm", "pylayer"])


def upgrade(program: ProgramDesc, scope: Scope) -> None:
    """Edit both in place. Call it once the weights are read: a quantiser's float32 twin has the same program."""
    quantized: dict[str, OpDesc] = {}
    for block, index, op, op_type in _candidates(program):
        if op_type in _WEIGHTED:
            quantized.update((name, op) for name in _integer_weights(op, scope))
        if "conv2d" in op_type and op.has_attr("Output_shift_scale"):
            _declare_as_stored(block, scope, op.input_arg_names())
        if op_type == "pylayer":
            _run_unconditionally(program, block, index, op)
        elif op_type == "batch_norm":
            _split_off_relu(block, index, op)
        elif op_type in _FUSED_FORMS and _is_fused(op, op_type):
            _retype(op, _FUSED_FORMS[op_type])
    for name, reader in quantized.items():
        _dequantize(program, scope, name, reader)


def _candidates(program: ProgramDesc) -> Iterator[tuple[BlockDesc, int, OpDesc, str]]:
    """Last first, so that ops may be inserted meanwhile."""
    for block in reversed(all_blocks(program)):
        ops = enumerate(block.all_ops())
        yield from reversed([(block, index, op, op_type) for index, op in ops if (op_type := op.type()) in _UPGRADED])


def _is_fused(op: OpDesc, op_type: str) -> bool:
    stored = op._attrs_in(_MARKS)
    marks = stored and {name: value for name, value in stored.items() if value != _UNFUSED[name]}
    if op_type in _PLAIN_CONVOLUTIONS:
        return bool(marks) and marks not in ({"fuse_relu": True}, {"fuse_activation": "relu"})
    return bool(marks) or (op_type in _WITH_ADDENDS and any(map(op.inputs().get, ("Bias", "ResidualData"))))


def _retype(op: OpDesc, form: _FusedForm) -> None:
    if op.type() == "mul" and op._attrs_in(("y_num_col_dims",)).get("y_num_col_dims") == 1:
        op.remove_attr("y_num_col_dims")
    op.set_type(form.type)
    for old, value in op._attrs_in(tuple(form.attrs)).items():
        op.remove_attr(old)
        op._set_attr(form.attrs[old], value)
    for old, names in op.inputs().items():
        if old in form.inputs:
            op.remove_input(old)
            op.set_input(form.inputs[old], names)
    _renew_activation(op)


def _renew_activation(op: OpDesc) -> None:
    """oneDNN 3 gave the parameters of two activations another meaning, which is the one that Paddle 2.6 reads."""
    attrs = op._attrs_in(("fuse_activation", "fuse_alpha", "fuse_beta"))
    if attrs.get("fuse_activation") in ("relu6", "hard_swish") and not attrs.get("fuse_beta"):
        alpha, beta = (0.0, attrs.get("fuse_alpha") or 6.0) if attrs["fuse_activation"] == "relu6" else (1 / 6, 0.5)
        op._set_attr("fuse_alpha", alpha)
        op._set_attr("fuse_beta", beta)


def _new_variable(block: BlockDesc, name: str, dtype: VarType, shape: list[int]) -> str:
    while block.find_var_recursive(name) is not None:
        name += "_"
    variable = block.var(name)
    variable.set_type(VarType.DENSE_TENSOR)
    variable.set_dtype(dtype)
    variable.set_shape(shape)
    return name


def _insert(
    block: BlockDesc, index: int, op_type: str, inputs: Mapping[str, str], outputs: Mapping[str, str], **attrs: Any
) -> None:
    op = block._insert_op(index)
    op.set_type(op_type)
    for slot, name in inputs.items():
        op.set_input(slot, [name])
    for slot, name in outputs.items():
        op.set_output(slot, [name])
    for name, value in attrs.items():
        op._set_attr(name, value)


def _split_off_relu(block: BlockDesc, index: int, norm: OpDesc) -> None:
    if norm._attrs_in(("fuse_with_relu",)).get("fuse_with_relu") and len(results := norm.outputs().get("Y", [])) == 1:
        norm._set_attr("fuse_with_relu", False)
        _insert(block, index + 1, "relu", {"X": results[0]}, {"Out": results[0]})


def _run_unconditionally(program: ProgramDesc, block: BlockDesc, index: int, op: OpDesc) -> None:
    """An exported PyLayer is a block that runs once. One that still has its own backward block is left, and refused."""
    blocks = op._attrs_in(("blocks",)).get("blocks")
    if not isinstance(blocks, list) or len(blocks) != 1 or blocks[0] not in range(program.num_blocks()):
        return
    always = _new_variable(block, f"pylayer_{blocks[0]}.always", VarType.BOOL, [1])
    op.set_type("conditional_block")
    op.set_input("Cond", [always])
    op.remove_attr("blocks")
    op.set_block_attr("sub_block", program.block(blocks[0]))
    op._set_attr("is_scalar_condition", True)
    _insert(block, index, "fill_constant", {}, {"Out": always}, shape=[1], dtype=int(VarType.BOOL), value=1.0)


def _stored_type(scope: Scope, name: str) -> VarType | None:
    variable = scope.find_var(name)
    return None if variable is None or variable.type() != VarType.DENSE_TENSOR else variable.get_tensor().dtype()


def _declare_as_stored(block: BlockDesc, scope: Scope, names: list[str]) -> None:
    """A pass stores some weights as integers, and leaves them declared as floats."""
    for name in names:
        declared, dtype = block.find_var_recursive(name), _stored_type(scope, name)
        if declared is not None and dtype is not None:
            declared.set_dtype(dtype)


def _integer_weights(op: OpDesc, scope: Scope) -> Iterator[str]:
    """Those that stand for floats: with a scale, or under the name that ConvertToInt8Pass gives to levels."""
    for name in op.input_arg_names():
        if (name.endswith(".int8") or op.has_attr(f"{name}_quant_scale")) and _stored_type(scope, name) in _LEVELS:
            yield name


def _dequantize(program: ProgramDesc, scope: Scope, name: str, reader: OpDesc) -> None:
    """`reader` is the first, whose scales the quantiser took from the original values."""
    block, levels = program.block(0), scope.var(name).get_tensor()
    shape, bits = levels.shape(), _LEVELS[levels.dtype()]
    steps = np.array(reader._attrs_in((f"{name}_quant_scale",)).get(f"{name}_quant_scale", 1.0)).reshape(-1)
    axis = -1 if steps.size == 1 else 0 if "Filter" in reader.inputs() else len(shape) - 1
    if steps.dtype.kind not in "if" or (steps.size != 1 and (not shape or steps.size != shape[axis])):
        raise FormatError(f"weight {name!r} has the shape {shape}, which its {steps.size} scales do not fit")

    def new_weight(suffix: str, value: Array) -> str:
        added = _new_variable(block, f"{name}.{suffix}", VarType.FP32, list(value.shape))
        block.var(added).set_persistable(True)
        scope.var(added).get_tensor().set(value.astype(np.float32))
        return added

    values = _new_variable(block, f"{name}.dequantized", VarType.FP32, shape)
    for each in all_blocks(program):
        _declare_as_stored(each, scope, [name])
        for op in each.all_ops():
            op._rename_input(name, values)
            op.remove_attr(f"{name}_quant_scale")
    scale, zero = new_weight("scale", steps * (2 ** (bits - 1) - 1)), new_weight("zero_point", np.zeros_like(steps))
    start = sum(op.type() == "feed" for op in block.all_ops())
    inputs = {"X": name if bits == 8 else values, "Scale": scale, "ZeroPoint": zero}
    _insert(block, start, "dequantize_linear", inputs, {"Y": values}, quant_axis=axis, bit_length=bits)
    if bits != 8:  # Paddle's dequantize_linear does not take int16
        dtypes = {"in_dtype": int(levels.dtype()), "out_dtype": int(VarType.FP32)}
        _insert(block, start, "cast", {"X": name}, {"Out": values}, **dtypes)
