# Private: what stops a run from outside, which is its deadline or a signal.
from paddle_core.runtime.structs cimport Run


cdef enum:
    # While all its tensors are small, no op of a run takes long, and reading the clock would cost as much as one.
    SMALL_BYTES = 1 << 16
    SMALL_OPS_PER_POLL = 64

# Starts the deadline, and gives the run its `cpu`. Returns the run that this thread was in, for `stop_watching`.
cdef Run* start_watching(Run* run) noexcept nogil
cdef void stop_watching(Run* outer) noexcept nogil
# Fails past the deadline, or when a signal handler raises.
cdef int poll_run(Run* run) noexcept nogil
# Keeps the exception that is being handled for the caller of the run. Needs the GIL.
cdef int keep_exception(Run* run, object exception) noexcept


cdef inline bint poll_is_due(Run* run) noexcept nogil:
    # Asked after each instruction and each iteration.
    run.until_poll -= 1
    if run.until_poll > 0 and run.pool.peak_bytes <= SMALL_BYTES:
        return False
    run.until_poll = run.poll_interval
    return True
