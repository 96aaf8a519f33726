/* Attention for a query at a time, as when a decoder adds one token. The lanes run along the keys' and values' rows. */
#include "paddle_core/kernels/normalization/softmax_simd.h"
#include "score_steps_simd.h"

enum { GROUP = 4 }; /* keys at a time */

/* `query` is padded to whole vectors with 0. */
PCK_INLINE void score_keys(float* scores, const float* query, matrix keys, int64_t depth, int count) {
    vf sums[GROUP] = {{0}};
    int64_t i = 0;
    for (; i + VF_LANES <= depth; i += VF_LANES) {
        for (int key = 0; key < count; key++) {
            sums[key] = vf_fma(vf_load(query + i), vf_load(keys.data + key * keys.row_stride + i), sums[key]);
        }
    }
    for (int key = 0; key < count; key++) {
        if (i < depth) {
            vf rest = vf_load_first(keys.data + key * keys.row_stride + i, (int)(depth - i));
            sums[key] = vf_fma(vf_load(query + i), rest, sums[key]);
        }
        scores[key] = vf_sum(sums[key]);
    }
}

PCK_INLINE void add_values(float* sums, const float* weights, matrix values, int64_t width, int count) {
    vf factors[GROUP];
    for (int key = 0; key < count; key++) factors[key] = vf_splat(weights[key]);
    for (int64_t i = 0; i < width; i += VF_LANES) {
        vf sum = {0};
        for (int key = 0; key < count; key++) {
            const float* some = values.data + key * values.row_stride + i;
            vf value = width - i >= VF_LANES ? vf_load(some) : vf_load_first(some, (int)(width - i));
            sum = vf_fma(factors[key], value, sum);
        }
        vf_store(sums + i, vf_load(sums + i) + sum);
    }
}

/* Turns scores into weights, and returns their total. */
static float weigh(float* scores, int64_t keys) {
    for (int64_t spare = keys; spare % VF_LANES; spare++) scores[spare] = -__builtin_inff();
    vf tops = vf_load(scores);
    for (int64_t key = VF_LANES; key < keys; key += VF_LANES) tops = vf_max(tops, vf_load(scores + key));
    float largest = tops[0];
    for (int lane = 1; lane < VF_LANES; lane++) largest = greater(largest, tops[lane]);
    return vf_sum(vf_weigh(scores, scores, VF_LANES, pck_ceil_div(keys, VF_LANES), vf_splat(largest)));
}

PCK_INLINE void scale_row(float* row, int64_t length, float factor) {
    for (int64_t i = 0; i < length; i += VF_LANES) vf_store(row + i, vf_load(row + i) * factor);
}

void PCK_NAME(pck_attend_by_rows)(const pck_attention* attention, const pck_attention_sizes* sizes,
                                  pck_attention_worker* worker, int64_t head, int64_t begin, int64_t end) {
    matrix queries = matrix_of(&attention->queries, head), keys = matrix_of(&attention->keys, head);
    matrix values = matrix_of(&attention->values, head), result = matrix_of(&attention->result, head);
    int64_t depth = sizes->depth, width = sizes->width, grouped = sizes->keys / GROUP * GROUP, key;
    float *scores = worker->scores, *scaled = worker->queries, *sums = worker->sums;
    head_step steps[PCK_MOST_SCORE_STEPS];
    find_head_steps(steps, attention, head);
    for (int64_t query = begin; query < end; query++) {
        fill_tile(scaled, 0, from(queries, query, 0), 1, depth);
        scale_row(scaled, depth, attention->query_factor);
        vf_store(scores + (sizes->keys - 1) / VF_LANES * VF_LANES, (vf){0});
        for (key = 0; key < grouped; key += GROUP) score_keys(scores + key, scaled, from(keys, key, 0), depth, GROUP);
        for (; key < sizes->keys; key++) score_keys(scores + key, scaled, from(keys, key, 0), depth, 1);

        for (int index = 0; index < attention->step_count; index++) {
            apply_step(&steps[index], worker, (window){query, 1, 0, sizes->keys}, 0);
        }
        float total = weigh(scores, sizes->keys);

        for (int64_t i = 0; i < width; i += VF_LANES) vf_store(sums + i, (vf){0});
        for (key = 0; key < grouped; key += GROUP) add_values(sums, scores + key, from(values, key, 0), width, GROUP);
        for (; key < sizes->keys; key++) add_values(sums, scores + key, from(values, key, 0), width, 1);
        scale_row(sums, width, attention->result_factor / total);
        copy_matrix(from(result, query, 0), (matrix){sums, 0, 1}, 1, width);
    }
}
