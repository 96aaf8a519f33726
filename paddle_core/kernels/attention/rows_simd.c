/* Attention for a query at a time, as when a decoder adds one token. The lanes run along the keys' and values' rows, or
 * along their columns, whichever are whole in memory. */
#include "paddle_core/kernels/normalization/softmax_simd.h"
#include "score_steps_simd.h"

enum { GROUP = 4 }; /* rows at a time */

PCK_INLINE void dot_rows(float* dots, const float* vector, matrix rows, int64_t length, int count) {
    vf sums[GROUP] = {{0}};
    int64_t i = 0;
    for (; i + VF_LANES <= length; i += VF_LANES) {
        for (int row = 0; row < count; row++) {
            sums[row] = vf_fma(vf_load(vector + i), vf_load(rows.data + row * rows.row_stride + i), sums[row]);
        }
    }
    for (int row = 0; row < count; row++) {
        if (i < length) {
            vf rest = vf_load_first(rows.data + row * rows.row_stride + i, (int)(length - i));
            sums[row] = vf_fma(vf_load(vector + i), rest, sums[row]);
        }
        dots[row] = vf_sum(sums[row]);
    }
}

PCK_INLINE void add_rows(float* sums, const float* weights, matrix rows, int64_t length, int count) {
    vf factors[GROUP];
    for (int row = 0; row < count; row++) factors[row] = vf_splat(weights[row]);
    for (int64_t i = 0; i < length; i += VF_LANES) {
        vf sum = {0};
        for (int row = 0; row < count; row++) {
            const float* some = rows.data + row * rows.row_stride + i;
            vf value = length - i >= VF_LANES ? vf_load(some) : vf_load_first(some, (int)(length - i));
            sum = vf_fma(factors[row], value, sum);
        }
        vf_store(sums + i, vf_load(sums + i) + sum);
    }
}

/* result = vector by. Both are padded to whole vectors, and `vector` with 0. */
PCK_INLINE void multiply(float* result, const float* vector, matrix by, int64_t rows, int64_t columns) {
    int64_t i = 0;
    if (by.column_stride == 1 && (by.row_stride != 1 || columns > rows)) {
        for (int64_t column = 0; column < columns; column += VF_LANES) vf_store(result + column, (vf){0});
        for (; i + GROUP <= rows; i += GROUP) add_rows(result, vector + i, from(by, i, 0), columns, GROUP);
        for (; i < rows; i++) add_rows(result, vector + i, from(by, i, 0), columns, 1);
    } else {
        vf_store(result + (columns - 1) / VF_LANES * VF_LANES, (vf){0});
        for (; i + GROUP <= columns; i += GROUP) dot_rows(result + i, vector, transposed(from(by, 0, i)), rows, GROUP);
        for (; i < columns; i++) dot_rows(result + i, vector, transposed(from(by, 0, i)), rows, 1);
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
    int64_t depth = sizes->depth, width = sizes->width;
    float *scores = worker->scores, *scaled = worker->queries, *sums = worker->sums;
    head_step steps[PCK_MOST_SCORE_STEPS];
    find_head_steps(steps, attention, head);
    for (int64_t query = begin; query < end; query++) {
        fill_tile(scaled, 0, from(queries, query, 0), 1, depth);
        scale_row(scaled, depth, attention->query_factor);
        multiply(scores, scaled, transposed(keys), depth, sizes->keys);
        for (int index = 0; index < attention->step_count; index++) {
            apply_step(&steps[index], worker, (window){query, 1, 0, sizes->keys}, 0);
        }
        float total = weigh(scores, sizes->keys);
        multiply(sums, scores, values, sizes->keys, width);
        scale_row(sums, width, attention->result_factor / total);
        copy_matrix(from(result, query, 0), (matrix){sums, 0, 1}, 1, width);
    }
}
