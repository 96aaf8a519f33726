# Private: memory for packed weights.
from paddle_core.core.structs cimport pc_buffer
from paddle_core.runtime.structs cimport Run

# As buffer_new, for data that is likely to last as long as the plan.
cdef pc_buffer* lasting_buffer(Run* run, size_t size) noexcept nogil
# Call as a run ends.
cdef void close_pages(Run* run) noexcept nogil
