from paddle_core.runtime.structs cimport Block, Run

# On failure, run.instruction is the instruction that failed and its inputs are still in place.
cdef int run_block(Run* run, const Block* block) noexcept nogil
