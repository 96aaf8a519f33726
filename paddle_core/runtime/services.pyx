"""What the executor does for a running op: the functions behind pc_op_services."""
from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF, Py_XDECREF
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

from paddle_core.core.buffer cimport (
    buffer_is_exclusive, buffer_is_volatile, buffer_new, buffer_release, buffer_retain,
)
from paddle_core.core.internal cimport mul_overflows, pc_atomic_add, pc_atomic_load, pc_mix
from paddle_core.core.op cimport pc_cpu, pc_op, pc_op_invalid, pc_op_services
from paddle_core.core.scope cimport pc_scope, scope_acquire
from paddle_core.core.structs cimport (
    PC_CHANNELS_LAST, PC_DEADLINE, PC_FAILED, PC_OUT_OF_MEMORY, PC_PYTHON_ERROR, pc_buffer, pc_dtype_size, pc_fail,
    pc_tensor, pc_tensor_numel,
)
from paddle_core.core.value cimport tensor_alloc, tensor_bytes, tensor_drop_data
from paddle_core.core.variable cimport pc_var, var_holds, var_release
from paddle_core.runtime.derived cimport derived
from paddle_core.runtime.structs cimport INPUT_DYING, Name, Run, run_of

import os

from paddle_core.core.errors import WrongTypeError


cdef extern from "paddle_core/kernels/transpose.h" nogil:
    void pck_transpose_batched(const pc_cpu* cpu, void* target, const void* source, int64_t batch, int64_t rows,
                               int64_t columns, size_t item_size) noexcept

cdef enum:
    SIGNAL_INTERVAL_NS = 50_000_000  # taking the GIL can cost another thread's whole time slice

cdef int64_t random_stream = 0
cdef bint is_seeded = False


def seed(value: int | None = None) -> None:
    """Restart the numbers that random ops without a seed of their own draw; with None, at random."""
    global random_stream, is_seeded
    if value is not None and not hasattr(value, "__index__"):
        raise WrongTypeError(f"a seed must be an integer or None, not {value!r:.80}")
    is_seeded = value is not None
    random_stream = pc_mix(0, int(value) % 2**64) >> 8 if is_seeded else int.from_bytes(os.urandom(7), "little")


def _part_from_parent():
    if not is_seeded:
        seed()


cdef uint64_t draw_seed(pc_op* op, int64_t fixed) noexcept nogil:
    return pc_mix(1, fixed) if fixed != 0 else pc_mix(2, pc_atomic_add(&random_stream, 1))


cdef int64_t now_ns() noexcept nogil:
    cdef timespec now
    clock_gettime(CLOCK_MONOTONIC, &now)
    return <int64_t>now.tv_sec * 1_000_000_000 + now.tv_nsec


cdef int keep_exception(Run* run, object exception) noexcept:
    Py_XDECREF(run.report.exception)
    Py_INCREF(exception)
    run.report.exception = <PyObject*>exception
    return pc_fail(&run.error, PC_PYTHON_ERROR, "Python code raised an exception")


cdef int check_signals(Run* run) noexcept with gil:
    try:
        return PyErr_CheckSignals()
    except BaseException as exception:
        run.instruction = NULL  # no op is to blame
        return keep_exception(run, exception)


cdef int poll_run(Run* run) noexcept nogil:
    if run.deadline_ns == 0 and not run.options.check_signals:
        return 0
    cdef int64_t now = now_ns()
    if run.deadline_ns != 0 and now > run.deadline_ns:
        return pc_fail(&run.error, PC_DEADLINE, "the run passed its deadline of %g s", run.options.timeout_ns / 1e9)
    if run.options.check_signals and now > run.next_signal_check_ns:
        if run.next_signal_check_ns != 0 and check_signals(run):
            return PC_FAILED
        run.next_signal_check_ns = now + SIGNAL_INTERVAL_NS
    return 0


cdef int poll(pc_op* op) noexcept nogil:
    return poll_run(run_of(op))


cdef int alloc(pc_op* op, pc_tensor* output) noexcept nogil:
    return tensor_alloc(output, op.pool, op.error)


cdef inline void view(pc_op* op, pc_tensor* output, const pc_tensor* source, size_t offset) noexcept nogil:
    buffer_retain(source.buffer)
    if output.buffer != NULL:
        buffer_release(output.buffer, op.pool)
    output.buffer = source.buffer
    output.data = <char*>source.data + offset


cdef int share(pc_op* op, pc_tensor* output, const pc_tensor* source, size_t offset) noexcept nogil:
    cdef size_t size = 0, available
    if tensor_bytes(output, &size, op.error):
        return PC_FAILED
    if source.buffer == NULL:
        return pc_op_invalid(op, "its input holds no data")
    available = source.buffer.size - (<char*>source.data - <char*>source.buffer.data)
    if size == 0:
        return alloc(op, output)
    if offset > available or size > available - offset:
        return pc_op_invalid(op, "its output would reach past the end of its input")
    view(op, output, source, offset)
    return 0


cdef inline int dying_variable(pc_op* op, const pc_tensor* output, const pc_tensor* source) noexcept nogil:
    # The variable that holds `source`, if this op reads it last and its buffer fits `output`.
    cdef Run* run = run_of(op)
    cdef int64_t size = 0
    cdef int index
    for index in range(run.instruction.inputs.count):
        if &op.inputs[index].tensor == source and run.instruction.input_flags[index] & INPUT_DYING:
            if source.buffer == NULL or source.data != source.buffer.data:
                break
            if mul_overflows(pc_tensor_numel(output), pc_dtype_size(output.dtype), &size) or size <= 0:
                break
            return run.instruction.inputs.items[index] if <size_t>size == source.buffer.size else -1
    return -1


cdef inline bint take_over(pc_op* op, pc_tensor* output, const pc_tensor* source) noexcept nogil:
    # No other thread can see a buffer that only this run holds, so counting it needs no atomic write.
    if output.buffer != NULL or not buffer_is_exclusive(source.buffer):
        return False
    source.buffer.refs = 2
    source.buffer.version = 0
    output.buffer, output.data = source.buffer, source.data
    run_of(op).taken_over = source
    return True


cdef int alloc_over(pc_op* op, pc_tensor* output, const pc_tensor* source) noexcept nogil:
    return 0 if dying_variable(op, output, source) >= 0 and take_over(op, output, source) else alloc(op, output)


cdef bint only_its_variable_holds(Run* run, int variable, const pc_buffer* buffer) noexcept nogil:
    # Whether the one other reference is that of the scope's variable which this op replaces.
    cdef const Name* name = &run.plan.names[variable]
    cdef bint replaced = False
    cdef int index
    for index in range(1, run.instruction.moves.count, 2):
        replaced = replaced or run.instruction.moves.items[index] == variable
    if not replaced or not run.plan.is_stored[variable]:
        return False
    if buffer_is_volatile(buffer) or pc_atomic_load(&buffer.refs) != 2:
        return False
    cdef pc_var* var = scope_acquire(<pc_scope*>run.scope, name.text, name.length, name.hash)
    if var == NULL:
        return False
    cdef bint holds = var_holds(var, buffer)
    var_release(var)
    return holds


cdef int update(pc_op* op, pc_tensor* output, const pc_tensor* source) noexcept nogil:
    cdef int variable = dying_variable(op, output, source)
    cdef size_t size = 0, source_size = 0
    if variable >= 0 and take_over(op, output, source):
        return 0
    if variable >= 0 and only_its_variable_holds(run_of(op), variable, source.buffer):
        source.buffer.version = 0
        view(op, output, source, 0)
        return 0
    if tensor_bytes(output, &size, op.error) or tensor_bytes(source, &source_size, op.error):
        return PC_FAILED
    if source.data == NULL or size != source_size:
        return pc_op_invalid(op, "an output that it updates differs in size from the input")
    if alloc(op, output):
        return PC_FAILED
    memcpy(output.data, source.data, size)
    return 0


cdef void* scratch(pc_op* op, int64_t count, size_t item_size) noexcept nogil:
    cdef int64_t size = 0
    if count < 0 or mul_overflows(count, item_size, &size) or size < 0:
        pc_fail(op.error, PC_OUT_OF_MEMORY, "it needs more working memory than can be addressed")
        return NULL
    cdef pc_buffer* buffer = buffer_new(size, op.pool, op.error)
    if buffer == NULL:
        return NULL
    buffer.next = run_of(op).scratch
    run_of(op).scratch = buffer
    return buffer.data


cdef int change_layout(Run* run, pc_tensor* tensor, int layout) noexcept nogil:
    if tensor.layout == layout or tensor.rank != 4:
        return 0
    cdef int64_t channels = tensor.dims[1], pixels = 1
    cdef pc_tensor changed = tensor[0]
    if tensor.data != NULL:
        pixels = tensor.dims[2] * tensor.dims[3]
    if channels > 1 and pixels > 1 and tensor.dims[0] > 0:
        changed.buffer = NULL
        if tensor_alloc(&changed, &run.pool, &run.error):
            return PC_FAILED
        pck_transpose_batched(&run.cpu, changed.data, tensor.data, tensor.dims[0],
                              channels if layout == PC_CHANNELS_LAST else pixels,
                              pixels if layout == PC_CHANNELS_LAST else channels, pc_dtype_size(tensor.dtype))
        tensor_drop_data(tensor, &run.pool)
        tensor[0] = changed
    tensor.layout = layout
    return 0


cdef int as_layout(pc_op* op, pc_tensor* tensor, int layout) noexcept nogil:
    return change_layout(run_of(op), tensor, layout)


cdef pc_op_services services
services.alloc = alloc
services.alloc_over = alloc_over
services.share = share
services.update = update
services.scratch = scratch
services.derived = derived
services.as_layout = as_layout
services.poll = poll
services.seed = draw_seed


cdef const pc_op_services* op_services() noexcept nogil:
    return &services


seed()
os.register_at_fork(after_in_child=_part_from_parent)
