/* float32 softmax and layer norm. */
#include "normalize.h"
#include "paddle_core/kernels/simd_math.h"

enum { SHORT_ROW = 12, SUM_BLOCK = 256 * VF_LANES };

PCK_INLINE vi first_lanes(int count) {
    vi lanes;
    for (int lane = 0; lane < VF_LANES; lane++) lanes[lane] = lane;
    return lanes < count;
}

PCK_INLINE vf load_lanes(const float* source, int count) {
    return count == VF_LANES ? vf_load(source) : vf_load_first(source, count);
}

PCK_INLINE void store_lanes(float* target, vf value, int count) {
    if (count == VF_LANES) vf_store(target, value);
    else vf_store_first(target, value, count);
}

/* Each lane is a softmax of its own, whose elements lie `stride` apart. */
PCK_INLINE void softmax_lanes(float* result, const float* x, int64_t length, int64_t stride, int lanes,
                              int logarithm) {
    int64_t stop = length * stride;
    vf largest = load_lanes(x, lanes), total = {0};
    for (int64_t i = stride; i < stop; i += stride) largest = vf_max(largest, load_lanes(x + i, lanes));
    for (int64_t i = 0; i < stop; i += stride) {
        vf shifted = load_lanes(x + i, lanes) - largest, power = vf_exp(shifted);
        total += power;
        store_lanes(result + i, logarithm ? shifted : power, lanes);
    }
    vf factor = logarithm ? vf_splat(1.0f) : 1.0f / total, shift = logarithm ? -vf_log(total) : vf_splat(0.0f);
    for (int64_t i = 0; i < stop; i += stride) {
        store_lanes(result + i, vf_fma(load_lanes(result + i, lanes), factor, shift), lanes);
    }
}

/* Rows too short to fill a vector are turned on their side, many at a time. */
PCK_INLINE void softmax_short_rows(float* result, const float* x, int64_t rows, int length, int logarithm) {
    enum { BATCH = 64 };
    _Alignas(64) float columns[SHORT_ROW * BATCH];
    for (; rows > 0; rows -= BATCH) {
        int count = rows < BATCH ? (int)rows : BATCH;
        for (int row = 0; row < count; row++) {
            for (int i = 0; i < length; i++) columns[i * BATCH + row] = x[row * length + i];
        }
        for (int i = 0; i < length; i++) {
            for (int row = count; row % VF_LANES; row++) columns[i * BATCH + row] = 0;
        }
        for (int row = 0; row < count; row += VF_LANES) {
            softmax_lanes(columns + row, columns + row, length, BATCH, VF_LANES, logarithm);
        }
        for (int row = 0; row < count; row++) {
            for (int i = 0; i < length; i++) result[row * length + i] = columns[i * BATCH + row];
        }
        x += count * length;
        result += count * length;
    }
}

/* A NaN may be missed, but it then spoils the sum of the powers. */
PCK_INLINE float row_maximum(const float* x, int64_t length) {
    float largest = x[0];
    if (length < VF_LANES) {
        for (int64_t i = 1; i < length; i++) largest = x[i] > largest ? x[i] : largest;
        return largest;
    }
    vf even = vf_load(x + length - VF_LANES), odd = even;
    int64_t i = 0;
    for (; i + 2 * VF_LANES <= length; i += 2 * VF_LANES) {
        even = vf_max(even, vf_load(x + i));
        odd = vf_max(odd, vf_load(x + i + VF_LANES));
    }
    if (i + VF_LANES <= length) even = vf_max(even, vf_load(x + i));
    even = vf_max(even, odd);
    for (int lane = 0; lane < VF_LANES; lane++) largest = even[lane] > largest ? even[lane] : largest;
    return largest;
}

PCK_INLINE void softmax_row(float* result, const float* x, int64_t length, int logarithm) {
    int rest = (int)(length % VF_LANES);
    int64_t whole = length - rest;
    vf largest = vf_splat(row_maximum(x, length)), totals = {0}, last = {0};
    if (rest) {
        vf shifted = vf_load_first(x + whole, rest) - largest;
        totals = (vf)(first_lanes(rest) & (vi)vf_exp(shifted));
        last = logarithm ? shifted : totals;
    }
    for (int64_t i = 0; i < whole;) {
        vf block = {0};
        for (int64_t end = whole - i < SUM_BLOCK ? whole : i + SUM_BLOCK; i < end; i += VF_LANES) {
            vf shifted = vf_load(x + i) - largest, power = vf_exp(shifted);
            block += power;
            vf_store(result + i, logarithm ? shifted : power);
        }
        totals += block;
    }
    float total = vf_sum(totals), term = logarithm ? __builtin_logf(total) : 1.0f / total;
    for (int64_t i = 0; i < whole; i += VF_LANES) {
        vf_store(result + i, logarithm ? vf_load(result + i) - term : vf_load(result + i) * term);
    }
    if (rest) vf_store_first(result + whole, logarithm ? last - term : last * term, rest);
}

void PCK_NAME(pck_softmax_floats)(void* argument, int64_t begin, int64_t end) {
    const pck_softmax* job = argument;
    const float* x = job->x;
    float* result = job->result;
    int64_t length = job->length, inner = job->inner;
    if (inner == 1 && length == 2 && !job->logarithm) { /* foreground and background, for every pixel */
        softmax_short_rows(result + begin * 2, x + begin * 2, end - begin, 2, 0);
    } else if (inner == 1 && length <= SHORT_ROW) {
        softmax_short_rows(result + begin * length, x + begin * length, end - begin, (int)length, job->logarithm);
    } else if (inner == 1) {
        for (int64_t start = begin * length; start < end * length; start += length) {
            if (job->logarithm) softmax_row(result + start, x + start, length, 1);
            else softmax_row(result + start, x + start, length, 0);
        }
    } else {
        int64_t strips = (inner + PCK_SOFTMAX_STRIP - 1) / PCK_SOFTMAX_STRIP;
        for (int64_t unit = begin; unit < end; unit++) {
            int64_t start = unit / strips * length * inner, first = unit % strips * PCK_SOFTMAX_STRIP;
            for (int64_t column = first; column < first + PCK_SOFTMAX_STRIP && column < inner; column += VF_LANES) {
                int lanes = inner - column < VF_LANES ? (int)(inner - column) : VF_LANES;
                softmax_lanes(result + start + column, x + start + column, length, inner, lanes, job->logarithm);
            }
        }
    }
}

/* The mean of (x - centre), or of its square. */
PCK_INLINE float row_moment(const float* x, int64_t length, float centre, int squared) {
    vf totals = {0};
    int64_t i = 0;
    while (length - i >= 4 * VF_LANES) {
        vf sums[4] = {{0}};
        for (int step = 0; step < 256 && length - i >= 4 * VF_LANES; step++) {
            for (int k = 0; k < 4; k++, i += VF_LANES) {
                vf offset = vf_load(x + i) - centre;
                sums[k] = squared ? vf_fma(offset, offset, sums[k]) : sums[k] + offset;
            }
        }
        totals += (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
    for (; i < length; i += VF_LANES) {
        int lanes = length - i < VF_LANES ? (int)(length - i) : VF_LANES;
        vf offset = (vf)(first_lanes(lanes) & (vi)(load_lanes(x + i, lanes) - centre));
        totals = squared ? vf_fma(offset, offset, totals) : totals + offset;
    }
    return vf_sum(totals) / (float)length;
}

PCK_INLINE void normalize_lanes(float* result, const float* x, const float* scale, const float* bias, int64_t i,
                                float mean, float factor, int lanes) {
    vf normal = (load_lanes(x + i, lanes) - mean) * factor;
    vf scales = scale ? load_lanes(scale + i, lanes) : vf_splat(1.0f);
    store_lanes(result + i, vf_fma(normal, scales, bias ? load_lanes(bias + i, lanes) : vf_splat(0.0f)), lanes);
}

void PCK_NAME(pck_layer_norm_floats)(void* argument, int64_t begin, int64_t end) {
    const pck_layer_norm* job = argument;
    const float *scale = job->scale, *bias = job->bias;
    int64_t length = job->length;
    for (int64_t row = begin; row < end; row++) {
        const float* x = (const float*)job->x + row * length;
        float* result = (float*)job->result + row * length;
        float mean = row_moment(x, length, 0.0f, 0), variance = row_moment(x, length, mean, 1);
        float factor = 1.0f / __builtin_sqrtf(variance + (float)job->epsilon);
        int64_t i = 0;
        for (; i + VF_LANES <= length; i += VF_LANES) {
            normalize_lanes(result, x, scale, bias, i, mean, factor, VF_LANES);
        }
        if (i < length) normalize_lanes(result, x, scale, bias, i, mean, factor, (int)(length - i));
        if (job->mean) ((float*)job->mean)[row] = mean;
        if (job->variance) ((float*)job->variance)[row] = variance;
    }
}
