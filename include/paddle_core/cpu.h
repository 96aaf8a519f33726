/* The processor as one run sees it. Kernels keep no state: they are handed this. */
#ifndef PADDLE_CORE_CPU_H
#define PADDLE_CORE_CPU_H

#include <stdint.h>

typedef enum pc_isa { PC_ISA_PORTABLE = 0, PC_ISA_AVX2 = 1, PC_ISA_AVX512 = 2, PC_ISA_NEON = 3 } pc_isa;

/* Independent abilities of a processor, which the operating system also supports. */
typedef enum pc_cpu_feature {
    PC_CPU_AVX2 = 1,   /* with FMA */
    PC_CPU_AVX512 = 2, /* F, VL, DQ and BW */
    PC_CPU_AVX512_VNNI = 4,
    PC_CPU_AVX_VNNI = 8,
    PC_CPU_AVX512_BF16 = 16,
    PC_CPU_NEON = 32,
    PC_CPU_NEON_DOT = 64
} pc_cpu_feature;

/* One piece of a parallel loop. `worker` is below pc_cpu.threads, and no two pieces of one loop
 * run on the same worker at once, so it can index scratch memory. */
typedef void (*pc_task_fn)(void* argument, int64_t task, int worker);

typedef struct pc_cpu {
    int32_t isa;     /* a pc_isa */
    int32_t threads; /* at least 1 */
    /* Runs tasks 0 .. count - 1, on the calling thread too, and returns when all are done. It reads
     * only `threads`, so `cpu` may be a copy made by an extension that knows no fields after this one. */
    void (*parallel_for)(const struct pc_cpu* cpu, int64_t count, pc_task_fn task, void* argument);
    uint32_t features;                    /* the pc_cpu_feature bits that `isa` allows */
    int32_t l1_bytes, l2_bytes, l3_bytes; /* data caches, never 0. Level 2 is one core's share. */
    int32_t packed_number;                /* private to paddle_core: the number type of packed weights */
} pc_cpu;

#endif
