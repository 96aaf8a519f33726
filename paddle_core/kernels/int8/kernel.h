/* The int8 rows of the kernel table. Every sum is exact: it may wrap around on the way, but it never saturates. */
#ifndef PADDLE_CORE_KERNELS_INT8_KERNEL_H
#define PADDLE_CORE_KERNELS_INT8_KERNEL_H

#include "paddle_core/kernels/products/table.h"

enum {
    PCK_BLOCK_DEPTH = 16, /* both factors are cut into blocks of this many terms */
    PCK_MOST_TILE_ROWS = 12,
    PCK_MOST_PANEL_COLUMNS = 32,
    PCK_CHUNK_CHANNELS = 64 /* the channels whose sums are finished together: a multiple of every panel */
};

/* The left factor is a run of tiles, each of which holds its blocks in turn, row by row. A block of the right factor
 * has, for each of its steps, a 32-bit word for each column of the panel. The form says what the words hold. */
typedef enum pck_form {
    PCK_BYTES_BY_BYTES,  /* four terms in a word. The left ones are as the kernel's `bytes` wants them. */
    PCK_SHORTS_BY_BYTES, /* a left block has its even terms as int16, and then its odd ones */
    PCK_FLOATS_BY_BYTES, /* the sums are floats too */
    PCK_SHORTS_BY_SHORTS /* two terms in a word */
} pck_form;

static inline int pck_left_size(int form) {
    return form == PCK_BYTES_BY_BYTES ? 1 : form == PCK_FLOATS_BY_BYTES ? 4 : 2;
}

/* The bytes that a kernel can multiply by signed ones. */
typedef enum pck_bytes {
    PCK_NO_BYTES,
    PCK_SIGNED_BYTES,
    PCK_UNSIGNED_BYTES,
    /* From 0 to 127, so that x86's sum of two products cannot saturate. Four such sums are added in 16 bits before
     * they are widened. Their total spans 127 times the weights' magnitudes, which fits if those add up to at most
     * PCK_MOST_MAGNITUDE, once a bias has centred it. So a block of weights ends in a step of int16 biases, the first
     * of which is PCK_NO_BIAS if some total would not fit. */
    PCK_SEVEN_BITS
} pck_bytes;

enum { PCK_MOST_MAGNITUDE = 2 * INT16_MAX / 127, PCK_NO_BIAS = INT16_MIN };

/* sums = start + left * right, for one panel. */
typedef struct pck_panel_product {
    int form; /* a pck_form */
    int64_t rows, blocks;
    const void* left;
    const void* right; /* what follows it is used next */
    int64_t right_block_bytes;
    const void* start; /* for each column */
    void* sums;
    int64_t sums_stride; /* in elements */
    /* Floats that the epilogue will read or write for these sums, to be fetched meanwhile. Either may be NULL. */
    const float* upcoming[2];
    int64_t upcoming_stride;
} pck_panel_product;

/* A depthwise convolution multiplies words that hold some neighbours along x: as bytes if the kernel can multiply any
 * byte, and else as int16. Its filter has PCK_CHUNK_CHANNELS for each word. */
enum { PCK_DEPTHWISE_PIXELS = 8 }; /* rows are read and written to a multiple of this many outputs */

static inline int pck_taps_in_word(int bytes) {
    return bytes == PCK_SIGNED_BYTES || bytes == PCK_UNSIGNED_BYTES ? 4 : 2;
}

typedef struct pck_depthwise_row {
    int64_t width; /* the words, and the sums, at each position: whole vectors */
    int64_t outputs, stride, words;
    const uint32_t* const* inputs; /* for each word of the filter, what it meets at the first output */
    const uint32_t* filter;
    const uint32_t* start;
    uint32_t* sums;
} pck_depthwise_row;

typedef struct pck_int8_kernel {
    pck_kernel base;
    int bytes;                 /* a pck_bytes */
    int byte_rate, short_rate; /* the multiply-adds in a cycle, roughly */
    int beats_float32;
    void (*multiply_panel)(const pck_panel_product* product);
    void (*convolve_row)(const pck_depthwise_row* row);
} pck_int8_kernel;

static inline const pck_int8_kernel* pck_find_int8_kernel(const pc_cpu* cpu) {
    return (const pck_int8_kernel*)pck_find_kernel(cpu, PCK_INT8);
}

#endif
