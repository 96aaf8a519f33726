#include "interleave.h"
#include "paddle_core/kernels/simd.h"

PCK_INLINE void zip(float* restrict target, const float* restrict first, const float* restrict second, int64_t count) {
    for (int64_t at = 0; at < count; at++) {
        target[2 * at] = first[at];
        target[2 * at + 1] = second[at];
    }
}

PCK_INLINE void zip_vectors(float* target, const float* first, const float* second) {
#if VF_NATIVE_512
    const vi order = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23};
    const vf a = vf_load(first), b = vf_load(second);
    vf_store(target, _mm512_permutex2var_ps(a, (__m512i)order, b));
    vf_store(target + VF_LANES, _mm512_permutex2var_ps(a, (__m512i)(order + VF_LANES / 2), b));
#elif VF_NATIVE_256
    vf low = _mm256_unpacklo_ps(vf_load(first), vf_load(second));
    vf high = _mm256_unpackhi_ps(vf_load(first), vf_load(second));
    vf_store(target, _mm256_permute2f128_ps(low, high, 0x20));
    vf_store(target + VF_LANES, _mm256_permute2f128_ps(low, high, 0x31));
#else
    zip(target, first, second, VF_LANES);
#endif
}

void PCK_NAME(pck_interleave_pixels)(const void* argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const pck_interleaving job = *(const pck_interleaving*)argument;
    const int64_t pairs = job.channels / job.part_count, last = pairs - VF_LANES;
    for (int64_t pixel = begin; pixel < end; pixel++) {
        for (int part = 0; part < job.part_count; part++) {
            const int64_t start = pixel * job.channels + part * pairs;
            const float *first = job.sources[0] + start, *second = job.sources[1] + start;
            float* target = job.parts[part] + pixel * 2 * pairs;
            for (int64_t at = 0; at < last; at += VF_LANES) zip_vectors(target + 2 * at, first + at, second + at);
            if (last >= 0) zip_vectors(target + 2 * last, first + last, second + last);
            else zip(target, first, second, pairs);
        }
    }
}
