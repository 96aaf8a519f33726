/* The transforms and products of Winograd's F(4x4, 3x3). */
#include <math.h>

#include "paddle_core/kernels/accumulate_simd.h"
#include "paddle_core/kernels/products/epilogue_simd.h"
#include "winograd.h"

enum {
    TAPS = PCK_WINOGRAD_TAPS,
    TILE = PCK_WINOGRAD_TILE,
    SPAN = PCK_WINOGRAD_SPAN,
    POINTS = PCK_WINOGRAD_POINTS,
    CHANNELS = PCK_WINOGRAD_CHANNELS,
    LINE_BYTES = 64,
    UNIT = VF_REGISTERS / 8 /* the registers hold the sums of one, two or three times this many tiles */
};

/* The interpolation points are 0, infinity, and plus and minus these two, which round much less than 1 and 2. */
#define INNER 0.70710678118654752f
#define OUTER 1.41421356237309505f
/* The interpolation's factors for those. They cost nothing in the output's transform, unlike in the filter's. */
#define INNER_FACTOR (-2.0f / 3)
#define OUTER_FACTOR (1.0f / 6)

PCK_INLINE vf add_multiple(vf sum, float factor, vf x) { return vf_fma(x, vf_splat(factor), sum); }

/* The address need not be valid. */
PCK_INLINE void fetch(const void* base, int64_t bytes) {
    __builtin_prefetch((const void*)((uintptr_t)base + (uintptr_t)bytes));
}

/* Points 1 and 2 differ only in sign, as do points 3 and 4, so each pair shares its even and odd terms. */
PCK_INLINE void transform_input(vf* points, const vf* x) {
    vf even12 = add_multiple(x[4], -2.0f, x[2]), odd12 = add_multiple(x[3], -2.0f, x[1]);
    vf even34 = add_multiple(x[4], -0.5f, x[2]), odd34 = add_multiple(x[3], -0.5f, x[1]);
    points[0] = add_multiple(x[0] + x[4], -2.5f, x[2]);
    points[1] = add_multiple(even12, INNER, odd12);
    points[2] = add_multiple(even12, -INNER, odd12);
    points[3] = add_multiple(even34, OUTER, odd34);
    points[4] = add_multiple(even34, -OUTER, odd34);
    points[5] = add_multiple(x[1] + x[5], -2.5f, x[3]);
}

PCK_INLINE void transform_output(vf* y, const vf* points) {
    vf sum12 = points[1] + points[2], difference12 = points[1] - points[2];
    vf sum34 = points[3] + points[4], difference34 = points[3] - points[4];
    y[0] = add_multiple(add_multiple(points[0], INNER_FACTOR, sum12), OUTER_FACTOR, sum34);
    y[1] = add_multiple(difference12 * (INNER_FACTOR * INNER), OUTER_FACTOR * OUTER, difference34);
    y[2] = add_multiple(sum12 * (INNER_FACTOR / 2), OUTER_FACTOR * 2, sum34);
    y[3] = add_multiple(add_multiple(points[5], INNER_FACTOR * INNER / 2, difference12), OUTER_FACTOR * OUTER * 2,
                        difference34);
}

enum { VECTORS = CHANNELS / VF_LANES, MOST_COLUMNS = PCK_WINOGRAD_TILE_UNIT * TILE + SPAN - TILE };

/* Of 16 channels of a run of tiles, once each column is transformed. Neighbouring tiles share two columns. */
typedef vf half_transformed[MOST_COLUMNS][SPAN][VECTORS];

/* `is_whole` tells that all 16 channels and all 6 rows exist. */
PCK_INLINE void transform_columns(half_transformed half, const pck_winograd_run* run, const float* input,
                                  int64_t channels, int64_t ahead_bytes, int is_whole) {
    const int64_t row_step = run->row_step, column_step = run->column_step;
    const int first_row = run->first_row, end_row = run->end_row, end_column = run->end_column;
    int64_t at = run->offset + run->first_column * column_step;
    for (int column = run->first_column; column < end_column; column++, at += column_step) {
        PCK_UNROLL for (int v = 0; v < VECTORS; v++) {
            if (!is_whole && v * VF_LANES >= channels) break;
            vf line[SPAN], points[SPAN];
            PCK_UNROLL for (int row = 0; row < SPAN; row++) {
                line[row] = vf_splat(0.0f);
                if (!is_whole && (row < first_row || row >= end_row)) continue;
                const float* source = input + (at + row * row_step) + v * VF_LANES;
                line[row] = vf_load_most(source, is_whole ? VF_LANES : vf_lanes_for(channels - v * VF_LANES));
                if (v == 0) fetch(source, ahead_bytes);
            }
            transform_input(points, line);
            PCK_UNROLL for (int row = 0; row < SPAN; row++) half[column][row][v] = points[row];
        }
    }
}

void PCK_NAME(pck_winograd_input)(float* points, int64_t stride, const pck_winograd_run* run, const float* input,
                                  int64_t channels) {
    half_transformed half;
    const int tiles = run->tiles, columns = tiles * TILE + SPAN - TILE;
    const int has_all_rows = run->end_row - run->first_row == SPAN;
    for (int column = 0; column < columns; column++) {
        if (column >= run->first_column && column < run->end_column) continue;
        PCK_UNROLL for (int i = 0; i < SPAN * VECTORS; i++) half[column][i / VECTORS][i % VECTORS] = vf_splat(0.0f);
    }
    for (int64_t channel = 0; channel < channels; channel += CHANNELS, points += POINTS * stride) {
        const int64_t left = channels - channel;
        const int64_t ahead = (left > CHANNELS ? CHANNELS : tiles * TILE * run->column_step - channel) * sizeof(float);
        if (has_all_rows && left >= CHANNELS) transform_columns(half, run, input + channel, CHANNELS, ahead, 1);
        else transform_columns(half, run, input + channel, left, ahead, 0);
        _Pragma("GCC unroll 1") for (int row = 0; row < SPAN; row++) {
            for (int tile = 0; tile < tiles; tile++) {
                float* target = points + row * SPAN * stride + tile * CHANNELS;
                PCK_UNROLL for (int v = 0; v < VECTORS; v++) {
                    if (v * VF_LANES >= left) break;
                    vf line[SPAN], result[SPAN];
                    PCK_UNROLL for (int x = 0; x < SPAN; x++) line[x] = half[tile * TILE + x][row][v];
                    transform_input(result, line);
                    PCK_UNROLL for (int x = 0; x < SPAN; x++) vf_store(target + x * stride + v * VF_LANES, result[x]);
                }
            }
        }
    }
}

/* Each column of taps is a polynomial, evaluated at `y`; or, without `is_sum`, is just its first tap. */
PCK_INLINE void transform_filter(float* points, int64_t stride, const pck_winograd_filter* filter,
                                 const float* (*taps)[TAPS], int is_sum, float y) {
    const int first = pck_winograd_first_point(filter->x), has_last = pck_winograd_end_point(filter->x) == SPAN;
    const int64_t floats = filter->depth * filter->vectors * VF_LANES;
    float* inner = points + (1 - first) * stride;
    for (int64_t at = 0; at < floats; at += VF_LANES) {
        vf line[TAPS];
        PCK_UNROLL for (int x = 0; x < TAPS; x++) {
            line[x] = vf_load(taps[0][x] + at);
            if (!is_sum) continue;
            line[x] = add_multiple(line[x], y, add_multiple(vf_load(taps[1][x] + at), y, vf_load(taps[2][x] + at)));
        }
        vf even12 = add_multiple(line[0], 0.5f, line[2]), even34 = add_multiple(line[0], 2.0f, line[2]);
        if (!first) vf_store(points + at, line[0]);
        vf_store(inner + at, add_multiple(even12, INNER, line[1]));
        vf_store(inner + stride + at, add_multiple(even12, -INNER, line[1]));
        vf_store(inner + 2 * stride + at, add_multiple(even34, OUTER, line[1]));
        vf_store(inner + 3 * stride + at, add_multiple(even34, -OUTER, line[1]));
        if (has_last) vf_store(inner + 4 * stride + at, line[2]);
    }
}

void PCK_NAME(pck_winograd_filter_row)(float* points, int64_t stride, const pck_winograd_filter* given, int row) {
    static const float places[SPAN] = {0, INNER, -INNER, OUTER, -OUTER, 0};
    const pck_winograd_filter filter = *given;
    const float *taps[TAPS][TAPS], *next = filter.weights;
    for (int y = 0; y < TAPS; y++) {
        for (int x = 0; x < TAPS; x++) {
            int exists = y >= filter.y.first && y < filter.y.end && x >= filter.x.first && x < filter.x.end;
            taps[y][x] = exists ? next : filter.zeros;
            if (exists) next += filter.depth * filter.vectors * VF_LANES;
        }
    }
    if (row == 0 || row == SPAN - 1) transform_filter(points, stride, &filter, row ? taps + TAPS - 1 : taps, 0, 0);
    else transform_filter(points, stride, &filter, taps, 1, places[row]);
}

/* The points in one row of all the tiles, each times its matrix. */
typedef struct row_product {
    float* sums;
    const float *points, *weights;
    int64_t tiles, depth, stride, plane;
    int columns, accumulates;
    uintptr_t upcoming; /* weights to fetch meanwhile */
    int fetch_lines;    /* for each 16 input channels */
} row_product;

PCK_INLINE void add_channel(vf* sums, const float* points, const float* weights, int tiles, int vectors) {
    vf row[PCK_WINOGRAD_MOST_VECTORS];
    PCK_UNROLL for (int v = 0; v < vectors; v++) {
        row[v] = vf_load(weights + v * VF_LANES);
        PCK_KEEP_IN_REGISTER(row[v]);
    }
    PCK_UNROLL for (int t = 0; t < tiles; t++) {
        vf point = vf_splat(points[t * CHANNELS]);
        if (vectors == 1) { /* with 16 lanes, the multiply-add then loads the point itself */
            sums[t] = vf_fma(point, row[0], sums[t]);
            PCK_KEEP_IN_REGISTER(sums[t]);
        } else {
            PCK_UNROLL for (int v = 0; v < vectors; v++) PCK_ACCUMULATE(sums[t * vectors + v], point, row[v]);
        }
    }
}

PCK_INLINE void multiply_tiles(row_product* p, float* target, const float* points, const float* weights, int tiles,
                               int vectors) {
    uintptr_t upcoming = p->upcoming;
    vf sums[3 * UNIT * 2];
    PCK_UNROLL for (int i = 0; i < tiles * vectors; i++) sums[i] = vf_splat(0.0f);
    int64_t left = p->depth;
    do {
        PCK_UNROLL for (int t = 0; t < tiles; t++) fetch(points, (p->stride + t * CHANNELS) * (int64_t)sizeof(float));
        _Pragma("GCC unroll 1") for (int line = p->fetch_lines; line; line--) {
            __builtin_prefetch((const void*)(upcoming += LINE_BYTES), 0, 2);
        }
        const float *x = points, *end = points + pck_min(left, CHANNELS);
        _Pragma("GCC unroll 1") do {
            __asm__("" : "+r"(x), "+r"(weights)); /* else the compiler works out their last values */
            PCK_UNROLL for (int k = 0; k < PCK_WINOGRAD_DEPTH_UNIT; k++, weights += vectors * VF_LANES) {
                add_channel(sums, x++, weights, tiles, vectors);
            }
        } while (x < end);
        points += POINTS * p->stride;
    } while ((left -= CHANNELS) > 0);
    p->upcoming = upcoming;
    if (p->accumulates) {
        PCK_UNROLL for (int i = 0; i < tiles * vectors; i++) sums[i] += vf_load(target + i * VF_LANES);
    }
    PCK_UNROLL for (int i = 0; i < tiles * vectors; i++) vf_store(target + i * VF_LANES, sums[i]);
}

/* One unit of tiles has too few sums to hide a multiply-add's latency, so four units go as two and two. */
PCK_INLINE void multiply_row(row_product* p, int vectors) {
    for (int column = 0; column < p->columns; column++) {
        float* sums = p->sums + column * pck_winograd_sum_stride(p->stride, vectors, VF_LANES);
        const float *points = p->points + column * p->stride, *weights = p->weights + column * p->plane;
        for (int left = (int)(p->tiles + UNIT - 1) / UNIT, units; left; left -= units) {
            units = left == 1 ? 1 : left == 2 || left == 4 || vectors == 3 ? 2 : 3;
            if (vectors < 3 && units == 3) multiply_tiles(p, sums, points, weights, 3 * UNIT, vectors);
            else if (units == 2) multiply_tiles(p, sums, points, weights, 2 * UNIT, vectors);
            else multiply_tiles(p, sums, points, weights, UNIT, vectors);
            sums += units * UNIT * vectors * VF_LANES;
            points += units * UNIT * CHANNELS;
        }
    }
}

#define DEFINE_ROW(vectors) \
    static __attribute__((noinline)) void multiply_row_##vectors(row_product* p) { multiply_row(p, vectors); }

DEFINE_ROW(1)
DEFINE_ROW(2)
DEFINE_ROW(3)

static void clear_skipped_points(float* sums, int64_t stride, const pck_winograd_filter* filter) {
    for (int point = 0; point < POINTS; point++) {
        if (pck_winograd_has_point(filter->y, point / SPAN) && pck_winograd_has_point(filter->x, point % SPAN)) {
            continue;
        }
        memset(sums + point * stride, 0, (size_t)stride * sizeof(float));
    }
}

void PCK_NAME(pck_winograd_multiply)(float* sums, int accumulates, const float* points, int64_t stride, int64_t tiles,
                                     const pck_winograd_filter* filter, float* spare) {
    const int vectors = filter->vectors;
    const int64_t plane = filter->depth * vectors * VF_LANES, count = pck_winograd_planes(filter->y, filter->x, 1);
    const int64_t planes = pck_winograd_planes(filter->y, filter->x, filter->is_transformed);
    const int64_t sum_stride = pck_winograd_sum_stride(stride, vectors, VF_LANES);
    row_product p = {.tiles = tiles, .depth = filter->depth, .stride = stride, .accumulates = accumulates};
    p.columns = pck_winograd_points(filter->x);
    p.weights = filter->is_transformed ? filter->weights : spare;
    p.plane = filter->is_transformed ? plane : plane + PCK_SLACK;
    /* Transformed weights are fetched a point ahead, and others a slice ahead, at the pace that they are used up. */
    int64_t passes = count * pck_ceil_div(tiles, (vectors < 3 ? 3 : 2) * UNIT);
    const uintptr_t next_slice = p.upcoming = (uintptr_t)(filter->weights + planes * plane);
    p.fetch_lines = (int)pck_ceil_div(planes * vectors * CHANNELS * (int64_t)sizeof(vf), passes * LINE_BYTES);
    if (count < POINTS && !accumulates) clear_skipped_points(sums, sum_stride, filter);
    for (int row = pck_winograd_first_point(filter->y); row < pck_winograd_end_point(filter->y); row++) {
        int point = row * SPAN + pck_winograd_first_point(filter->x);
        if (!filter->is_transformed) PCK_NAME(pck_winograd_filter_row)(spare, p.plane, filter, row);
        p.sums = sums + point * sum_stride;
        p.points = points + point * stride;
        if (filter->is_transformed) p.upcoming = (uintptr_t)(p.weights + plane);
        else if (p.upcoming >= next_slice + (uintptr_t)(planes * plane) * sizeof(float)) p.fetch_lines = 0;
        (vectors == 1 ? multiply_row_1 : vectors == 2 ? multiply_row_2 : multiply_row_3)(&p);
        if (filter->is_transformed) p.weights += p.columns * plane;
    }
}

/* One vector of one tile. `is_plain` tells that all its lanes and pixels exist, and that there is no addend. */
PCK_INLINE vf store_vector(float* output, const pck_winograd_run* run, const pck_epilogue* epilogue, const float* sums,
                           int64_t stride, int64_t start, int64_t channel, int lanes, int columns, int is_plain) {
    const int64_t row_step = run->row_step, column_step = run->column_step;
    const int rows = run->end_row;
    vf half[TILE][SPAN], points[SPAN], line[TILE], total = vf_splat(0.0f);
    PCK_UNROLL for (int column = 0; column < SPAN; column++, sums += stride) {
        __asm__("" : "+r"(sums)); /* one pointer for each column, rather than 36 on the stack */
        PCK_UNROLL for (int row = 0; row < SPAN; row++) points[row] = vf_load(sums + row * SPAN * stride);
        transform_output(line, points);
        PCK_UNROLL for (int row = 0; row < TILE; row++) half[row][column] = line[row];
    }
    const vf bias = epilogue->bias ? vf_load(epilogue->bias + channel) : vf_splat(0.0f);
    _Pragma("GCC unroll 1") for (int row = 0; row < rows; row++, start += row_step) {
        transform_output(line, half[row]);
        total += line[0] + line[TILE - 1]; /* every point of the row enters one of these */
        PCK_UNROLL for (int column = 0; column < TILE; column++) line[column] += bias;
        PCK_UNROLL for (int column = 0; column < TILE; column++) {
            if (is_plain || !epilogue->addend || column >= columns) break;
            line[column] += vf_load_most(epilogue->addend + start + column * column_step, lanes);
        }
        finish_tile(epilogue, channel, line, TILE, 1);
        PCK_UNROLL for (int column = 0; column < TILE; column++) {
            if (!is_plain && column >= columns) break;
            float* target = output + start + column * column_step;
            vf_store_most(target, line[column], is_plain ? VF_LANES : lanes);
            fetch(target, TILE * column_step * (int64_t)sizeof(float));
        }
    }
    return total;
}

int PCK_NAME(pck_winograd_output)(float* output, int64_t channels, const pck_winograd_run* run,
                                  const pck_epilogue* epilogue, const float* sums, int64_t stride) {
    pck_epilogue first, second;
    int second_pass = pck_epilogue_divide(epilogue, 1, &first, &second);
    vf total = vf_splat(0.0f);
    for (int column = 0; column < run->end_column; column += TILE) {
        for (int64_t channel = 0; channel < channels; channel += VF_LANES, sums += VF_LANES) {
            const int lanes = vf_lanes_for(channels - channel), columns = run->end_column - column;
            const int64_t start = run->offset + column * run->column_step + channel;
            if (lanes == VF_LANES && columns >= TILE && !first.addend) {
                total += store_vector(output, run, &first, sums, stride, start, channel, lanes, columns, 1);
            } else {
                total += store_vector(output, run, &first, sums, stride, start, channel, lanes, columns, 0);
            }
        }
    }
    for (int row = 0; second_pass && row < run->end_row; row++) {
        const int64_t start = run->offset + row * run->row_step;
        pck_epilogue part = pck_epilogue_at(&second, start, 0);
        PCK_NAME(pck_epilogue_apply)(&part, output + start, run->end_column, channels, run->column_step);
    }
    return isfinite(vf_sum(total));
}
