# Private: a service that the executor gives built-in kernels, beyond those of op.h.
from libc.stdint cimport int64_t

from paddle_core.core.op cimport pc_op, pc_op_services
from paddle_core.core.structs cimport pc_tensor


cdef struct AllServices:  # what op.services points to in a run
    pc_op_services public_ones
    int (*replace_rows)(pc_op* op, pc_tensor* output, const pc_tensor* source, const int64_t* ids, const void* rows,
                        int64_t count) noexcept nogil


cdef inline int op_replace_rows(pc_op* op, pc_tensor* output, const pc_tensor* source, const int64_t* ids,
                                const void* rows, int64_t count) noexcept nogil:
    # Gives an output that is described like `source` its contents, with `rows` in the place of the rows `ids`,
    # which must be in range. Do not read the output: if it is the run's last word on a persistable, the rows
    # reach the table only as the run commits, and the table is not copied.
    return (<const AllServices*>op.services).replace_rows(op, output, source, ids, rows, count)
