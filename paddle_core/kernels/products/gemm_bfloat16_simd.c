/* The bfloat16 matrix product, which takes the place of the float32 one by packed weights. A 32-bit word holds two
 * numbers that are neighbours along k, and one instruction adds both of their products to a float32 sum.
 *
 * The AVX-512 copy of this file uses AVX512-BF16. The other copies run a model of its instructions, for tests. */
#include "bfloat16_simd.h"
#include "epilogue_simd.h"
#include "gemm_parts.h"

enum {
    TILE_ROWS = 6,
    SHORT_ROWS = 2,
    PANEL_VECTORS = 4,
    PANEL_COLUMNS = PANEL_VECTORS * VF_LANES,
    /* The left factor is rounded one slab at a time. A slab and a panel's slice are 30 and 32 kB. */
    SLAB_PAIRS = 128,
    SLAB_ROWS = 10 * TILE_ROWS,
    LINE_BYTES = 64
};

typedef uint32_t slab_row[SLAB_PAIRS];

static inline int64_t panel_width(int64_t columns_left) {
    return pck_min(pck_round_up(columns_left, VF_LANES), PANEL_COLUMNS);
}

/* Some columns of a row of the right factor, scaled. The row that pads an odd depth is zeros. */
static void read_row(float* restrict values, const pck_packing* p, int64_t row, int64_t column, int64_t count) {
    if (row == p->k) {
        memset(values, 0, (size_t)count * sizeof(float));
        return;
    }
    const int64_t step = p->b_column_stride;
    const float* b = (const float*)p->b + (row - p->first_row) * p->b_row_stride + column * step;
    if (step == 1) memcpy(values, b, (size_t)count * sizeof(float));
    for (int64_t at = 0; step != 1 && at < count; at++) values[at] = b[at * step];
    for (int64_t at = 0; p->scales && at < count; at++) values[at] *= p->scales[column + at];
}

/* A panel is stored as [pair][column][2]. */
static void pack(const pc_cpu* cpu, const pck_packing* p) {
    (void)cpu;
    const int64_t depth = pck_round_up(p->k, 2), end = p->first_row + p->rows == p->k ? depth : p->first_row + p->rows;
    for (int64_t column = 0; column < p->n && p->rows; column += PANEL_COLUMNS) {
        const int64_t width = panel_width(p->n - column), present = pck_min(width, p->n - column);
        float first[PANEL_COLUMNS] = {0}, second[PANEL_COLUMNS] = {0};
        for (int64_t row = p->first_row; row < end; row++) {
            uint16_t* target = (uint16_t*)p->packed + column * depth + row / 2 * 2 * width + row % 2;
            read_row(first, p, row, column, present);
            if (row % 2 || row + 1 == end) { /* another call packs the rest of these pairs */
                for (int64_t at = 0; at < width; at++) target[2 * at] = pck_to_bfloat16(first[at]);
                continue;
            }
            read_row(second, p, ++row, column, present);
            for (int64_t at = 0; at < width; at++) {
                const uint32_t pair = pck_to_bfloat16(first[at]) | (uint32_t)pck_to_bfloat16(second[at]) << 16;
                memcpy(target + 2 * at, &pair, sizeof pair);
            }
        }
    }
}

/* Rounds `rows` by `depth` of the left factor, and adds zeros up to a whole pair and a whole tile. */
PCK_BFLOAT16_TARGET static void fill_slab(slab_row* slab, const float* a, int64_t row_stride, int64_t column_stride,
                                          int64_t rows, int64_t depth) {
    float gathered[2 * SLAB_PAIRS];
    for (int64_t row = 0; row < rows; row++) {
        const float* source = a + row * row_stride;
        if (column_stride != 1) {
            for (int64_t at = 0; at < depth; at++) gathered[at] = source[at * column_stride];
            source = gathered;
        }
        int64_t at = 0;
        for (; at + 2 * VF_LANES <= depth; at += 2 * VF_LANES) {
            vp_store(slab[row] + at / 2, vp_round(vf_load(source + at), vf_load(source + at + VF_LANES)));
        }
        if (at == depth) continue;
        int first = vf_lanes_for(depth - at), second = (int)(depth - at) - first;
        vf low = vf_load_first(source + at, first), high = vf_load_first(source + at + first, second);
        vp_store(slab[row] + at / 2, vp_round(low, high));
    }
    for (int64_t row = rows; row < pck_round_up(rows, TILE_ROWS); row++) memset(slab[row], 0, sizeof(slab_row));
}

/* A slab times a slice of one panel. The epilogue fits in registers. */
typedef struct strip {
    const uint32_t *slab, *panel;
    int64_t rows, columns, pairs;
    float* c;
    int64_t c_stride;
    pck_epilogue epilogue;
    uintptr_t next_panel; /* fetched meanwhile */
} strip;

PCK_BFLOAT16_TARGET PCK_INLINE void multiply_tile(const strip* s, int64_t row, int rows, int vectors) {
    vf sums[TILE_ROWS * PANEL_VECTORS];
    PCK_UNROLL for (int v = 0; v < vectors; v++) {
        vf bias = s->epilogue.bias ? vf_load(s->epilogue.bias + v * VF_LANES) : vf_splat(0.0f);
        PCK_UNROLL for (int r = 0; r < rows; r++) sums[r * vectors + v] = bias;
    }
    const uint32_t *a = s->slab + row * SLAB_PAIRS, *b = s->panel;
    /* Each of the first tiles fetches a share of the next slice, at one line for each step. */
    uintptr_t ahead = s->next_panel + (uintptr_t)(pck_min(row / TILE_ROWS, PANEL_VECTORS - 1) * s->pairs * LINE_BYTES);
    for (int64_t left = s->pairs; left; left--, a++, b += vectors * VF_LANES, ahead += LINE_BYTES) {
        __builtin_prefetch((const void*)ahead, 0, 2);
        vp weights[PANEL_VECTORS];
        PCK_UNROLL for (int v = 0; v < vectors; v++) weights[v] = vp_load(b + v * VF_LANES);
        PCK_UNROLL for (int r = 0; r < rows; r++) {
            vp x = vp_splat(a[r * SLAB_PAIRS]);
            PCK_UNROLL for (int v = 0; v < vectors; v++) {
                sums[r * vectors + v] = vp_dot(sums[r * vectors + v], x, weights[v]);
            }
        }
    }

    const int last = vectors - 1, last_lanes = (int)s->columns - last * VF_LANES;
    const int64_t present = s->rows - row;
    PCK_UNROLL for (int r = 0; r < rows; r++) {
        if (!s->epilogue.addend || r >= present) break;
        const float* addend = s->epilogue.addend + (row + r) * s->c_stride;
        PCK_UNROLL for (int v = 0; v < last; v++) sums[r * vectors + v] += vf_load(addend + v * VF_LANES);
        sums[r * vectors + last] += vf_load_most(addend + last * VF_LANES, last_lanes);
    }
    finish_tile(&s->epilogue, 0, sums, rows, vectors);
    PCK_UNROLL for (int r = 0; r < rows; r++) {
        if (r >= present) break;
        float* c = s->c + (row + r) * s->c_stride;
        PCK_UNROLL for (int v = 0; v < last; v++) vf_store(c + v * VF_LANES, sums[r * vectors + v]);
        vf_store_most(c + last * VF_LANES, sums[r * vectors + last], last_lanes);
    }
}

#define DEFINE_STRIP(vectors)                                                                               \
    PCK_BFLOAT16_TARGET static void multiply_strip_##vectors(const strip* s) {                              \
        int64_t row = 0;                                                                                    \
        for (; s->rows - row > 2 * SHORT_ROWS; row += TILE_ROWS) multiply_tile(s, row, TILE_ROWS, vectors); \
        for (; row < s->rows; row += SHORT_ROWS) multiply_tile(s, row, SHORT_ROWS, vectors);                \
    }

DEFINE_STRIP(1)
DEFINE_STRIP(2)
DEFINE_STRIP(3)
DEFINE_STRIP(4)

static void (*const multiply_strip[PANEL_VECTORS])(const strip*) = {multiply_strip_1, multiply_strip_2,
                                                                   multiply_strip_3, multiply_strip_4};

/* `p` has at most SLAB_ROWS rows, and its epilogue fits in registers. */
static void multiply_rows(const pck_product* p) {
    _Alignas(LINE_BYTES) slab_row slab[SLAB_ROWS];
    const int64_t pairs = pck_ceil_div(p->k, 2), slices = pck_max(pck_ceil_div(pairs, SLAB_PAIRS), 1);
    const uint32_t* packed = p->packed;
    for (int64_t slice = 0; slice < slices; slice++) {
        const int64_t first = pairs * slice / slices, end = pairs * (slice + 1) / slices;
        fill_slab(slab, p->a + 2 * first * p->a_column_stride, p->a_row_stride, p->a_column_stride, p->m,
                  pck_min(2 * end, p->k) - 2 * first);
        pck_epilogue stage = p->epilogue;
        if (end < pairs) stage = (pck_epilogue){.bias = stage.bias, .addend = stage.addend};
        if (slice) stage.bias = NULL, stage.addend = p->c;
        for (int64_t column = 0; column < p->n; column += PANEL_COLUMNS) {
            const int64_t width = panel_width(p->n - column), next_column = column + PANEL_COLUMNS;
            int64_t next = next_column < p->n ? next_column * pairs + first * PANEL_COLUMNS : end * panel_width(p->n);
            strip s = {slab[0], packed + column * pairs + first * width, p->m, pck_min(width, p->n - column),
                       end - first, p->c + column, p->c_stride, pck_epilogue_at(&stage, column, column),
                       (uintptr_t)packed + (uintptr_t)next * sizeof(uint32_t)};
            multiply_strip[width / VF_LANES - 1](&s);
        }
    }
}

static void multiply(const pc_cpu* cpu, const void* product, const pck_upcoming* upcoming) {
    (void)cpu, (void)upcoming;
    const pck_product* whole = product;
    pck_epilogue first, second;
    const int second_pass = pck_epilogue_divide(&whole->epilogue, 1, &first, &second);
    const int64_t tiles = pck_ceil_div(whole->m, TILE_ROWS), slabs = pck_ceil_div(whole->m, SLAB_ROWS);
    for (int64_t slab = 0; slab < slabs; slab++) {
        const int64_t row = tiles * slab / slabs * TILE_ROWS, offset = row * whole->c_stride;
        pck_product part = *whole;
        part.m = pck_min(tiles * (slab + 1) / slabs * TILE_ROWS, whole->m) - row;
        part.a += row * whole->a_row_stride;
        part.c += offset;
        part.epilogue = pck_epilogue_at(&first, offset, 0);
        PCK_WITH_BFLOAT16_RULES(multiply_rows(&part));
        if (!second_pass) continue;
        pck_epilogue rest = pck_epilogue_at(&second, offset, 0);
        PCK_NAME(pck_epilogue_apply)(&rest, part.c, part.m, part.n, part.c_stride);
    }
}

const pck_kernel PCK_NAME(pck_bfloat16_kernel) = {
    .tile_rows = TILE_ROWS, .panel_columns = PANEL_COLUMNS, .column_unit = VF_LANES, .depth_unit = 2,
    .left_size = sizeof(float), .packed_size = sizeof(uint16_t), .sum_size = sizeof(float),
    .multiply_adds = 2 * VF_LANES, .most_depth = 2 * SLAB_PAIRS, .pack = pack, .multiply = multiply};
