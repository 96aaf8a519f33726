from libc.stdint cimport int32_t, int64_t, uint64_t

from paddle_core.core.structs cimport pc_buffer, pc_payload, pc_value
from paddle_core.runtime.structs cimport Run, Instruction

# A step scope: the start of a pooled buffer, followed by Tape.width values.
cdef struct Frame:
    pc_buffer* previous

# The payload of a StepScopes variable within a run.
cdef struct Tape:
    pc_payload head
    uint64_t id      # Instruction.tape of the op that wrote it
    int32_t width
    int32_t depth    # of the tapes that its frames hold
    int64_t length
    pc_buffer* last

cdef int run_control_flow(Run* run, const Instruction* instruction) noexcept nogil
# NULL unless the value is a run's own step scopes.
cdef Tape* tape_of(const pc_value* value) noexcept nogil


cdef inline pc_value* frame_values(const pc_buffer* frame) noexcept nogil:
    return <pc_value*>(<Frame*>frame.data + 1)


cdef inline pc_buffer* frame_before(const pc_buffer* frame) noexcept nogil:
    return (<Frame*>frame.data).previous
