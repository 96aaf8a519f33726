#include "update.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "paddle_core/value.h"

#define DEFINE_FOR(T, SQRT)                                                                                  \
    static void update_##T(const pck_update* update, int64_t offset, const T* restrict gradient,             \
                           int64_t count) {                                                                  \
        const T rate = (T)update->rate, beta1 = (T)update->beta1, beta2 = (T)update->beta2;                  \
        const T epsilon = (T)update->epsilon, scale = (T)update->gradient_scale, decay = (T)update->decay;   \
        T* restrict param = (T*)update->param + offset;                                                      \
        if (update->rule == PCK_SGD) {                                                                       \
            for (int64_t k = 0; k < count; k++) param[k] -= rate * gradient[k];                              \
            return;                                                                                          \
        }                                                                                                    \
        T* restrict first = (T*)update->first + offset;                                                      \
        if (update->rule == PCK_ADAM) {                                                                      \
            T* restrict second = (T*)update->second + offset;                                                \
            for (int64_t k = 0; k < count; k++) {                                                            \
                first[k] = beta1 * first[k] + (1 - beta1) * gradient[k];                                     \
                second[k] = beta2 * second[k] + (1 - beta2) * gradient[k] * gradient[k];                     \
                param[k] = param[k] * (1 - decay) - rate * (first[k] / (SQRT(second[k]) + epsilon));         \
            }                                                                                                \
            return;                                                                                          \
        }                                                                                                    \
        const int nesterov = update->rule == PCK_NESTEROV;                                                   \
        for (int64_t k = 0; k < count; k++) {                                                                \
            T slope = gradient[k] * scale + decay * param[k];                                                \
            first[k] = first[k] * beta1 + slope;                                                             \
            param[k] -= rate * (nesterov ? slope + first[k] * beta1 : first[k]);                             \
        }                                                                                                    \
    }                                                                                                        \
    static void accumulate_##T(T* out, const T* x, const T* y, int64_t count) {                              \
        for (int64_t k = 0; k < count; k++) out[k] = x[k] + y[k];                                            \
    }

DEFINE_FOR(float, sqrtf)
DEFINE_FOR(double, sqrt)

void pck_update_span(const pck_update* update, int64_t offset, const void* gradient, int64_t count) {
    if (update->dtype == PC_FP32) update_float(update, offset, gradient, count);
    else update_double(update, offset, gradient, count);
}

void pck_accumulate(int dtype, void* out, const void* x, const void* y, int64_t count) {
    if (dtype == PC_FP32) accumulate_float(out, x, y, count);
    else accumulate_double(out, x, y, count);
}

static int compare_places(const void* left, const void* right) {
    const pck_row_place *a = left, *b = right;
    if (a->id != b->id) return a->id < b->id ? -1 : 1;
    return a->position < b->position ? -1 : a->position > b->position;
}

int64_t pck_sort_rows(pck_row_place* places, const int64_t* ids, int64_t count) {
    int64_t distinct = 0;
    for (int64_t k = 0; k < count; k++) places[k] = (pck_row_place){ids[k], k};
    qsort(places, (size_t)count, sizeof *places, compare_places);
    for (int64_t k = 0; k < count; k++) distinct += k == 0 || places[k].id != places[k - 1].id;
    return distinct;
}

void pck_merge_rows(int dtype, int64_t* merged_ids, void* merged, const pck_row_place* places, const void* rows,
                    int64_t count, int64_t width) {
    const size_t row_bytes = (size_t)width * pc_dtype_size(dtype);
    char* target = NULL;
    for (int64_t k = 0, distinct = 0; k < count; k++) {
        const char* row = (const char*)rows + (size_t)places[k].position * row_bytes;
        if (k > 0 && places[k].id == places[k - 1].id) {
            pck_accumulate(dtype, target, target, row, width);
        } else {
            target = (char*)merged + (size_t)distinct * row_bytes;
            merged_ids[distinct++] = places[k].id;
            memcpy(target, row, row_bytes);
        }
    }
}
