# Paddle's broadcasting rule, and the choice of a layout for the result.
from libc.stdint cimport int64_t

from paddle_core.core.op cimport pc_op, pc_op_as_layout, pc_op_invalid, pc_tensor_describe_like
from paddle_core.core.structs cimport pc_tensor, pc_tensor_numel
from paddle_core.ops.math.operands cimport same_dims


cdef inline int broadcast(pc_op* op, pc_tensor* out, const pc_tensor* x, const pc_tensor* y, int64_t axis,
                          int* first_axes) noexcept nogil:
    # Describes `out` but for its dtype. The operand of lower rank starts at `axis`, or is lined up
    # with the end of the other if that is -1. `first_axes` gets where each of the two starts.
    first_axes[0] = first_axes[1] = 0
    cdef bint swapped = y.rank > x.rank
    cdef const pc_tensor* large = y if swapped else x
    cdef const pc_tensor* small = x if swapped else y
    pc_tensor_describe_like(out, large)
    if small.rank == 0 or same_dims(x, y):
        return 0

    cdef int used = small.rank, index
    cdef int64_t start = axis + large.rank - small.rank + 1 if axis < 0 else axis
    cdef int64_t ours, theirs
    while used > 0 and small.dims[used - 1] == 1:  # these may reach past the end, as in Paddle 1
        used -= 1
    if not 0 <= start <= large.rank - used:
        return pc_op_invalid(op, "axis %lld does not line a tensor of rank %d up with one of rank %d",
                             <long long>axis, small.rank, large.rank)
    first_axes[0 if swapped else 1] = <int>start
    for index in range(used):
        ours, theirs = out.dims[start + index], small.dims[index]
        if ours == 1 or (ours == -1 and theirs != 1):
            out.dims[start + index] = theirs
        elif theirs != ours and theirs != 1 and theirs != -1:
            return pc_op_invalid(op, "the inputs do not broadcast: dims %lld and %lld meet at axis %d",
                                 <long long>ours, <long long>theirs, <int>start + index)
    if x.layout != y.layout and small.rank == 4 and pc_tensor_numel(small) > pc_tensor_numel(large):
        out.layout = small.layout
    return 0


cdef inline int match_layout(pc_op* op, pc_tensor* x, const pc_tensor* out) noexcept nogil:
    # Any layout would give the right result, but a blocked transpose beats a strided read.
    if x.layout != out.layout and same_dims(x, out):
        return pc_op_as_layout(op, x, out.layout)
    return 0


cdef inline bint lines_up(const pc_tensor* x, const pc_tensor* out, int64_t count) noexcept nogil:
    # Whether an operand has an element for each of the output's `count`, in the same order.
    return x.layout == out.layout and pc_tensor_numel(x) == count


cdef inline bint can_overwrite(const pc_tensor* x, const pc_tensor* out) noexcept nogil:
    return x.dtype == out.dtype and x.layout == out.layout and same_dims(x, out)
