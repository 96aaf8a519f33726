/* A hash map from names to pointers, in order of insertion. Nothing here allocates or locks.
 *
 * Entries lie in a dense array, hold short names in place, and are found through 4-byte cells by linear probing.
 * So a lookup touches little memory. Removal shifts cells back, which leaves no tombstones among them. */
#ifndef PADDLE_CORE_HASHMAP_H
#define PADDLE_CORE_HASHMAP_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { PC_MAP_SMALLEST = 8, PC_SHORT_NAME = 24 };

typedef struct pc_map_entry {
    void* item; /* NULL once removed */
    uint32_t hash;
    uint32_t length;
    union {
        char in_place[PC_SHORT_NAME];
        char* apart; /* a longer name, which the map's owner allocates and frees */
    } name;
} pc_map_entry;

/* A zeroed map is valid and empty. */
typedef struct pc_map {
    pc_map_entry* entries; /* the start of its memory, with room for capacity / 2 */
    uint32_t* cells;       /* 0 if free; else an entry's position + 1, under the high bits of its hash */
    size_t capacity;       /* of cells: 0 or a power of two */
    size_t used;           /* of entries, removed ones included */
    size_t count;
} pc_map;

static inline uint64_t pc_read8(const char* text) {
    uint64_t bits;
    memcpy(&bits, text, sizeof bits);
    return bits;
}

/* Up to 8 bytes as one word, which tells apart any two texts of that length. */
static inline uint64_t pc_read_short(const char* text, size_t length) {
    const unsigned char* bytes = (const unsigned char*)text;
    uint32_t head, tail;
    if (length == 0) return 0;
    if (length < 4) return bytes[0] | bytes[length / 2] << 8 | bytes[length - 1] << 16;
    memcpy(&head, text, 4);
    memcpy(&tail, text + length - 4, 4);
    return (uint64_t)head << 32 | tail;
}

static inline uint64_t pc_fold(uint64_t a, uint64_t b) {
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* `seed` is secret, so that a file cannot hold names chosen to collide. */
static inline uint64_t pc_hash_text(const char* text, size_t length, uint64_t seed) {
    const uint64_t odd = 0x9E3779B97F4A7C15u;
    uint64_t state = seed * odd, head, tail;
    if (length <= 8) {
        head = pc_read_short(text, length);
        tail = 0;
    } else {
        for (size_t at = 0; at + 16 < length; at += 16)
            state = pc_fold(pc_read8(text + at) ^ seed, pc_read8(text + at + 8) ^ state);
        head = pc_read8(length > 16 ? text + length - 16 : text);
        tail = pc_read8(text + length - 8);
    }
    return pc_fold(pc_fold(head ^ seed, tail ^ state) + length, odd);
}

static inline const char* pc_entry_name(const pc_map_entry* entry) {
    return entry->length > PC_SHORT_NAME ? entry->name.apart : entry->name.in_place;
}

static inline int pc_entry_is(const pc_map_entry* entry, const char* text, size_t length) {
    const char* own = entry->name.in_place;
    if (entry->length != length) return 0;
    if (length > PC_SHORT_NAME) return memcmp(entry->name.apart, text, length) == 0;
    if (length < 8) return pc_read_short(own, length) == pc_read_short(text, length);
    size_t middle = (length - 8) / 2, last = length - 8; /* three words that may overlap */
    return ((pc_read8(own) ^ pc_read8(text)) | (pc_read8(own + middle) ^ pc_read8(text + middle)) |
            (pc_read8(own + last) ^ pc_read8(text + last))) == 0;
}

static inline pc_map_entry* pc_map_entry_of(const pc_map* map, uint32_t cell) {
    return &map->entries[(cell & (map->capacity - 1)) - 1];
}

/* Borrowed until the map is next rebuilt. NULL on a miss. */
static inline pc_map_entry* pc_map_find(const pc_map* map, const char* text, size_t length, uint32_t hash) {
    if (map->count == 0) return NULL;
    size_t mask = map->capacity - 1;
    for (size_t at = hash & mask; map->cells[at] != 0; at = (at + 1) & mask) {
        if ((map->cells[at] ^ hash) > mask) continue;
        pc_map_entry* entry = pc_map_entry_of(map, map->cells[at]);
        if (pc_entry_is(entry, text, length)) return entry;
    }
    return NULL;
}

/* Makes one of the map's filled entries findable. The map must not hold its name yet. */
static inline void pc_map_link(pc_map* map, const pc_map_entry* entry) {
    size_t mask = map->capacity - 1, at = entry->hash & mask;
    while (map->cells[at] != 0) at = (at + 1) & mask;
    map->cells[at] = (uint32_t)((entry->hash & ~mask) | (size_t)(entry - map->entries + 1));
    map->count++;
}

/* The reverse. The caller then empties the entry, or renames it and links it again. */
static inline void pc_map_unlink(pc_map* map, const pc_map_entry* entry) {
    size_t mask = map->capacity - 1, hole = entry->hash & mask;
    while (pc_map_entry_of(map, map->cells[hole]) != entry) hole = (hole + 1) & mask;
    for (size_t at = (hole + 1) & mask; map->cells[at] != 0; at = (at + 1) & mask) {
        size_t distance_from_home = (at - pc_map_entry_of(map, map->cells[at])->hash) & mask;
        if (distance_from_home >= ((at - hole) & mask)) {
            map->cells[hole] = map->cells[at];
            hole = at;
        }
    }
    map->cells[hole] = 0;
    map->count--;
}

static inline int pc_map_is_full(const pc_map* map) { return map->used == map->capacity / 2; }

static inline int pc_map_is_sparse(const pc_map* map) {
    return map->capacity > PC_MAP_SMALLEST && map->count < map->capacity / 8;
}

/* The map must not be full. */
static inline void pc_map_append(pc_map* map, const pc_map_entry* entry) {
    map->entries[map->used] = *entry;
    pc_map_link(map, &map->entries[map->used++]);
}

/* The capacity for a full or sparse map to take. It leaves room for a third more entries, so rebuilds are rare. */
static inline size_t pc_map_best_capacity(const pc_map* map) {
    size_t capacity = PC_MAP_SMALLEST;
    while (map->count * 8 > capacity * 3) capacity *= 2;
    return capacity;
}

/* SIZE_MAX if a cell could not hold a position. */
static inline size_t pc_map_bytes(size_t capacity) {
    return capacity > UINT32_MAX ? SIZE_MAX : capacity / 2 * sizeof(pc_map_entry) + capacity * sizeof(uint32_t);
}

/* Closes the gaps between entries and makes new cells. `memory` begins with the entries, as realloc
 * leaves them, and has at least pc_map_bytes(capacity). */
static inline void pc_map_rebuild(pc_map* map, void* memory, size_t capacity) {
    pc_map_entry* entries = (pc_map_entry*)memory;
    size_t kept = 0;
    for (size_t position = 0; position < map->used; position++) {
        if (entries[position].item != NULL) entries[kept++] = entries[position];
    }
    map->entries = entries;
    map->cells = (uint32_t*)memset(entries + capacity / 2, 0, capacity * sizeof(uint32_t));
    map->capacity = capacity;
    map->used = kept;
    map->count = 0;
    for (size_t position = 0; position < kept; position++) pc_map_link(map, &entries[position]);
}

#endif
