# Private: the C kernels that this package's ops share, and checks that their shape rules repeat.
from libc.stdint cimport int16_t, int64_t, uint8_t
from libc.string cimport memset

from paddle_core.core.op cimport (
    PC_UNKNOWN, pc_attr, pc_cpu, pc_op, pc_op_alloc, pc_op_invalid, pc_op_share, pc_tensor_describe,
)
from paddle_core.core.structs cimport (
    PC_CHANNELS_LAST, PC_DENSE_TENSOR, PC_EMPTY, PC_FAILED, PC_MAX_RANK, PC_PRECONDITION, PC_ROW_MAJOR, pc_dims_product,
    pc_dtype_name, pc_dtype_size, pc_fail, pc_tensor, pc_tensor_numel, pc_value,
)


cdef extern from "paddle_core/kernels/tensor/strided.h" nogil:
    enum:
        PCK_VIEW_RANK

    ctypedef struct pck_view:
        char* data
        int dtype
        int rank
        int64_t dims[PCK_VIEW_RANK]
        int64_t strides[PCK_VIEW_RANK]

    void pck_view_of(pck_view* view, const pc_tensor* tensor) noexcept
    void pck_view_of_item(pck_view* view, const void* item, const pck_view* like) noexcept
    void pck_view_narrow(pck_view* view, int axis, int64_t start, int64_t count, int64_t step) noexcept
    void pck_view_insert_axis(pck_view* view, int axis, int64_t dim, int64_t stride) noexcept
    void pck_view_remove_axis(pck_view* view, int axis) noexcept
    void pck_view_permute(pck_view* view, const int* order) noexcept
    bint pck_view_reshape(pck_view* view, int rank, const int64_t* dims) noexcept
    bint pck_view_broadcast(pck_view* view, const pck_view* like) noexcept
    bint pck_view_has_layout(const pck_view* view, int layout) noexcept
    void pck_copy(const pc_cpu* cpu, const pck_view* target, const pck_view* source) noexcept
    void pck_add_into(const pck_view* target, const pck_view* source) noexcept


cdef extern from "paddle_core/kernels/tensor/constants.h" nogil:
    ctypedef struct pck_item:
        pass

    bint pck_store_numbers(void* target, int dtype, const int64_t* ints, const double* floats, int64_t count) noexcept
    void pck_store_imaginary(void* target, int dtype, const double* parts, int64_t count) noexcept
    void pck_store_range(void* target, int dtype, const void* start, const void* step, int64_t count) noexcept
    int64_t pck_range_length(int dtype, const void* start, const void* end, const void* step, bint inclusive) noexcept


cdef extern from "paddle_core/kernels/tensor/indexing.h" nogil:
    ctypedef struct pck_axis:
        int64_t outer
        int64_t length
        int64_t inner

    ctypedef struct pck_ranked:
        pass

    void pck_gather(void* picked, const void* table, pck_axis axis, const int64_t* indices, int64_t count,
                    size_t item_size) noexcept
    void pck_scatter_add(void* table, const void* picked, pck_axis axis, const int64_t* indices, int64_t count,
                         int dtype) noexcept
    void pck_select(void* target, const uint8_t* condition, const void* yes, const void* no, int64_t count,
                    size_t item_size) noexcept
    void pck_arg_extreme(int64_t* positions, const void* source, pck_axis axis, int dtype, bint largest) noexcept
    void pck_top_k(void* values, int64_t* positions, const void* source, pck_axis axis, int dtype, int64_t k,
                   bint largest, pck_ranked* heap) noexcept


cdef inline pck_axis around(const pc_tensor* x, int begin, int end) noexcept nogil:
    return pck_axis(pc_dims_product(x.dims, 0, begin), pc_dims_product(x.dims, begin, end),
                    pc_dims_product(x.dims, end, x.rank))


cdef inline bint is_unknown(const pc_op* op, int64_t value) noexcept nogil:
    return op.building and value == PC_UNKNOWN


cdef inline bint any_unknown(const pc_op* op, const pc_attr* values) noexcept nogil:
    cdef int64_t index
    for index in range(values.count if op.building else 0):
        if values.ints[index] == PC_UNKNOWN:
            return True
    return False


cdef inline bint dims_agree(int64_t first, int64_t second) noexcept nogil:
    return first == second or first < 0 or second < 0


cdef inline int find_axis(pc_op* op, int64_t axis, int rank) noexcept nogil:
    # The axis counted from the front, or PC_FAILED.
    if not -rank <= axis < rank:
        return pc_op_invalid(op, "axis %lld is out of range for rank %d", <long long>axis, rank)
    return <int>(axis + rank if axis < 0 else axis)


cdef inline int find_axes(pc_op* op, const pc_attr* axes, int rank) noexcept nogil:
    # One bit for each axis of a list, or PC_FAILED. A 0-D tensor counts as having one axis.
    cdef int axis, found = 0
    cdef int64_t index
    for index in range(axes.count):
        axis = find_axis(op, axes.ints[index], max(rank, 1))
        if axis < 0:
            return PC_FAILED
        found |= 1 << axis
    return found


cdef inline int check_rank(pc_op* op, int64_t rank) noexcept nogil:
    if rank > PC_MAX_RANK:
        return pc_op_invalid(op, "the result would have rank %lld; the highest is %d", <long long>rank, PC_MAX_RANK)
    return 0


cdef inline int check_same_dtype(pc_op* op, const pc_tensor* first, const pc_tensor* second) noexcept nogil:
    if first.dtype != second.dtype:
        return pc_op_invalid(op, "the inputs must have one dtype, not %s and %s",
                             pc_dtype_name(first.dtype), pc_dtype_name(second.dtype))
    return 0


cdef inline int check_like(pc_op* op, const pc_tensor* tensor, const pc_tensor* like, const char* name) noexcept nogil:
    cdef int axis
    if tensor.rank != like.rank:
        return pc_op_invalid(op, "%s must have rank %d, not %d", name, like.rank, tensor.rank)
    for axis in range(like.rank):
        if not dims_agree(tensor.dims[axis], like.dims[axis]):
            return pc_op_invalid(op, "dim %d of %s must be %lld, not %lld",
                                 axis, name, <long long>like.dims[axis], <long long>tensor.dims[axis])
    return check_same_dtype(op, tensor, like)


cdef inline int check_number_dtype(pc_op* op, int64_t dtype) noexcept nogil:
    if dtype != <int16_t>dtype or not pck_store_numbers(NULL, <int>dtype, NULL, NULL, 0):
        return pc_op_invalid(op, "dtype %lld is not one that can be filled with a number", <long long>dtype)
    return 0


cdef inline void store_values(pc_tensor* tensor, const pc_attr* values, const pc_attr* imaginary) noexcept nogil:
    # `imaginary` is empty or as long as `values`: see attributes.split_complex.
    pck_store_numbers(tensor.data, tensor.dtype, values.ints, values.floats, values.count)
    pck_store_imaginary(tensor.data, tensor.dtype, imaginary.floats, imaginary.count)


cdef inline int check_kind(pc_op* op, const pc_value* value, int other_kind, bint needs_data) noexcept nogil:
    # For a raw op that takes a dense tensor or one other kind of value.
    if value.kind == PC_EMPTY:
        return pc_fail(op.error, PC_PRECONDITION, "the input holds no value")
    if value.kind != PC_DENSE_TENSOR and value.kind != other_kind:
        return pc_op_invalid(op, "the input is a variable of type %d, not a tensor", value.kind)
    if needs_data and not op.building:
        if value.tensor.freed:
            return pc_fail(op.error, PC_PRECONDITION, "the input was freed by eager deletion")
        if value.kind == PC_DENSE_TENSOR and value.tensor.data == NULL:
            return pc_fail(op.error, PC_PRECONDITION, "the input holds no data")
    return 0


cdef inline int describe_unknown(pc_op* op, pc_tensor* tensor, int dtype, int64_t rank) noexcept nogil:
    cdef int axis
    if check_rank(op, rank):
        return PC_FAILED
    pc_tensor_describe(tensor, dtype, 0, NULL)
    tensor.rank = <int16_t>max(rank, 0)
    for axis in range(tensor.rank):
        tensor.dims[axis] = -1
    return 0


cdef inline void insert_dim(pc_tensor* tensor, int axis, int64_t dim) noexcept nogil:
    cdef int moved
    for moved in range(tensor.rank, axis, -1):
        tensor.dims[moved] = tensor.dims[moved - 1]
    tensor.dims[axis] = dim
    tensor.rank += 1
    tensor.layout = PC_ROW_MAJOR


cdef inline void remove_dim(pc_tensor* tensor, int axis) noexcept nogil:
    cdef int moved
    tensor.rank -= 1
    tensor.layout = PC_ROW_MAJOR
    for moved in range(axis, tensor.rank):
        tensor.dims[moved] = tensor.dims[moved + 1]


cdef inline int alloc_view(pc_op* op, pc_tensor* output, pck_view* view) noexcept nogil:
    if pc_op_alloc(op, output):
        return PC_FAILED
    pck_view_of(view, output)
    return 0


cdef inline int alloc_zeros(pc_op* op, pc_tensor* output) noexcept nogil:
    if pc_op_alloc(op, output):
        return PC_FAILED
    memset(output.data, 0, pc_tensor_numel(output) * pc_dtype_size(output.dtype))
    return 0


cdef inline int output_view(pc_op* op, pc_tensor* output, const pc_tensor* source, const pck_view* view) noexcept nogil:
    # Gives `output` the elements of a view of `source`, without a copy if they lie in order in either layout.
    cdef pck_view target
    if pck_view_has_layout(view, PC_ROW_MAJOR):
        output.layout = PC_ROW_MAJOR
    elif pck_view_has_layout(view, PC_CHANNELS_LAST):
        output.layout = PC_CHANNELS_LAST
    else:
        if alloc_view(op, output, &target):
            return PC_FAILED
        pck_copy(op.cpu, &target, view)
        return 0
    return pc_op_share(op, output, source, view.data - <char*>source.data)
