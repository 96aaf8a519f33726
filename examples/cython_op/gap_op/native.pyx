# cython: language_level=3, cdivision=True, freethreading_compatible=True
from libc.stdint cimport int64_t

from paddle_core.core cimport (
    PC_FAILED, PC_FP32, Scope, pc_define_op, pc_dims_product, pc_op, pc_op_alloc, pc_op_input, pc_op_invalid,
    pc_op_output, pc_prepared, pc_prepared_of, pc_prepared_run, pc_raise, pc_scope_acquire_var, pc_scope_var, pc_tensor,
    pc_tensor_describe_like, pc_tensor_numel, pc_var, pc_var_release, pc_var_retain,
)


cdef int gap_shape(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    if x.rank != 4 or x.dims[2] == 0 or x.dims[3] == 0:
        return pc_op_invalid(op, "X must be [N, C, H, W], with at least one pixel")
    pc_tensor_describe_like(out, x)
    out.dims[2] = out.dims[3] = 1
    return 0


cdef int gap(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int64_t plane, pixel, pixels = pc_dims_product(x.dims, 2, 4)
    cdef double total
    if pc_op_alloc(op, out):
        return PC_FAILED
    for plane in range(pc_tensor_numel(out)):
        total = 0
        for pixel in range(pixels):
            total += (<const float*>x.data)[plane * pixels + pixel]
        (<float*>out.data)[plane] = total / pixels
    return 0


cdef int gap_grad_shape(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef const pc_tensor* out_grad = pc_op_input(op, 1)
    if x.rank != 4 or out_grad.dtype != PC_FP32:
        return pc_op_invalid(op, "X must be [N, C, H, W], and Out@GRAD float32")
    if not op.building and pc_tensor_numel(out_grad) != pc_dims_product(x.dims, 0, 2):
        return pc_op_invalid(op, "Out@GRAD must have one element for each plane of X")
    pc_tensor_describe_like(pc_op_output(op, 0), x)
    return 0


cdef int gap_grad(pc_op* op) noexcept nogil:
    cdef const float* out_grad = <const float*>pc_op_input(op, 1).data
    cdef pc_tensor* x_grad = pc_op_output(op, 0)
    cdef int64_t index, pixels = pc_dims_product(x_grad.dims, 2, 4)
    if pc_op_alloc(op, x_grad):
        return PC_FAILED
    for index in range(pc_tensor_numel(x_grad)):
        (<float*>x_grad.data)[index] = out_grad[index // pixels] / pixels
    return 0


pc_define_op("gap", gap_shape, gap, {"dtypes": "float32", "gradient": "gap_grad"})
pc_define_op("gap_grad", gap_grad_shape, gap_grad,
             {"inputs": "X Out@GRAD", "outputs": "X@GRAD", "dtypes": "float32", "no_need_buffer": "X"})


def pool(prepared, Scope scope not None):
    """Run a prepared program from the scope's variable `image` to its variable `pooled`, without the GIL."""
    cdef pc_prepared* program = pc_prepared_of(prepared)
    cdef pc_var* image
    cdef pc_var* pooled
    cdef int status
    with nogil:
        image = pc_scope_acquire_var(scope.ptr, b"image", 5)
        pooled = pc_var_retain(pc_scope_var(scope.ptr, b"pooled", 6))
        status = pc_prepared_run(program, scope.ptr, &image, 1, &pooled, 1, 0)
        pc_var_release(image)
        pc_var_release(pooled)
    if status != 0:
        pc_raise()
