# Describes packed filters and matrices to op_stow. `packed` and `scales` lie in what pc_op_derived has just returned.
from libc.stdint cimport int64_t

from paddle_core.core.op cimport pc_cpu, pc_op
from paddle_core.core.structs cimport pc_tensor
from paddle_core.kernels.conv cimport pck_conv, pck_conv_pack, pck_conv_packed_bytes, pck_conv_packs_reversibly
from paddle_core.kernels.gemm cimport pck_pack_rows, pck_packed_floats
from paddle_core.kernels.unpacking cimport pck_packed_weights
from paddle_core.ops.services cimport op_may_stow, op_stow


cdef struct MatrixShape:
    int64_t rows
    int64_t columns
    int64_t row_stride
    int64_t column_stride


cdef inline void pack_matrix(const pc_cpu* cpu, float* packed, const float* weights, const float* scales,
                             const void* geometry) noexcept nogil:
    cdef const MatrixShape* shape = <const MatrixShape*>geometry
    pck_pack_rows(cpu, packed, shape.rows, shape.columns, 0, shape.rows, weights, shape.row_stride,
                  shape.column_stride, scales)


cdef inline void stow_matrix(pc_op* op, pc_tensor* weights, MatrixShape shape, const float* packed,
                             const float* scales) noexcept nogil:
    # For a matrix that is all of `weights`, in either order, and was packed with a scale for each column.
    cdef pck_packed_weights form
    if op_may_stow(op, weights):
        form = pck_packed_weights(pack_matrix, &shape, sizeof(MatrixShape), packed,
                                  pck_packed_floats(op.cpu, shape.rows, shape.columns), scales, shape.columns,
                                  shape.column_stride)
        op_stow(op, weights, &form)


cdef inline void pack_filter(const pc_cpu* cpu, float* packed, const float* weights, const float* scales,
                             const void* geometry) noexcept nogil:
    pck_conv_pack(cpu, <const pck_conv*>geometry, packed, weights, scales)


cdef inline void stow_filter(pc_op* op, pc_tensor* filter, const pck_conv* conv, const float* packed,
                             const float* scales) noexcept nogil:
    cdef pck_packed_weights form
    if not op_may_stow(op, filter) or not pck_conv_packs_reversibly(conv):
        return
    if conv.transposed and conv.groups > 1:  # no one stride leads from an output channel to the next
        return
    cdef int64_t stride = conv.y.kernel * conv.x.kernel * (1 if conv.transposed else conv.inputs // conv.groups)
    form = pck_packed_weights(pack_filter, conv, sizeof(pck_conv), packed,
                              pck_conv_packed_bytes(op.cpu, conv) // sizeof(float), scales, conv.outputs, stride)
    op_stow(op, filter, &form)
