# Private: services that the executor gives built-in kernels, beyond those of op.h.
from libc.stdint cimport int64_t

from paddle_core.core.op cimport pc_op, pc_op_services
from paddle_core.core.structs cimport pc_tensor
from paddle_core.kernels.unpacking cimport pck_packed_weights


cdef struct AllServices:  # what op.services points to in a run
    pc_op_services public_ones
    int (*replace_rows)(pc_op* op, pc_tensor* output, const pc_tensor* source, const int64_t* ids, const void* rows,
                        int64_t count) noexcept nogil
    bint (*may_stow)(const pc_op* op, const pc_tensor* weights) noexcept nogil
    void (*stow)(pc_op* op, pc_tensor* weights, const pck_packed_weights* form) noexcept nogil
    int (*restore)(pc_op* op, pc_tensor* tensor) noexcept nogil


cdef inline int op_replace_rows(pc_op* op, pc_tensor* output, const pc_tensor* source, const int64_t* ids,
                                const void* rows, int64_t count) noexcept nogil:
    # Gives an output that is described like `source` its contents, with `rows` in the place of the rows `ids`,
    # which must be in range. Do not read the output: if it is the run's last word on a persistable, the rows
    # reach the table only as the run commits, and the table is not copied.
    return (<const AllServices*>op.services).replace_rows(op, output, source, ids, rows, count)


cdef inline bint op_may_stow(const pc_op* op, const pc_tensor* weights) noexcept nogil:
    # Whether to call op_stow for a float32 source of the last pc_op_derived. That is seldom.
    return weights.data != NULL and (<const AllServices*>op.services).may_stow(op, weights)


cdef inline void op_stow(pc_op* op, pc_tensor* weights, const pck_packed_weights* form) noexcept nogil:
    # Says that an input can be rebuilt from `form`, whose arrays lie in what pc_op_derived has just returned.
    # The executor may then drop its data. So in this and every later call of the kernel, under any op's name, any
    # input in that slot may have NULL `data`: read it only in a fill function of pc_op_derived, or after op_restore.
    (<const AllServices*>op.services).stow(op, weights, form)


cdef inline int op_restore(pc_op* op, pc_tensor* tensor) noexcept nogil:
    return 0 if tensor.data != NULL else (<const AllServices*>op.services).restore(op, tensor)
