/* How a plan's precision reaches the kernels. A run asks for bfloat16, and each op takes it or leaves it. */
#ifndef PADDLE_CORE_KERNELS_PRECISION_H
#define PADDLE_CORE_KERNELS_PRECISION_H

#include "table.h"

/* Private bits of pc_cpu.features. */
enum {
    PCK_BFLOAT16_MODEL = 1 << 28, /* tests let a model stand in for the instructions */
    PCK_BFLOAT16_ASKED = 1 << 29
};

/* Without a kernel for it nothing changes, so that the run shares its packed weights with those in float32. */
static inline void pck_ask_for_bfloat16(pc_cpu* cpu) {
    if (pck_find_kernel(cpu, PCK_BFLOAT16)) cpu->features |= PCK_BFLOAT16_ASKED;
}

/* For an op that is about to pack weights of k by n and multiply by them. `cpu` is the op's own, whose choice the run
 * records and then undoes. A shallow or narrow product mostly waits for memory, so it would only lose bits. */
static inline void pck_take_bfloat16(const pc_cpu* cpu, int64_t k, int64_t n) {
    if (cpu->features & PCK_BFLOAT16_ASKED && k >= 64 && n >= 16) ((pc_cpu*)cpu)->packed_number = PCK_BFLOAT16;
}

#endif
