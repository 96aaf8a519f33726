/* The table of matrix-product kernels. A new instruction set or number type is a source file that defines a
 * pck_kernel, and a row in table.c. Such a file names its instructions with __attribute__((target(...))). */
#ifndef PADDLE_CORE_KERNELS_TABLE_H
#define PADDLE_CORE_KERNELS_TABLE_H

#include "paddle_core/kernels/tasks.h"

/* The type in which the factors are multiplied. */
typedef enum pck_number { PCK_FLOAT32, PCK_FLOAT64, PCK_BFLOAT16, PCK_INT8 } pck_number;

/* Some rows of a right-hand factor of k by n, to be put into their places in `packed`. Strides count elements. */
typedef struct pck_packing {
    void* packed;
    int64_t k, n, first_row, rows;
    const void* b; /* at `first_row` */
    int64_t b_row_stride, b_column_stride;
    const float* scales; /* a factor for each column, or NULL */
} pck_packing;

/* c[m, n] = alpha * a[m, k] b[k, n], plus the old c if `accumulate`. All three hold the kernel's number type. */
typedef struct pck_strided_product {
    int64_t m, n, k;
    double alpha;
    const void* a;
    int64_t a_row_stride, a_column_stride;
    const void* b;
    int64_t b_row_stride, b_column_stride;
    void* c;
    int64_t c_stride;
    int accumulate;
} pck_strided_product;

/* Memory that the next block will read and write. It is fetched while this one keeps the processor busy. */
typedef struct pck_upcoming {
    const float* data[2];
    int64_t floats[2];
} pck_upcoming;

/* Its functions run on the calling thread, and one that the number type has no use for is NULL. A number type that
 * needs more makes this the first member of a struct of its own. */
typedef struct pck_kernel {
    int tile_rows, panel_columns;         /* the main register tile. Packed weights are a run of panels this wide. */
    int column_unit, depth_unit;          /* packing pads n and k to multiples of these */
    int left_size, packed_size, sum_size; /* the bytes of an element */
    int multiply_adds;                    /* in one instruction */
    int most_depth, most_strided_depth;   /* deeper products go in slices; 0 if they never do */
    void (*pack)(const pc_cpu* cpu, const pck_packing* packing);
    /* By packed weights. Where the left factor is float32, `product` is a pck_product. `upcoming` may be NULL. */
    void (*multiply)(const pc_cpu* cpu, const void* product, const pck_upcoming* upcoming);
    void (*multiply_strided)(const pc_cpu* cpu, const pck_strided_product* product);
} pck_kernel;

/* The fastest kernel that cpu->features allow, or NULL. Float32 and float64 always have one. */
const pck_kernel* pck_find_kernel(const pc_cpu* cpu, pck_number number);

/* The depth of all slices but the last. It depends on no cache size, so that results do not. */
static inline int64_t pck_slice_depth(const pck_kernel* kernel, int64_t k) {
    if (!kernel->most_depth || k <= kernel->most_depth) return k;
    return pck_round_up(pck_ceil_div(k, pck_ceil_div(k, kernel->most_depth)), kernel->depth_unit);
}

/* Also the offset at which a panel starts, if `n` is its first column. */
static inline int64_t pck_packed_bytes(const pck_kernel* kernel, int64_t k, int64_t n) {
    return pck_round_up(k, kernel->depth_unit) * pck_round_up(n, kernel->column_unit) * kernel->packed_size;
}

#endif
