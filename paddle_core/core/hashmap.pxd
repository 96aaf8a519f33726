# Private: see hashmap.h.
from libc.stdint cimport uint64_t


cdef extern from "paddle_core/core/hashmap.h" nogil:
    ctypedef struct pc_key:
        char* text
        size_t length
        uint64_t hash

    ctypedef struct pc_cell:
        uint64_t hash
        pc_key* key

    ctypedef struct pc_map:
        pc_cell* cells
        size_t capacity
        size_t count

    uint64_t pc_hash_text(const char* text, size_t length, uint64_t seed) noexcept
    pc_key* pc_map_find(const pc_map* map, const char* text, size_t length, uint64_t hash) noexcept
    void pc_map_insert(pc_map* map, pc_key* key) noexcept
    void pc_map_remove(pc_map* map, const pc_key* key) noexcept
    size_t pc_map_capacity_for(const pc_map* map, size_t count) noexcept
    pc_cell* pc_map_move(pc_map* map, pc_cell* cells, size_t capacity) noexcept
