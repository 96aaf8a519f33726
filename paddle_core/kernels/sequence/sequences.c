#include "sequences.h"

#include <math.h>
#include <string.h>

#include "paddle_core/kernels/reals.h"

#define DEFINE_ROW_REDUCTIONS(T)                                                                                  \
    static void sum_rows_##T(T* restrict target, const T* rows, int64_t count, int64_t width, T divisor) {        \
        memcpy(target, rows, (size_t)width * sizeof(T));                                                          \
        for (int64_t row = 1; row < count; row++) {                                                               \
            for (int64_t k = 0; k < width; k++) target[k] += rows[row * width + k];                               \
        }                                                                                                         \
        for (int64_t k = 0; divisor != 1 && k < width; k++) target[k] /= divisor;                                 \
    }                                                                                                             \
                                                                                                                  \
    static void max_rows_##T(T* restrict target, int32_t* positions, const T* rows, int64_t count, int64_t width, \
                             int64_t first_row) {                                                                 \
        memcpy(target, rows, (size_t)width * sizeof(T));                                                          \
        for (int64_t k = 0; positions && k < width; k++) positions[k] = (int32_t)first_row;                       \
        for (int64_t row = 1; row < count; row++) {                                                               \
            const T* values = rows + row * width;                                                                 \
            for (int64_t k = 0; positions && k < width; k++) {                                                    \
                if (values[k] > target[k]) positions[k] = (int32_t)(first_row + row);                             \
            }                                                                                                     \
            for (int64_t k = 0; k < width; k++) target[k] = values[k] > target[k] ? values[k] : target[k];        \
        }                                                                                                         \
    }

/* The loop over next tags is innermost and has no branch, so that the compiler vectorises it. */
#define DEFINE_BEST_PATH(T)                                                                                \
    static void relax_##T(T* restrict best, int32_t* restrict origins, const T* restrict moves, T score,   \
                          int32_t origin, int64_t tags) {                                                  \
        for (int64_t tag = 0; tag < tags; tag++) {                                                         \
            T offered = score + moves[tag], held = best[tag];                                              \
            origins[tag] += (origin - origins[tag]) & -(int32_t)(offered > held);                          \
            best[tag] = offered > held ? offered : held;                                                   \
        }                                                                                                  \
    }                                                                                                      \
                                                                                                           \
    static double best_path_##T(const pck_chain* chain, int64_t* path, const T* emissions, int64_t length) { \
        const int64_t tags = chain->tags;                                                                  \
        const T *starts = chain->transitions, *stops = starts + tags, *moves = stops + tags;               \
        T *scores = chain->scores, *best = scores + tags;                                                  \
        for (int64_t tag = 0; tag < tags; tag++) scores[tag] = starts[tag] + emissions[tag];               \
        for (int64_t step = 1; step < length; step++) {                                                    \
            int32_t* origins = chain->origins + step * tags;                                               \
            memset(origins, 0, (size_t)tags * sizeof *origins);                                            \
            for (int64_t tag = 0; tag < tags; tag++) best[tag] = scores[0] + moves[tag];                   \
            for (int32_t origin = 1; origin < tags; origin++) {                                            \
                relax_##T(best, origins, moves + origin * tags, scores[origin], origin, tags);             \
            }                                                                                              \
            for (int64_t tag = 0; tag < tags; tag++) scores[tag] = best[tag] + emissions[step * tags + tag]; \
        }                                                                                                  \
        int64_t last = 0;                                                                                  \
        for (int64_t tag = 1; tag < tags; tag++) {                                                         \
            if (scores[tag] + stops[tag] > scores[last] + stops[last]) last = tag;                         \
        }                                                                                                  \
        path[length - 1] = last;                                                                           \
        for (int64_t step = length - 1; step > 0; step--) {                                                \
            path[step - 1] = chain->origins[step * tags + path[step]];                                     \
        }                                                                                                  \
        return scores[last] + stops[last];                                                                 \
    }

DEFINE_ROW_REDUCTIONS(float)
DEFINE_ROW_REDUCTIONS(double)
DEFINE_BEST_PATH(float)
DEFINE_BEST_PATH(double)

void pck_sum_rows(int dtype, void* target, const void* rows, int64_t count, int64_t width, double divisor) {
    if (dtype == PC_FP32) {
        sum_rows_float(target, rows, count, width, (float)divisor);
    } else {
        sum_rows_double(target, rows, count, width, divisor);
    }
}

void pck_max_rows(int dtype, void* target, int32_t* positions, const void* rows, int64_t count, int64_t width,
                  int64_t first_row) {
    if (dtype == PC_FP32) {
        max_rows_float(target, positions, rows, count, width, first_row);
    } else {
        max_rows_double(target, positions, rows, count, width, first_row);
    }
}

void pck_softmax_span(int dtype, void* target, const void* source, int64_t begin, int64_t end) {
    double largest = -INFINITY, sum = 0;
    for (int64_t k = begin; k < end; k++) {
        if (pck_read_real(dtype, source, k) > largest) largest = pck_read_real(dtype, source, k);
    }
    for (int64_t k = begin; k < end; k++) {
        double shifted = pck_read_real(dtype, source, k) - largest;
        double power = dtype == PC_FP32 ? expf((float)shifted) : exp(shifted);
        pck_write_real(dtype, target, k, power);
        sum += power;
    }
    for (int64_t k = begin; k < end; k++) pck_write_real(dtype, target, k, pck_read_real(dtype, target, k) / sum);
}

double pck_best_path(const pck_chain* chain, int64_t* path, const void* emissions, int64_t length) {
    return chain->dtype == PC_FP32 ? best_path_float(chain, path, emissions, length)
                                   : best_path_double(chain, path, emissions, length);
}
