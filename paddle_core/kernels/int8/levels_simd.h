/* Moving between bytes in memory and vectors of 32-bit integers. */
#ifndef PADDLE_CORE_KERNELS_INT8_LEVELS_SIMD_H
#define PADDLE_CORE_KERNELS_INT8_LEVELS_SIMD_H

#include "paddle_core/kernels/simd_math.h"

/* Not through vf: GCC would then carry a loop's sums in both types, and run out of registers. */
typedef uint32_t vu_unaligned __attribute__((vector_size(VF_LANES * 4), aligned(1), may_alias));

PCK_INLINE vu vu_load(const void* source) { return *(const vu_unaligned*)source; }
PCK_INLINE void vu_store(void* target, vu value) { *(vu_unaligned*)target = value; }

PCK_INLINE vu vu_load_word(const void* source) {
    uint32_t word;
    memcpy(&word, source, sizeof word);
    return word + (vu){0};
}

/* The first `count` lanes from unsigned bytes. */
PCK_INLINE vu vu_load_bytes(const uint8_t* source, int count) {
#if VF_NATIVE_512
    return (vu)_mm512_cvtepu8_epi32(_mm_maskz_loadu_epi8((__mmask16)((1u << count) - 1), source));
#else
    uint8_t bytes[VF_LANES] = {0};
    if (__builtin_expect(count < VF_LANES, 0)) source = memcpy(bytes, source, (size_t)count);
#if VF_NATIVE_256
    return (vu)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i*)source));
#elif VF_LANES == 4 && defined(__SSE2__)
    const __m128i zero = _mm_setzero_si128();
    return (vu)_mm_unpacklo_epi16(_mm_unpacklo_epi8((__m128i)vu_load_word(source), zero), zero);
#elif VF_LANES == 4 && defined(__ARM_NEON)
    return (vu)vmovl_u16(vget_low_u16(vmovl_u8(vget_low_u8((uint8x16_t)vu_load_word(source)))));
#else
    vu lanes = {0};
    for (int lane = 0; lane < VF_LANES; lane++) lanes[lane] = source[lane];
    return lanes;
#endif
#endif
}

/* The low bytes of four vectors, whose lanes fit int16. */
PCK_INLINE vu vu_narrow(const vi* parts) {
#if VF_NATIVE_512
    const __m512i low = _mm512_set1_epi16(0xff);
    __m512i first = _mm512_packs_epi32((__m512i)parts[0], (__m512i)parts[1]) & low;
    __m512i second = _mm512_packs_epi32((__m512i)parts[2], (__m512i)parts[3]) & low;
    const vi order = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    return (vu)_mm512_permutexvar_epi32((__m512i)order, _mm512_packus_epi16(first, second));
#elif VF_NATIVE_256
    const __m256i low = _mm256_set1_epi16(0xff);
    __m256i first = _mm256_packs_epi32((__m256i)parts[0], (__m256i)parts[1]) & low;
    __m256i second = _mm256_packs_epi32((__m256i)parts[2], (__m256i)parts[3]) & low;
    return (vu)_mm256_permutevar8x32_epi32(_mm256_packus_epi16(first, second), (__m256i)(vi){0, 4, 1, 5, 2, 6, 3, 7});
#elif VF_LANES == 4 && defined(__SSE2__)
    const __m128i low = _mm_set1_epi16(0xff);
    return (vu)_mm_packus_epi16(_mm_packs_epi32((__m128i)parts[0], (__m128i)parts[1]) & low,
                                _mm_packs_epi32((__m128i)parts[2], (__m128i)parts[3]) & low);
#elif VF_LANES == 4 && defined(__ARM_NEON)
    return (vu)vuzp1q_u8((uint8x16_t)vuzp1q_u16((uint16x8_t)parts[0], (uint16x8_t)parts[1]),
                         (uint8x16_t)vuzp1q_u16((uint16x8_t)parts[2], (uint16x8_t)parts[3]));
#else
    uint8_t bytes[4 * VF_LANES];
    for (int i = 0; i < 4 * VF_LANES; i++) bytes[i] = (uint8_t)parts[i / VF_LANES][i % VF_LANES];
    return vu_load(bytes);
#endif
}

#endif
