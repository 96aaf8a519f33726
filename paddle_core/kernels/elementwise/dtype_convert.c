#include "dtype_convert.h"

#include <math.h>
#include <string.h>

enum { CHUNK = 256 };

static inline uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline float from_half(uint16_t half) {
    uint32_t magnitude = (uint32_t)(half & 0x7fff) << 13, sign = (uint32_t)(half & 0x8000) << 16;
    if (magnitude >= 0x0f800000) return float_of(sign | magnitude | 0x7f800000);
    return float_of(sign | bits_of(float_of(magnitude) * 0x1p112f));
}

static inline uint16_t to_half(float value) {
    uint32_t magnitude = bits_of(value) & 0x7fffffff, sign = (bits_of(value) >> 16) & 0x8000;
    if (magnitude >= 0x47800000) return (uint16_t)(sign | (magnitude > 0x7f800000 ? 0x7e00 : 0x7c00));
    /* Adding 0.5 rounds a small value to a multiple of the least subnormal half. */
    if (magnitude < 0x38800000) return (uint16_t)(sign | (bits_of(float_of(magnitude) + 0.5f) - bits_of(0.5f)));
    return (uint16_t)(sign | (magnitude - (112u << 23) + 0xfff + ((magnitude >> 13) & 1)) >> 13);
}

static inline uint16_t to_bfloat(float value) {
    uint32_t bits = bits_of(value);
    return isnan(value) ? 0x7fff : (uint16_t)((bits + 0x7fff + ((bits >> 16) & 1)) >> 16);
}

static inline int32_t to_int32(double value) { return fabs(value) < 0x1p31 ? (int32_t)value : INT32_MIN; }
static inline int64_t to_int64(double value) { return fabs(value) < 0x1p63 ? (int64_t)value : INT64_MIN; }

static inline uint64_t to_uint64(double value) {
    return value >= 0 && value < 0x1p64 ? (uint64_t)value : (uint64_t)to_int64(value);
}

#define EACH(Target, Source, expression)         \
    for (int64_t i = 0; i < count; i++) {        \
        Source x = ((const Source*)source)[i];   \
        ((Target*)target)[i] = (Target)(expression); \
    }                                            \
    break

#define INTEGER_SOURCES(Wide)                    \
    case PC_BOOL: EACH(Wide, uint8_t, x != 0);   \
    case PC_INT8: EACH(Wide, int8_t, x);         \
    case PC_UINT8: EACH(Wide, uint8_t, x);       \
    case PC_INT16: EACH(Wide, int16_t, x);       \
    case PC_UINT16: EACH(Wide, uint16_t, x);     \
    case PC_INT32: EACH(Wide, int32_t, x);       \
    case PC_UINT32: EACH(Wide, uint32_t, x);     \
    case PC_INT64: EACH(Wide, int64_t, x);       \
    default: EACH(Wide, uint64_t, x)

#define TARGETS(Wide, as_int32, as_int64, as_uint64)              \
    case PC_FP32: EACH(float, Wide, x);                           \
    case PC_FP64: EACH(double, Wide, x);                          \
    case PC_FP16: EACH(uint16_t, Wide, to_half((float)x));        \
    case PC_BF16: EACH(uint16_t, Wide, to_bfloat((float)x));      \
    case PC_BOOL: EACH(uint8_t, Wide, x != 0);                    \
    case PC_INT8: case PC_UINT8: EACH(uint8_t, Wide, as_int32);   \
    case PC_INT16: case PC_UINT16: EACH(uint16_t, Wide, as_int32); \
    case PC_INT32: EACH(uint32_t, Wide, as_int32);                \
    case PC_UINT32: EACH(uint32_t, Wide, as_int64);               \
    case PC_INT64: EACH(int64_t, Wide, as_int64);                 \
    default: EACH(uint64_t, Wide, as_uint64)

static void widen_to_real(void* target, const void* source, int dtype, int64_t count) {
    switch (dtype) {
    case PC_FP32: EACH(double, float, x);
    case PC_FP16: EACH(double, uint16_t, from_half(x));
    case PC_BF16: EACH(double, uint16_t, float_of((uint32_t)x << 16));
    INTEGER_SOURCES(double);
    }
}

static void widen_to_integer(void* target, const void* source, int dtype, int64_t count) {
    switch (dtype) { INTEGER_SOURCES(int64_t); }
}

static void narrow_real(void* target, int dtype, const void* source, int64_t count) {
    switch (dtype) { TARGETS(double, to_int32(x), to_int64(x), to_uint64(x)); }
}

static void narrow_integer(void* target, int dtype, const void* source, int64_t count) {
    switch (dtype) { TARGETS(int64_t, x, x, x); }
}

/* Exactly one of the dtypes is complex, and `count` is at most CHUNK. */
static void convert_parts(void* target, int target_dtype, const void* source, int source_dtype, int64_t count) {
    double parts[2 * CHUNK];
    if (pck_is_complex(source_dtype)) {
        pck_convert(parts, PC_COMPLEX128, source, source_dtype, count);
        for (int64_t i = 0; i < count; i++) {
            parts[i] = target_dtype == PC_BOOL ? parts[2 * i] != 0 || parts[2 * i + 1] != 0 : parts[2 * i];
        }
        pck_convert(target, target_dtype, parts, PC_FP64, count);
    } else {
        pck_convert(parts, PC_FP64, source, source_dtype, count);
        for (int64_t i = count - 1; i >= 0; i--) parts[2 * i] = parts[i], parts[2 * i + 1] = 0;
        pck_convert(target, target_dtype, parts, PC_COMPLEX128, count);
    }
}

void pck_convert(void* target, int target_dtype, const void* source, int source_dtype, int64_t count) {
    if (count == 0) return;
    if (target_dtype == source_dtype) {
        memmove(target, source, (size_t)count * pc_dtype_size(source_dtype));
    } else if (pck_is_complex(source_dtype) && pck_is_complex(target_dtype)) {
        pck_convert(target, pck_part_dtype(target_dtype), source, pck_part_dtype(source_dtype), 2 * count);
    } else if (pck_is_complex(source_dtype) || pck_is_complex(target_dtype)) {
        for (int64_t done = 0; done < count; done += CHUNK) {
            convert_parts((char*)target + done * pc_dtype_size(target_dtype), target_dtype,
                          (const char*)source + done * pc_dtype_size(source_dtype), source_dtype,
                          count - done < CHUNK ? count - done : CHUNK);
        }
    } else if (source_dtype == PC_FP64) {
        narrow_real(target, target_dtype, source, count);
    } else if (source_dtype == PC_INT64) {
        narrow_integer(target, target_dtype, source, count);
    } else if (target_dtype == PC_FP64) {
        widen_to_real(target, source, source_dtype, count);
    } else if (target_dtype == PC_INT64 && !pck_is_real(source_dtype)) {
        widen_to_integer(target, source, source_dtype, count);
    } else {
        union { double real[CHUNK]; int64_t integer[CHUNK]; } wide;
        int wide_dtype = pck_is_real(source_dtype) || pck_is_real(target_dtype) ? PC_FP64 : PC_INT64;
        size_t source_size = pc_dtype_size(source_dtype), target_size = pc_dtype_size(target_dtype);
        for (int64_t done = 0; done < count; done += CHUNK) {
            int64_t length = count - done < CHUNK ? count - done : CHUNK;
            pck_convert(&wide, wide_dtype, (const char*)source + done * source_size, source_dtype, length);
            pck_convert((char*)target + done * target_size, target_dtype, &wide, wide_dtype, length);
        }
    }
}
