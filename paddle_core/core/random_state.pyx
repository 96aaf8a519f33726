"""The seeds of random ops: a counter, hashed."""
from libc.stdint cimport int64_t, uint64_t

from paddle_core.core.internal cimport pc_mix
from paddle_core.platform.atomics cimport pc_atomic_add, pc_atomic_load, pc_atomic_store, pc_swap_if_equal

import os

import numpy as np

from paddle_core._forks import late_import
from paddle_core.core.errors import WrongTypeError
from paddle_core.platform import register_at_fork


cdef extern from * nogil:
    """
    static _Thread_local struct { int64_t count, first; } pc_pending_draws;
    """
    int64_t pending_count "pc_pending_draws.count"
    int64_t first_pending "pc_pending_draws.first"

cdef int64_t last_drawn = 0  # atomic
cdef int64_t last_kept = 0   # atomic
cdef bint seeded = False


cdef uint64_t random_draw(int64_t fixed) noexcept nogil:
    global pending_count, first_pending
    if fixed != 0:
        return pc_mix(1, fixed)
    cdef int64_t position = pc_atomic_add(&last_drawn, 1)
    if pending_count == 0:
        first_pending = position
    pending_count += 1
    return pc_mix(2, position)


cdef void random_keep_draws() noexcept nogil:
    global pending_count
    if pending_count != 0:
        pending_count = 0
        pc_atomic_store(&last_kept, pc_atomic_load(&last_drawn))


cdef void random_undo_draws() noexcept nogil:
    # Not if another thread has drawn since: its seeds would then be drawn twice.
    if pending_count != 0:
        pc_swap_if_equal(&last_drawn, first_pending + pending_count - 1, first_pending - 1)
    random_keep_draws()


cdef int64_t random_position() noexcept nogil:
    return pc_atomic_load(&last_kept)


def seed(value: int | None = None) -> None:
    """Restart the numbers that random ops without a seed of their own draw; with None, at random."""
    if value is None:
        resume(int.from_bytes(os.urandom(7), "little"), False)
    elif hasattr(value, "__index__"):
        resume(pc_mix(0, int(value) % 2**64) >> 8, True)
    else:
        raise WrongTypeError(f"a seed must be an integer or None, not {value!r:.80}")


def resume(int64_t position, bint from_seed) -> None:
    """Go on from a position that a snapshot gave. `from_seed` is what `is_seeded` said then."""
    global seeded
    seeded = from_seed
    pc_atomic_store(&last_drawn, position)
    pc_atomic_store(&last_kept, position)


def is_seeded() -> bool:
    """Whether the stream began at a given seed. If not, a child of `fork` starts its own."""
    return seeded


def generator(int64_t fixed=0):
    """Random numbers for one call of an op that is written in NumPy. They obey `seed`, unless `fixed` is not 0."""
    with late_import:
        default_rng = np.random.default_rng  # NumPy imports its `random` on first use
    return default_rng(random_draw(fixed))


def _part_from_parent():
    if not seeded:
        seed()


seed()
register_at_fork(after_in_child=_part_from_parent)
