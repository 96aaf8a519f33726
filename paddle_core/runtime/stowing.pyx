"""Lets go of the originals of packed weights, and brings them back for an op that needs them."""
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from paddle_core.core.buffer cimport buffer_is_exclusive, buffer_release, buffer_retain
from paddle_core.core.memory cimport mem_alloc, mem_free, mem_zeroed
from paddle_core.core.op cimport pc_cpu, pc_op, pc_op_fn, pc_task_fn
from paddle_core.core.scope cimport scope_find
from paddle_core.core.stowed cimport Stowed, tensor_is_stowed, tensor_restore, var_exchange_buffer
from paddle_core.core.structs cimport (
    PC_FAILED, PC_OUT_OF_MEMORY, PC_PRECONDITION, pc_buffer, pc_error, pc_fail, pc_tensor, pc_tensor_numel, pc_value,
)
from paddle_core.core.variable cimport pc_var, var_release
from paddle_core.kernels.unpacking cimport (
    PCK_MOST_UNPACKED, pck_keep_remainder, pck_packed_weights, pck_remainder_bytes, pck_survey, pck_survey_weights,
    pck_unpack_weights,
)
from paddle_core.platform.system cimport pc_return_pages
from paddle_core.runtime.structs cimport Instruction, Run, run_of

cdef struct StowedWeights:  # the geometry and the remainder follow it
    Stowed head
    pc_op_fn kernel
    int slot  # among the kernel's inputs
    pc_cpu cpu
    pck_packed_weights form
    pck_survey survey
    void* remainder

cdef int64_t least_bytes = 128 << 10


def _set_least_bytes(int64_t size) -> int:
    """For tests: stow weights of this size or more. Returns the last size."""
    global least_bytes
    size, least_bytes = least_bytes, size
    return size


cdef void loop_here(const pc_cpu* cpu, int64_t count, pc_task_fn task, void* argument) noexcept nogil:
    cdef int64_t index
    for index in range(count):
        task(argument, index, 0)


cdef int rebuild(const Stowed* head, void* data, pc_error* error) noexcept nogil:
    cdef const StowedWeights* stowed = <const StowedWeights*>head
    cdef float* zeros = <float*>mem_zeroed(stowed.form.packed_floats + stowed.form.channels, sizeof(float))
    if zeros == NULL:
        return pc_fail(error, PC_OUT_OF_MEMORY, "out of memory: could not unpack a weight")
    cdef bint is_exact = pck_unpack_weights(&stowed.cpu, &stowed.form, &stowed.survey, stowed.remainder, <float*>data,
                                            zeros)
    mem_free(zeros)
    return 0 if is_exact else pc_fail(error, PC_PRECONDITION, "a weight's packed form is damaged; load it again")


cdef StowedWeights* new_stowed(Run* run, const pc_buffer* original, const pck_packed_weights* form) noexcept nogil:
    # NULL if memory is short, or if too little would be saved.
    cdef const float* weights = <const float*>original.data
    cdef pck_survey survey = pck_survey_weights(&run.cpu, form, weights, original.size // sizeof(float))
    cdef size_t remainder_bytes = pck_remainder_bytes(&survey), geometry_bytes = (form.geometry_bytes + 7) // 8 * 8
    cdef StowedWeights* stowed = NULL
    if remainder_bytes <= original.size // 2:
        stowed = <StowedWeights*>mem_alloc(sizeof(StowedWeights) + geometry_bytes + remainder_bytes, 1)
    if stowed == NULL:
        return NULL
    memset(stowed, 0, sizeof(StowedWeights))
    cdef pc_buffer* buffer = &stowed.head.buffer
    buffer.refs, buffer.size, buffer.version = 1, original.size, original.version
    buffer.owner = run.stows_into
    buffer_retain(run.stows_into)
    stowed.head.rebuild, stowed.cpu, stowed.form, stowed.survey = rebuild, run.cpu, form[0], survey
    stowed.cpu.threads, stowed.cpu.parallel_for = 1, loop_here  # it may be rebuilt outside any run, under a lock
    stowed.form.geometry = memcpy(stowed + 1, form.geometry, form.geometry_bytes)
    stowed.remainder = <char*>(stowed + 1) + geometry_bytes
    pck_keep_remainder(&run.cpu, form, &survey, stowed.remainder, weights)
    return stowed


cdef inline int variable_of(const Run* run, const pc_tensor* tensor) noexcept nogil:
    return <const pc_value*>tensor - run.values


cdef pc_var* find_in_scope(const Run* run, int variable) noexcept nogil:
    # A counted reference, or NULL.
    return scope_find(run.transaction.scope, run.plan.names[variable].text, run.plan.names[variable].length, True, True)


cdef int sole_slot(const Run* run, int variable) noexcept nogil:
    # Where the running op reads a variable that the plan does not write. -1 unless that is in just one place.
    cdef int index, position = -1, slot = -1
    for index in range(run.plan.stored.count):
        if run.plan.stored.items[index] == variable:
            return -1
    for index in range(run.instruction.inputs.count):
        if run.instruction.inputs.items[index] == variable:
            if position >= 0:
                return -1
            position = index
    while run.instruction.input_starts[slot + 1] <= position:
        slot += 1
    return slot


cdef bint may_stow(const pc_op* op, const pc_tensor* weights) noexcept nogil:
    if run_of(op).stows_into == NULL or op.cpu.packed_number != 0:  # any other number type loses bits
        return False
    cdef int64_t count = pc_tensor_numel(weights), size = count * sizeof(float)
    return size >= least_bytes and count <= PCK_MOST_UNPACKED and <size_t>size == weights.buffer.size


cdef void stow(pc_op* op, pc_tensor* weights, const pck_packed_weights* form) noexcept nogil:
    cdef Run* run = run_of(op)
    cdef pc_buffer* original = weights.buffer
    cdef int variable = variable_of(run, weights), slot = sole_slot(run, variable)
    cdef pc_var* var = NULL if slot < 0 else find_in_scope(run, variable)
    cdef StowedWeights* stowed = NULL if var == NULL else new_stowed(run, original, form)
    cdef pc_buffer* spare = <pc_buffer*>stowed
    if stowed != NULL:
        stowed.kernel, stowed.slot = run.instruction.run, slot
        if var_exchange_buffer(var, spare):
            weights.buffer, weights.data, spare = spare, NULL, original
            if buffer_is_exclusive(original):
                pc_return_pages(original.data, original.size)
    buffer_release(spare, &run.pool)
    var_release(var)


cdef int restore_variable(Run* run, int variable) noexcept nogil:
    cdef pc_tensor* tensor = &run.values[variable].tensor
    if not tensor_is_stowed(tensor):
        return 0
    if tensor_restore(tensor, &run.error):
        return PC_FAILED
    cdef pc_var* var = find_in_scope(run, variable)
    if var != NULL:
        var_exchange_buffer(var, tensor.buffer)
        var_release(var)
    return 0


cdef int restore(pc_op* op, pc_tensor* tensor) noexcept nogil:
    return restore_variable(run_of(op), variable_of(run_of(op), tensor)) if tensor_is_stowed(tensor) else 0


cdef bint accepts_stowed(const Instruction* instruction, int position, const pc_tensor* tensor) noexcept nogil:
    cdef const StowedWeights* stowed = <const StowedWeights*>tensor.buffer
    cdef const int32_t* starts = instruction.input_starts
    return stowed.kernel == instruction.run and starts[stowed.slot] <= position < starts[stowed.slot + 1]
