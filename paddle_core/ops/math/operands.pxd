# What the native maths ops share: checks of their operands, and calls of the kernels.
from libc.stdint cimport int64_t

from paddle_core.core.op cimport pc_op, pc_op_alloc, pc_op_invalid, pc_op_output, pc_op_scratch, pc_op_wants
from paddle_core.core.structs cimport PC_FAILED, PC_UINT64, pc_dtype_name, pc_tensor, pc_tensor_numel
from paddle_core.ops.math.arithmetic cimport (
    pck_apply,
    pck_is_complex,
    pck_is_integer,
    pck_is_real,
    pck_reduce,
    pck_reduce_plan,
    pck_reduction,
    pck_step,
    pck_step_init,
)


cdef inline bint is_inexact(int dtype) noexcept nogil:
    return pck_is_real(dtype) or pck_is_complex(dtype)


cdef inline bint is_number(int64_t dtype) noexcept nogil:
    return 0 <= dtype <= PC_UINT64 and (is_inexact(<int>dtype) or pck_is_integer(<int>dtype))


cdef inline bint same_dims(const pc_tensor* a, const pc_tensor* b) noexcept nogil:
    cdef int axis
    if a.rank != b.rank:
        return False
    for axis in range(a.rank):
        if a.dims[axis] != b.dims[axis]:
            return False
    return True


cdef inline int check_count(pc_op* op, const pc_tensor* tensor, const char* name, int64_t count) noexcept nogil:
    cdef int64_t actual = pc_tensor_numel(tensor)
    if actual != count and actual >= 0 and count >= 0:
        return pc_op_invalid(op, "%s has %lld elements, but should have %lld", name, <long long>actual,
                             <long long>count)
    return 0


cdef inline int check_operand(pc_op* op, const pc_tensor* tensor, const char* name, int dtype,
                              int64_t count) noexcept nogil:
    # An optional input that was left out passes.
    if tensor == NULL:
        return 0
    if tensor.dtype != dtype:
        return pc_op_invalid(op, "%s is %s, but should be %s", name, pc_dtype_name(tensor.dtype), pc_dtype_name(dtype))
    return check_count(op, tensor, name, count)


cdef inline int checked_axis(pc_op* op, int64_t axis, int rank) noexcept nogil:
    # The axis counted from the front, or PC_FAILED. A 0-D tensor is taken to have one.
    cdef int count = max(rank, 1)
    if not -count <= axis < count:
        return pc_op_invalid(op, "axis %lld is out of range for a tensor of rank %d", <long long>axis, rank)
    return <int>(axis + count if axis < 0 else axis)


cdef inline const void* data_or_null(const pc_tensor* tensor) noexcept nogil:
    return NULL if tensor == NULL else tensor.data


cdef inline int alloc_if_wanted(pc_op* op, int slot, void** data) noexcept nogil:
    data[0] = NULL
    if pc_op_wants(op, slot, 0):
        if pc_op_alloc(op, pc_op_output(op, slot)):
            return PC_FAILED
        data[0] = pc_op_output(op, slot).data
    return 0


cdef inline void apply_aligned(pc_op* op, int function, const pc_tensor* out, const pc_tensor* x, const pc_tensor* y,
                               const pc_tensor* z) noexcept nogil:
    # For a function with no parameters that cannot fail, on operands that line up at axis 0.
    cdef pck_step step
    cdef const pc_tensor* inputs[3]
    cdef int first_axes[3]
    inputs[0], inputs[1], inputs[2] = x, y, z
    first_axes[0] = first_axes[1] = first_axes[2] = 0
    pck_step_init(&step, op.cpu, function, out.dtype, x.dtype, y.dtype)
    pck_apply(op.cpu, &step, out, inputs, first_axes)


cdef inline bint keeps_channels_and_pixels(unsigned reduced) noexcept nogil:
    # Only then does the layout of the input decide the order of a reduction's result.
    return not reduced & 0b0010 and reduced & 0b1100 != 0b1100


cdef inline int reduce_into(pc_op* op, int reducer, const pc_tensor* out, const pc_tensor* x,
                            unsigned axes) noexcept nogil:
    cdef pck_reduction plan
    cdef int64_t words = pck_reduce_plan(&plan, reducer, out.dtype, x, axes)
    cdef void* scratch = NULL
    if words:
        scratch = pc_op_scratch(op, words, 8)
        if scratch == NULL:
            return PC_FAILED
    pck_reduce(op.cpu, &plan, out.data, scratch)
    return 0
