/* A stack of matrices, seen through the reshapes, transposes, slices and repeats of a tensor without a copy. */
#ifndef PADDLE_CORE_KERNELS_STACK_H
#define PADDLE_CORE_KERNELS_STACK_H

#include "paddle_core/cpu.h"
#include "paddle_core/value.h"

/* An axis may have been merged from two that no one stride describes, as are batch and heads, or shared heads and
 * their repeats. Position i lies at i / inner * outer_stride + i % inner * stride. It is plain if inner is length. */
typedef struct pck_stack_axis {
    int64_t length, inner;
    int64_t stride, outer_stride; /* in bytes */
} pck_stack_axis;

/* Never empty. The last two axes are the matrices', and the others the batch's. */
typedef struct pck_stack {
    char* data;
    int dtype, rank;
    pck_stack_axis axes[PC_MAX_RANK];
} pck_stack;

static inline pck_stack_axis pck_plain_axis(int64_t length, int64_t stride) {
    return (pck_stack_axis){length, length, stride, 0};
}

/* All of a tensor, in either layout. */
void pck_stack_of(pck_stack* stack, const pc_tensor* tensor);

/* Gives a stack other dims with the same product. Returns 0, and changes nothing, if that needs a copy. */
int pck_stack_reshape(pck_stack* stack, int rank, const int64_t* dims);

/* Axis k becomes what was axis order[k]. */
void pck_stack_permute(pck_stack* stack, const int64_t* order);

/* Repeats the first `count` axes as NumPy would, to become `rank` axes with these dims. Returns 0 if it cannot. */
int pck_stack_broadcast(pck_stack* stack, int count, int rank, const int64_t* dims);

/* Copies the elements to `memory` in order, and makes the stack a view of that. With NULL it only gets the strides. */
void pck_stack_compact(const pc_cpu* cpu, pck_stack* stack, void* memory);

/* The first element of a matrix. They are counted in row-major order, whatever the batch's dims. */
static inline char* pck_stack_matrix(const pck_stack* stack, int64_t index) {
    char* data = stack->data;
    for (int position = stack->rank - 3; index > 0; position--) {
        const pck_stack_axis* axis = &stack->axes[position];
        int64_t i = index % axis->length;
        data += i < axis->inner ? i * axis->stride
                                : i / axis->inner * axis->outer_stride + i % axis->inner * axis->stride;
        index /= axis->length;
    }
    return data;
}

#endif
