/* The float32 matrix product. The left factor is read where it lies, one broadcast at a time. The
 * right one is cut into panels a few vectors wide, each stored row after row. */
#include "epilogue_simd.h"
#include "gemm_parts.h"
#include "paddle_core/kernels/tensor/transpose.h"

/* Register tiles, as rows by vectors: 8x1, 6x2 and 4x3 in 16 registers; 8x1, 8x2, 8x3 and 6x4 in 32. */
#if VF_REGISTERS == 32
enum { PANEL_VECTORS = 4, MOST_VECTORS = 4, ROWS_BY_2 = 8, ROWS_BY_3 = 8 };
#else
enum { PANEL_VECTORS = 2, MOST_VECTORS = 3, ROWS_BY_2 = 6, ROWS_BY_3 = 4 };
#endif
enum {
    PANEL_FLOATS = PANEL_VECTORS * VF_LANES,
    MOST_ROWS = 8,
    MOST_DEPTH = VF_LANES == 16 ? 512 : 1024, /* so that two panels and many rows fit level 2 */
    STACK_PANEL_FLOATS = 8192,
    STRIDED_DEPTH = STACK_PANEL_FLOATS / (MOST_VECTORS * VF_LANES),
    HOT_COLUMNS = 256, /* an epilogue's second pass takes about so many at once, while they are in the cache */
    FETCHES_PER_STEP = PANEL_FLOATS > 32 ? 2 : 1,
    LINE_FLOATS = 16
};

extern const pck_kernel PCK_NAME(pck_float32_kernel);

/* A last panel of one vector would be slow, so the one before it takes or shares that vector. */
static inline int panel_vectors(int64_t columns_left) {
    int64_t vectors = pck_ceil_div(columns_left, VF_LANES);
    return vectors == PANEL_VECTORS + 1 ? 3 : (int)pck_min(vectors, PANEL_VECTORS);
}

/* Some rows of the left factor times one panel. The epilogue fits in registers. */
typedef struct strip {
    pck_product product;
    int64_t b_stride;
    pck_upcoming upcoming;
    int64_t fetch_floats[2]; /* how much of it to fetch at each tile */
    uintptr_t next_panel;    /* fetched too, `panel_step` bytes at a time, so as to be done with the last tile */
    int64_t panel_step;
} strip;

PCK_INLINE void fetch_ahead(strip* s) {
    PCK_UNROLL for (int stream = 0; stream < 2; stream++) {
        int64_t floats = pck_min(s->fetch_floats[stream], s->upcoming.floats[stream]);
        if (floats <= 0) continue;
        for (int64_t at = 0; at < floats; at += LINE_FLOATS) __builtin_prefetch(s->upcoming.data[stream] + at, 0, 2);
        s->upcoming.data[stream] += floats;
        s->upcoming.floats[stream] -= floats;
    }
}

static inline void plan_fetches(strip* s, int stream, const float* data, int64_t floats, int64_t tiles) {
    s->upcoming.data[stream] = data;
    s->upcoming.floats[stream] = floats;
    s->fetch_floats[stream] = pck_ceil_div(floats, tiles * LINE_FLOATS) * LINE_FLOATS;
}

/* The result's lines arrive while its sums are made. */
PCK_INLINE void fetch_tile(const pck_product* p, int64_t row, int rows, int vectors) {
    const float* first = (p->epilogue.addend ? p->epilogue.addend : p->c) + row * p->c_stride;
    PCK_UNROLL for (int r = 0; r < rows; r++) {
        PCK_UNROLL for (int column = 0; column < vectors * VF_LANES; column += LINE_FLOATS) {
            __builtin_prefetch((const void*)((uintptr_t)first + (uintptr_t)(r * p->c_stride + column) * sizeof(float)));
        }
    }
}

PCK_INLINE void start_tile(const pck_product* p, vf* sums, int rows, int vectors) {
    PCK_UNROLL for (int v = 0; v < vectors; v++) {
        vf bias = p->epilogue.bias ? vf_load(p->epilogue.bias + v * VF_LANES) : vf_splat(0.0f);
        PCK_UNROLL for (int r = 0; r < rows; r++) sums[r * vectors + v] = bias;
    }
}

PCK_INLINE void store_tile(const pck_product* p, vf* sums, int64_t row, int64_t present, int rows, int vectors) {
    const int last = vectors - 1, last_lanes = (int)p->n - last * VF_LANES;
    const int64_t stride = p->c_stride;
    if (p->epilogue.addend) {
        const float* addend = p->epilogue.addend + row * stride;
        PCK_UNROLL for (int r = 0; r < rows; r++) {
            if (r >= present) break;
            PCK_UNROLL for (int v = 0; v < last; v++) sums[r * vectors + v] += vf_load(addend + v * VF_LANES);
            sums[r * vectors + last] += vf_load_most(addend + last * VF_LANES, last_lanes);
            addend += stride;
        }
    }
    finish_tile(&p->epilogue, 0, sums, rows, vectors);
    float* c = p->c + row * stride;
    PCK_UNROLL for (int r = 0; r < rows; r++) {
        if (r >= present) break;
        PCK_UNROLL for (int v = 0; v < last; v++) vf_store(c + v * VF_LANES, sums[r * vectors + v]);
        vf_store_most(c + last * VF_LANES, sums[r * vectors + last], last_lanes);
        c += stride;
    }
}

/* Rows `row` .. `end`. A tile that sticks out repeats the last row and does not store it. */
PCK_INLINE void multiply_tiles(strip* s, int64_t row, int64_t end, int rows, int vectors, int fetches_panel) {
    const pck_product* p = &s->product;
    for (; row < end; row += rows) {
        if (s->fetch_floats[0] | s->fetch_floats[1]) fetch_ahead(s);
        const int64_t present = end - row, a_step = p->a_column_stride, b_step = s->b_stride,
                      panel_step = s->panel_step;
        const float* a[MOST_ROWS];
        a[0] = p->a + row * p->a_row_stride;
        PCK_UNROLL for (int r = 1; r < rows; r++) a[r] = a[r - 1] + (r < present ? p->a_row_stride : 0);
        if (fetches_panel) fetch_tile(p, row, rows, vectors);
        vf sums[MOST_ROWS * MOST_VECTORS];
        start_tile(p, sums, rows, vectors);
        const float* b = p->packed;
        int64_t at = 0, left = p->k;
        uintptr_t ahead = s->next_panel;
        do {
            __asm__("" : "+r"(at)); /* one index for all rows, rather than a pointer to step for each */
            PCK_UNROLL for (int i = 0; i < fetches_panel * FETCHES_PER_STEP; i++, ahead += (uintptr_t)panel_step) {
                __builtin_prefetch((const void*)ahead, 0, 2);
            }
            vf weights[MOST_VECTORS];
            PCK_UNROLL for (int v = 0; v < vectors; v++) {
                weights[v] = vf_load(b + v * VF_LANES);
                PCK_KEEP_IN_REGISTER(weights[v]);
            }
            PCK_UNROLL for (int r = 0; r < rows; r++) {
                vf x = vf_splat(a[r][at]);
                PCK_UNROLL for (int v = 0; v < vectors; v++) {
                    sums[r * vectors + v] = vf_fma(x, weights[v], sums[r * vectors + v]);
                }
            }
            at += a_step;
            b += b_step;
        } while (--left);
        s->next_panel = ahead;
        store_tile(p, sums, row, present, rows, vectors);
    }
}

/* One row has too few sums to hide the latency of a multiply-add, so it keeps four sets of them. */
PCK_INLINE void multiply_row(const strip* s, int vectors) {
    enum { SETS = 4 };
    const pck_product* p = &s->product;
    const float *a = p->a, *b = p->packed;
    vf sums[SETS * MOST_VECTORS];
    start_tile(p, sums, 1, vectors);
    PCK_UNROLL for (int i = vectors; i < SETS * vectors; i++) sums[i] = vf_splat(0.0f);
    int64_t left = p->k;
    for (; left >= SETS; left -= SETS) {
        PCK_UNROLL for (int set = 0; set < SETS; set++, a += p->a_column_stride, b += s->b_stride) {
            PCK_UNROLL for (int v = 0; v < vectors; v++) {
                sums[set * vectors + v] = vf_fma(vf_splat(*a), vf_load(b + v * VF_LANES), sums[set * vectors + v]);
            }
        }
    }
    for (; left; left--, a += p->a_column_stride, b += s->b_stride) {
        PCK_UNROLL for (int v = 0; v < vectors; v++) sums[v] = vf_fma(vf_splat(*a), vf_load(b + v * VF_LANES), sums[v]);
    }
    PCK_UNROLL for (int v = 0; v < vectors; v++) {
        sums[v] = (sums[v] + sums[vectors + v]) + (sums[2 * vectors + v] + sums[3 * vectors + v]);
    }
    store_tile(p, sums, 0, 1, 1, vectors);
}

/* Rows that do not fill the last tile are spread over a few tiles of one row less, or else go in short tiles. */
PCK_INLINE void multiply_rows(strip* s, int rows, int vectors) {
    const int short_rows = rows > 4 ? 4 : 2;
    int64_t m = s->product.m, rest = m % rows;
    if (m == 1) {
        multiply_row(s, vectors);
        return;
    }
    if (vectors == PANEL_VECTORS && s->panel_step) {
        int64_t lower = pck_min(pck_round_up(m, rows) - m, pck_ceil_div(m, rows));
        int64_t end = pck_max(m - lower * (rows - 1), 0);
        multiply_tiles(s, 0, end, rows, vectors, 1);
        multiply_tiles(s, end, m, rows - 1, vectors, 1);
        return;
    }
    if (rest && m > rows && rest + rows <= 2 * short_rows) rest += rows;
    else if (rest > short_rows) rest = 0;
    multiply_tiles(s, 0, m - rest, rows, vectors, 0);
    multiply_tiles(s, m - rest, m, short_rows, vectors, 0);
}

#define DEFINE_STRIP(vectors, rows) \
    static __attribute__((noinline)) void multiply_strip_##vectors(strip* s) { multiply_rows(s, rows, vectors); }

DEFINE_STRIP(1, 8)
DEFINE_STRIP(2, ROWS_BY_2)
DEFINE_STRIP(3, ROWS_BY_3)
#if VF_REGISTERS == 32
DEFINE_STRIP(4, 6)
#endif

static inline void multiply_strip(strip* s, int vectors) {
    if (vectors == 1) multiply_strip_1(s);
    else if (vectors == 2) multiply_strip_2(s);
    else if (vectors == 3) multiply_strip_3(s);
#if VF_REGISTERS == 32
    else multiply_strip_4(s);
#endif
}

static void finish_empty_sums(const pck_product* p) {
    pck_epilogue rest = p->epilogue;
    rest.addend = NULL;
    for (int64_t row = 0; row < p->m; row++) {
        for (int64_t at = row * p->c_stride; at < row * p->c_stride + p->n; at++) {
            p->c[at] = p->epilogue.addend ? p->epilogue.addend[at] : 0.0f;
        }
    }
    PCK_NAME(pck_epilogue_apply)(&rest, p->c, p->m, p->n, p->c_stride);
}

static void multiply(const pc_cpu* cpu, const void* product, const pck_upcoming* upcoming) {
    (void)cpu;
    const pck_product* p = product;
    if (p->k == 0) {
        finish_empty_sums(p);
        return;
    }
    pck_epilogue first, second;
    int second_pass = pck_epilogue_divide(&p->epilogue, 1, &first, &second);
    int64_t depth = p->m == 1 ? p->k : pck_slice_depth(&PCK_NAME(pck_float32_kernel), p->k);
    int fetches = p->streams && p->m > 4;
    strip s;
    s.next_panel = 0;
    int64_t fetches_per_row = pck_ceil_div(p->m, 6) * FETCHES_PER_STEP;
    s.panel_step = fetches ? pck_min(pck_ceil_div(PANEL_FLOATS * sizeof(float), fetches_per_row), 64) : 0;
    s.product = *p;
    for (int stream = 0; stream < 2; stream++) {
        s.fetch_floats[stream] = s.upcoming.floats[stream] = 0;
        if (!upcoming || !upcoming->floats[stream]) continue;
        int64_t tiles = pck_max(p->m * pck_ceil_div(p->n, VF_LANES) / (6 * PANEL_VECTORS), 1);
        plan_fetches(&s, stream, upcoming->data[stream], upcoming->floats[stream], tiles);
    }
    for (int64_t done = 0; done < p->k; done += depth) {
        s.product.k = pck_min(depth, p->k - done);
        s.product.a = p->a + done * p->a_column_stride;
        int is_last = done + depth >= p->k;
        pck_epilogue stage = is_last ? first : (pck_epilogue){.bias = first.bias, .addend = first.addend};
        if (done) {
            stage.bias = NULL;
            stage.addend = p->c;
        }
        for (int64_t column = 0, finished = 0; column < p->n; column += s.b_stride) {
            int vectors = panel_vectors(p->n - column);
            s.b_stride = vectors * VF_LANES;
            s.product.n = pck_min(s.b_stride, p->n - column);
            s.product.packed = (const float*)p->packed + column * p->k + done * s.b_stride;
            s.product.c = p->c + column;
            s.product.epilogue = pck_epilogue_at(&stage, column, column);
            if (fetches) {
                int64_t next = (column + s.b_stride) * p->k + done * PANEL_FLOATS;
                if (column + s.b_stride >= p->n) {
                    next = is_last ? (column + s.b_stride) * p->k : (done + depth) * PANEL_FLOATS;
                }
                s.next_panel = (uintptr_t)p->packed + (uintptr_t)next * sizeof(float);
            }
            multiply_strip(&s, vectors);
            int64_t end = column + s.product.n;
            if (second_pass && is_last && (end == p->n || pck_min(end - finished, p->n - end) >= HOT_COLUMNS)) {
                pck_epilogue part = pck_epilogue_at(&second, finished, finished);
                PCK_NAME(pck_epilogue_apply)(&part, p->c + finished, p->m, end - finished, p->c_stride);
                finished = end;
            }
        }
    }
}

/* Copies `rows` by `columns` into a panel `width` wide, with zeros to the right. */
static void pack_panel(const pc_cpu* cpu, float* panel, int width, int64_t rows, int columns, const float* b,
                       int64_t row_stride, int64_t column_stride) {
    if (column_stride == 1) {
        for (int64_t row = 0; row < rows; row++) {
            for (int column = 0; column < width; column += VF_LANES) {
                vf values = vf_load_most(b + row * row_stride + column, vf_lanes_for(columns - column));
                vf_store(panel + row * width + column, values);
            }
        }
        return;
    }
    if (columns < width) memset(panel, 0, (size_t)(rows * width) * sizeof(float));
    if (row_stride == 1) {
        pck_transpose_strided(cpu, panel, width, b, column_stride, columns, rows, sizeof(float));
        return;
    }
    for (int64_t row = 0; row < rows; row++) {
        for (int column = 0; column < columns; column++) {
            panel[row * width + column] = b[row * row_stride + column * column_stride];
        }
    }
}

static void pack(const pc_cpu* cpu, const pck_packing* p) {
    for (int64_t column = 0, width; column < p->n && p->rows; column += width) {
        width = panel_vectors(p->n - column) * VF_LANES;
        float* panel = (float*)p->packed + column * p->k + p->first_row * width;
        pack_panel(cpu, panel, (int)width, p->rows, (int)pck_min(width, p->n - column),
                   (const float*)p->b + column * p->b_column_stride, p->b_row_stride, p->b_column_stride);
        for (int64_t lane = 0; p->scales && lane < width; lane += VF_LANES) {
            vf scale = vf_load_first(p->scales + column + lane, vf_lanes_for(p->n - column - lane));
            for (float* at = panel + lane; at < panel + p->rows * width; at += width) vf_store(at, vf_load(at) * scale);
        }
    }
}

/* c[i * c_step] (+)= alpha * (vector . row i of `matrix`), where both run along memory. */
static void dot_rows(float* c, int64_t c_step, int accumulate, float alpha, const float* vector, const float* matrix,
                     int64_t row_stride, int64_t rows, int64_t k) {
    enum { ROWS = 4 };
    for (int64_t first = 0; first < rows; first += ROWS) {
        const float* row[ROWS];
        vf sums[ROWS] = {0};
        PCK_UNROLL for (int r = 0; r < ROWS; r++) row[r] = matrix + pck_min(first + r, rows - 1) * row_stride;
        for (int64_t at = 0; at < k; at += VF_LANES) {
            int lanes = vf_lanes_for(k - at);
            vf x = vf_load_most(vector + at, lanes);
            PCK_UNROLL for (int r = 0; r < ROWS; r++) sums[r] = vf_fma(x, vf_load_most(row[r] + at, lanes), sums[r]);
        }
        PCK_UNROLL for (int r = 0; r < ROWS; r++) {
            if (first + r >= rows) break;
            float* target = c + (first + r) * c_step;
            *target = alpha * vf_sum(sums[r]) + (accumulate ? *target : 0.0f);
        }
    }
}

static int multiply_by_dots(const pck_product* p, float alpha, int64_t row_stride, int64_t column_stride) {
    if (p->a_column_stride != 1 || row_stride != 1 || p->k < VF_LANES) return 0;
    int accumulate = p->epilogue.addend != NULL;
    if (p->n == 1) {
        dot_rows(p->c, p->c_stride, accumulate, alpha, p->packed, p->a, p->a_row_stride, p->m, p->k);
        return 1;
    }
    if (p->m > 2) return 0;
    for (int64_t row = 0; row < p->m; row++) {
        dot_rows(p->c + row * p->c_stride, 1, accumulate, alpha, p->a + row * p->a_row_stride, p->packed,
                 column_stride, p->n, p->k);
    }
    return 1;
}

static void multiply_strided(const pc_cpu* cpu, const pck_strided_product* given) {
    const pck_product product = {
        given->m, given->n, given->k, given->a, given->a_row_stride, given->a_column_stride, given->b, given->c,
        given->c_stride, .epilogue.addend = given->accumulate ? given->c : NULL};
    const pck_product* p = &product;
    const float alpha = (float)given->alpha;
    const int64_t row_stride = given->b_row_stride, column_stride = given->b_column_stride;
    if (p->k == 0) {
        finish_empty_sums(p);
        return;
    }
    if (multiply_by_dots(p, alpha, row_stride, column_stride)) return;
    _Alignas(64) float panel[STACK_PANEL_FLOATS];
    /* Copying a panel pays only if many rows use it and its own rows lie far apart. */
    int in_place =
        column_stride == 1 && alpha == 1.0f && (p->m <= 2 * MOST_ROWS || row_stride * p->k <= STACK_PANEL_FLOATS);
    strip s = {.product = *p};
    for (int64_t done = 0; done < p->k; done += STRIDED_DEPTH) {
        s.product.k = pck_min(STRIDED_DEPTH, p->k - done);
        s.product.a = p->a + done * p->a_column_stride;
        for (int64_t column = 0, width; column < p->n; column += width) {
            int vectors = panel_vectors(p->n - column);
            width = vectors * VF_LANES;
            s.product.n = pck_min(width, p->n - column);
            s.product.c = p->c + column;
            s.product.epilogue.addend = done || p->epilogue.addend ? s.product.c : NULL;
            s.product.packed = (const float*)p->packed + done * row_stride + column * column_stride;
            s.b_stride = row_stride;
            if (!in_place || s.product.n < width) {
                pack_panel(cpu, panel, (int)width, s.product.k, (int)s.product.n, s.product.packed, row_stride,
                           column_stride);
                for (int64_t at = 0; alpha != 1.0f && at < s.product.k * width; at += VF_LANES) {
                    vf_store(panel + at, vf_load(panel + at) * alpha);
                }
                s.product.packed = panel;
                s.b_stride = width;
            }
            multiply_strip(&s, vectors);
        }
    }
}

const pck_kernel PCK_NAME(pck_float32_kernel) = {
    .tile_rows = 6, .panel_columns = PANEL_FLOATS, .column_unit = VF_LANES, .depth_unit = 1,
    .left_size = sizeof(float), .packed_size = sizeof(float), .sum_size = sizeof(float), .multiply_adds = VF_LANES,
    .most_depth = MOST_DEPTH, .most_strided_depth = STRIDED_DEPTH,
    .pack = pack, .multiply = multiply, .multiply_strided = multiply_strided};
