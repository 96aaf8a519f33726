from paddle_core.core.structs cimport pc_value
from paddle_core.runtime.structs cimport Run

# Fails, saying why a variable cannot be read as a dense tensor with data.
cdef int fail_unreadable(Run* run, int variable) noexcept nogil
cdef int fail_dtype(Run* run, int variable) noexcept nogil
# Fills run.report from run.error, with the op that failed and its inputs.
cdef void report_failure(Run* run) noexcept nogil
cdef const char* kind_name(const pc_value* value) noexcept nogil
