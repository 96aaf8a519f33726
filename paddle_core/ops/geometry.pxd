# Private: the padding and output size of every op with a sliding window. windows.py offers it to the NumPy ops.
from libc.stdint cimport INT32_MAX, int64_t

from paddle_core.core.op cimport PC_UNKNOWN, pc_attr
from paddle_core.core.structs cimport PC_FAILED, PC_INVALID_ARGUMENT, pc_error, pc_fail
from paddle_core.kernels.window cimport pck_window_axis


cdef enum:  # positions in conv_attrs.PADDING_ALGORITHM
    EXPLICIT, SAME, VALID


cdef struct Sliding:
    int axes
    const pc_attr* strides
    const pc_attr* paddings        # one for each axis, or a pair
    const pc_attr* dilations       # may be NULL
    const pc_attr* output_size     # these two are NULL unless the op is transposed
    const pc_attr* output_padding
    int padding_algorithm
    bint ceil_mode
    int64_t min_padding
    int64_t min_output


cdef inline bint fits_int32(int64_t value, int64_t minimum) noexcept nogil:
    return minimum <= value <= INT32_MAX


cdef inline int check_lengths(pc_error* error, const Sliding* sliding) noexcept nogil:
    cdef int axes = sliding.axes
    if sliding.strides.count != axes or (sliding.dilations != NULL and sliding.dilations.count != axes):
        return pc_fail(error, PC_INVALID_ARGUMENT, "strides and dilations must have %d elements each", axes)
    if sliding.padding_algorithm == EXPLICIT and sliding.paddings.count not in (axes, 2 * axes):
        return pc_fail(error, PC_INVALID_ARGUMENT, "paddings must have %d or %d elements, not %lld", axes, 2 * axes,
                       <long long>sliding.paddings.count)
    if sliding.output_size != NULL:
        if sliding.output_size.count not in (0, axes) or sliding.output_padding.count not in (0, axes):
            return pc_fail(error, PC_INVALID_ARGUMENT,
                           "output_size and output_padding must each be empty or have %d elements", axes)
    return 0


# Sets the padding before the first element, and gives that on both sides together.
cdef inline int pad_axis(pc_error* error, const Sliding* sliding, int index, pck_window_axis* axis,
                         int64_t* total) noexcept nogil:
    cdef bint is_pairs = sliding.paddings.count != sliding.axes
    cdef int64_t after
    axis.padding = total[0] = 0
    if sliding.padding_algorithm == SAME:
        axis.dilation = 1  # as in Paddle
        total[0] = max(axis.kernel - 1 - (axis.input + axis.stride - 1) % axis.stride, 0)
        axis.padding = total[0] // 2
    elif sliding.padding_algorithm == EXPLICIT:
        axis.padding = sliding.paddings.ints[2 * index if is_pairs else index]
        after = sliding.paddings.ints[2 * index + 1 if is_pairs else index]
        if not fits_int32(axis.padding, sliding.min_padding) or not fits_int32(after, sliding.min_padding):
            return pc_fail(error, PC_INVALID_ARGUMENT, "paddings must be from %lld to %d",
                           <long long>sliding.min_padding, <int>INT32_MAX)
        total[0] = axis.padding + after
    return 0


# Several sizes of image give one number of windows. The attributes of a transposed op choose among them.
cdef inline int lengthen_axis(pc_error* error, const Sliding* sliding, int index,
                              pck_window_axis* axis) noexcept nogil:
    cdef int64_t wanted
    if sliding.output_size.count:
        wanted = sliding.output_size.ints[index]
        if wanted == PC_UNKNOWN:
            wanted = -1
        elif wanted < 1 or (axis.output >= 0 and not axis.output <= wanted < axis.output + axis.stride):
            return pc_fail(error, PC_INVALID_ARGUMENT, "output_size is %lld, but must be from %lld to %lld",
                           <long long>wanted, <long long>axis.output, <long long>(axis.output + axis.stride - 1))
        axis.output = wanted
    elif sliding.output_padding.count:
        wanted = sliding.output_padding.ints[index]
        if not 0 <= wanted < max(axis.stride, axis.dilation):
            return pc_fail(error, PC_INVALID_ARGUMENT,
                           "output_padding is %lld, but must be below the stride or the dilation", <long long>wanted)
        if axis.output >= 0:
            axis.output += wanted
    return 0


# Fills in `axis`, given its input and kernel sizes. The output size is -1 where one of them is.
cdef inline int measure_axis(pc_error* error, const Sliding* sliding, int index,
                             pck_window_axis* axis) noexcept nogil:
    cdef int64_t padding = 0, span, room
    cdef bint transposed = sliding.output_size != NULL
    if check_lengths(error, sliding):
        return PC_FAILED
    axis.output, axis.stride = -1, sliding.strides.ints[index]
    axis.dilation = 1 if sliding.dilations == NULL else sliding.dilations.ints[index]
    if not fits_int32(axis.stride, 1) or not fits_int32(axis.dilation, 1):
        return pc_fail(error, PC_INVALID_ARGUMENT, "dilations and strides must be positive 32-bit numbers")
    if axis.input > INT32_MAX or axis.kernel > INT32_MAX:
        return pc_fail(error, PC_INVALID_ARGUMENT, "the size of an image or a window does not fit in 32 bits")
    if pad_axis(error, sliding, index, axis, &padding):
        return PC_FAILED
    if axis.input >= 0 and axis.kernel >= 0:
        span = axis.dilation * (axis.kernel - 1) + 1
        room = axis.input + padding - span
        if transposed:
            axis.output = (axis.input - 1) * axis.stride + span - padding
        else:  # this rounds toward zero, so a window slightly larger than the input gives one element, as in Paddle
            axis.output = (room + (axis.stride - 1 if sliding.ceil_mode else 0)) // axis.stride + 1
            if axis.input == 0 and room < 0:  # but an empty image must not
                return 0 if axis.output == 0 else pc_fail(
                    error, PC_INVALID_ARGUMENT, "spatial dim %d of the input is empty, and a window of %lld does not "
                    "fit in its padding", index, <long long>span)
        if not transposed and axis.output < sliding.min_output:
            return pc_fail(error, PC_INVALID_ARGUMENT, "a window of %lld does not fit in the %lld elements of "
                           "spatial dim %d", <long long>span, <long long>(axis.input + padding), index)
        if not fits_int32(axis.output, sliding.min_output):
            return pc_fail(error, PC_INVALID_ARGUMENT, "spatial dim %d of the output would have %lld elements", index,
                           <long long>axis.output)
    return lengthen_axis(error, sliding, index, axis) if transposed else 0
