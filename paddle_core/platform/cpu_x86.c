/* Probes an x86-64 processor. */
#include "cpu.h"

#if defined(__x86_64__)
#include <cpuid.h>
#if defined(__APPLE__)
#include <sys/sysctl.h>
#endif

typedef struct cpuid_leaf {
    uint32_t eax, ebx, ecx, edx;
} cpuid_leaf;

/* All zeros if the processor lacks the leaf. */
static cpuid_leaf cpuid(uint32_t leaf, uint32_t subleaf) {
    cpuid_leaf result = {0, 0, 0, 0};
    __get_cpuid_count(leaf, subleaf, &result.eax, &result.ebx, &result.ecx, &result.edx);
    return result;
}

static int has_bits(uint32_t word, uint32_t bits) { return (word & bits) == bits; }

/* Whether the operating system saves the 512-bit registers and their masks. */
static int saves_avx512(uint32_t saved_state) {
#if defined(__APPLE__) /* macOS starts to save them at a thread's first use */
    int enabled = 0;
    size_t size = sizeof enabled;
    if (sysctlbyname("hw.optional.avx512f", &enabled, &size, NULL, 0) == 0) return enabled;
#endif
    return has_bits(saved_state, 0xe0);
}

/* Sapphire Rapids multiplies with AVX512-BF16 at half the rate of float32, where Zen 4 and 5 have twice the rate.
 * Intel's fast way is AMX, but a hypervisor may hide that, so this goes by the maker. */
static int has_slow_bfloat16(void) { return cpuid(0, 0).ebx == signature_INTEL_ebx; }

uint32_t pc_probe_features(void) {
    const uint32_t fma = 1u << 12, osxsave = 1u << 27, avx = 1u << 28, avx2 = 1u << 5, ymm_state = 6;
    const uint32_t avx512_f_dq_bw_vl = 1u << 16 | 1u << 17 | 1u << 30 | 1u << 31;
    const uint32_t avx512_vnni = 1u << 11, avx_vnni = 1u << 4, avx512_bf16 = 1u << 5;
    if (!has_bits(cpuid(1, 0).ecx, fma | osxsave | avx)) return 0;
    uint32_t saved_state;
    __asm__ volatile("xgetbv" : "=a"(saved_state) : "c"(0) : "edx");
    cpuid_leaf extended = cpuid(7, 0);
    if (!has_bits(saved_state, ymm_state) || !(extended.ebx & avx2)) return 0;

    uint32_t newest = extended.eax >= 1 ? cpuid(7, 1).eax : 0;
    uint32_t features = PC_CPU_AVX2 | (newest & avx_vnni ? PC_CPU_AVX_VNNI : 0);
    if (!has_bits(extended.ebx, avx512_f_dq_bw_vl) || !saves_avx512(saved_state)) return features;
    features |= PC_CPU_AVX512 | (extended.ecx & avx512_vnni ? PC_CPU_AVX512_VNNI : 0);
    if (!(newest & avx512_bf16)) return features;
    return features | PC_CPU_AVX512_BF16 | (has_slow_bfloat16() ? PC_CPU_SLOW_BF16 : 0);
}

/* Reads a leaf that lists one cache in each subleaf. Returns whether it listed any. */
static int read_cache_leaf(uint32_t leaf, int64_t bytes[3]) {
    enum { NO_MORE = 0, INSTRUCTIONS = 2, MOST_CACHES = 8 };
    uint32_t index = 0;
    for (; index < MOST_CACHES; index++) {
        cpuid_leaf cache = cpuid(leaf, index);
        uint32_t type = cache.eax & 31, level = cache.eax >> 5 & 7;
        if (type == NO_MORE) break;
        if (type == INSTRUCTIONS || level < 1 || level > 3) continue;
        int64_t ways = (cache.ebx >> 22) + 1, partitions = (cache.ebx >> 12 & 1023) + 1, line = (cache.ebx & 4095) + 1;
        bytes[level - 1] = ways * partitions * line * ((int64_t)(cache.ecx & 0xffffff) + 1);
    }
    return index > 0;
}

void pc_probe_caches(int64_t bytes[3]) {
    const uint32_t intel_leaf = 4, amd_leaf = 0x8000001d;
    if (!read_cache_leaf(intel_leaf, bytes)) read_cache_leaf(amd_leaf, bytes);
}

#endif
