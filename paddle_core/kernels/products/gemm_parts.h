/* The pieces of a float32 matrix product, for the kernels that are built on it. */
#ifndef PADDLE_CORE_KERNELS_GEMM_PARTS_H
#define PADDLE_CORE_KERNELS_GEMM_PARTS_H

#include "blocking.h"
#include "gemm.h"

static inline int pck_lanes(const pc_cpu* cpu) { return pck_find_kernel(cpu, PCK_FLOAT32)->column_unit; }
static inline int pck_panel_columns(const pc_cpu* cpu) { return pck_packed_kernel(cpu)->panel_columns; }

static inline int pck_threads_for(const pc_cpu* cpu, double multiply_adds) {
    return pck_threads_repaid(cpu, pck_packed_kernel(cpu), multiply_adds);
}

static inline pck_partition pck_partition_product(const pc_cpu* cpu, int64_t m, int64_t n, int64_t k) {
    return pck_partition_for(cpu, pck_packed_kernel(cpu), m, n, k);
}

/* Block `index`, and the row at which it starts. Its `a` is left as that of the whole. */
pck_product pck_product_part(const pc_cpu* cpu, const pck_product* whole, const pck_partition* partition,
                             int64_t index, int64_t* first_row);

/* Whether a tensor is too large to have stayed in the cache since it was last touched. */
static inline int pck_exceeds_cache(int64_t floats) { return floats > 131072; }

static inline int pck_is_streamed(int64_t k, int64_t n) { return k * n > 32768; }

/* On the calling thread, taking the weights in pieces of about `piece_bytes`, perhaps from the last to the first. */
void pck_multiply_in_pieces(const pc_cpu* cpu, const pck_product* product, int64_t piece_bytes, int backwards);

/* Runs on the calling thread. `upcoming` may be NULL. */
static inline void pck_multiply_block(const pc_cpu* cpu, const pck_product* product, const pck_upcoming* upcoming) {
    pck_packed_kernel(cpu)->multiply(cpu, product, upcoming);
}

#endif
