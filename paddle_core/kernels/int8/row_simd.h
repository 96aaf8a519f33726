/* The body of every int8 row. The file that includes it defines PCK_DOT, and PCK_ROW as the row's name. */
#include "instructions.h"
#include "paddle_core/kernels/accumulate_simd.h"

enum {
    VECTORS = 2,
    TILE_ROWS = VF_REGISTERS == 32 ? PCK_MOST_TILE_ROWS : PCK_MOST_TILE_ROWS / 2,
    VECTOR_BYTES = VF_LANES * 4,
    STEP_BYTES = VECTORS * VECTOR_BYTES,
    BYTE_STEPS = PCK_BLOCK_DEPTH / 4,
    SLICE_BYTES = 16384, /* of the right factor, which all tiles then find in the first cache */
    LINE_BYTES = 64
};

/* Some blocks of a panel, and the tile that is to be multiplied by them next. */
typedef struct slice {
    int64_t blocks, right_block_bytes, sums_stride;
    const char* left;
    const char* right;
    const uint32_t* start; /* or NULL to go on from the sums */
    uint32_t* sums;
    uintptr_t ahead, ahead_step; /* the next slice is fetched meanwhile */
    const float* upcoming[2];
    int64_t upcoming_stride;
} slice;

/* The lines that a tile fetches at each block. */
PCK_INLINE int fetches_for(int form) { return (form == PCK_BYTES_BY_BYTES ? 1 : 3) * (VF_LANES == 16 ? 2 : 1); }

PCK_INLINE uintptr_t fetch_ahead(uintptr_t ahead, uintptr_t step, int form) {
    PCK_UNROLL for (int i = 0; i < fetches_for(form); i++) __builtin_prefetch((const void*)(ahead += step), 0, 2);
    return ahead;
}

/* From a block of bytes, a vector of weights for a step of the left factor's words. */
PCK_INLINE vu widened(const char* block, int form, int step, int vector) {
    if (form == PCK_FLOATS_BY_BYTES) {
        vu bytes = vu_load(block + step / 4 * STEP_BYTES + vector * VECTOR_BYTES);
        return (vu)__builtin_convertvector((vi)(bytes << (24 - step % 4 * 8)) >> 24, vf);
    }
    vus bytes = (vus)vu_load(block + step % BYTE_STEPS * STEP_BYTES + vector * VECTOR_BYTES);
    return (vu)((vs)(step < BYTE_STEPS ? bytes << 8 : bytes) >> 8);
}

PCK_INLINE vu add_products(int form, vu sums, vu left, vu right) {
    if (form == PCK_BYTES_BY_BYTES) return add_byte_products(sums, left, right);
    if (form != PCK_FLOATS_BY_BYTES) return add_short_products(sums, left, right);
    PCK_ACCUMULATE(sums, left, right);
    return sums;
}

/* Keeps the compiler from regrouping a tile's sums, for which it would run out of registers. */
#if VF_NATIVE_512 || VF_NATIVE_256 || VF_LANES == 4 && defined(__SSE2__)
#define IN_ORDER(value) __asm__ volatile("" : "+v"(value))
#elif VF_LANES == 4 && defined(__ARM_NEON)
#define IN_ORDER(value) __asm__ volatile("" : "+w"(value))
#else
#define IN_ORDER(value) (void)0
#endif

PCK_INLINE void add_to_row(int form, vu* sums, vu word, const vu* weights) {
#if VF_NATIVE_256 && !PCK_DOT
    /* This takes the last two registers, and compilers would spill one to do it in this order, which is the fastest. */
    if (form == PCK_SHORTS_BY_SHORTS) {
        vu product;
        __asm__("vpmaddwd %4, %3, %2\n\tvpmaddwd %5, %3, %3\n\tvpaddd %2, %0, %0\n\tvpaddd %3, %1, %1"
                : "+x"(sums[0]), "+x"(sums[1]), "=&x"(product), "+&x"(word)
                : "x"(weights[0]), "x"(weights[1]));
        return;
    }
#endif
    PCK_UNROLL for (int v = 0; v < VECTORS; v++) {
        sums[v] = add_products(form, sums[v], word, weights[v]);
        IN_ORDER(sums[v]);
    }
}

/* Unless it `widens` the right factor, both have words of the same kind. */
PCK_INLINE void multiply_words(slice* s, int form, int widens, int rows) {
    const int steps = BYTE_STEPS * pck_left_size(form);
    vu sums[TILE_ROWS][VECTORS];
    PCK_UNROLL for (int r = 0; r < rows; r++) {
        const uint32_t* from = s->start ? s->start : s->sums + r * s->sums_stride;
        PCK_UNROLL for (int v = 0; v < VECTORS; v++) sums[r][v] = vu_load(from + v * VF_LANES);
    }
    const char *left = s->left, *right = s->right;
    uintptr_t ahead = s->ahead;
    for (int64_t count = s->blocks; count; count--, left += TILE_ROWS * steps * 4, right += s->right_block_bytes) {
        ahead = fetch_ahead(ahead, s->ahead_step, form);
        PCK_UNROLL for (int step = 0; step < steps; step++) {
            vu weights[VECTORS];
            PCK_UNROLL for (int v = 0; v < VECTORS; v++) {
                weights[v] = widens ? widened(right, form, step, v)
                                    : vu_load(right + step * STEP_BYTES + v * VECTOR_BYTES);
                IN_ORDER(weights[v]);
            }
            PCK_UNROLL for (int r = 0; r < rows; r++) {
                add_to_row(form, sums[r], vu_load_word(left + (r * steps + step) * 4), weights);
            }
        }
    }
    s->ahead = ahead;
    uint32_t* target = s->sums;
    const int64_t stride = s->sums_stride;
    PCK_UNROLL for (int r = 0; r < rows; r++) {
        PCK_UNROLL for (int v = 0; v < VECTORS; v++) vu_store(target + r * stride + v * VF_LANES, sums[r][v]);
    }
}

PCK_INLINE vu widen_halves(vus halves) { return multiply_shorts((vu)halves, (vu)((vus){0} + 1)); }

/* A block of PCK_SEVEN_BITS. The registers hold its 16-bit sums, so the 32-bit ones stay in memory. */
PCK_INLINE void add_biased_block(uint32_t* sums, int64_t stride, const char* left, const char* right, int rows) {
    vus halves[TILE_ROWS][VECTORS];
    PCK_UNROLL for (int step = 0; step < BYTE_STEPS; step++) {
        vu weights[VECTORS];
        PCK_UNROLL for (int v = 0; v < VECTORS; v++) {
            weights[v] = vu_load(right + step * STEP_BYTES + v * VECTOR_BYTES);
            IN_ORDER(weights[v]);
        }
        PCK_UNROLL for (int r = 0; r < rows; r++) {
            vu word = vu_load_word(left + r * PCK_BLOCK_DEPTH + step * 4);
            PCK_UNROLL for (int v = 0; v < VECTORS; v++) {
                vus pairs = multiply_byte_pairs(word, weights[v]);
                halves[r][v] = step ? halves[r][v] + pairs : pairs;
                IN_ORDER(halves[r][v]);
            }
        }
    }
    PCK_UNROLL for (int v = 0; v < VECTORS; v++) {
        vus bias = (vus)vu_load(right + BYTE_STEPS * STEP_BYTES + v * VECTOR_BYTES);
        IN_ORDER(bias);
        PCK_UNROLL for (int r = 0; r < rows; r++) {
            uint32_t* at = sums + r * stride + v * VF_LANES;
            vu_store(at, vu_load(at) + widen_halves(halves[r][v] + bias));
        }
    }
}

/* A block of PCK_SEVEN_BITS whose weights are so large that each pair of products is widened at once. */
PCK_INLINE void add_unbiased_block(uint32_t* sums, int64_t stride, const char* left, const char* right, int rows) {
    vu weights[BYTE_STEPS][VECTORS];
    PCK_UNROLL for (int i = 0; i < BYTE_STEPS * VECTORS; i++) {
        weights[i / VECTORS][i % VECTORS] = vu_load(right + i * VECTOR_BYTES);
    }
    _Pragma("GCC unroll 1") for (int r = 0; r < rows; r++, sums += stride, left += PCK_BLOCK_DEPTH) {
        PCK_UNROLL for (int v = 0; v < VECTORS; v++) {
            vu total = vu_load(sums + v * VF_LANES);
            PCK_UNROLL for (int step = 0; step < BYTE_STEPS; step++) {
                total += widen_halves(multiply_byte_pairs(vu_load_word(left + step * 4), weights[step][v]));
            }
            vu_store(sums + v * VF_LANES, total);
        }
    }
}

PCK_INLINE void multiply_seven_bits(slice* s, int rows) {
    const slice own = *s;
    if (own.start) {
        PCK_UNROLL for (int v = 0; v < VECTORS; v++) {
            vu start = vu_load(own.start + v * VF_LANES);
            PCK_UNROLL for (int r = 0; r < rows; r++) vu_store(own.sums + r * own.sums_stride + v * VF_LANES, start);
        }
    }
    const char *left = own.left, *right = own.right;
    uintptr_t ahead = own.ahead;
    for (int64_t count = own.blocks; count; count--) {
        ahead = fetch_ahead(ahead, own.ahead_step, PCK_BYTES_BY_BYTES);
        int16_t first_bias;
        memcpy(&first_bias, right + BYTE_STEPS * STEP_BYTES, sizeof first_bias);
        if (__builtin_expect(first_bias != PCK_NO_BIAS, 1)) {
            add_biased_block(own.sums, own.sums_stride, left, right, rows);
        } else {
            add_unbiased_block(own.sums, own.sums_stride, left, right, rows);
        }
        left += TILE_ROWS * PCK_BLOCK_DEPTH;
        right += (BYTE_STEPS + 1) * STEP_BYTES;
    }
    s->ahead = ahead;
}

PCK_INLINE void fetch_upcoming(slice* s, int rows) {
    PCK_UNROLL for (int i = 0; i < 2; i++) {
        if (!s->upcoming[i]) continue;
        uintptr_t row = (uintptr_t)s->upcoming[i];
        PCK_UNROLL for (int r = 0; r < rows; r++, row += (uintptr_t)s->upcoming_stride * sizeof(float)) {
            PCK_UNROLL for (int at = 0; at < STEP_BYTES; at += LINE_BYTES) __builtin_prefetch((void*)(row + at), 0, 2);
        }
        s->upcoming[i] = (const float*)row;
    }
}

PCK_INLINE void multiply_tile(slice* s, int form, int widens, int rows) {
    fetch_upcoming(s, rows);
    if (form == PCK_BYTES_BY_BYTES && PCK_BYTES == PCK_SEVEN_BITS) multiply_seven_bits(s, rows);
    else multiply_words(s, form, widens, rows);
    s->sums += rows * s->sums_stride;
}

/* The last tile's rows go four, two and one at a time. */
PCK_INLINE void multiply_tiles(slice* s, int form, int64_t rows, int64_t tile_bytes) {
    const int row_bytes = PCK_BLOCK_DEPTH * pck_left_size(form);
    for (; rows >= TILE_ROWS; rows -= TILE_ROWS, s->left += tile_bytes) multiply_tile(s, form, 0, TILE_ROWS);
    for (; rows >= 4; rows -= 4, s->left += 4 * row_bytes) multiply_tile(s, form, 0, 4);
    for (; rows >= 2; rows -= 2, s->left += 2 * row_bytes) multiply_tile(s, form, 0, 2);
    if (rows) multiply_tile(s, form, 0, 1);
}

#define DEFINE_TILES(name, form)                                                             \
    static __attribute__((noinline)) void name(slice* s, int64_t rows, int64_t tile_bytes) { \
        multiply_tiles(s, form, rows, tile_bytes);                                           \
    }
DEFINE_TILES(multiply_byte_tiles, PCK_BYTES_BY_BYTES)
DEFINE_TILES(multiply_short_tiles, PCK_SHORTS_BY_SHORTS)
DEFINE_TILES(multiply_float_tiles, PCK_FLOATS_BY_BYTES)

/* Weights stay bytes in memory, and a slice is widened once for all the rows that meet it. */
PCK_INLINE void multiply_widened(slice* s, int form, int64_t rows, int64_t tile_bytes) {
    if (rows == 1) {
        multiply_tile(s, form, 1, 1);
        return;
    }
    const int steps = BYTE_STEPS * pck_left_size(form);
    vu wide[SLICE_BYTES / VECTOR_BYTES];
    const char* block = s->right;
    for (vu *target = wide, *end = wide + s->blocks * steps * VECTORS; target < end; block += s->right_block_bytes) {
        PCK_UNROLL for (int i = 0; i < steps * VECTORS; i++) *target++ = widened(block, form, i / VECTORS, i % VECTORS);
    }
    s->right = (const char*)wide;
    s->right_block_bytes = steps * STEP_BYTES;
    if (form == PCK_FLOATS_BY_BYTES) multiply_float_tiles(s, rows, tile_bytes);
    else multiply_short_tiles(s, rows, tile_bytes);
}

/* The code for forms that this row is never given is left out. */
PCK_INLINE void multiply_slice(slice* s, int form, int64_t rows, int64_t tile_bytes) {
    if (form == PCK_SHORTS_BY_SHORTS) multiply_short_tiles(s, rows, tile_bytes);
    else if (form == PCK_FLOATS_BY_BYTES) multiply_widened(s, PCK_FLOATS_BY_BYTES, rows, tile_bytes);
    else if (!PCK_DOT && form == PCK_SHORTS_BY_BYTES) multiply_widened(s, PCK_SHORTS_BY_BYTES, rows, tile_bytes);
    else if (PCK_BYTES != PCK_NO_BYTES) multiply_byte_tiles(s, rows, tile_bytes);
}

static void multiply_panel(const pck_panel_product* p) {
    const int size = pck_left_size(p->form);
    const int64_t most_blocks = SLICE_BYTES / (BYTE_STEPS * STEP_BYTES) >> size / 2;
    const int64_t left_block_bytes = TILE_ROWS * PCK_BLOCK_DEPTH * size, tile_bytes = p->blocks * left_block_bytes;
    const uint32_t fetches = (uint32_t)(pck_ceil_div(p->rows, TILE_ROWS) * fetches_for(p->form));
    const int64_t ahead_step = pck_min(LINE_BYTES, (uint32_t)p->right_block_bytes / fetches + 1);
    for (int64_t done = 0; done < p->blocks; done += most_blocks) {
        slice s = {.blocks = pck_min(most_blocks, p->blocks - done),
                   .right_block_bytes = p->right_block_bytes,
                   .sums_stride = p->sums_stride,
                   .left = (const char*)p->left + done * left_block_bytes,
                   .right = (const char*)p->right + done * p->right_block_bytes,
                   .start = done ? NULL : p->start,
                   .sums = p->sums,
                   .ahead_step = (uintptr_t)ahead_step,
                   .upcoming = {done ? NULL : p->upcoming[0], done ? NULL : p->upcoming[1]},
                   .upcoming_stride = p->upcoming_stride};
        s.ahead = (uintptr_t)(s.right + s.blocks * s.right_block_bytes);
        multiply_slice(&s, p->form, p->rows, tile_bytes);
    }
}

static void convolve_row(const pck_depthwise_row* given) {
    enum { PIXELS = PCK_DEPTHWISE_PIXELS, CHUNK = PCK_CHUNK_CHANNELS };
    const pck_depthwise_row row = *given;
    const int form = PCK_DOT ? PCK_BYTES_BY_BYTES : PCK_SHORTS_BY_SHORTS;
    const int64_t step = row.stride * row.width;
    for (int64_t x = 0; x < row.outputs; x += PIXELS) {
        for (int64_t channel = 0; channel < row.width; channel += VF_LANES) {
            vu sums[PIXELS];
            PCK_UNROLL for (int i = 0; i < PIXELS; i++) sums[i] = vu_load(row.start + channel);
            for (int64_t word = 0; word < row.words; word++) {
                const uint32_t* input = row.inputs[word] + x * step + channel;
                const vu weights = vu_load(row.filter + word * CHUNK + channel);
                PCK_UNROLL for (int i = 0; i < PIXELS; i++) {
                    sums[i] = add_products(form, sums[i], vu_load(input + i * step), weights);
                }
            }
            PCK_UNROLL for (int i = 0; i < PIXELS; i++) vu_store(row.sums + (x + i) * row.width + channel, sums[i]);
        }
    }
}

/* Four lanes are Arm's, whose only quick way is the dot product, or else x86's oldest. */
#if VF_LANES > 4 || defined(__SSE2__)
#define HAS_SHORT_PRODUCTS 1
#else
#define HAS_SHORT_PRODUCTS 0
#endif
enum {
    SHORT_RATE = !HAS_SHORT_PRODUCTS ? VF_LANES : PCK_DOT ? 4 * VF_LANES : 3 * VF_LANES,
    BYTE_RATE = PCK_DOT ? 8 * VF_LANES : PCK_BYTES == PCK_SEVEN_BITS ? 5 * VF_LANES : SHORT_RATE
};

const pck_int8_kernel PCK_NAME(PCK_ROW) = {
    .base = {.tile_rows = TILE_ROWS,
             .panel_columns = VECTORS * VF_LANES,
             .column_unit = VECTORS * VF_LANES,
             .depth_unit = PCK_BLOCK_DEPTH,
             .left_size = 1,
             .packed_size = 1,
             .sum_size = 4,
             .multiply_adds = BYTE_RATE / 2},
    .bytes = PCK_BYTES,
    .byte_rate = BYTE_RATE,
    .short_rate = SHORT_RATE,
    .beats_float32 = PCK_DOT || HAS_SHORT_PRODUCTS,
    .multiply_panel = multiply_panel,
    .convolve_row = convolve_row,
};
