"""Convolutions, normalisation, recurrent layers and losses."""

from typing import Any

from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.writing.emitter import PirEmitter, refuse_if, rewrites
from paddle_core.formats.pir.writing.operations import Computed, Operation
from paddle_core.formats.pir.writing.program import Tensor


@rewrites("grid_sampler")
def _grid_sample(emit: PirEmitter, op: Operation, *_: Tensor, mode: str, ties_to_even: bool, **attrs: Any) -> Any:
    refuse_if(mode == "nearest" and not ties_to_even, "of two pixels that are equally near, Paddle 3.3 takes another")
    return op.without("ties_to_even")


@rewrites("layer_norm")
def _layer_norm(
    emit: PirEmitter, op: Operation, x: Tensor, *_: Tensor | None, begin_norm_axis: int, **attrs: Any
) -> Any:
    return op.with_attrs(begin_norm_axis=begin_norm_axis % max(x.rank, 1))


@rewrites("rnn")
def _rnn(emit: PirEmitter, op: Operation, x: Tensor, *_: Any, **attrs: Any) -> Any:
    op = op._replace(stored={"input_size": x.shape[-1], **op.stored})
    return op.with_inputs(dropout_state_in=emit.full(0, VarType.UINT8, [1]))


@rewrites("deformable_conv deformable_conv_v1")
def _deformable_conv(emit: PirEmitter, op: Operation, *inputs: Tensor | None, **_: Any) -> Any:
    """A step of one image divides every batch."""
    if op.type == "deformable_conv":
        return op._replace(stored={"im2col_step": 1})
    return emit.instead(op, "deformable_conv", *inputs)[0]


@rewrites("cross_entropy cross_entropy2")
def _cross_entropy(emit: PirEmitter, op: Operation, x: Tensor, label: Tensor, **_: Any) -> Any:
    refuse_if(label.rank != x.rank, "its labels have a lower rank than its input")
    return emit.instead(op, "softmax_with_cross_entropy", x, label, use_softmax=False)[1]


@rewrites("conv2d conv2d_transpose depthwise_conv2d depthwise_conv2d_transpose")
def _convolution(emit: PirEmitter, op: Operation, *_: Tensor | None, **attrs: Any) -> Any:
    return op.without("fuse_alpha")  # of an activation, which `preparation` has made an op of its own


@rewrites("affine_channel")
def _affine_channel(emit: PirEmitter, op: Operation, *_: Tensor, **attrs: Any) -> Any:
    return op.without("mode")  # which it always has, for the sake of a kernel that it shares


@rewrites("dropout dropout_nd")
def _dropout(
    emit: PirEmitter, op: Operation, x: Tensor, *_: Any, is_test: bool, dropout_prob: Any, **attrs: Any
) -> Any:
    if not is_test or isinstance(dropout_prob, Computed):
        return op
    return x if attrs["dropout_implementation"] == "upscale_in_train" else emit("scale", x, scale=1 - dropout_prob)


@rewrites("data_norm")
def _data_norm(emit: PirEmitter, op: Operation, x: Tensor, *weights: Any, slot_dim: int, **attrs: Any) -> Any:
    refuse_if(slot_dim > 0, "Paddle 3.3 has no such op, and it skips empty slots")
    size, total, squares, scale, bias = (each and emit.reshape(each, [-1]) for each in weights)
    means, scales = emit("elementwise_div", total, size), emit("sqrt", emit("elementwise_div", size, squares))
    y = emit("elementwise_mul", emit("elementwise_sub", x, means), scales)
    if attrs["enable_scale_and_shift"]:
        y = emit("elementwise_add", emit("elementwise_mul", y, scale), bias)
    return y, means, scales


@rewrites("lstm_unit")
def _lstm_unit(emit: PirEmitter, op: Operation, x: Tensor, previous: Tensor, forget_bias: float) -> Any:
    gates = [previous.like() for _ in range(4)]
    emit.append("split_with_num", [x, emit.scalar(1, VarType.INT32)], [gates], num=len(gates))
    admit, forget, reveal, candidate = gates
    kept = emit("elementwise_mul", emit("sigmoid", emit("scale", forget, bias=forget_bias)), previous)
    cell = emit("elementwise_add", kept, emit("elementwise_mul", emit("sigmoid", admit), emit("tanh", candidate)))
    return cell, emit("elementwise_mul", emit("sigmoid", reveal), emit("tanh", cell))


@rewrites("accuracy")
def _accuracy(emit: PirEmitter, op: Operation, indices: Tensor, *_: Tensor) -> Any:
    return op.with_inputs(Out=emit.cast(indices, VarType.FP32))  # Paddle wants the scores, but does not read them


@rewrites("cvm")
def _cvm(emit: PirEmitter, op: Operation, x: Tensor, **_: Any) -> Any:
    return op.with_inputs(CVM=x)  # which only the gradient reads
