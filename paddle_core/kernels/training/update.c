#include "update.h"

#include <math.h>
#include <string.h>

#include "paddle_core/value.h"

/* Where one tensor of the state is read, and where it is written. */
#define STATE(T, index) (const T*)update->old[index] + offset, (T*)fresh[index] + fresh_offset

#define DEFINE_FOR(T, SQRT)                                                                                  \
    static void sgd_##T(const pck_update* update, const T* restrict gradient, int64_t count,                 \
                        const T* restrict param, T* restrict new_param) {                                    \
        const T rate = (T)update->rate;                                                                      \
        for (int64_t k = 0; k < count; k++) new_param[k] = param[k] - rate * gradient[k];                    \
    }                                                                                                        \
    static void momentum_##T(const pck_update* update, const T* restrict gradient, int64_t count,            \
                             const T* restrict param, T* restrict new_param,                                 \
                             const T* restrict velocity, T* restrict new_velocity) {                         \
        const T rate = (T)update->rate, beta = (T)update->beta1;                                             \
        const T scale = (T)update->gradient_scale, decay = (T)update->decay;                                 \
        const int nesterov = update->rule == PCK_NESTEROV;                                                   \
        for (int64_t k = 0; k < count; k++) {                                                                \
            T slope = gradient[k] * scale + decay * param[k];                                                \
            new_velocity[k] = velocity[k] * beta + slope;                                                    \
            new_param[k] = param[k] - rate * (nesterov ? slope + new_velocity[k] * beta : new_velocity[k]);  \
        }                                                                                                    \
    }                                                                                                        \
    static void adam_##T(const pck_update* update, const T* restrict gradient, int64_t count,                \
                         const T* restrict param, T* restrict new_param, const T* restrict first,            \
                         T* restrict new_first, const T* restrict second, T* restrict new_second) {          \
        const T rate = (T)update->rate, beta1 = (T)update->beta1, beta2 = (T)update->beta2;                  \
        const T epsilon = (T)update->epsilon, decay = (T)update->decay;                                      \
        for (int64_t k = 0; k < count; k++) {                                                                \
            new_first[k] = beta1 * first[k] + (1 - beta1) * gradient[k];                                     \
            new_second[k] = beta2 * second[k] + (1 - beta2) * gradient[k] * gradient[k];                     \
            new_param[k] = param[k] * (1 - decay) - rate * (new_first[k] / (SQRT(new_second[k]) + epsilon)); \
        }                                                                                                    \
    }                                                                                                        \
    static void update_##T(const pck_update* update, int64_t offset, void* const* fresh,                     \
                           int64_t fresh_offset, const T* gradient, int64_t count) {                         \
        if (update->rule == PCK_SGD) sgd_##T(update, gradient, count, STATE(T, 0));                          \
        else if (update->rule != PCK_ADAM) momentum_##T(update, gradient, count, STATE(T, 0), STATE(T, 1));  \
        else adam_##T(update, gradient, count, STATE(T, 0), STATE(T, 1), STATE(T, 2));                       \
    }                                                                                                        \
    static void accumulate_##T(T* out, const T* x, const T* y, int64_t count) {                              \
        for (int64_t k = 0; k < count; k++) out[k] = x[k] + y[k];                                            \
    }

DEFINE_FOR(float, sqrtf)
DEFINE_FOR(double, sqrt)

void pck_update_span(const pck_update* update, int64_t offset, void* const* fresh, int64_t fresh_offset,
                     const void* gradient, int64_t count) {
    if (update->dtype == PC_FP32) update_float(update, offset, fresh, fresh_offset, gradient, count);
    else update_double(update, offset, fresh, fresh_offset, gradient, count);
}

void pck_accumulate(int dtype, void* out, const void* x, const void* y, int64_t count) {
    if (dtype == PC_FP32) accumulate_float(out, x, y, count);
    else accumulate_double(out, x, y, count);
}

static inline int digit_of(pck_row_place place, int64_t lowest, int shift) {
    return (((uint64_t)place.id - (uint64_t)lowest) >> shift) & 255;
}

/* One pass of a radix sort. It is stable, so places with one id stay in order of position. */
static void sort_by_byte(pck_row_place* sorted, const pck_row_place* places, int64_t count, int64_t lowest, int shift) {
    int64_t starts[257] = {0};
    for (int64_t k = 0; k < count; k++) starts[digit_of(places[k], lowest, shift) + 1]++;
    for (int digit = 0; digit < 256; digit++) starts[digit + 1] += starts[digit];
    for (int64_t k = 0; k < count; k++) sorted[starts[digit_of(places[k], lowest, shift)]++] = places[k];
}

int64_t pck_sort_rows(pck_row_place* places, const int64_t* ids, int64_t count) {
    int64_t distinct = 0, lowest = count ? ids[0] : 0, highest = lowest;
    for (int64_t k = 0; k < count; k++) {
        places[k] = (pck_row_place){ids[k], k};
        lowest = ids[k] < lowest ? ids[k] : lowest;
        highest = ids[k] > highest ? ids[k] : highest;
    }
    const uint64_t range = (uint64_t)highest - (uint64_t)lowest;
    for (int shift = 0; shift < 64 && range >> shift; shift += 16) {
        sort_by_byte(places + count, places, count, lowest, shift);
        sort_by_byte(places, places + count, count, lowest, shift + 8);
    }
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
