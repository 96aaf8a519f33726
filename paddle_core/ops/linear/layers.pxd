# The convolutions of one op, which its shape rule leaves at the start of op.notes. Their filters
# fill input slot 1, and are packed together with their folded stages.
from libc.stdint cimport int64_t, uint64_t

from paddle_core.core.op cimport pc_op, pc_op_as_layout, pc_op_derived, pc_op_input_at
from paddle_core.core.structs cimport PC_ROW_MAJOR, pc_tensor
from paddle_core.kernels.conv cimport pck_conv_layer, pck_conv_pack, pck_conv_packed_bytes, pck_conv_packing
from paddle_core.kernels.gemm cimport PCK_SLACK
from paddle_core.ops.linear.stages cimport (
    MOST_SOURCES, Stages, stages_check_folded, stages_epilogue, stages_floats, stages_fold, weight_sources,
)
from paddle_core.ops.linear.stowing cimport stow_filter


cdef struct Layers:
    int count
    pck_conv_layer layers[3]
    Stages stages[3]


cdef inline int64_t layer_floats(const pc_op* op, int layer) noexcept nogil:
    cdef const Layers* layers = <const Layers*>op.notes
    cdef int64_t packed = pck_conv_packed_bytes(op.cpu, &layers.layers[layer].conv) // sizeof(float)
    return stages_floats(&layers.stages[layer]) + (packed // PCK_SLACK + 2) * PCK_SLACK


cdef inline void fill_layers(void* memory, const void* argument) noexcept nogil:
    cdef const pc_op* op = <const pc_op*>argument
    cdef const Layers* layers = <const Layers*>op.notes
    cdef float* folded = <float*>memory
    cdef int layer
    for layer in range(layers.count):
        stages_fold(&layers.stages[layer], folded)
        pck_conv_pack(op.cpu, &layers.layers[layer].conv, folded + stages_floats(&layers.stages[layer]),
                      <const float*>pc_op_input_at(op, 1, layer).data, folded)
        folded += layer_floats(op, layer)


cdef inline const float* layers_pack(pc_op* op) noexcept nogil:
    # NULL on failure.
    cdef const Layers* layers = <const Layers*>op.notes
    cdef const pc_tensor* sources[MOST_SOURCES]
    cdef int64_t floats = 0
    cdef int layer
    for layer in range(layers.count):
        if pc_op_as_layout(op, pc_op_input_at(op, 1, layer), PC_ROW_MAJOR):
            return NULL
        floats += layer_floats(op, layer)
    cdef int count = weight_sources(op, True, sources)
    cdef uint64_t variant = pck_conv_packing(&layers.layers[0].conv)
    cdef const float* packed = <const float*>pc_op_derived(op, sources, count, variant, floats * sizeof(float),
                                                           fill_layers, op)
    floats = 0
    for layer in range(layers.count):
        if packed == NULL or stages_check_folded(&layers.stages[layer], packed + floats):
            return NULL
        stow_filter(op, pc_op_input_at(op, 1, layer), &layers.layers[layer].conv,
                    packed + floats + stages_floats(&layers.stages[layer]), packed + floats)
        floats += layer_floats(op, layer)
    return packed


cdef inline void layers_ready(pc_op* op, const float* packed) noexcept nogil:
    # Gives each layer its weights and epilogue, once the addend's layout is settled.
    cdef Layers* layers = <Layers*>op.notes
    cdef int layer
    for layer in range(layers.count):
        layers.layers[layer].epilogue = stages_epilogue(&layers.stages[layer], packed)
        layers.layers[layer].packed = packed + stages_floats(&layers.stages[layer])
        packed += layer_floats(op, layer)
