/* One head's matrices, and copies between them and a thread's tiles. */
#ifndef PADDLE_CORE_KERNELS_MATRICES_SIMD_H
#define PADDLE_CORE_KERNELS_MATRICES_SIMD_H

#include "attention_parts.h"
#include "paddle_core/kernels/simd.h"
#include "paddle_core/kernels/tasks.h"
#include "paddle_core/kernels/tensor/transpose.h"

typedef struct matrix {
    float* data;
    int64_t row_stride, column_stride; /* in elements */
} matrix;

PCK_INLINE matrix matrix_of(const pck_stack* stack, int64_t head) {
    const pck_stack_axis* axes = &stack->axes[stack->rank - 2];
    return (matrix){(float*)pck_stack_matrix(stack, head), axes[0].stride / 4, axes[1].stride / 4};
}

PCK_INLINE matrix from(matrix whole, int64_t row, int64_t column) {
    whole.data += row * whole.row_stride + column * whole.column_stride;
    return whole;
}

PCK_INLINE matrix transposed(matrix of) { return (matrix){of.data, of.column_stride, of.row_stride}; }

/* Keeps every bit pattern, so it serves 32-bit masks too. */
static void copy_matrix(matrix target, matrix source, int64_t rows, int64_t columns) {
    if (target.column_stride != 1 && target.row_stride == 1) {
        copy_matrix(transposed(target), transposed(source), columns, rows);
    } else if (target.column_stride == 1 && source.column_stride == 1 && columns >= VF_LANES) {
        for (int64_t row = 0; row < rows; row++) {
            float *to = from(target, row, 0).data, *line = from(source, row, 0).data;
            for (int64_t i = 0; i < columns - VF_LANES; i += VF_LANES) vf_store(to + i, vf_load(line + i));
            vf_store(to + columns - VF_LANES, vf_load(line + columns - VF_LANES));
        }
    } else if (target.column_stride == 1 && source.row_stride == 1) {
        PCK_NAME(pck_transpose_words)(target.data, target.row_stride, source.data, source.column_stride, columns, rows);
    } else {
        for (int64_t row = 0; row < rows; row++) {
            for (int64_t i = 0; i < columns; i++) memcpy(from(target, row, i).data, from(source, row, i).data, 4);
        }
    }
}

/* Copies to rows of whole vectors, `pitch` apart. The spare lanes get 0, which no arithmetic is slow on. */
PCK_INLINE void fill_tile(float* tile, int64_t pitch, matrix source, int64_t rows, int64_t columns) {
    if (columns % VF_LANES) {
        for (int64_t row = 0; row < rows; row++) vf_store(tile + row * pitch + columns / VF_LANES * VF_LANES, (vf){0});
    }
    copy_matrix((matrix){tile, pitch, 1}, source, rows, columns);
}

#endif
