"""A pointwise convolution and the squeeze-and-excite block after it, as one pass over the result.

The convolution is affine, so the mean of its result is its result for the mean pixel. That gives
the gates first, and the convolution then applies them as it stores each pixel.
"""
from libc.stdint cimport int64_t
from libc.string cimport memset

from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_attr, pc_op, pc_op_alloc, pc_op_as_layout, pc_op_input, pc_op_input_at, pc_op_invalid, pc_op_output,
    pc_op_scratch, pc_tensor_describe_like,
)
from paddle_core.core.structs cimport PC_CHANNELS_LAST, PC_FAILED, PC_FP32, pc_tensor, pc_tensor_numel
from paddle_core.kernels.conv cimport pck_conv, pck_conv_layer, pck_conv_run, pck_pointwise_conv
from paddle_core.kernels.gemm cimport PCK_ACT_NONE, PCK_SLACK, pck_gemm_f32
from paddle_core.ops.linear.layers cimport Layers, layers_pack, layers_ready
from paddle_core.ops.linear.stages cimport stages_check
from paddle_core.ops.notes cimport assert_fits_in_notes

from paddle_core.core import op_attrs
from paddle_core.core.registry import define_op


cdef enum:  # the layers
    MAIN
    SQUEEZE
    EXCITE
    LAYER_COUNT


cdef struct ExciteAttrs:
    pc_attr stages[3]  # of each layer: `stages`, `squeeze_stages` and `excite_stages`
    pc_attr adds_input  # the result is y + y * gates


assert_fits_in_notes(sizeof(Layers))


cdef int excite_infer(pc_op* op) noexcept nogil:
    cdef const ExciteAttrs* attrs = <const ExciteAttrs*>op.attrs
    cdef Layers* layers = <Layers*>op.notes
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef const pc_tensor* filter
    cdef pc_tensor* result = pc_op_output(op, 0)
    cdef pc_tensor shape
    cdef int layer, operands = 0
    if x.rank != 4 or pc_tensor_numel(x) <= 0:
        return pc_op_invalid(op, "only a batch of images is fused")
    pc_tensor_describe_like(&shape, x)
    layers.count = LAYER_COUNT
    for layer in range(LAYER_COUNT):
        filter = pc_op_input_at(op, 1, layer)
        if filter.dtype != PC_FP32 or filter.rank != 4 or filter.dims[0] < 1 or filter.dims[1] != shape.dims[1]:
            return pc_op_invalid(op, "a filter does not fit its input")
        if filter.dims[2] != 1 or filter.dims[3] != 1:
            return pc_op_invalid(op, "a filter is not pointwise")
        shape.dims[1] = filter.dims[0]
        layers.layers[layer].conv = pck_pointwise_conv(1, filter.dims[1], filter.dims[0], 1, 1)
        if stages_check(&layers.stages[layer], op, &attrs.stages[layer], operands, &shape, 1):
            return PC_FAILED
        operands += layers.stages[layer].operands
        if layer == MAIN:
            pc_tensor_describe_like(result, &shape)
            shape.dims[2] = shape.dims[3] = 1
    if shape.dims[1] != result.dims[1] or layers.stages[<int>MAIN].activation != PCK_ACT_NONE:
        return pc_op_invalid(op, "there is not one gate for each channel of an affine layer")
    result.layout = PC_CHANNELS_LAST
    return 0


cdef void run_image(pc_op* op, const pck_conv_layer* layers, float* result, const float* x, float* scratch,
                    int64_t room) noexcept nogil:
    """`scratch` has three arrays of `room` floats, and the last one holds zeros."""
    cdef const pc_tensor* image = pc_op_input(op, 0)
    cdef const pck_conv* small = &layers[<int>MAIN].conv
    cdef int64_t channel, pixels = image.dims[2] * image.dims[3]
    cdef float share = 1.0 / pixels
    cdef float* gates = scratch + room
    pck_gemm_f32(op.cpu, 1, small.inputs, pixels, 1, &share, 0, 0, x, small.inputs, 1, scratch, room, False)
    pck_conv_run(op.cpu, &layers[<int>MAIN], gates, scratch, NULL)
    pck_conv_run(op.cpu, &layers[<int>SQUEEZE], scratch, gates, NULL)
    pck_conv_run(op.cpu, &layers[<int>EXCITE], gates, scratch, NULL)
    if (<const ExciteAttrs*>op.attrs).adds_input.i:
        for channel in range(small.outputs):
            gates[channel] += 1
    cdef pck_conv_layer gated = layers[<int>MAIN]
    gated.conv = pck_pointwise_conv(1, small.inputs, small.outputs, image.dims[2], image.dims[3])
    gated.epilogue.scale, gated.epilogue.shift = gates, scratch + 2 * room
    pck_conv_run(op.cpu, &gated, result, x, NULL)


cdef int excite_run(pc_op* op) noexcept nogil:
    cdef Layers* layers = <Layers*>op.notes
    cdef pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* result = pc_op_output(op, 0)
    cdef int64_t image, pixels = x.dims[2] * x.dims[3]
    cdef int64_t room = max(x.dims[1], result.dims[1], layers.layers[<int>SQUEEZE].conv.outputs) + PCK_SLACK
    cdef const float* packed = layers_pack(op)
    cdef float* scratch = <float*>pc_op_scratch(op, 3 * room, sizeof(float)) if packed != NULL else NULL
    if scratch == NULL or pc_op_as_layout(op, x, PC_CHANNELS_LAST) or pc_op_alloc(op, result):
        return PC_FAILED
    layers_ready(op, packed)
    memset(scratch, 0, 3 * room * sizeof(float))
    for image in range(x.dims[0]):
        run_image(op, layers.layers, <float*>result.data + image * pixels * result.dims[1],
                  <const float*>x.data + image * pixels * x.dims[1], scratch, room)
    return 0


define_op(
    "fused.excited_conv",
    inputs="Input Filter+ Operands*",
    outputs="Output",
    attrs={**dict.fromkeys(["stages", "squeeze_stages", "excite_stages"], op_attrs.floats()), "adds_input": False},
    dtypes="float32",
    channels_last=True,
    internal=True,
    keeps_rows=True,
    kernel=native_kernel(excite_infer, excite_run, 0),
)
