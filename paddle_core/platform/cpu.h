/* The one probe of the processor: its features and its caches. Probing is slow, so kernels/cpu.pyx does it once, and
 * everything else reads the pc_cpu that it is handed. */
#ifndef PADDLE_CORE_PLATFORM_CPU_H
#define PADDLE_CORE_PLATFORM_CPU_H

#include "paddle_core/cpu.h"

/* A private bit among the probed features: AVX512-BF16 is there, but is not to be used by default. */
enum { PC_CPU_SLOW_BF16 = 1 << 27 };

/* Of cpu_x86.c and cpu_arm.c, one defines these. A size that cannot be found is left as it was. */
uint32_t pc_probe_features(void);
void pc_probe_caches(int64_t bytes[3]);

/* What the kernels that are compiled for an instruction set need. */
static inline uint32_t pc_required_features(int isa) {
    switch (isa) {
    case PC_ISA_AVX2: return PC_CPU_AVX2;
    case PC_ISA_AVX512: return PC_CPU_AVX2 | PC_CPU_AVX512;
    case PC_ISA_NEON: return PC_CPU_NEON;
    default: return 0;
    }
}

static inline uint32_t pc_optional_features(int isa) {
    switch (isa) {
    case PC_ISA_AVX2: return PC_CPU_AVX_VNNI;
    case PC_ISA_AVX512: return PC_CPU_AVX_VNNI | PC_CPU_AVX512_VNNI | PC_CPU_AVX512_BF16;
    case PC_ISA_NEON: return PC_CPU_NEON_DOT;
    default: return 0;
    }
}

/* What is left of a processor's features when it is held to `isa`, which it can run. */
static inline uint32_t pc_capped_features(uint32_t features, int isa) {
    return pc_required_features(isa) | (features & pc_optional_features(isa));
}

/* Those of them that are used unless a test asks for others. */
static inline uint32_t pc_default_features(uint32_t features, int isa) {
    return pc_capped_features(features & PC_CPU_SLOW_BF16 ? features & ~(uint32_t)PC_CPU_AVX512_BF16 : features, isa);
}

static inline int pc_best_isa(uint32_t features) {
    if (features & PC_CPU_AVX512) return PC_ISA_AVX512;
    if (features & PC_CPU_AVX2) return PC_ISA_AVX2;
    return features & PC_CPU_NEON ? PC_ISA_NEON : PC_ISA_PORTABLE;
}

static inline int pc_can_run_isa(uint32_t features, int isa) {
#ifdef PCK_EMULATE_AVX512 /* a development build compiles the 16-lane kernels for AVX2, to test their logic */
    if (isa == PC_ISA_AVX512) isa = PC_ISA_AVX2;
#endif
    return (features & pc_required_features(isa)) == pc_required_features(isa);
}

/* Hypervisors and emulators report all sorts of sizes. */
static inline int32_t pc_plausible_size(int64_t bytes, int32_t least, int32_t most) {
    return bytes < least ? least : bytes > most ? most : (int32_t)bytes;
}

/* Describes this processor, with one thread and no pool. */
static inline void pc_probe_cpu(pc_cpu* cpu) {
    int64_t caches[3] = {32 << 10, 512 << 10, 0};
    pc_probe_caches(caches);
    uint32_t features = pc_probe_features();
#ifdef PCK_EMULATE_AVX512
    features &= PC_CPU_AVX2 | PC_CPU_NEON | pc_optional_features(PC_ISA_AVX2) | pc_optional_features(PC_ISA_NEON);
#endif
    *cpu = (pc_cpu){.isa = pc_best_isa(features), .threads = 1, .features = features};
    cpu->l1_bytes = pc_plausible_size(caches[0], 16 << 10, 256 << 10);
    cpu->l2_bytes = pc_plausible_size(caches[1], 256 << 10, 4 << 20);
    cpu->l3_bytes = pc_plausible_size(caches[2], cpu->l2_bytes, 1 << 30);
}

#endif
