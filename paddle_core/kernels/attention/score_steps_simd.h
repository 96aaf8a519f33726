/* Applies masks, biases and factors to part of one head's scores, and bounds what they would make of it. */
#ifndef PADDLE_CORE_KERNELS_SCORE_STEPS_SIMD_H
#define PADDLE_CORE_KERNELS_SCORE_STEPS_SIMD_H

#include "matrices_simd.h"

/* A step, for one head. */
typedef struct head_step {
    int operation, region;
    int64_t diagonal;
    matrix operand;
    const uint8_t* condition;
    int64_t condition_strides[2];
} head_step;

typedef struct window {
    int64_t query, queries, key, keys;
} window;

typedef enum coverage { COVERS_NONE, COVERS_SOME, COVERS_ALL } coverage;

PCK_INLINE void find_head_steps(head_step* found, const pck_attention* attention, int64_t head) {
    for (int index = 0; index < attention->step_count; index++) {
        const pck_score_step* step = &attention->steps[index];
        matrix operand = matrix_of(&step->operand, head);
        found[index] = (head_step){step->operation, step->region, step->diagonal, operand, NULL, {0}};
        if (step->region == PCK_WHERE_TRUE || step->region == PCK_WHERE_FALSE) {
            const pck_stack* condition = &step->condition;
            found[index].condition = (const uint8_t*)pck_stack_matrix(condition, head);
            found[index].condition_strides[0] = condition->axes[condition->rank - 2].stride;
            found[index].condition_strides[1] = condition->axes[condition->rank - 1].stride;
        }
    }
}

PCK_INLINE const uint8_t* condition_at(const head_step* step, int64_t query, int64_t key) {
    return step->condition + query * step->condition_strides[0] + key * step->condition_strides[1];
}

static coverage find_coverage(const head_step* step, window part) {
    if (step->region == PCK_EVERYWHERE) return COVERS_ALL;
    if (step->region == PCK_FROM_DIAGONAL) {
        if (part.key - (part.query + part.queries - 1) >= step->diagonal) return COVERS_ALL;
        return part.key + part.keys - 1 - part.query >= step->diagonal ? COVERS_SOME : COVERS_NONE;
    }
    int64_t queries = step->condition_strides[0] ? part.queries : 1, stride = step->condition_strides[1];
    uint8_t least = UINT8_MAX, most = 0;
    for (int64_t query = 0; query < queries && (least || !most); query++) {
        const uint8_t* line = condition_at(step, part.query + query, part.key);
        for (int64_t key = 0; key < (stride ? part.keys : 1); key++) {
            least = line[key * stride] < least ? line[key * stride] : least;
            most |= line[key * stride];
        }
    }
    if (most && !least) return COVERS_SOME;
    return (most != 0) == (step->region == PCK_WHERE_TRUE) ? COVERS_ALL : COVERS_NONE;
}

/* Sets marks[query, key] to all ones within the step's region, and to 0 elsewhere. */
static void mark_region(int32_t* restrict marks, const head_step* step, window part) {
    int32_t if_false = step->region == PCK_WHERE_FALSE ? -1 : 0;
    for (int64_t query = part.query; query < part.query + part.queries; query++, marks += part.keys) {
        if (step->region == PCK_FROM_DIAGONAL) {
            int64_t first = step->diagonal + query - part.key, outside = first < 0 ? 0 : pck_min(first, part.keys);
            memset(marks, 0, (size_t)outside * sizeof(int32_t));
            memset(marks + outside, -1, (size_t)(part.keys - outside) * sizeof(int32_t));
        } else {
            const uint8_t* line = condition_at(step, query, part.key);
            int64_t stride = step->condition_strides[1];
            for (int64_t key = 0; key < part.keys; key++) marks[key] = line[key * stride] ? ~if_false : if_false;
        }
    }
}

PCK_INLINE vf operate(int operation, vf score, vf operand) {
    switch (operation) {
    case PCK_SCORE_ADD: return score + operand;
    case PCK_SCORE_SUBTRACT: return score - operand;
    case PCK_SCORE_MULTIPLY: return score * operand;
    case PCK_SCORE_DIVIDE: return score / operand;
    default: return operand;
    }
}

/* The operand's rows are whole vectors, or one number each. `marks` may be NULL, and has the scores' pitch. */
PCK_INLINE void operate_on_tile(int operation, float* scores, int64_t pitch, int64_t rows, int64_t columns,
                                matrix operand, const float* marks) {
    for (int64_t row = 0; row < rows; row++) {
        const float* line = from(operand, row, 0).data;
        for (int64_t column = 0, i = row * pitch; column < columns; column += VF_LANES, i += VF_LANES) {
            vf score = vf_load(scores + i);
            vf result = operate(operation, score, operand.column_stride ? vf_load(line + column) : vf_splat(*line));
            vf_store(scores + i, marks ? vf_select((vi)vf_load(marks + i), result, score) : result);
        }
    }
}

/* The worker's scores are [key, query] with this pitch or, if it is 0, one query's. */
static void apply_step(const head_step* step, pck_attention_worker* worker, window part, int64_t pitch) {
    coverage covered = find_coverage(step, part);
    if (covered == COVERS_NONE) return;
    int64_t rows = pitch ? part.keys : 1, columns = pitch ? part.queries : part.keys;
    matrix operand = from(step->operand, part.query, part.key);
    if (pitch) operand = transposed(operand);
    if (operand.column_stride != 0) {
        fill_tile(worker->operand, pitch, operand, operand.row_stride ? rows : 1, columns);
        operand = (matrix){worker->operand, operand.row_stride ? pitch : 0, 1};
    }
    float* marks = NULL;
    if (covered == COVERS_SOME) {
        matrix turned = {(float*)worker->turned, part.keys, 1};
        mark_region(worker->turned, step, part);
        marks = (float*)worker->region;
        fill_tile(marks, pitch, pitch ? transposed(turned) : turned, rows, columns);
    }
    if (step->operation == PCK_SCORE_ADD && marks == NULL) {
        operate_on_tile(PCK_SCORE_ADD, worker->scores, pitch, rows, columns, operand, NULL);
    } else {
        operate_on_tile(step->operation, worker->scores, pitch, rows, columns, operand, marks);
    }
}

/* Both of these give NaN if they meet one. */
PCK_INLINE float greater(float a, float b) { return a > b || a != a ? a : b; }

/* The largest element if `sign` is 1, and the smallest if it is -1. */
PCK_INLINE float extreme_of(matrix source, int64_t rows, int64_t columns, float sign) {
    float largest = sign * source.data[0];
    if (source.row_stride == 0) rows = 1;
    if (source.column_stride == 0) columns = 1;
    int64_t whole = source.column_stride == 1 ? columns / VF_LANES * VF_LANES : 0;
    vf largests = vf_splat(largest);
    vi unordered = {0};
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t i = 0; i < whole; i += VF_LANES) {
            vf some = sign * vf_load(from(source, row, i).data);
            largests = vf_max(largests, some);
            unordered |= some != some;
        }
        for (int64_t i = whole; i < columns; i++) largest = greater(largest, sign * *from(source, row, i).data);
    }
    for (int lane = 0; lane < (whole ? VF_LANES : 0); lane++) {
        largest = greater(largest, unordered[lane] ? __builtin_nanf("") : largests[lane]);
    }
    return sign * largest;
}

/* A bound on the scores of `part` after a step, given one before it. NaN if there is none, or a score may be NaN. */
PCK_INLINE float bound_after(const head_step* step, window part, float bound) {
    coverage covered = find_coverage(step, part);
    if (covered == COVERS_NONE) return bound;
    float sign = step->operation == PCK_SCORE_SUBTRACT ? -1 : 1;
    float operand = extreme_of(from(step->operand, part.query, part.key), part.queries, part.keys, sign);
    if (step->operation == PCK_SCORE_MULTIPLY || step->operation == PCK_SCORE_DIVIDE) {
        int is_one_number = step->operand.row_stride == 0 && step->operand.column_stride == 0;
        if (!(is_one_number && operand > 0 && operand < __builtin_inff())) return __builtin_nanf("");
    }
    float after = operate(step->operation, vf_splat(bound), vf_splat(operand))[0];
    return covered == COVERS_ALL ? after : greater(bound, after);
}

#endif
