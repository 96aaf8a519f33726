/* A hash map from names to the structs that carry them: open addressing with linear probing.
 * Removal shifts cells back, so there are no tombstones. Nothing here allocates or locks. */
#ifndef PADDLE_CORE_HASHMAP_H
#define PADDLE_CORE_HASHMAP_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { PC_MAP_SMALLEST = 8 };

/* The first member of whatever a map holds. */
typedef struct pc_key {
    char* text;
    size_t length;
    uint64_t hash;
} pc_key;

typedef struct pc_cell {
    uint64_t hash;
    pc_key* key; /* NULL in a free cell */
} pc_cell;

/* A zeroed map is valid and empty. */
typedef struct pc_map {
    pc_cell* cells;
    size_t capacity; /* 0 or a power of two, and at least twice `count` */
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

static inline int pc_key_is(const pc_key* key, const char* text, size_t length) {
    if (key->length != length) return 0;
    if (length <= 8) return pc_read_short(key->text, length) == pc_read_short(text, length);
    uint64_t difference = pc_read8(key->text + length - 8) ^ pc_read8(text + length - 8);
    for (size_t at = 0; at + 8 < length; at += 8) difference |= pc_read8(key->text + at) ^ pc_read8(text + at);
    return difference == 0;
}

static inline pc_key* pc_map_find(const pc_map* map, const char* text, size_t length, uint64_t hash) {
    if (map->count == 0) return NULL;
    size_t mask = map->capacity - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        const pc_cell* cell = &map->cells[at];
        if (cell->key == NULL || (cell->hash == hash && pc_key_is(cell->key, text, length))) return cell->key;
    }
}

static inline void pc_map_place(pc_map* map, pc_cell cell) {
    size_t mask = map->capacity - 1, at = cell.hash & mask;
    while (map->cells[at].key != NULL) at = (at + 1) & mask;
    map->cells[at] = cell;
    map->count++;
}

/* The map must have room, and must not hold the name yet. */
static inline void pc_map_insert(pc_map* map, pc_key* key) {
    pc_cell cell = {key->hash, key};
    pc_map_place(map, cell);
}

/* The map must hold `key`. */
static inline void pc_map_remove(pc_map* map, const pc_key* key) {
    size_t mask = map->capacity - 1, hole = key->hash & mask;
    while (map->cells[hole].key != key) hole = (hole + 1) & mask;
    for (size_t at = (hole + 1) & mask; map->cells[at].key != NULL; at = (at + 1) & mask) {
        size_t distance_from_home = (at - map->cells[at].hash) & mask;
        if (distance_from_home >= ((at - hole) & mask)) {
            map->cells[hole] = map->cells[at];
            hole = at;
        }
    }
    map->cells[hole].key = NULL;
    map->count--;
}

/* The capacity that the map should have in order to hold `count` names. */
static inline size_t pc_map_capacity_for(const pc_map* map, size_t count) {
    if (map->capacity == 0) return PC_MAP_SMALLEST;
    if (count * 2 > map->capacity) return map->capacity * 2;
    return map->capacity > PC_MAP_SMALLEST && count * 8 < map->capacity ? map->capacity / 2 : map->capacity;
}

/* Moves the names into zeroed `cells`, and returns the old cells for the caller to free. */
static inline pc_cell* pc_map_move(pc_map* map, pc_cell* cells, size_t capacity) {
    pc_map old = *map;
    map->cells = cells;
    map->capacity = capacity;
    map->count = 0;
    for (size_t at = 0; at < old.capacity; at++) {
        if (old.cells[at].key != NULL) pc_map_place(map, old.cells[at]);
    }
    return old.cells;
}

#endif
