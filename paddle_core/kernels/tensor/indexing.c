#include "indexing.h"

#include <math.h>
#include <string.h>

#include "paddle_core/value.h"

#define INLINE static inline __attribute__((always_inline))

INLINE void gather_rows(char* picked, const char* table, pck_axis axis, const int64_t* indices, int64_t count,
                        size_t row) {
    for (int64_t o = 0; o < axis.outer; o++, table += (size_t)axis.length * row) {
        for (int64_t k = 0; k < count; k++, picked += row) {
            if (indices[k] < 0) {
                memset(picked, 0, row);
            } else {
                memcpy(picked, table + (size_t)indices[k] * row, row);
            }
        }
    }
}

void pck_gather(void* picked, const void* table, pck_axis axis, const int64_t* indices, int64_t count,
                size_t item_size) {
    size_t row = (size_t)axis.inner * item_size;
    if (row == 0 || count == 0) return;
    switch (row) {
    case 4: gather_rows(picked, table, axis, indices, count, 4); break;
    case 8: gather_rows(picked, table, axis, indices, count, 8); break;
    default: gather_rows(picked, table, axis, indices, count, row);
    }
}

#define SCATTER_ADD(T)                                                           \
    for (int64_t o = 0; o < axis.outer; o++) {                                   \
        for (int64_t k = 0; k < count; k++) {                                    \
            if (indices[k] < 0) continue;                                        \
            T* restrict to = (T*)table + (o * axis.length + indices[k]) * axis.inner; \
            const T* from = (const T*)picked + (o * count + k) * axis.inner;     \
            for (int64_t i = 0; i < axis.inner; i++) to[i] += from[i];           \
        }                                                                        \
    }                                                                            \
    break

void pck_scatter_add(void* table, const void* picked, pck_axis axis, const int64_t* indices, int64_t count,
                     int dtype) {
    if (axis.inner == 0 || count == 0) return;
    switch (dtype) {
    case PC_FP32: SCATTER_ADD(float);
    case PC_FP64: SCATTER_ADD(double);
    case PC_COMPLEX64: SCATTER_ADD(float _Complex);
    case PC_COMPLEX128: SCATTER_ADD(double _Complex);
    case PC_INT32: SCATTER_ADD(uint32_t);
    case PC_INT64: SCATTER_ADD(uint64_t);
    }
}

/* Masks in place of branches, so that the loop vectorises. An element is `words` words long. */
#define SELECT(Word, words)                                                              \
    {                                                                                    \
        typedef Word __attribute__((may_alias)) Bits;                                    \
        const Bits *first = yes ? yes : no, *second = no ? no : yes;                     \
        Word keep_first = yes ? (Word)-1 : 0, keep_second = no ? (Word)-1 : 0;           \
        for (int64_t k = 0; k < count * words; k++) {                                    \
            Word mask = (Word) - (Word)(condition[k / words] != 0);                      \
            ((Bits*)target)[k] = (first[k] & keep_first & mask) | (second[k] & keep_second & ~mask); \
        }                                                                                \
    }                                                                                    \
    break

void pck_select(void* target, const uint8_t* condition, const void* yes, const void* no, int64_t count,
                size_t item_size) {
    switch (item_size) {
    case 1: SELECT(uint8_t, 1);
    case 2: SELECT(uint16_t, 1);
    case 4: SELECT(uint32_t, 1);
    case 8: SELECT(uint64_t, 1);
    case 16: SELECT(uint64_t, 2);
    }
}

enum { LANES = 64 };

/* Works on LANES inner positions at a time, so that a search over an outer axis reads whole cache lines. */
#define ARG_EXTREME(T, worst, beats)                                             \
    for (int64_t o = 0; o < axis.outer; o++) {                                   \
        const T* block = (const T*)source + o * axis.length * axis.inner;        \
        if (axis.inner == 1) {                                                   \
            T best = worst;                                                      \
            int64_t position = 0;                                                \
            for (int64_t k = 0; k < axis.length; k++) {                          \
                position = block[k] beats best ? k : position;                   \
                best = block[k] beats best ? block[k] : best;                    \
            }                                                                    \
            positions[o] = position;                                             \
            continue;                                                            \
        }                                                                        \
        for (int64_t start = 0; start < axis.inner; start += LANES) {            \
            int64_t lanes = axis.inner - start < LANES ? axis.inner - start : LANES; \
            int64_t* found = positions + o * axis.inner + start;                 \
            T best[LANES];                                                       \
            for (int64_t i = 0; i < lanes; i++) best[i] = worst, found[i] = 0;   \
            for (int64_t k = 0; k < axis.length; k++) {                          \
                const T* row = block + k * axis.inner + start;                   \
                for (int64_t i = 0; i < lanes; i++) {                            \
                    int64_t wins = -(int64_t)(row[i] beats best[i]);             \
                    found[i] = (k & wins) | (found[i] & ~wins);                  \
                    best[i] = row[i] beats best[i] ? row[i] : best[i];           \
                }                                                                \
            }                                                                    \
        }                                                                        \
    }

#define EITHER_EXTREME(T, lowest, highest) \
    if (largest) {                         \
        ARG_EXTREME(T, lowest, >)          \
    } else {                               \
        ARG_EXTREME(T, highest, <)         \
    }                                      \
    break

void pck_arg_extreme(int64_t* positions, const void* source, pck_axis axis, int dtype, int largest) {
    if (axis.inner == 0) return;
    switch (dtype) {
    case PC_FP32: EITHER_EXTREME(float, -INFINITY, INFINITY);
    case PC_FP64: EITHER_EXTREME(double, -INFINITY, INFINITY);
    case PC_UINT8: EITHER_EXTREME(uint8_t, 0, UINT8_MAX);
    case PC_INT16: EITHER_EXTREME(int16_t, INT16_MIN, INT16_MAX);
    case PC_INT32: EITHER_EXTREME(int32_t, INT32_MIN, INT32_MAX);
    case PC_INT64: EITHER_EXTREME(int64_t, INT64_MIN, INT64_MAX);
    }
}

static const uint64_t SIGN = (uint64_t)1 << 63;

INLINE uint64_t key_of_real(double value) {
    uint64_t bits;
    value += 0.0; /* makes -0 equal to 0 */
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? UINT64_MAX : bits ^ (-(bits >> 63) | SIGN);
}

/* An integer that orders as the element does. */
INLINE uint64_t key_of(const void* source, int64_t index, int dtype) {
    switch (dtype) {
    case PC_FP32: return key_of_real(((const float*)source)[index]);
    case PC_FP64: return key_of_real(((const double*)source)[index]);
    case PC_INT32: return (uint64_t)(int64_t)((const int32_t*)source)[index] ^ SIGN;
    default: return (uint64_t)((const int64_t*)source)[index] ^ SIGN;
    }
}

INLINE int is_worse(pck_ranked a, pck_ranked b) { return a.key < b.key || (a.key == b.key && a.position > b.position); }

/* Puts `entry` in the place of heap[hole], in a heap whose root is its worst entry. */
static void sift_down(pck_ranked* heap, int64_t size, int64_t hole, pck_ranked entry) {
    for (int64_t child; (child = 2 * hole + 1) < size; hole = child) {
        if (child + 1 < size && is_worse(heap[child + 1], heap[child])) child++;
        if (!is_worse(heap[child], entry)) break;
        heap[hole] = heap[child];
    }
    heap[hole] = entry;
}

void pck_top_k(void* values, int64_t* positions, const void* source, pck_axis axis, int dtype, int64_t k,
               int largest, pck_ranked* heap) {
    uint64_t flip = largest ? 0 : UINT64_MAX;
    size_t size = pc_dtype_size(dtype);
    for (int64_t line = 0; k > 0 && line < axis.outer * axis.inner; line++) {
        int64_t o = line / axis.inner, i = line % axis.inner, first = o * axis.length * axis.inner + i;
        for (int64_t j = k - 1; j >= 0; j--) {
            sift_down(heap, k, j, (pck_ranked){key_of(source, first + j * axis.inner, dtype) ^ flip, j});
        }
        for (int64_t j = k; j < axis.length; j++) {
            uint64_t key = key_of(source, first + j * axis.inner, dtype) ^ flip;
            if (key > heap[0].key) sift_down(heap, k, 0, (pck_ranked){key, j});
        }
        for (int64_t j = k - 1; j >= 0; j--) {
            int64_t to = (o * k + j) * axis.inner + i, from = first + heap[0].position * axis.inner;
            positions[to] = heap[0].position;
            memcpy((char*)values + (size_t)to * size, (const char*)source + (size_t)from * size, size);
            sift_down(heap, j, 0, heap[j]);
        }
    }
}
