#include "constants.h"

#include <math.h>

#include "paddle_core/value.h"

/* Rounds to the nearest 16-bit float that has `fraction_bits`: 10 for float16, 7 for bfloat16. */
static uint16_t to_short_float(double value, int fraction_bits) {
    int bias = (1 << (14 - fraction_bits)) - 1, exponent;
    int sign = signbit(value) ? 0x8000 : 0, infinity = (2 * bias + 1) << fraction_bits;
    if (isnan(value)) return 0x7FFF;
    if (isinf(value)) return (uint16_t)(sign | infinity);
    frexp(value, &exponent);
    exponent = value == 0 || exponent - 1 < 1 - bias ? 1 - bias : exponent - 1;
    /* The leading 1, and any carry from rounding, add themselves to the exponent field. */
    int bits = ((exponent + bias - 1) << fraction_bits) + (int)rint(ldexp(fabs(value), fraction_bits - exponent));
    return (uint16_t)(sign | (bits < infinity ? bits : infinity));
}

#define STORE(T, value)                                                  \
    for (int64_t k = 0; k < count; k++) ((T*)target)[k] = (T)(value);    \
    break

int pck_store_numbers(void* target, int dtype, const int64_t* ints, const double* floats, int64_t count) {
    switch (dtype) {
    case PC_BOOL: STORE(uint8_t, floats[k] != 0);
    case PC_INT8: case PC_UINT8: STORE(uint8_t, ints[k]);
    case PC_INT16: case PC_UINT16: STORE(uint16_t, ints[k]);
    case PC_INT32: case PC_UINT32: STORE(uint32_t, ints[k]);
    case PC_INT64: case PC_UINT64: case PC_SIZE_T: STORE(int64_t, ints[k]);
    case PC_FP16: STORE(uint16_t, to_short_float(floats[k], 10));
    case PC_BF16: STORE(uint16_t, to_short_float(floats[k], 7));
    case PC_FP32: STORE(float, floats[k]);
    case PC_FP64: STORE(double, floats[k]);
    case PC_COMPLEX64: STORE(float _Complex, floats[k]);
    case PC_COMPLEX128: STORE(double _Complex, floats[k]);
    default: return 0;
    }
    return 1;
}

void pck_store_imaginary(void* target, int dtype, const double* parts, int64_t count) {
    for (int64_t k = 0; k < count; k++) {
        if (dtype == PC_COMPLEX64) ((float*)target)[2 * k + 1] = (float)parts[k];
        if (dtype == PC_COMPLEX128) ((double*)target)[2 * k + 1] = parts[k];
    }
}

#define STORE_RANGE(T, Wide) STORE(T, (Wide) * (const T*)start + (Wide)k * (Wide) * (const T*)step)

void pck_store_range(void* target, int dtype, const void* start, const void* step, int64_t count) {
    switch (dtype) {
    case PC_FP32: STORE_RANGE(float, double);
    case PC_FP64: STORE_RANGE(double, double);
    case PC_INT32: STORE_RANGE(int32_t, uint64_t);
    case PC_INT64: STORE_RANGE(int64_t, uint64_t);
    }
}

static int64_t integer_steps(int64_t start, int64_t end, int64_t step, int inclusive) {
    if (step == 0) return -1;
    if (start == end) return inclusive;
    if (step > 0 ? end < start : end > start) return 0;
    uint64_t span = step > 0 ? (uint64_t)end - (uint64_t)start : (uint64_t)start - (uint64_t)end;
    uint64_t later_steps = (span - !inclusive) / (step > 0 ? (uint64_t)step : -(uint64_t)step);
    return later_steps >= INT64_MAX ? INT64_MAX : (int64_t)later_steps + 1;
}

static int64_t real_steps(double quotient, int inclusive) {
    if (!isfinite(quotient)) return -1;
    double steps = inclusive ? floor(quotient) : ceil(quotient);
    return steps <= 0 ? 0 : steps >= 0x1p63 ? INT64_MAX : (int64_t)steps;
}

/* In the tensor's own precision, as in Paddle: that decides whether `end` is reached. */
#define REAL_STEPS(T) real_steps((*(const T*)end - *(const T*)start) / *(const T*)step + (T)inclusive, inclusive)
#define INTEGER_STEPS(T) integer_steps(*(const T*)start, *(const T*)end, *(const T*)step, inclusive)

int64_t pck_range_length(int dtype, const void* start, const void* end, const void* step, int inclusive) {
    switch (dtype) {
    case PC_FP32: return REAL_STEPS(float);
    case PC_FP64: return REAL_STEPS(double);
    case PC_INT32: return INTEGER_STEPS(int32_t);
    case PC_INT64: return INTEGER_STEPS(int64_t);
    default: return -1;
    }
}
