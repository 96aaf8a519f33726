"""The messages of a failed run. They are made without the GIL, so C callers get them too."""
from libc.stdio cimport snprintf
from libc.string cimport strlen

from paddle_core.core.structs cimport (
    PC_DENSE_TENSOR, PC_DENSE_TENSOR_ARRAY, PC_EMPTY, PC_INVALID_ARGUMENT, PC_PRECONDITION, PC_PYTHON_ERROR,
    PC_SELECTED_ROWS, PC_STEP_SCOPES, PC_UNSUPPORTED, pc_dtype_name, pc_fail, pc_value,
)
from paddle_core.runtime.structs cimport REPORT_SIZE, Run, Instruction

cdef enum:
    MOST_INPUTS_SHOWN = 12


cdef const char* kind_name(const pc_value* value) noexcept nogil:
    if value.kind == PC_DENSE_TENSOR:
        return "a dense tensor"
    if value.kind == PC_SELECTED_ROWS:
        return "a SelectedRows"
    if value.kind == PC_DENSE_TENSOR_ARRAY:
        return "a tensor array"
    if value.kind == PC_STEP_SCOPES:
        return "step scopes"
    if value.kind == PC_EMPTY:
        return "no value"
    return "a value that is not a tensor"


cdef int fail_unreadable(Run* run, int variable) noexcept nogil:
    cdef const pc_value* value = &run.values[variable]
    cdef const char* name = run.plan.names[variable].text
    if value.tensor.freed:
        return pc_fail(&run.error, PC_PRECONDITION, "variable '%.200s' was freed before this op read it", name)
    if value.kind == PC_EMPTY or value.kind == PC_DENSE_TENSOR:
        return pc_fail(&run.error, PC_PRECONDITION,
                       "variable '%.200s' has no value: it was not fed, the scope does not hold it, and no "
                       "earlier op wrote it", name)
    return pc_fail(&run.error, PC_INVALID_ARGUMENT, "variable '%.200s' holds %s, where a dense tensor is needed",
                   name, kind_name(value))


cdef int fail_dtype(Run* run, int variable) noexcept nogil:
    cdef char allowed[256]
    cdef size_t used = 0
    cdef int dtype
    for dtype in range(64):
        if (run.instruction.dtypes >> dtype) & 1 and used < sizeof(allowed):
            used += snprintf(allowed + used, sizeof(allowed) - used, ", %s", pc_dtype_name(dtype))
    return pc_fail(&run.error, PC_UNSUPPORTED, "it does not take %s; it takes %s",
                   pc_dtype_name(run.values[variable].tensor.dtype), allowed + 2)


cdef inline char* end_of(char* message) noexcept nogil:
    return message + strlen(message)


cdef inline size_t room_in(const char* message) noexcept nogil:
    return REPORT_SIZE - strlen(message)


cdef void append(char* message, const char* text) noexcept nogil:
    snprintf(end_of(message), room_in(message), "%s", text)


cdef void append_input(char* message, const char* name, const pc_value* value) noexcept nogil:
    cdef int axis
    snprintf(end_of(message), room_in(message), "'%.100s' ", name)
    if value.kind != PC_DENSE_TENSOR:
        snprintf(end_of(message), room_in(message), "(%s)", kind_name(value))
        return
    snprintf(end_of(message), room_in(message), "%s [", pc_dtype_name(value.tensor.dtype))
    for axis in range(value.tensor.rank):
        if axis > 0:
            append(message, ", ")
        snprintf(end_of(message), room_in(message), "%lld", <long long>value.tensor.dims[axis])
    append(message, "]")


cdef void report_failure(Run* run) noexcept nogil:
    cdef char* message = run.report.message
    cdef const Instruction* instruction = run.instruction
    cdef int index, variable
    run.report.status = run.error.status
    if run.signalled:
        instruction = NULL  # no op is to blame
    message[0] = 0
    if instruction != NULL:
        snprintf(message, REPORT_SIZE, "op '%.100s' (block %d, op %d",
                 instruction.type, instruction.block_index, instruction.op_index)
        for index in range(min(instruction.inputs.count, <int>MOST_INPUTS_SHOWN)):
            variable = instruction.inputs.items[index]
            append(message, <const char*>", " if index > 0 else <const char*>"; inputs ")
            append_input(message, run.plan.names[variable].text, &run.values[variable])
        append(message, <const char*>", ...): " if instruction.inputs.count > MOST_INPUTS_SHOWN else <const char*>"): ")
    if run.error.status != PC_PYTHON_ERROR:
        append(message, run.error.message)
