# Private: see hashmap.h.
from libc.stdint cimport uint32_t, uint64_t


cdef extern from "paddle_core/core/hashmap.h" nogil:
    enum:
        PC_SHORT_NAME

    ctypedef struct pc_map_entry:
        void* item
        uint32_t hash
        uint32_t length
        char* in_place "name.in_place"
        char* apart "name.apart"

    ctypedef struct pc_map:
        pc_map_entry* entries
        size_t capacity
        size_t used
        size_t count

    uint64_t pc_hash_text(const char* text, size_t length, uint64_t seed) noexcept
    const char* pc_entry_name(const pc_map_entry* entry) noexcept
    pc_map_entry* pc_map_find(const pc_map* map, const char* text, size_t length, uint32_t hash) noexcept
    void pc_map_link(pc_map* map, const pc_map_entry* entry) noexcept
    void pc_map_unlink(pc_map* map, const pc_map_entry* entry) noexcept
    bint pc_map_is_full(const pc_map* map) noexcept
    bint pc_map_is_sparse(const pc_map* map) noexcept
    void pc_map_append(pc_map* map, const pc_map_entry* entry) noexcept
    size_t pc_map_best_capacity(const pc_map* map) noexcept
    size_t pc_map_bytes(size_t capacity) noexcept
    void pc_map_rebuild(pc_map* map, void* memory, size_t capacity) noexcept
