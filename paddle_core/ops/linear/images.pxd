# For fused ops on float32 images: their layout, and an input that comes in pieces with stages of its own.
from libc.stdint cimport INT32_MAX, int64_t
from libc.string cimport memset

from paddle_core.core.op cimport (
    pc_attr, pc_op, pc_op_as_layout, pc_op_derived, pc_op_input_at, pc_op_input_count, pc_op_invalid, pc_op_scratch,
    pc_op_unsupported, pc_tensor_describe,
)
from paddle_core.core.structs cimport PC_CHANNELS_LAST, PC_FAILED, PC_FP32, PC_ROW_MAJOR, pc_tensor, pc_tensor_numel
from paddle_core.kernels.joined cimport pck_at_most_rectifies, pck_averages, pck_joined, pck_piece
from paddle_core.ops.linear.stages cimport (
    MOST_SOURCES, OPERANDS_SLOT, Stages, stages_check, stages_check_folded, stages_epilogue, stages_floats, stages_fold,
)


cdef inline bint has_two_layouts(const pc_tensor* tensor) noexcept nogil:
    return tensor.dims[1] != 1 and (tensor.dims[2] != 1 or tensor.dims[3] != 1)


cdef inline void describe_channels_last(pc_tensor* tensor, bint is_nhwc) noexcept nogil:
    tensor.layout = PC_CHANNELS_LAST if not is_nhwc and has_two_layouts(tensor) else PC_ROW_MAJOR


cdef inline int put_channels_last(pc_op* op, pc_tensor* tensor, bint is_nhwc) noexcept nogil:
    if is_nhwc:
        return pc_op_as_layout(op, tensor, PC_ROW_MAJOR)
    return pc_op_as_layout(op, tensor, PC_CHANNELS_LAST) if has_two_layouts(tensor) else 0


cdef inline void fill_folded(void* memory, const void* stages) noexcept nogil:
    stages_fold(<const Stages*>stages, <float*>memory)


cdef inline const float* fold_first_stages(const Stages* stages) noexcept nogil:
    # For stages that no filter takes in, and whose operands are the op's first. NULL on failure.
    cdef const pc_tensor* sources[MOST_SOURCES]
    cdef int index
    for index in range(stages.operands):
        sources[index] = pc_op_input_at(stages.op, OPERANDS_SLOT, index)
    # The channels are in the key, since the operands may not show them and the size is rounded.
    cdef const float* folded = <const float*>pc_op_derived(stages.op, sources, stages.operands, stages.channels,
                                                           stages_floats(stages) * sizeof(float), fill_folded, stages)
    return NULL if folded == NULL or stages_check_folded(stages, folded) else folded


cdef struct JoinedInput:  # the pieces fill input slot 0
    pck_joined image
    Stages stages
    pc_tensor shape  # of the whole, once it is averaged
    bint is_nhwc


cdef inline int join_shapes(pc_op* op, pc_tensor* whole, int channel_axis) noexcept nogil:
    cdef const pc_tensor* piece
    cdef int index, axis
    for index in range(pc_op_input_count(op, 0)):
        piece = pc_op_input_at(op, 0, index)
        if piece.dtype != PC_FP32 or piece.rank != 4 or pc_tensor_numel(piece) <= 0:
            return pc_op_invalid(op, "only float32 images that are not empty are fused")
        if index == 0:
            pc_tensor_describe(whole, PC_FP32, 4, piece.dims)
            whole.dims[channel_axis] = 0
        for axis in range(4):
            if axis != channel_axis and piece.dims[axis] != whole.dims[axis]:
                return pc_op_invalid(op, "the pieces differ in more than their channels")
        if piece.dims[channel_axis] > INT32_MAX:
            return pc_op_invalid(op, "a piece has too many channels")
        whole.dims[channel_axis] += piece.dims[channel_axis]
    return 0


cdef inline int joined_check(JoinedInput* joined, pc_op* op, const pc_attr* codes, const pc_attr* window,
                             bint is_nhwc) noexcept nogil:
    # `window` is NULL, empty, or the height and width to average over.
    cdef pck_joined* image = &joined.image
    cdef int64_t* dims = joined.shape.dims
    cdef int channel_axis = 3 if is_nhwc else 1, y_axis = 1 if is_nhwc else 2
    if join_shapes(op, &joined.shape, channel_axis):
        return PC_FAILED
    memset(image, 0, sizeof(pck_joined))
    image.count, image.channels = pc_op_input_count(op, 0), dims[channel_axis]
    image.height, image.width, image.window_height, image.window_width = dims[y_axis], dims[y_axis + 1], 1, 1
    joined.is_nhwc = is_nhwc
    if stages_check(&joined.stages, op, codes, 0, &joined.shape, channel_axis):
        return PC_FAILED
    if window != NULL and window.count:
        image.window_height, image.window_width = window.ints[0], window.ints[1]
    if not (1 <= image.window_height <= image.height and 1 <= image.window_width <= image.width):
        return pc_op_invalid(op, "the window does not fit in the image")
    dims[y_axis], dims[y_axis + 1] = image.height // image.window_height, image.width // image.window_width
    return 0


cdef inline int joined_ready(JoinedInput* joined, pc_op* op) noexcept nogil:
    # Gives the image its data.
    cdef pck_joined* image = &joined.image
    cdef pck_piece* pieces = <pck_piece*>pc_op_scratch(op, image.count, sizeof(pck_piece))
    cdef pc_tensor* piece
    cdef int index
    if pieces == NULL:
        return PC_FAILED
    for index in range(image.count):
        piece = pc_op_input_at(op, 0, index)
        if put_channels_last(op, piece, joined.is_nhwc):
            return PC_FAILED
        pieces[index].data, pieces[index].channels = <const float*>piece.data, piece.dims[3 if joined.is_nhwc else 1]
    image.pieces = pieces
    if joined.stages.count:
        image.factors = fold_first_stages(&joined.stages)
        if image.factors == NULL:
            return PC_FAILED
        image.epilogue = stages_epilogue(&joined.stages, image.factors)
    if pck_averages(image) and not pck_at_most_rectifies(&image.epilogue):
        return pc_op_unsupported(op, "only an image that is scaled or rectified is averaged")
    return 0
