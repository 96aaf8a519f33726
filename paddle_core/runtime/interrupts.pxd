# Private: what stops a run from outside, which is its deadline or a signal, and the clocks for that.
from libc.stdint cimport int64_t

from paddle_core.runtime.structs cimport Run


cdef extern from "<time.h>" nogil:
    """
    #ifndef CLOCK_MONOTONIC_COARSE
    #define CLOCK_MONOTONIC_COARSE CLOCK_MONOTONIC
    #endif
    static inline int64_t pc_read_clock(clockid_t clock) {
        struct timespec now;
        clock_gettime(clock, &now);
        return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
    }
    #define pc_now_ns() pc_read_clock(CLOCK_MONOTONIC)
    #define pc_coarse_now_ns() pc_read_clock(CLOCK_MONOTONIC_COARSE)
    """
    int64_t now_ns "pc_now_ns"() noexcept
    int64_t coarse_now_ns "pc_coarse_now_ns"() noexcept  # to a few milliseconds, and several times as quick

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
