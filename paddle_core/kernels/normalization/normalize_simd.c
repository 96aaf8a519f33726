/* float32 softmax and layer norm. */
#include "normalize.h"
#include "paddle_core/kernels/tensor/transpose.h"
#include "softmax_simd.h"

enum { SHORT_ROW = 48, NARROW_ROW = 7, SUM_BLOCK = 256 * VF_LANES, ROW_GROUP = 4, WAYS = 2 };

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
        vf shifted = load_lanes(x + i, lanes) - largest, power = vf_exp_nonpositive(shifted);
        total += power;
        store_lanes(result + i, logarithm ? shifted : power, lanes);
    }
    vf factor = logarithm ? vf_splat(1.0f) : 1.0f / total, shift = logarithm ? -vf_log(total) : vf_splat(0.0f);
    for (int64_t i = 0; i < stop; i += stride) {
        store_lanes(result + i, vf_fma(load_lanes(result + i, lanes), factor, shift), lanes);
    }
}

/* A short row would mostly wait for its maximum and its sum, so such rows are turned on their side, many at a time. */
PCK_INLINE void softmax_short_rows(float* result, const float* x, int64_t rows, int length, int logarithm) {
    enum { BATCH = 64 };
    _Alignas(64) float columns[SHORT_ROW * BATCH];
    for (; rows > 0; rows -= BATCH) {
        int count = rows < BATCH ? (int)rows : BATCH;
        if (length > NARROW_ROW) {
            PCK_NAME(pck_transpose_words)(columns, BATCH, x, length, count, length);
        } else {
            for (int row = 0; row < count; row++) {
                for (int i = 0; i < length; i++) columns[i * BATCH + row] = x[row * length + i];
            }
        }
        for (int i = 0; i < length; i++) {
            for (int row = count; row % VF_LANES; row++) columns[i * BATCH + row] = 0;
        }
        for (int row = 0; row < count; row += VF_LANES) {
            softmax_lanes(columns + row, columns + row, length, BATCH, VF_LANES, logarithm);
        }
        if (length > NARROW_ROW) {
            PCK_NAME(pck_transpose_words)(result, length, columns, BATCH, length, count);
        } else {
            for (int row = 0; row < count; row++) {
                for (int i = 0; i < length; i++) result[row * length + i] = columns[i * BATCH + row];
            }
        }
        x += count * length;
        result += count * length;
    }
}

/* For a row that is not short. A NaN may be missed, but it then spoils the sum of the powers. */
PCK_INLINE float row_maximum(const float* x, int64_t length) {
    float largest = x[0];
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
        totals = (vf)(first_lanes(rest) & (vi)vf_exp_nonpositive(shifted));
        last = logarithm ? shifted : totals;
    }
    for (int64_t i = 0; i < whole; i += SUM_BLOCK) {
        int64_t vectors = (whole - i < SUM_BLOCK ? whole - i : SUM_BLOCK) / VF_LANES;
        totals += vf_weigh(logarithm ? NULL : result + i, x + i, VF_LANES, vectors, largest);
    }
    float total = vf_sum(totals), term = logarithm ? __builtin_logf(total) : 1.0f / total;
    for (int64_t i = 0; i < whole; i += VF_LANES) {
        vf_store(result + i, logarithm ? vf_load(x + i) - largest - term : vf_load(result + i) * term);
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

/* For each of `rows` rows, the mean of x or, given centres, of (x - centre)^2. The order of the sums is the
 * same for any number of rows, so that a row's result does not depend on its neighbours. */
PCK_INLINE void row_moments(float* moments, const float* x, int64_t length, const float* centres, int rows) {
    vf totals[ROW_GROUP] = {{0}};
    int64_t i = 0;
    while (length - i >= WAYS * VF_LANES) {
        vf sums[ROW_GROUP][WAYS] = {{{0}}};
        for (int step = 0; step < 256 && length - i >= WAYS * VF_LANES; step++, i += WAYS * VF_LANES) {
            PCK_UNROLL for (int row = 0; row < rows; row++) {
                PCK_UNROLL for (int way = 0; way < WAYS; way++) {
                    vf some = vf_load(x + row * length + i + way * VF_LANES);
                    if (centres) some -= centres[row];
                    sums[row][way] = centres ? vf_fma(some, some, sums[row][way]) : sums[row][way] + some;
                }
            }
        }
        PCK_UNROLL for (int row = 0; row < rows; row++) totals[row] += sums[row][0] + sums[row][1];
    }
    for (; i < length; i += VF_LANES) {
        int lanes = length - i < VF_LANES ? (int)(length - i) : VF_LANES;
        PCK_UNROLL for (int row = 0; row < rows; row++) {
            vf some = load_lanes(x + row * length + i, lanes);
            if (centres) some = (vf)(first_lanes(lanes) & (vi)(some - centres[row]));
            totals[row] = centres ? vf_fma(some, some, totals[row]) : totals[row] + some;
        }
    }
    PCK_UNROLL for (int row = 0; row < rows; row++) moments[row] = vf_sum(totals[row]) / (float)length;
}

PCK_INLINE void add_row(float* sum, const float* x, const float* addend, int64_t length) {
    int64_t i = 0;
    for (; i + VF_LANES <= length; i += VF_LANES) vf_store(sum + i, vf_load(x + i) + vf_load(addend + i));
    for (; i < length; i++) sum[i] = x[i] + addend[i];
}

PCK_INLINE void normalize_lanes(float* result, const float* x, int64_t length, const float* scale, const float* bias,
                                int64_t i, const float* means, const float* factors, int rows, int lanes) {
    vf scales = scale ? load_lanes(scale + i, lanes) : vf_splat(1.0f);
    vf biases = bias ? load_lanes(bias + i, lanes) : vf_splat(0.0f);
    PCK_UNROLL for (int row = 0; row < rows; row++) {
        vf normal = (load_lanes(x + row * length + i, lanes) - means[row]) * factors[row];
        store_lanes(result + row * length + i, vf_fma(normal, scales, biases), lanes);
    }
}

PCK_INLINE void normalize_rows(const pck_layer_norm* job, int64_t first, int rows) {
    const int64_t length = job->length;
    const float *x = (const float*)job->x + first * length, *scale = job->scale, *bias = job->bias;
    float* result = (float*)job->result + first * length;
    float means[ROW_GROUP], variances[ROW_GROUP], factors[ROW_GROUP];
    if (job->addend) {
        float* sum = job->sum + first * length;
        for (int row = 0; row < rows; row++) {
            const float* addend = job->addend + (first + row) % job->addend_rows * length;
            add_row(sum + row * length, x + row * length, addend, length);
        }
        x = sum;
    }
    row_moments(means, x, length, NULL, rows);
    row_moments(variances, x, length, means, rows);
    PCK_UNROLL for (int row = 0; row < rows; row++) {
        factors[row] = 1.0f / __builtin_sqrtf(variances[row] + (float)job->epsilon);
        if (job->mean) ((float*)job->mean)[first + row] = means[row];
        if (job->variance) ((float*)job->variance)[first + row] = variances[row];
    }
    int64_t i = 0;
    for (; i + VF_LANES <= length; i += VF_LANES) {
        normalize_lanes(result, x, length, scale, bias, i, means, factors, rows, VF_LANES);
    }
    if (i < length) normalize_lanes(result, x, length, scale, bias, i, means, factors, rows, (int)(length - i));
}

/* A row alone spends much of its time waiting for its sums and its square root, so several go together. */
void PCK_NAME(pck_layer_norm_floats)(void* argument, int64_t begin, int64_t end) {
    const pck_layer_norm* job = argument;
    for (; end - begin >= ROW_GROUP; begin += ROW_GROUP) normalize_rows(job, begin, ROW_GROUP);
    for (; begin < end; begin++) normalize_rows(job, begin, 1);
}
