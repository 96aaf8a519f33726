"""Native loops that reduce each sequence: to one row, to its softmax, or to its best path of tags."""
from libc.math cimport sqrt
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uintptr_t
from libc.string cimport memcpy

from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_attr, pc_op, pc_op_alloc, pc_op_input, pc_op_invalid, pc_op_output, pc_op_wants, pc_tensor_describe,
    pc_tensor_describe_like,
)
from paddle_core.core.structs cimport (
    PC_FAILED, PC_FP32, PC_FP64, PC_INT32, pc_dims_product, pc_dtype_size, pc_lod, pc_tensor,
)
from paddle_core.core.value cimport lod_new, lod_release, tensor_set_lod
from paddle_core.ops.sequence.levels cimport innermost_sequences

import numpy as np

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.op_attrs import choice
from paddle_core.core.registry import FLOATS, define_op


cdef extern from "paddle_core/kernels/reals.h" nogil:
    void pck_write_real(int dtype, void* data, int64_t index, double value)


cdef extern from "paddle_core/kernels/sequence/sequences.h" nogil:
    ctypedef struct pck_chain:
        int dtype
        int64_t tags
        const void* transitions
        void* scores
        int32_t* origins

    void pck_sum_rows(int dtype, void* target, const void* rows, int64_t count, int64_t width, double divisor)
    void pck_max_rows(int dtype, void* target, int32_t* positions, const void* rows, int64_t count, int64_t width,
                      int64_t first_row)
    void pck_softmax_span(int dtype, void* target, const void* source, int64_t begin, int64_t end)
    double pck_best_path(const pck_chain* chain, int64_t* path, const void* emissions, int64_t length)


cdef enum:
    AVERAGE, SUM, SQRT, MAX, FIRST, LAST

cdef struct PoolAttrs:
    pc_attr pooltype
    pc_attr pad_value


cdef int pool_infer(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef const int64_t* offsets
    cdef int64_t count = -1 if op.building else innermost_sequences(x, &offsets)
    if x.rank == 0 or count < 0 and not op.building:
        return pc_op_invalid(op, "X must have rows and a LoD")
    pc_tensor_describe_like(out, x)
    out.dims[0] = count
    pc_tensor_describe(pc_op_output(op, 1), PC_INT32, out.rank, out.dims)
    return 0


cdef int keep_outer_levels(pc_op* op, pc_tensor* out, const pc_lod* lod) noexcept nogil:
    cdef int64_t levels = lod.levels - 1
    if levels == 0:
        return 0
    cdef pc_lod* outer = lod_new(levels, lod.starts[levels], op.error)
    if outer == NULL:
        return PC_FAILED
    memcpy(outer.starts, lod.starts, (levels + 1) * sizeof(int64_t))
    memcpy(outer.offsets, lod.offsets, lod.starts[levels] * sizeof(int64_t))
    tensor_set_lod(out, outer)
    lod_release(outer)
    return 0


cdef void pool_sequence(const PoolAttrs* attrs, const pc_tensor* x, int64_t start, int64_t length, int64_t width,
                        char* target, int32_t* positions) noexcept nogil:
    cdef int kind = attrs.pooltype.i
    cdef int64_t row_size = width * pc_dtype_size(x.dtype), k
    cdef const char* rows = <const char*>x.data + start * row_size
    if positions != NULL:
        for k in range(width):
            positions[k] = -1
    if length == 0:
        for k in range(width):
            pck_write_real(x.dtype, target, k, attrs.pad_value.f)
    elif kind == MAX:
        pck_max_rows(x.dtype, target, positions, rows, length, width, start)
    elif kind == FIRST or kind == LAST:
        memcpy(target, rows + (0 if kind == FIRST else length - 1) * row_size, row_size)
    else:
        pck_sum_rows(x.dtype, target, rows, length, width,
                     1 if kind == SUM else sqrt(length) if kind == SQRT else length)


cdef int pool_run(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef pc_tensor* positions = pc_op_output(op, 1) if pc_op_wants(op, 1, 0) else NULL
    cdef const int64_t* offsets = NULL
    cdef int64_t count = innermost_sequences(x, &offsets), width = pc_dims_product(x.dims, 1, x.rank), k
    if pc_op_alloc(op, out) or positions != NULL and pc_op_alloc(op, positions):
        return PC_FAILED
    for k in range(count if width else 0):
        pool_sequence(<const PoolAttrs*>op.attrs, x, offsets[k], offsets[k + 1] - offsets[k], width,
                      <char*>out.data + k * width * pc_dtype_size(x.dtype),
                      NULL if positions == NULL else <int32_t*>positions.data + k * width)
    return keep_outer_levels(op, out, x.lod)


define_op("sequence_pool", outputs="Out MaxIndex?", dtypes=FLOATS, gradient="sequence_pool_grad",
          attrs={"pooltype": choice("AVERAGE", "SUM", "SQRT", "MAX", "FIRST", "LAST"), "pad_value": 0.0},
          kernel=native_kernel(pool_infer, pool_run, 0))


cdef int softmax_infer(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    if x.rank == 0 or pc_dims_product(x.dims, 1, x.rank) not in (1, -1):
        return pc_op_invalid(op, "each row of X must have one element")
    pc_tensor_describe_like(pc_op_output(op, 0), x)
    return 0


cdef int softmax_run(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef const int64_t* offsets = NULL
    cdef int64_t count = innermost_sequences(x, &offsets), k
    if count < 0:
        return pc_op_invalid(op, "X must have a LoD")
    if pc_op_alloc(op, pc_op_output(op, 0)):
        return PC_FAILED
    for k in range(count):
        pck_softmax_span(x.dtype, pc_op_output(op, 0).data, x.data, offsets[k], offsets[k + 1])
    return 0


define_op("sequence_softmax", dtypes=FLOATS, harmless="data_format", gradient="sequence_softmax_grad",
          kernel=native_kernel(softmax_infer, softmax_run, 0))


cdef char* address(object array) except? NULL:
    return <char*><uintptr_t>array.ctypes.data


def best_paths(emissions, transitions, starts, lengths):
    """Viterbi decoding: a tag for each row of `emissions`, 0 outside the sequences, and each path's score.

    `transitions` has a row of scores for starting with each tag, one for stopping, then one for leaving each tag.
    """
    cdef bint is_double = emissions.dtype == np.float64
    emissions = np.ascontiguousarray(emissions, np.float64 if is_double else np.float32)
    transitions = np.ascontiguousarray(transitions, emissions.dtype)
    starts, lengths = np.array(starts, np.int64).ravel(), np.array(lengths, np.int64).ravel()
    cdef int64_t rows = len(emissions), tags = emissions.shape[-1], count = len(starts), k
    if emissions.ndim != 2 or transitions.shape != (tags + 2, tags) or not 0 < tags <= INT32_MAX:
        raise InvalidArgumentError(f"emissions of shape {emissions.shape} do not fit transitions {transitions.shape}")
    if len(lengths) != count or ((starts < 0) | (lengths < 0) | (lengths > rows - starts)).any():
        raise InvalidArgumentError("each sequence must lie within the emissions")
    path, scores = np.zeros(rows, np.int64), np.zeros(count, emissions.dtype)
    totals, origins = np.empty(2 * tags, emissions.dtype), np.empty(lengths.max(initial=0) * tags, np.int32)
    cdef pck_chain chain = pck_chain(PC_FP64 if is_double else PC_FP32, tags, address(transitions), address(totals),
                                     <int32_t*>address(origins))
    cdef const char* emission_data = address(emissions)
    cdef const int64_t* first = <int64_t*>address(starts)
    cdef const int64_t* length = <int64_t*>address(lengths)
    cdef int64_t* path_data = <int64_t*>address(path)
    cdef void* score_data = address(scores)
    cdef int64_t row_size = tags * emissions.itemsize
    cdef double score
    with nogil:
        for k in range(count):
            if length[k]:
                score = pck_best_path(&chain, path_data + first[k], emission_data + first[k] * row_size, length[k])
                pck_write_real(chain.dtype, score_data, k, score)
    return path, scores
