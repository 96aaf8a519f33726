# Private: the process's one stream of seeds, from which every random op draws. All of this is thread-safe.
# What a thread draws during a run is pending until that run ends, so a failed run uses up no seeds, and a saved
# state counts those of whole steps.
from libc.stdint cimport int64_t, uint64_t

# Fixed by `fixed` if that is not 0, else the next of the stream.
cdef uint64_t random_draw(int64_t fixed) noexcept nogil
# These two end this thread's pending draws.
cdef void random_keep_draws() noexcept nogil
cdef void random_undo_draws() noexcept nogil
# The stream's position, without pending draws.
cdef int64_t random_position() noexcept nogil
