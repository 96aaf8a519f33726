"""Matrix products under each of Paddle's names, their gradients, and the fused forms."""
from libc.stdint cimport INT64_MAX, int64_t

from paddle_core.core.buffer cimport buffer_trusted_version
from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_attr, pc_op, pc_op_alloc, pc_op_derived, pc_op_input, pc_op_invalid, pc_op_output, pc_op_wants,
    pc_tensor_describe, pc_tensor_describe_like,
)
from paddle_core.core.structs cimport (
    PC_COMPLEX64,
    PC_COMPLEX128,
    PC_FAILED,
    PC_FP32,
    PC_FP64,
    PC_MAX_RANK,
    pc_dims_product,
    pc_dtype_name,
    pc_tensor,
    pc_tensor_numel,
)
from paddle_core.kernels.gemm cimport (
    pck_batched_product,
    pck_matrices,
    pck_multiply,
    pck_multiply_batched,
    pck_pack_rows,
    pck_packed_floats,
    pck_product,
    pck_transposed,
)
from paddle_core.kernels.precision cimport pck_take_bfloat16
from paddle_core.ops.linear.stages cimport (
    MOST_SOURCES,
    Stages,
    alloc_result,
    stages_check,
    stages_check_folded,
    stages_epilogue,
    stages_floats,
    stages_fold,
    weight_sources,
)
from paddle_core.ops.linear.stowing cimport MatrixShape, stow_matrix
from paddle_core.ops.notes cimport assert_fits_in_notes
from paddle_core.ops.services cimport op_restore

from paddle_core.core.op_attrs import floats, ints
from paddle_core.core.registry import FLOATS, define_op
from paddle_core.ops.math.dtype_sets import FLOATS_AND_COMPLEX, NUMBERS_AND_COMPLEX


cdef enum:  # op.variant
    MATMUL_V2
    MATMUL
    MUL
    BMM
    MV
    PERMUTED  # matmul_v2 with a factor, between transposes
    FORM = 15
    WITH_STEPS = 16


cdef enum:
    SMALL_WEIGHTS = 8192  # elements: read in place, since they fit the cache as they are


cdef struct MatmulAttrs:
    pc_attr x_option  # `trans_x` or `transpose_X`; for mul, `x_num_col_dims`, the dims that make the rows
    pc_attr y_option  # `trans_y`, `transpose_Y` or `y_num_col_dims`
    pc_attr alpha
    pc_attr head_number
    pc_attr stages  # these four are of fused ops only
    pc_attr x_order
    pc_attr y_order
    pc_attr out_order


cdef struct View:
    int rank
    int64_t dims[PC_MAX_RANK]
    int64_t strides[PC_MAX_RANK]


cdef struct Notes:
    pck_batched_product product
    View result
    Stages stages


assert_fits_in_notes(sizeof(Notes))


cdef inline void set_strides(View* view) noexcept nogil:
    """Row-major strides. They are unsigned here, as they may overflow for a tensor that has no data."""
    cdef size_t stride = 1
    cdef int axis
    for axis in range(view.rank - 1, -1, -1):
        view.strides[axis] = <int64_t>stride
        stride *= <size_t>view.dims[axis]


cdef inline void view_tensor(View* view, const pc_tensor* tensor) noexcept nogil:
    cdef int axis
    view.rank = tensor.rank
    for axis in range(tensor.rank):
        view.dims[axis] = tensor.dims[axis]
    set_strides(view)


cdef inline void view_matrix(View* view, int64_t rows, int64_t columns) noexcept nogil:
    view.rank, view.dims[0], view.dims[1], view.strides[0], view.strides[1] = 2, rows, columns, columns, 1


cdef inline void transpose_matrices(View* view) noexcept nogil:
    cdef int last = view.rank - 1
    view.dims[last - 1], view.dims[last] = view.dims[last], view.dims[last - 1]
    view.strides[last - 1], view.strides[last] = view.strides[last], view.strides[last - 1]


cdef int permute(pc_op* op, View* view, const pc_attr* order) noexcept nogil:
    """`order` is a permutation, or empty."""
    cdef View before = view[0]
    cdef int axis
    if order.count and order.count != view.rank:
        return pc_op_invalid(op, "a transpose is for another rank")
    for axis in range(order.count):
        view.dims[axis], view.strides[axis] = before.dims[order.ints[axis]], before.strides[order.ints[axis]]
    return 0


cdef inline bint differ(int64_t first, int64_t second) noexcept nogil:
    return first != second and first >= 0 and second >= 0


cdef int match_views(pc_op* op, Notes* notes, const View* x, const View* y) noexcept nogil:
    """Describes the product of two stacks of matrices, all but the strides of its result."""
    cdef pck_batched_product* product = &notes.product
    cdef int axis, x_axis, y_axis, rank = max(x.rank, y.rank)
    cdef int64_t x_dim, y_dim
    product.m, product.k, product.n = x.dims[x.rank - 2], x.dims[x.rank - 1], y.dims[y.rank - 1]
    if differ(product.k, y.dims[y.rank - 2]):
        return pc_op_invalid(op, "X has %lld columns, but Y has %lld rows", <long long>product.k,
                             <long long>y.dims[y.rank - 2])
    product.batch_rank = rank - 2
    product.a.row_stride, product.a.column_stride = x.strides[x.rank - 2], x.strides[x.rank - 1]
    product.b.row_stride, product.b.column_stride = y.strides[y.rank - 2], y.strides[y.rank - 1]
    for axis in range(rank - 2):
        x_axis, y_axis = axis - rank + x.rank, axis - rank + y.rank
        x_dim = x.dims[x_axis] if x_axis >= 0 else 1
        y_dim = y.dims[y_axis] if y_axis >= 0 else 1
        if x_dim != 1 and y_dim != 1 and differ(x_dim, y_dim):
            return pc_op_invalid(op, "batch dims %lld and %lld cannot be broadcast", <long long>x_dim, <long long>y_dim)
        product.batch_dims[axis] = y_dim if x_dim == 1 or (x_dim < 0 and y_dim != 1) else x_dim
        product.a.batch_strides[axis] = x.strides[x_axis] if x_dim != 1 else 0
        product.b.batch_strides[axis] = y.strides[y_axis] if y_dim != 1 else 0
        notes.result.dims[axis] = product.batch_dims[axis]
    notes.result.rank, notes.result.dims[rank - 2], notes.result.dims[rank - 1] = rank, product.m, product.n
    set_strides(&notes.result)
    return 0


cdef void aim_at(pck_batched_product* product, const View* result) noexcept nogil:
    cdef int axis
    for axis in range(product.batch_rank):
        product.c.batch_strides[axis] = result.strides[axis]
    product.c.row_stride, product.c.column_stride = result.strides[result.rank - 2], result.strides[result.rank - 1]


cdef int plan_mul(pc_op* op, Notes* notes, const pc_tensor* x, const pc_tensor* y) noexcept nogil:
    cdef const MatmulAttrs* attrs = <const MatmulAttrs*>op.attrs
    cdef View x_view, y_view
    cdef int axis
    if not 1 <= attrs.x_option.i <= x.rank or not 1 <= attrs.y_option.i <= y.rank:
        return pc_op_invalid(op, "x_num_col_dims and y_num_col_dims must be from 1 to the ranks of X and Y")
    cdef int x_split = <int>attrs.x_option.i, y_split = <int>attrs.y_option.i, rank = x_split + y.rank - y_split
    if rank > PC_MAX_RANK:
        return pc_op_invalid(op, "the result would have %d dims", rank)
    view_matrix(&x_view, pc_dims_product(x.dims, 0, x_split), pc_dims_product(x.dims, x_split, x.rank))
    view_matrix(&y_view, pc_dims_product(y.dims, 0, y_split), pc_dims_product(y.dims, y_split, y.rank))
    if match_views(op, notes, &x_view, &y_view):
        return PC_FAILED
    aim_at(&notes.product, &notes.result)
    notes.result.rank = rank
    for axis in range(rank):
        notes.result.dims[axis] = x.dims[axis] if axis < x_split else y.dims[axis - x_split + y_split]
    return 0


cdef int plan_permuted(pc_op* op, Notes* notes, View* x, View* y) noexcept nogil:
    cdef const MatmulAttrs* attrs = <const MatmulAttrs*>op.attrs
    cdef View product
    cdef int axis
    if x.rank < 2 or y.rank < 2:
        return pc_op_invalid(op, "only matrices are fused")
    if permute(op, x, &attrs.x_order) or permute(op, y, &attrs.y_order):
        return PC_FAILED
    if attrs.x_option.i:
        transpose_matrices(x)
    if attrs.y_option.i:
        transpose_matrices(y)
    if match_views(op, notes, x, y) or permute(op, &notes.result, &attrs.out_order):
        return PC_FAILED
    set_strides(&notes.result)
    product = notes.result
    for axis in range(attrs.out_order.count):
        product.strides[attrs.out_order.ints[axis]] = notes.result.strides[axis]
    aim_at(&notes.product, &product)
    return 0


cdef void split_axis(View* view, int axis, int64_t heads) noexcept nogil:
    """Cuts each matrix into `heads` along its rows (axis 0) or columns (axis 1), which become the last batch dim."""
    cdef int rows = view.rank - 2, cut = rows + 1 + axis, position
    for position in range(rows + 2, rows, -1):
        view.dims[position], view.strides[position] = view.dims[position - 1], view.strides[position - 1]
    view.rank += 1
    if view.dims[cut] > 0:
        view.dims[cut] //= heads
    view.dims[rows], view.strides[rows] = heads, <int64_t>(<size_t>view.dims[cut] * <size_t>view.strides[cut])


cdef int plan_heads(pc_op* op, Notes* notes, View* x, View* y, int64_t heads) noexcept nogil:
    """Each head multiplies its share of X's columns by its share of Y's rows or, if Y has fewer, of Y's columns.

    The heads' results stand side by side.
    """
    cdef View* result = &notes.result
    cdef View by_head
    cdef int64_t depth = x.dims[x.rank - 1], y_depth = y.dims[y.rank - 2], width = y.dims[y.rank - 1]
    cdef bint cuts_columns = differ(depth, y_depth)
    if heads < 1 or max(x.rank, y.rank) == PC_MAX_RANK:
        return pc_op_invalid(op, "head_number must be positive, and X and Y must leave a dim for it")
    if (depth > 0 and depth % heads) or (cuts_columns and width > 0 and width % heads):
        return pc_op_invalid(op, "the columns cannot be shared among %lld heads", <long long>heads)
    split_axis(x, 1, heads)
    split_axis(y, cuts_columns, heads)
    if match_views(op, notes, x, y):
        return PC_FAILED
    if depth < 0 or y_depth < 0 or width < 0:
        width = -1
    elif not cuts_columns:
        if width > INT64_MAX // heads:
            return pc_op_invalid(op, "the result would have too many columns")
        width *= heads
    result.rank -= 1
    result.dims[result.rank - 2], result.dims[result.rank - 1] = notes.product.m, width
    set_strides(result)
    by_head = result[0]
    split_axis(&by_head, 1, heads)
    aim_at(&notes.product, &by_head)
    return 0


cdef void merge_batch_into_rows(pck_batched_product* product) noexcept nogil:
    product.m *= pc_dims_product(product.batch_dims, 0, product.batch_rank)
    product.batch_rank = 0


cdef int plan_matmul(pc_op* op, Notes* notes, View* x, View* y, int form) noexcept nogil:
    cdef const MatmulAttrs* attrs = <const MatmulAttrs*>op.attrs
    cdef bint x_is_vector = x.rank == 1, y_is_vector = y.rank == 1, has_options = form in (MATMUL, MATMUL_V2)
    cdef bint transposes_x = has_options and attrs.x_option.i and (form == MATMUL or not x_is_vector)
    cdef View* result = &notes.result
    if x_is_vector:
        view_matrix(x, 1, x.dims[0])
    if y_is_vector:
        view_matrix(y, y.dims[0], 1)
    if transposes_x:
        transpose_matrices(x)
    if has_options and attrs.y_option.i and (form == MATMUL or not y_is_vector):
        transpose_matrices(y)
    if form == MATMUL and attrs.head_number.i != 1:
        return plan_heads(op, notes, x, y, attrs.head_number.i)
    if match_views(op, notes, x, y):
        return PC_FAILED
    aim_at(&notes.product, result)
    if y.rank == 2 and not transposes_x and not op.building:
        merge_batch_into_rows(&notes.product)
    if x_is_vector and result.dims[result.rank - 2] == 1:
        result.rank -= 1
        result.dims[result.rank - 1] = result.dims[result.rank]
    if y_is_vector and result.dims[result.rank - 1] == 1:
        result.rank -= 1
    return 0


cdef inline bint is_part_of(int real, int whole) noexcept nogil:
    return (real == PC_FP32 and whole == PC_COMPLEX64) or (real == PC_FP64 and whole == PC_COMPLEX128)


cdef int plan(pc_op* op) noexcept nogil:
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef const pc_tensor* y = pc_op_input(op, 1)
    cdef Notes* notes = <Notes*>op.notes
    cdef int form = op.variant & FORM
    cdef View x_view, y_view
    cdef pck_batched_product* product = &notes.product
    product.a.is_real, product.b.is_real = is_part_of(x.dtype, y.dtype), is_part_of(y.dtype, x.dtype)
    product.a.conjugated = product.b.conjugated = product.c.conjugated = product.c.is_real = False
    if x.dtype != y.dtype and not (form == MATMUL_V2 and (product.a.is_real or product.b.is_real)):
        return pc_op_invalid(op, "X is %s, but Y is %s", pc_dtype_name(x.dtype), pc_dtype_name(y.dtype))
    if x.rank == 0 or y.rank == 0:
        return pc_op_invalid(op, "a factor cannot be 0-D")
    if form == BMM and (x.rank != 3 or y.rank != 3 or differ(x.dims[0], y.dims[0])):
        return pc_op_invalid(op, "X and Y must have 3 dims, and the same first one")
    if form == MV and (x.rank != 2 or y.rank != 1):
        return pc_op_invalid(op, "X must be a matrix and Vec a vector")
    product.dtype = y.dtype if product.a.is_real else x.dtype
    product.alpha = (<const MatmulAttrs*>op.attrs).alpha.f if form in (MATMUL, PERMUTED) else 1
    if form == MUL:
        return plan_mul(op, notes, x, y)
    view_tensor(&x_view, x)
    view_tensor(&y_view, y)
    if form == PERMUTED:
        return plan_permuted(op, notes, &x_view, &y_view)
    return plan_matmul(op, notes, &x_view, &y_view, form)


cdef int matmul_infer(pc_op* op) noexcept nogil:
    cdef Notes* notes = <Notes*>op.notes
    cdef pc_tensor* result = pc_op_output(op, 0)
    if plan(op):
        return PC_FAILED
    pc_tensor_describe(result, notes.product.dtype, notes.result.rank, notes.result.dims)
    if not op.variant & WITH_STEPS:
        return 0
    if notes.product.batch_rank or result.rank < 2 or result.dims[result.rank - 1] != notes.product.n:
        return pc_op_invalid(op, "only a product with one matrix of weights is fused")
    return stages_check(&notes.stages, op, &(<const MatmulAttrs*>op.attrs).stages, 0, result, result.rank - 1)


cdef void pack_weights(void* memory, const void* argument) noexcept nogil:
    cdef const pc_op* op = <const pc_op*>argument
    cdef const Notes* notes = <const Notes*>op.notes
    cdef const pck_batched_product* product = &notes.product
    cdef float* folded = <float*>memory
    cdef int64_t column
    stages_fold(&notes.stages, folded)
    for column in range(product.n):
        folded[column] *= <float>product.alpha
    pck_pack_rows(op.cpu, folded + stages_floats(&notes.stages), product.k, product.n, 0, product.k,
                  <const float*>pc_op_input(op, 1).data, product.b.row_stride, product.b.column_stride, folded)


cdef int run_packed(pc_op* op) noexcept nogil:
    cdef Notes* notes = <Notes*>op.notes
    cdef const pck_batched_product* plain = &notes.product
    cdef const pc_tensor* sources[MOST_SOURCES]
    cdef pc_tensor* result = pc_op_output(op, 0)
    cdef pck_product product
    cdef int count = weight_sources(op, op.variant & WITH_STEPS, sources)
    pck_take_bfloat16(op.cpu, plain.k, plain.n)
    cdef int64_t size = stages_floats(&notes.stages) + pck_packed_floats(op.cpu, plain.k, plain.n)
    cdef const float* folded = <const float*>pc_op_derived(op, sources, count, plain.k, size * sizeof(float),
                                                           pack_weights, op)
    if folded == NULL or stages_check_folded(&notes.stages, folded):
        return PC_FAILED
    stow_matrix(op, pc_op_input(op, 1), MatrixShape(plain.k, plain.n, plain.b.row_stride, plain.b.column_stride),
                folded + stages_floats(&notes.stages), folded)
    product.epilogue = stages_epilogue(&notes.stages, folded)
    if alloc_result(&notes.stages, result, True):
        return PC_FAILED
    product.m, product.n, product.k = plain.m, plain.n, plain.k
    product.a = <const float*>pc_op_input(op, 0).data
    product.a_row_stride, product.a_column_stride = plain.a.row_stride, plain.a.column_stride
    product.packed = folded + stages_floats(&notes.stages)
    product.c, product.c_stride, product.streams = <float*>result.data, plain.n, False
    pck_multiply(op.cpu, &product)
    return 0


cdef inline bint is_worth_packing(const pc_op* op, const pck_batched_product* product) noexcept nogil:
    if product.dtype != PC_FP32 or product.batch_rank or product.n == 1 or op.variant == PERMUTED:
        return False
    return product.k * product.n > SMALL_WEIGHTS and buffer_trusted_version(pc_op_input(op, 1).buffer) != 0


cdef int matmul_run(pc_op* op) noexcept nogil:
    cdef Notes* notes = <Notes*>op.notes
    cdef pck_batched_product* product = &notes.product
    cdef pc_tensor* result = pc_op_output(op, 0)
    cdef pc_tensor matrix
    cdef int64_t elements = pc_tensor_numel(result)
    if elements > 0 and op.variant & WITH_STEPS:
        return run_packed(op)
    if elements > 0 and is_worth_packing(op, product):
        matrix.dims[0] = product.n
        stages_check(&notes.stages, op, NULL, 0, &matrix, 0)
        return run_packed(op)
    if op_restore(op, pc_op_input(op, 1)) or pc_op_alloc(op, result):
        return PC_FAILED
    product.a.data, product.b.data, product.c.data = pc_op_input(op, 0).data, pc_op_input(op, 1).data, result.data
    pck_multiply_batched(op.cpu, product, elements)
    return 0


cdef int gradient_infer(pc_op* op) noexcept nogil:
    cdef const View* result = &(<const Notes*>op.notes).result
    cdef const pc_tensor* incoming = pc_op_input(op, 2)
    if plan(op):
        return PC_FAILED
    if incoming.dtype != (<const Notes*>op.notes).product.dtype or (
        not op.building and pc_tensor_numel(incoming) != pc_dims_product(result.dims, 0, result.rank)
    ):
        return pc_op_invalid(op, "Out@GRAD does not have the dtype and size of the product")
    pc_tensor_describe_like(pc_op_output(op, 0), pc_op_input(op, 0))
    pc_tensor_describe_like(pc_op_output(op, 1), pc_op_input(op, 1))
    return 0


cdef int gradient_run(pc_op* op) noexcept nogil:
    cdef pck_batched_product* product = &(<Notes*>op.notes).product
    cdef pck_matrices x = product.a, y = product.b, incoming = product.c
    cdef int64_t m = product.m, n = product.n, k = product.k
    cdef pc_tensor* result
    cdef int side
    x.data, y.data, incoming.data = pc_op_input(op, 0).data, pc_op_input(op, 1).data, pc_op_input(op, 2).data
    x.conjugated = y.conjugated = True
    for side in range(2):
        if not pc_op_wants(op, side, 0):
            continue
        result = pc_op_output(op, side)
        if pc_op_alloc(op, result):
            return PC_FAILED
        if side == 0:
            product.m, product.n, product.k = m, k, n
            product.a, product.b, product.c = incoming, pck_transposed(y), x
        else:
            product.m, product.n, product.k = k, n, m
            product.a, product.b, product.c = pck_transposed(x), incoming, y
        product.c.data = result.data
        pck_multiply_batched(op.cpu, product, pc_tensor_numel(result))
    return 0


cdef define_product(str type, int form, dict attrs, str dtypes, str second="Y"):
    define_op(type, inputs=f"X {second}", attrs=attrs, dtypes=dtypes, gradient=f"{type}_grad",
              kernel=native_kernel(matmul_infer, matmul_run, form))
    define_op(f"{type}_grad", inputs=f"X {second} Out@GRAD", outputs=f"X@GRAD? {second}@GRAD?", attrs=attrs,
              dtypes=FLOATS if dtypes == FLOATS else FLOATS_AND_COMPLEX,
              kernel=native_kernel(gradient_infer, gradient_run, form))


cdef define_fused(str type, int variant):
    attrs = {"x_option": 0, "y_option": 0, "alpha": 1.0, "head_number": 1, "stages": floats()}
    attrs.update(x_order=ints(), y_order=ints(), out_order=ints())
    define_op(type, inputs="X Y Operands* Addend?", attrs=attrs, dtypes=FLOATS, internal=True,
              keeps_rows=variant != PERMUTED, kernel=native_kernel(matmul_infer, matmul_run, variant))


define_product("matmul_v2", MATMUL_V2, {"trans_x": False, "trans_y": False}, NUMBERS_AND_COMPLEX)
define_product("matmul", MATMUL, {"transpose_X": False, "transpose_Y": False, "alpha": 1.0, "head_number": 1}, FLOATS)
define_product("mul", MUL, {"x_num_col_dims": 1, "y_num_col_dims": 1}, FLOATS)
define_product("bmm", BMM, {}, FLOATS)
define_product("mv", MV, {}, FLOATS, "Vec")
define_fused("fused.matmul", MATMUL | WITH_STEPS)
define_fused("fused.mul", MUL | WITH_STEPS)
define_fused("fused.permuted_matmul", PERMUTED)
