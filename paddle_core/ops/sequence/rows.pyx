"""The common ops that repeat, join, reverse and pad sequences. They move whole rows, of any dtype."""
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_attr, pc_op, pc_op_alloc, pc_op_input, pc_op_input_at, pc_op_input_count, pc_op_invalid, pc_op_output,
    pc_op_share, pc_tensor_describe, pc_tensor_describe_like,
)
from paddle_core.core.structs cimport (
    PC_FAILED, PC_INT32, PC_INT64, PC_MAX_RANK, pc_dims_product, pc_dtype_size, pc_tensor, pc_tensor_numel,
)
from paddle_core.core.value cimport lod_check, lod_new, lod_release, tensor_set_lod
from paddle_core.ops.sequence.levels cimport innermost_sequences

from paddle_core.core.op_attrs import ints
from paddle_core.core.registry import define_op


cdef inline size_t row_size(const pc_tensor* tensor, int leading_dims) noexcept nogil:
    return pc_dims_product(tensor.dims, leading_dims, tensor.rank) * pc_dtype_size(tensor.dtype)


cdef inline char* put(char* target, const pc_tensor* source, int64_t start, int64_t count, size_t size) noexcept nogil:
    """Copies `count` rows of `size` bytes, and returns where they end."""
    if count == 0 or size == 0:
        return target
    memcpy(target, <const char*>source.data + start * size, count * size)
    return target + count * size


cdef inline bint holds_integers(const pc_tensor* tensor) noexcept nogil:
    return tensor.dtype == PC_INT32 or tensor.dtype == PC_INT64


cdef inline int64_t integer_at(const pc_tensor* tensor, int64_t index) noexcept nogil:
    return (<int32_t*>tensor.data)[index] if tensor.dtype == PC_INT32 else (<int64_t*>tensor.data)[index]


cdef int64_t sequences_of(pc_op* op, const char* name, const pc_tensor* tensor, const int64_t** offsets) noexcept nogil:
    cdef int64_t count = innermost_sequences(tensor, offsets)
    return count if count >= 0 else pc_op_invalid(op, "%s must have a LoD", name)


cdef int64_t* new_level(pc_op* op, pc_tensor* out, const pc_tensor* outer, int64_t size) noexcept nogil:
    """Gives `out` the LoD of `outer`, if any, and then a level of `size` offsets, which it returns to be filled."""
    cdef int64_t levels = 0 if outer == NULL or outer.lod == NULL else outer.lod.levels
    cdef int64_t start = outer.lod.starts[levels] if levels else 0
    lod = lod_new(levels + 1, start + size, op.error)
    if lod == NULL:
        return NULL
    if levels:
        memcpy(lod.starts, outer.lod.starts, levels * sizeof(int64_t))
        memcpy(lod.offsets, outer.lod.offsets, start * sizeof(int64_t))
    lod.starts[levels], lod.starts[levels + 1], lod.offsets[start] = start, start + size, 0
    tensor_set_lod(out, lod)
    lod_release(lod)
    return out.lod.offsets + start


cdef int same_rows_infer(pc_op* op) noexcept nogil:
    if pc_op_input(op, 0).rank == 0:
        return pc_op_invalid(op, "X must have rows")
    pc_tensor_describe_like(pc_op_output(op, 0), pc_op_input(op, 0))
    return 0


cdef int other_rows_infer(pc_op* op) noexcept nogil:
    if same_rows_infer(op):
        return PC_FAILED
    pc_op_output(op, 0).dims[0] = -1
    return 0


cdef struct LodResetAttrs:
    pc_attr target_lod
    pc_attr append


cdef int lod_reset_run(pc_op* op) noexcept nogil:
    cdef const LodResetAttrs* attrs = <const LodResetAttrs*>op.attrs
    cdef const pc_tensor* y = pc_op_input(op, 1)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int64_t size = attrs.target_lod.count if y == NULL else pc_tensor_numel(y), k
    if y != NULL and y.lod != NULL:
        tensor_set_lod(out, y.lod)
    elif size == 0 or y != NULL and not holds_integers(y):
        return pc_op_invalid(op, "Y must have a LoD or hold integer offsets, or else target_lod must hold them")
    else:
        offsets = new_level(op, out, pc_op_input(op, 0) if attrs.append.i else NULL, size)
        if offsets == NULL:
            return PC_FAILED
        for k in range(size):
            offsets[k] = attrs.target_lod.ints[k] if y == NULL else integer_at(y, k)
    return lod_check(out.lod, out.dims[0], op.error) or pc_op_share(op, out, pc_op_input(op, 0), 0)


cdef int reverse_run(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef const int64_t* offsets = NULL
    cdef int64_t count = sequences_of(op, "X", x, &offsets), k, row
    if count < 0 or pc_op_alloc(op, pc_op_output(op, 0)):
        return PC_FAILED
    cdef char* target = <char*>pc_op_output(op, 0).data
    cdef size_t size = row_size(x, 1)
    for k in range(count if size else 0):
        for row in range(offsets[k + 1] - 1, offsets[k] - 1, -1):
            target = put(target, x, row, 1, size)
    return 0


cdef int repeat_sequences(pc_op* op, const int64_t* own, const int64_t* repeats, int64_t count) noexcept nogil:
    """Sequence k of X, or row k if `own` is NULL, as often as `repeats` is long at k."""
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int64_t k, start, length, copy
    cdef int64_t* offsets = NULL
    cdef size_t size = row_size(x, 1)
    if <double>repeats[count] * <double>x.dims[0] > 4e18:
        return pc_op_invalid(op, "the result would have too many rows")
    out.dims[0] = 0
    for k in range(count):
        out.dims[0] += (repeats[k + 1] - repeats[k]) * (1 if own == NULL else own[k + 1] - own[k])
    if pc_op_alloc(op, out):
        return PC_FAILED
    if own != NULL:
        offsets = new_level(op, out, NULL, repeats[count] + 1)
        if offsets == NULL:
            return PC_FAILED
    cdef char* target = <char*>out.data
    for k in range(count if size or own != NULL else 0):
        start, length = k, 1
        if own != NULL:
            start, length = own[k], own[k + 1] - own[k]
        for copy in range(repeats[k], repeats[k + 1]):
            target = put(target, x, start, length, size)
            if own != NULL:
                offsets[copy + 1] = offsets[copy] + length
    return 0


cdef int expand_run(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef const int64_t* own = NULL
    lod = pc_op_input(op, 1).lod
    cdef int64_t level = op.attrs[0].i, count = x.dims[0]
    if lod == NULL or lod.levels == 0 or not -1 <= level < lod.levels:
        return pc_op_invalid(op, "Y must have a LoD with level %lld", <long long>level)
    if x.lod != NULL:
        count = innermost_sequences(x, &own)
        if x.lod.levels > 1 or count < 0:
            return pc_op_invalid(op, "X must have at most one level of LoD")
    if level < 0:
        level = lod.levels - 1
    cdef int64_t wanted = lod.starts[level + 1] - lod.starts[level] - 1
    if wanted == 0:
        pc_op_output(op, 0).dims[0] = x.dims[0]
        return pc_op_share(op, pc_op_output(op, 0), x, 0)
    if count != wanted:
        return pc_op_invalid(op, "X has %lld sequences, but Y has %lld", <long long>count, <long long>wanted)
    return repeat_sequences(op, own, lod.offsets + lod.starts[level], count)


cdef int expand_as_run(pc_op* op) noexcept nogil:
    cdef const int64_t* repeats = NULL
    cdef int64_t count = sequences_of(op, "Y", pc_op_input(op, 1), &repeats)
    if count < 0:
        return PC_FAILED
    if count != pc_op_input(op, 0).dims[0]:
        return pc_op_invalid(op, "X must have a row for each of the %lld sequences of Y", <long long>count)
    tensor_set_lod(pc_op_output(op, 0), pc_op_input(op, 1).lod)
    return repeat_sequences(op, NULL, repeats, count)


cdef bint rows_differ(const pc_tensor* first, int skipped, const pc_tensor* second) noexcept nogil:
    """Whether `first`, without `skipped` dims, cannot be a row of `second`."""
    cdef int axis
    if first.dtype != second.dtype or first.rank - skipped != second.rank - 1:
        return True
    for axis in range(1, second.rank):
        dim = first.dims[axis - 1 + skipped]
        if dim != second.dims[axis] and min(dim, second.dims[axis]) >= 0:
            return True
    return False


cdef int concat_infer(pc_op* op) noexcept nogil:
    cdef int part
    for part in range(pc_op_input_count(op, 0)):
        if rows_differ(pc_op_input_at(op, 0, part), 1, pc_op_input(op, 0)):
            return pc_op_invalid(op, "each X must have rows of the same shape and dtype")
    return other_rows_infer(op)


cdef int concat_run(pc_op* op) noexcept nogil:
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef const int64_t* own = NULL
    cdef int64_t count = innermost_sequences(pc_op_input(op, 0), &own), k
    cdef int part
    out.dims[0] = 0
    for part in range(pc_op_input_count(op, 0)):
        if count < 0 or innermost_sequences(pc_op_input_at(op, 0, part), &own) != count:
            return pc_op_invalid(op, "each X must have a LoD, with the same number of sequences")
        if own[count] > (<int64_t>1 << 62) - out.dims[0]:
            return pc_op_invalid(op, "the result would have too many rows")
        out.dims[0] += own[count]
    cdef int64_t* offsets = new_level(op, out, NULL, count + 1)
    if offsets == NULL or pc_op_alloc(op, out):
        return PC_FAILED
    cdef char* target = <char*>out.data
    for k in range(count):
        offsets[k + 1] = offsets[k]
        for part in range(pc_op_input_count(op, 0)):
            innermost_sequences(pc_op_input_at(op, 0, part), &own)
            target = put(target, pc_op_input_at(op, 0, part), own[k], own[k + 1] - own[k], row_size(out, 1))
            offsets[k + 1] += own[k + 1] - own[k]
    return 0


cdef int pad_infer(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef const pc_tensor* filling = pc_op_input(op, 1)
    cdef int64_t dims[PC_MAX_RANK]
    if not 0 < x.rank < PC_MAX_RANK:
        return pc_op_invalid(op, "X must have a rank from 1 to %d", <int>(PC_MAX_RANK - 1))
    if filling.dtype != x.dtype or pc_tensor_numel(filling) not in (1, -1) and rows_differ(filling, 0, x):
        return pc_op_invalid(op, "PadValue must be one element or one row of X")
    if op.attrs[0].i < -1:
        return pc_op_invalid(op, "padded_length must be a length, or -1 for that of the longest sequence")
    memcpy(dims + 1, x.dims, x.rank * sizeof(int64_t))
    dims[0], dims[1] = -1, op.attrs[0].i
    pc_tensor_describe(pc_op_output(op, 0), x.dtype, x.rank + 1, dims)
    pc_tensor_describe(pc_op_output(op, 1), PC_INT64, 1, dims)
    return 0


cdef char* fill(char* target, size_t size, const pc_tensor* pattern) noexcept nogil:
    """Repeats `pattern` over `size` bytes, doubling what is done each time, and returns where they end."""
    cdef size_t done = row_size(pattern, 0)
    if size == 0:
        return target
    memcpy(target, pattern.data, done)
    while done < size:
        memcpy(target + done, target, min(done, size - done))
        done *= 2
    return target + size


cdef int pad_run(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef pc_tensor* lengths = pc_op_output(op, 1)
    cdef const int64_t* offsets = NULL
    cdef int64_t count = sequences_of(op, "X", x, &offsets), k, length
    if count < 0:
        return PC_FAILED
    out.dims[0], lengths.dims[0], out.dims[1] = count, count, max(op.attrs[0].i, 0)
    for k in range(count):
        out.dims[1] = max(out.dims[1], offsets[k + 1] - offsets[k])
    if 0 <= op.attrs[0].i < out.dims[1]:
        return pc_op_invalid(op, "padded_length is below %lld, the longest sequence", <long long>out.dims[1])
    if pc_op_alloc(op, out) or pc_op_alloc(op, lengths):
        return PC_FAILED
    cdef char* target = <char*>out.data
    for k in range(count):
        (<int64_t*>lengths.data)[k] = length = offsets[k + 1] - offsets[k]
        target = put(target, x, offsets[k], length, row_size(x, 1))
        target = fill(target, (out.dims[1] - length) * row_size(x, 1), pc_op_input(op, 1))
    return 0


cdef int unpad_infer(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef const pc_tensor* lengths = pc_op_input(op, 1)
    cdef pc_tensor* out = pc_op_output(op, 0)
    if x.rank < 2:
        return pc_op_invalid(op, "X must have the shape [batch, steps, ...]")
    if not holds_integers(lengths) or not op.building and pc_tensor_numel(lengths) != x.dims[0]:
        return pc_op_invalid(op, "Length must hold an integer for each sequence")
    pc_tensor_describe(out, x.dtype, x.rank - 1, x.dims + 1)
    out.dims[0] = -1
    if x.rank == 2:
        out.rank, out.dims[1] = 2, 1
    return 0


cdef int unpad_run(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int64_t* offsets = new_level(op, out, NULL, x.dims[0] + 1)
    cdef int64_t k, length
    if offsets == NULL:
        return PC_FAILED
    for k in range(x.dims[0]):
        length = integer_at(pc_op_input(op, 1), k)
        if not 0 <= length <= x.dims[1]:
            return pc_op_invalid(op, "each Length must be from 0 to %lld", <long long>x.dims[1])
        offsets[k + 1] = offsets[k] + length
    out.dims[0] = offsets[x.dims[0]]
    if pc_op_alloc(op, out):
        return PC_FAILED
    cdef char* target = <char*>out.data
    for k in range(x.dims[0]):
        target = put(target, x, k * x.dims[1], offsets[k + 1] - offsets[k], row_size(x, 2))
    return 0


def _reverse_gradient(builder):
    grad = [builder.temporary()]  # with the LoD, which a gradient need not carry
    builder.emit("lod_reset", {"X": builder.output_grad("Y"), "Y": builder.input("X")}, {"Out": grad})
    builder.emit("sequence_reverse", {"X": grad}, {"Y": builder.input_grad("X")})


define_op("lod_reset", inputs="X Y?", attrs={"target_lod": ints(), "append": False}, gradient="lod_reset_grad",
          kernel=native_kernel(same_rows_infer, lod_reset_run, 0))
define_op("sequence_reverse", outputs="Y", gradient=_reverse_gradient,
          kernel=native_kernel(same_rows_infer, reverse_run, 0))
define_op("sequence_expand", inputs="X Y", attrs={"ref_level": -1}, no_need_buffer="Y",
          gradient="sequence_expand_grad", kernel=native_kernel(other_rows_infer, expand_run, 0))
define_op("sequence_expand_as", inputs="X Y", no_need_buffer="Y", gradient="sequence_expand_as_grad",
          kernel=native_kernel(other_rows_infer, expand_as_run, 0))
define_op("sequence_concat", inputs="X+", gradient="sequence_concat_grad",
          kernel=native_kernel(concat_infer, concat_run, 0))
define_op("sequence_pad", inputs="X PadValue", outputs="Out Length?", attrs={"padded_length": -1},
          gradient="sequence_pad_grad", kernel=native_kernel(pad_infer, pad_run, 0))
define_op("sequence_unpad", inputs="X Length", gradient="sequence_unpad_grad",
          kernel=native_kernel(unpad_infer, unpad_run, 0))
