/* float32 sums, maxima and minima. */
#include "reduce.h"
#include "paddle_core/kernels/simd.h"

enum { BLOCK = 256, STRIP_VECTORS = PCK_REDUCE_STRIP / VF_LANES };

PCK_INLINE float identity(int reducer) {
    return reducer == PCK_MAX ? -__builtin_inff() : reducer == PCK_MIN ? __builtin_inff() : 0.0f;
}

PCK_INLINE vf combine(int reducer, vf total, vf x) {
    if (reducer == PCK_SUM) return total + x;
    return vf_select(x != x, x, reducer == PCK_MAX ? vf_max(x, total) : vf_min(x, total));
}

PCK_INLINE float combine_scalars(int reducer, float total, float x) {
    if (reducer == PCK_SUM) return total + x;
    return x != x || (reducer == PCK_MAX ? x > total : x < total) ? x : total;
}

PCK_INLINE float reduce_row(int reducer, const float* row, int64_t length) {
    float result = identity(reducer);
    int64_t i = 0;
    if (length >= VF_LANES) {
        vf none = vf_splat(result), total = none;
        while (length - i >= 4 * VF_LANES) {
            vf a = none, b = none, c = none, d = none;
            for (int step = 0; step < BLOCK && length - i >= 4 * VF_LANES; step++, i += 4 * VF_LANES) {
                a = combine(reducer, a, vf_load(row + i));
                b = combine(reducer, b, vf_load(row + i + VF_LANES));
                c = combine(reducer, c, vf_load(row + i + 2 * VF_LANES));
                d = combine(reducer, d, vf_load(row + i + 3 * VF_LANES));
            }
            total = combine(reducer, total, combine(reducer, combine(reducer, a, b), combine(reducer, c, d)));
        }
        for (; length - i >= VF_LANES; i += VF_LANES) total = combine(reducer, total, vf_load(row + i));
        if (reducer == PCK_SUM) result = vf_sum(total);
        else for (int lane = 0; lane < VF_LANES; lane++) result = combine_scalars(reducer, result, total[lane]);
    }
    for (; i < length; i++) result = combine_scalars(reducer, result, row[i]);
    return result;
}

/* Reduces `width` columns, a block of rows at a time, so that the block stays in the cache. */
PCK_INLINE void reduce_strip(int reducer, float* target, const float* source, int64_t length, int64_t stride,
                             int width) {
    vf none = vf_splat(identity(reducer)), totals[STRIP_VECTORS];
    int whole = width / VF_LANES, rest = width % VF_LANES;
    for (int v = 0; v < STRIP_VECTORS; v++) totals[v] = none;
    for (int64_t first = 0; first < length; first += 64) {
        int64_t end = length - first < 64 ? length : first + 64;
        int v = 0;
        for (; v + 2 <= whole; v += 2) {
            vf a = none, b = none;
            for (int64_t i = first; i < end; i++) {
                a = combine(reducer, a, vf_load(source + i * stride + v * VF_LANES));
                b = combine(reducer, b, vf_load(source + i * stride + (v + 1) * VF_LANES));
            }
            totals[v] = combine(reducer, totals[v], a);
            totals[v + 1] = combine(reducer, totals[v + 1], b);
        }
        for (; v < whole + (rest > 0); v++) {
            vf a = none;
            int lanes = v < whole ? VF_LANES : rest;
            for (int64_t i = first; i < end; i++) {
                a = combine(reducer, a, vf_load_first(source + i * stride + v * VF_LANES, lanes));
            }
            totals[v] = combine(reducer, totals[v], a);
        }
    }
    for (int v = 0; v < whole; v++) vf_store(target + v * VF_LANES, totals[v]);
    if (rest) vf_store_first(target + whole * VF_LANES, totals[whole], rest);
}

/* Halves a tall strip until the blocks of each part are few enough to add up one by one. */
static void sum_strip(float* target, const float* source, int64_t length, int64_t stride, int width) {
    if (length <= 64 * 64) {
        reduce_strip(PCK_SUM, target, source, length, stride, width);
        return;
    }
    float lower[PCK_REDUCE_STRIP];
    sum_strip(target, source, length / 2, stride, width);
    sum_strip(lower, source + length / 2 * stride, length - length / 2, stride, width);
    for (int column = 0; column < width; column++) target[column] += lower[column];
}

PCK_INLINE void reduce_units(int reducer, const pck_reduce_pass* pass, int64_t begin, int64_t end) {
    const float* source = pass->source;
    float* target = pass->target;
    int64_t length = pass->length, inner = pass->inner;
    if (inner == 1) {
        for (int64_t row = begin; row < end; row++) target[row] = reduce_row(reducer, source + row * length, length);
        return;
    }
    for (int64_t unit = begin; unit < end; unit++) {
        int64_t outer = unit / pass->strips, column = unit % pass->strips * PCK_REDUCE_STRIP;
        int width = inner - column < PCK_REDUCE_STRIP ? (int)(inner - column) : PCK_REDUCE_STRIP;
        const float* strip = source + outer * length * inner + column;
        if (reducer == PCK_SUM) sum_strip(target + outer * inner + column, strip, length, inner, width);
        else reduce_strip(reducer, target + outer * inner + column, strip, length, inner, width);
    }
}

void PCK_NAME(pck_reduce_floats)(void* argument, int64_t begin, int64_t end) {
    const pck_reduce_pass* pass = argument;
    if (pass->reducer == PCK_MAX) reduce_units(PCK_MAX, pass, begin, end);
    else if (pass->reducer == PCK_MIN) reduce_units(PCK_MIN, pass, begin, end);
    else reduce_units(PCK_SUM, pass, begin, end);
}
