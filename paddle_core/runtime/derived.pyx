"""Keeps what kernels derive from weights, for exactly as long as those weights are unchanged.

Each run remembers what it used last, and the plan holds a copy of the references for other runs.
"""
from libc.stdint cimport int32_t, uint64_t, uintptr_t

from paddle_core.core.buffer cimport buffer_new, buffer_release, buffer_retain, buffer_trusted_version
from paddle_core.core.internal cimport pc_atomic_add, pc_mix
from paddle_core.core.memory cimport mem_alloc, mem_free
from paddle_core.core.op cimport pc_fill_fn, pc_op, pc_op_scratch
from paddle_core.core.structs cimport PC_OUT_OF_MEMORY, pc_buffer, pc_fail, pc_tensor
from paddle_core.runtime.structs cimport CacheEntry, Run, SharedCache, run_of

cdef enum:
    MOST_PER_REQUEST = 4  # a few scopes or algorithms may alternate without repacking


cdef uint64_t mix_tensor(uint64_t key, const pc_tensor* tensor) noexcept nogil:
    cdef int axis
    if key == 0 or tensor.buffer == NULL or buffer_trusted_version(tensor.buffer) == 0:
        return 0
    key = pc_mix(key, tensor.buffer.version)
    key = pc_mix(key, ((<char*>tensor.data - <char*>tensor.buffer.data) << 8) + 2 * tensor.dtype + tensor.layout)
    for axis in range(tensor.rank):
        key = pc_mix(key, tensor.dims[axis])
    return key | 1


cdef pc_buffer* find(CacheEntry* entry, int32_t ordinal, uint64_t contents) noexcept nogil:
    while entry != NULL:
        if entry.contents == contents and entry.ordinal == ordinal:
            return entry.buffer
        entry = entry.next
    return NULL


cdef void unlink(CacheEntry** link) noexcept nogil:
    cdef CacheEntry* entry = link[0]
    link[0] = entry.next
    buffer_release(entry.buffer, NULL)
    mem_free(entry)


cdef void cache_clear(CacheEntry** entries) noexcept nogil:
    while entries[0] != NULL:
        unlink(entries)


cdef bint insert(CacheEntry** entries, const CacheEntry* wanted) noexcept nogil:
    cdef CacheEntry** link = entries
    cdef int siblings = 0
    while link[0] != NULL:
        if link[0].ordinal == wanted.ordinal:
            siblings += 1
            if link[0].purpose == wanted.purpose or siblings >= MOST_PER_REQUEST:
                unlink(link)
                continue
        link = &link[0].next
    cdef CacheEntry* entry = <CacheEntry*>mem_alloc(1, sizeof(CacheEntry))
    if entry == NULL:
        return False
    entry[0] = wanted[0]
    buffer_retain(entry.buffer)
    entry.next = entries[0]
    entries[0] = entry
    return True


cdef pc_buffer* find_shared(SharedCache* cache, const CacheEntry* wanted) noexcept nogil:
    cdef pc_buffer* buffer = NULL
    if pc_atomic_add(&cache.users, 1) == 1:
        buffer = find(cache.entries, wanted.ordinal, wanted.contents)
        if buffer != NULL:
            buffer_retain(buffer)
    pc_atomic_add(&cache.users, -1)
    return buffer


cdef void share(SharedCache* cache, const CacheEntry* entry) noexcept nogil:
    if pc_atomic_add(&cache.users, 1) == 1:
        insert(&cache.entries, entry)
    pc_atomic_add(&cache.users, -1)


cdef const void* derived(pc_op* op, const pc_tensor* const* sources, int count, uint64_t variant, size_t bytes,
                         pc_fill_fn fill, const void* argument) noexcept nogil:
    cdef Run* run = run_of(op)
    cdef uint64_t kind = pc_mix(pc_mix(variant, bytes), run.cpu.isa) | 1
    cdef CacheEntry wanted = CacheEntry(NULL, pc_mix(kind, <uintptr_t>run.scope), kind, run.derived_count, NULL)
    cdef CacheEntry** own = &run.caches[run.instruction.id]
    cdef SharedCache* shared = &run.plan.caches[run.instruction.id]
    cdef void* memory
    cdef int index
    run.derived_count += 1
    for index in range(count):
        if sources[index] != NULL:
            wanted.contents = mix_tensor(wanted.contents, sources[index])
    if wanted.contents == 0 or bytes > <size_t>run.pool.limit:
        memory = pc_op_scratch(op, bytes, 1)
        if memory != NULL:
            fill(memory, argument)
        return memory

    wanted.buffer = find(own[0], wanted.ordinal, wanted.contents)
    if wanted.buffer != NULL:
        return wanted.buffer.data
    wanted.buffer = find_shared(shared, &wanted)
    if wanted.buffer == NULL:
        wanted.buffer = buffer_new(bytes, NULL, op.error)
        if wanted.buffer == NULL:
            return NULL
        fill(wanted.buffer.data, argument)
        share(shared, &wanted)
    memory = wanted.buffer.data
    if not insert(own, &wanted):
        pc_fail(op.error, PC_OUT_OF_MEMORY, "out of memory: could not keep packed weights")
        memory = NULL
    buffer_release(wanted.buffer, NULL)
    return memory
