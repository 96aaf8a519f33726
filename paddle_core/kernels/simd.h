/* One vector type for every instruction set.
 *
 * A file named *_simd.c is compiled once for each instruction set, with that set's flags and
 * PCK_ISA defined as its name. It includes this header and names what it exports with PCK_NAME.
 * Plain C picks among the copies with PCK_DECLARE and PCK_PICK from dispatch.h.
 *
 * Nothing here reads or writes outside the elements it is asked for. The compiler never fuses
 * a * b + c by itself (-ffp-contract=off): call vf_fma. */
#ifndef PADDLE_CORE_KERNELS_SIMD_H
#define PADDLE_CORE_KERNELS_SIMD_H

#include <stdint.h>
#include <string.h>

#include "dispatch.h"

#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__ARM_NEON)
#include <arm_neon.h>
#endif

#define PCK_JOIN_(name, isa) name##_##isa
#define PCK_JOIN(name, isa) PCK_JOIN_(name, isa)
#define PCK_NAME(name) PCK_JOIN(name, PCK_ISA)
#define PCK_INLINE static inline __attribute__((always_inline))

/* Before a loop over a register tile, which is only kept in registers once the loop is gone. */
#if VF_LANES == 16 && !defined(__AVX512F__) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define PCK_UNROLL /* such builds are for testing, and compile much faster without */
#elif defined(__clang__) /* it would obey a count, even before inlining has shown the loop to be shorter */
#define PCK_UNROLL _Pragma("clang loop unroll(full)")
#else
#define PCK_UNROLL _Pragma("GCC unroll 32")
#endif

/* The build defines VF_LANES (4, 8 or 16) and VF_REGISTERS (16 or 32). */
typedef float vf __attribute__((vector_size(VF_LANES * 4)));
typedef int32_t vi __attribute__((vector_size(VF_LANES * 4))); /* also what comparing two vf gives */
typedef float vf_unaligned __attribute__((vector_size(VF_LANES * 4), aligned(4), may_alias));

#if VF_LANES == 16 && defined(__AVX512F__)
#define VF_NATIVE_512 1
#elif VF_LANES == 8 && defined(__AVX2__)
#define VF_NATIVE_256 1
#elif VF_LANES == 16 && defined(__AVX2__)
/* The development build's stand-in for AVX-512. Left alone, the compiler would go lane by lane. */
#define VF_TWO_HALVES 1
typedef union vf_halves {
    vf whole;
    __m256 half[2];
} vf_halves;
#define VF_HALF(value, index) ((vf_halves){.whole = (value)}.half[index])
#define VF_JOIN(low, high) ((vf_halves){.half = {low, high}}.whole)
#endif

/* Stops the compiler from loading a vector again for each instruction that uses it. */
#if VF_NATIVE_512 || VF_NATIVE_256
#define PCK_KEEP_IN_REGISTER(value) __asm__("" : "+v"(value))
#else
#define PCK_KEEP_IN_REGISTER(value) (void)0
#endif

PCK_INLINE vf vf_splat(float value) { return value - (vf){0}; }
PCK_INLINE vf vf_load(const float* source) { return *(const vf_unaligned*)source; }
PCK_INLINE void vf_store(float* target, vf value) { *(vf_unaligned*)target = value; }
PCK_INLINE vf vf_select(vi mask, vf yes, vf no) { return (vf)((mask & (vi)yes) | (~mask & (vi)no)); }

#if VF_NATIVE_256
PCK_INLINE __m256i vf_first_lanes(int count) { return (__m256i)((vi){0, 1, 2, 3, 4, 5, 6, 7} < count); }
#endif

/* The first `count` lanes, from 0 to VF_LANES; the others load as 0. */
PCK_INLINE vf vf_load_first(const float* source, int count) {
#if VF_NATIVE_512
    return _mm512_maskz_loadu_ps((__mmask16)((1u << count) - 1), source);
#elif VF_NATIVE_256
    return _mm256_maskload_ps(source, vf_first_lanes(count));
#else
    vf value = {0};
    memcpy(&value, source, (size_t)count * sizeof(float));
    return value;
#endif
}

PCK_INLINE void vf_store_first(float* target, vf value, int count) {
#if VF_NATIVE_512
    _mm512_mask_storeu_ps(target, (__mmask16)((1u << count) - 1), value);
#elif VF_NATIVE_256
    /* AVX2's masked store is slow on AMD. */
    if (count == 8) {
        vf_store(target, value);
        return;
    }
    __m128 rest = _mm256_castps256_ps128(value);
    if (count & 4) {
        _mm_storeu_ps(target, rest);
        rest = _mm256_extractf128_ps(value, 1);
        target += 4;
    }
    if (count & 2) {
        _mm_storeu_si64(target, _mm_castps_si128(rest));
        rest = _mm_movehl_ps(rest, rest);
        target += 2;
    }
    if (count & 1) _mm_store_ss(target, rest);
#else
    memcpy(target, &value, (size_t)count * sizeof(float));
#endif
}

/* a * b + c */
PCK_INLINE vf vf_fma(vf a, vf b, vf c) {
#if VF_NATIVE_512
    return _mm512_fmadd_ps(a, b, c);
#elif VF_NATIVE_256
    return _mm256_fmadd_ps(a, b, c);
#elif VF_TWO_HALVES
    return VF_JOIN(_mm256_fmadd_ps(VF_HALF(a, 0), VF_HALF(b, 0), VF_HALF(c, 0)),
                   _mm256_fmadd_ps(VF_HALF(a, 1), VF_HALF(b, 1), VF_HALF(c, 1)));
#elif defined(__ARM_NEON) && VF_REGISTERS == 32
    return vfmaq_f32(c, a, b);
#else
    return a * b + c;
#endif
}

/* `value` if either is NaN, so pass the data second and a NaN in it survives a clamp. */
PCK_INLINE vf vf_max(vf bound, vf value) {
#if VF_NATIVE_512
    return _mm512_max_ps(bound, value);
#elif VF_NATIVE_256
    return _mm256_max_ps(bound, value);
#elif VF_TWO_HALVES
    return VF_JOIN(_mm256_max_ps(VF_HALF(bound, 0), VF_HALF(value, 0)),
                   _mm256_max_ps(VF_HALF(bound, 1), VF_HALF(value, 1)));
#elif VF_LANES == 4 && defined(__SSE2__)
    return _mm_max_ps(bound, value);
#else
    return vf_select(bound > value, bound, value);
#endif
}

PCK_INLINE vf vf_min(vf bound, vf value) {
#if VF_NATIVE_512
    return _mm512_min_ps(bound, value);
#elif VF_NATIVE_256
    return _mm256_min_ps(bound, value);
#elif VF_TWO_HALVES
    return VF_JOIN(_mm256_min_ps(VF_HALF(bound, 0), VF_HALF(value, 0)),
                   _mm256_min_ps(VF_HALF(bound, 1), VF_HALF(value, 1)));
#elif VF_LANES == 4 && defined(__SSE2__)
    return _mm_min_ps(bound, value);
#else
    return vf_select(bound < value, bound, value);
#endif
}

PCK_INLINE float vf_sum(vf value) {
#if VF_NATIVE_512
    return _mm512_reduce_add_ps(value);
#elif VF_NATIVE_256
    __m128 four = _mm256_castps256_ps128(value) + _mm256_extractf128_ps(value, 1);
    __m128 two = four + _mm_movehl_ps(four, four);
    return two[0] + two[1];
#else
    for (int width = VF_LANES / 2; width > 0; width /= 2) {
        for (int lane = 0; lane < width; lane++) value[lane] += value[lane + width];
    }
    return value[0];
#endif
}

#endif
