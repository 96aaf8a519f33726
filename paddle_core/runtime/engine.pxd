from paddle_core.runtime.structs cimport Block, Run

# On failure, run.step is the step that failed and its inputs are still in place.
cdef int run_block(Run* run, const Block* block) noexcept nogil
