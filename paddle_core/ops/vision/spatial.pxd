# Private: how pooling and resizing ops see an image.
from libc.stdint cimport int64_t
from libc.string cimport memset

from paddle_core.core.op cimport pc_op, pc_op_alloc, pc_op_as_layout, pc_op_invalid
from paddle_core.core.structs cimport (
    PC_CHANNELS_LAST, PC_FAILED, PC_ROW_MAJOR, pc_dtype_size, pc_tensor, pc_tensor_numel,
)


cdef extern from "paddle_core/kernels/vision/spatial.h" nogil:
    enum:
        PCK_SPATIAL_AXES

    ctypedef struct pck_spatial:
        int64_t outer
        int64_t inner
        int64_t in_size "in"[PCK_SPATIAL_AXES]
        int64_t out_size "out"[PCK_SPATIAL_AXES]


# `trailing` says that the op's data format puts the channels last in `dims`.
cdef inline int first_spatial_axis(bint trailing) noexcept nogil:
    return 1 if trailing else 2


# The layout in which the op reads `x` and writes its output.
cdef inline int working_layout(const pc_tensor* x, bint trailing) noexcept nogil:
    return PC_ROW_MAJOR if trailing else x.layout


cdef inline int view_image(pc_op* op, pck_spatial* view, pc_tensor* x, const int64_t* out_dims,
                           bint trailing) noexcept nogil:
    cdef int axes = x.rank - 2, first = first_spatial_axis(trailing), axis
    cdef int64_t channels = x.dims[x.rank - 1 if trailing else 1]
    if pc_op_as_layout(op, x, working_layout(x, trailing)):
        return PC_FAILED
    if trailing or x.layout == PC_CHANNELS_LAST:
        view.outer, view.inner = x.dims[0], channels
    else:
        view.outer, view.inner = x.dims[0] * channels, 1
    for axis in range(PCK_SPATIAL_AXES - axes):
        view.in_size[axis] = view.out_size[axis] = 1
    for axis in range(axes):
        view.in_size[PCK_SPATIAL_AXES - axes + axis] = x.dims[first + axis]
        view.out_size[PCK_SPATIAL_AXES - axes + axis] = out_dims[first + axis]
    return 0


# For a gradient op: `grad` must be like the forward output, which `expected` describes.
cdef inline int check_output_gradient(pc_op* op, const pc_tensor* grad, const pc_tensor* expected) noexcept nogil:
    cdef int axis
    if grad.dtype != expected.dtype or grad.rank != expected.rank:
        return pc_op_invalid(op, "Out@GRAD must have the dtype and rank of the output")
    for axis in range(grad.rank):
        if not op.building and grad.dims[axis] != expected.dims[axis]:
            return pc_op_invalid(op, "dim %d of Out@GRAD must be %lld", axis, <long long>expected.dims[axis])
    return 0


cdef inline int alloc_zeros(pc_op* op, pc_tensor* output) noexcept nogil:
    if pc_op_alloc(op, output):
        return PC_FAILED
    if pc_tensor_numel(output):
        memset(output.data, 0, pc_tensor_numel(output) * pc_dtype_size(output.dtype))
    return 0
