/* Layouts that paddle_core's own modules share. Not part of the ABI. */
#ifndef PADDLE_CORE_INTERNAL_H
#define PADDLE_CORE_INTERNAL_H

#include "paddle_core/platform/atomics.h"
#include "paddle_core/value.h"

enum { PC_ALIGNMENT = 64, PC_POOL_CLASSES = 256 };

struct pc_buffer {
    int64_t refs;    /* atomic. Data may be written only at 1, or through a writable view */
    size_t size;     /* the bytes in use */
    size_t capacity;
    uint64_t run;    /* the run whose live bytes count this buffer, or 0 */
    pc_buffer* next; /* while it waits in a pool */
    void* owner;
    /* Every run that uses a weight writes `refs` and reads what follows, so they lie a cache line apart. */
    char padding[16];
    void* data;
    uint64_t version; /* unique to these contents; 0 if nothing derived from them may be kept */
    int64_t writers;  /* atomic: live writable views */
    void (*release_owner)(void* owner); /* set if `data` is borrowed from `owner`; never written */
};

struct pc_payload {
    int64_t refs; /* atomic. A payload may be changed only at 1 */
    void (*destroy)(pc_payload* payload, pc_pool* pool);
};

/* The payload of a tensor array, a feed list or a fetch list. */
typedef struct pc_list {
    pc_payload head;
    int64_t count, capacity;
    pc_value* items;
} pc_list;

/* The payload of a SelectedRows. */
typedef struct pc_rows {
    pc_payload head;
    int64_t height, count;
    int64_t* ids;
} pc_rows;

/* The buffers of one run, used by one thread at a time. */
struct pc_pool {
    uint64_t run;
    int64_t live_bytes, peak_bytes;
    int64_t limit;      /* on live_bytes */
    int64_t idle_bytes; /* capacity waiting in `idle` */
    int64_t peak_capacity, live_capacity;
    int32_t poison;     /* overwrite freed data, so that a stale read shows */
    pc_buffer* idle[PC_POOL_CLASSES]; /* by size class, most recently freed first */
};

/* Drops a reference and tells whether it was the last. A sole owner needs no atomic write. */
static inline int pc_drop_reference(int64_t* refs) {
    return pc_atomic_load(refs) == 1 || pc_atomic_add(refs, -1) == 0;
}

static inline uint64_t pc_mix(uint64_t state, uint64_t value) {
    uint64_t bits = (state ^ value) + 0x9E3779B97F4A7C15u;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9u;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBu;
    return (bits ^ (bits >> 31)) + (state << 7);
}

#endif
