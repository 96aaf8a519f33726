"""Asks a native shape rule about a graph, where dims and values may be unknown."""
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memset

from paddle_core.core.convert cimport value_from_object
from paddle_core.core.kernel cimport NativeKernel
from paddle_core.core.op cimport PC_OP_NOTES_SIZE, PC_UNKNOWN, pc_cpu, pc_fill_fn, pc_op, pc_op_services
from paddle_core.core.structs cimport (
    PC_DENSE_TENSOR, PC_EMPTY, PC_MAX_RANK, PC_PRECONDITION, pc_dtype_size, pc_error, pc_fail, pc_tensor, pc_value,
)
from paddle_core.core.value cimport value_clear, value_init
from paddle_core.core.variable cimport raise_error
from paddle_core.kernels.cpu cimport cpu_current
from paddle_core.core.arena cimport Arena

from itertools import accumulate

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.op_values import TensorSpec
from paddle_core.core.vartype import VarType, element_type, spec_dtype


cdef int refuse(pc_op* op) noexcept nogil:
    return pc_fail(op.error, PC_PRECONDITION, "its shape rule asked for memory, which only a kernel may do")


cdef int no_alloc(pc_op* op, pc_tensor* output) noexcept nogil:
    return refuse(op)


cdef int no_reuse(pc_op* op, pc_tensor* output, const pc_tensor* source) noexcept nogil:
    return refuse(op)


cdef int no_share(pc_op* op, pc_tensor* output, const pc_tensor* source, size_t offset) noexcept nogil:
    return refuse(op)


cdef int no_layout(pc_op* op, pc_tensor* source, int layout) noexcept nogil:
    return refuse(op)


cdef void* no_scratch(pc_op* op, int64_t count, size_t item_size) noexcept nogil:
    refuse(op)
    return NULL


cdef const void* no_derived(pc_op* op, const pc_tensor* const* sources, int count, uint64_t variant, size_t size,
                            pc_fill_fn fill, const void* argument) noexcept nogil:
    refuse(op)
    return NULL


cdef int never_stop(pc_op* op) noexcept nogil:
    return 0


cdef uint64_t same_seed(pc_op* op, int64_t seed) noexcept nogil:
    return seed


# There is no run to serve a rule.
cdef pc_op_services no_services = pc_op_services(
    no_alloc, no_reuse, no_share, no_reuse, no_scratch, no_derived, no_layout, never_stop, same_seed
)


cdef int describe(pc_value* value, spec) except -1:
    if spec.value is not None and spec.kind == VarType.DENSE_TENSOR:
        value_from_object(value, spec.value, True)
        if spec.dtype == "uint16":  # which the array alone does not tell from bfloat16
            value.tensor.dtype = element_type(spec.dtype)
        return 0
    if len(spec.shape) > PC_MAX_RANK:
        raise InvalidArgumentError(f"an input has rank {len(spec.shape)}; the most is {<int>PC_MAX_RANK}")
    value.kind = spec.kind
    value.tensor.dtype = element_type(spec.dtype)
    value.tensor.rank = len(spec.shape)
    for axis, dim in enumerate(spec.shape):
        value.tensor.dims[axis] = max(dim, -1)
    return 0


cdef object spec_of(const pc_value* value):
    if value.kind == PC_EMPTY or pc_dtype_size(value.tensor.dtype) == 0:
        return None
    shape = tuple([max(value.tensor.dims[axis], -1) for axis in range(value.tensor.rank)])
    return TensorSpec(shape, spec_dtype(value.tensor.dtype), None, VarType(value.kind))


cdef object with_sentinels(value):
    return [with_sentinels(item) for item in value] if type(value) is list else PC_UNKNOWN if value is None else value


def infer_native(definition, list inputs not None, dict attrs not None, list counts not None):
    """The outputs' specs by slot; None for one that the rule left alone. An unknown attribute is None."""
    cdef NativeKernel kernel = <NativeKernel?>definition.kernel
    cdef Arena arena = Arena()
    cdef list specs = [spec for slot in inputs for spec in slot]
    cdef list output_starts = list(accumulate(counts, initial=0))
    cdef Py_ssize_t input_count = len(specs), total = input_count + output_starts[-1], index
    cdef pc_value* values = <pc_value*>arena.take(total, sizeof(pc_value))
    cdef void* notes = arena.take(PC_OP_NOTES_SIZE, 1)
    cdef pc_error error
    cdef pc_cpu cpu
    cdef pc_op op
    if kernel is None or len(inputs) != len(definition.inputs) or len(counts) != len(definition.outputs):
        raise InvalidArgumentError("the slots do not match the op's definition")
    memset(&op, 0, sizeof(op))
    cpu_current(&cpu)
    pc_fail(&error, PC_PRECONDITION, "its shape rule failed without saying why")
    op.inputs = <pc_value**>arena.take(total, sizeof(pc_value*))
    op.outputs = op.inputs + input_count
    op.input_starts = arena.ints(accumulate(map(len, inputs), initial=0)).items
    op.output_starts = arena.ints(output_starts).items
    op.attrs = arena.attrs(definition.attrs, {name: with_sentinels(value) for name, value in attrs.items()})
    op.variant, op.building, op.notes, op.cpu, op.error = kernel.variant, True, notes, &cpu, &error
    op.services = &no_services
    for index in range(total):
        value_init(&values[index], PC_DENSE_TENSOR)
        values[index].tensor.dtype = PC_EMPTY
        values[index].tensor.rank = 0
        op.inputs[index] = &values[index]
    try:
        for index in range(input_count):
            describe(&values[index], specs[index])
        if kernel.infer(&op):
            raise_error(&error)
        outputs = [spec_of(&values[index]) for index in range(input_count, total)]
        return [outputs[begin:end] for begin, end in zip(output_starts, output_starts[1:])]
    finally:
        for index in range(total):
            value_clear(&values[index], NULL)
