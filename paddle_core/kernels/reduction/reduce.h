/* Reductions over any set of axes. */
#ifndef PADDLE_CORE_KERNELS_REDUCE_H
#define PADDLE_CORE_KERNELS_REDUCE_H

#include "paddle_core/kernels/dispatch.h"
#include "paddle_core/value.h"

/* The maximum and the minimum are NaN if any element is. */
typedef enum pck_reducer { PCK_SUM, PCK_MAX, PCK_MIN, PCK_PRODUCT, PCK_ALL, PCK_ANY, PCK_MEAN } pck_reducer;

typedef struct pck_reduction {
    const pc_tensor* input;
    int reducer, result_dtype, working_dtype;
    int groups, first_reduced; /* axes in memory order, merged into groups that are kept and reduced in turn */
    int64_t dims[PC_MAX_RANK];
    int64_t input_count, result_count;
} pck_reduction;

/* Bit k of `axes` asks to reduce axis k. Complex numbers have no maximum or minimum. Returns the number of
 * 8-byte words of scratch memory needed, often 0. */
int64_t pck_reduce_plan(pck_reduction* plan, int reducer, int result_dtype, const pc_tensor* input, unsigned axes);

/* The result has the kept axes in the input's memory order. Sums are accumulated in blocks, so
 * their error grows slowly with their length, and they do not depend on the number of threads. */
void pck_reduce(const pc_cpu* cpu, const pck_reduction* plan, void* result, void* scratch);

/* Private: one pass, from [outer, length, inner] to [outer, inner], with `length` at least 1. */
typedef struct pck_reduce_pass {
    void* target;
    const void* source;
    int reducer;
    int64_t length, inner, strips;
} pck_reduce_pass;

enum { PCK_REDUCE_STRIP = 64 }; /* a unit of work is this many of `inner` for one of `outer` */

PCK_DECLARE(void, pck_reduce_floats, (void* pass, int64_t begin, int64_t end));

#endif
