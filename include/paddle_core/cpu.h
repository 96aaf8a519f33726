/* The processor as one run sees it. Kernels keep no state: they are handed this. */
#ifndef PADDLE_CORE_CPU_H
#define PADDLE_CORE_CPU_H

#include <stdint.h>

typedef enum pc_isa { PC_ISA_PORTABLE = 0, PC_ISA_AVX2 = 1, PC_ISA_AVX512 = 2, PC_ISA_NEON = 3 } pc_isa;

/* One piece of a parallel loop. `worker` is below pc_cpu.threads, and no two pieces of one loop
 * run on the same worker at once, so it can index scratch memory. */
typedef void (*pc_task_fn)(void* argument, int64_t task, int worker);

typedef struct pc_cpu {
    int32_t isa;     /* a pc_isa */
    int32_t threads; /* at least 1 */
    /* Runs tasks 0 .. count - 1, on the calling thread too, and returns when all are done. */
    void (*parallel_for)(const struct pc_cpu* cpu, int64_t count, pc_task_fn task, void* argument);
} pc_cpu;

#endif
