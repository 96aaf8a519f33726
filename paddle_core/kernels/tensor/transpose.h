/* Matrix transposes of any element size. Source and target must not overlap. */
#ifndef PADDLE_CORE_KERNELS_TRANSPOSE_H
#define PADDLE_CORE_KERNELS_TRANSPOSE_H

#include <stddef.h>
#include <stdint.h>

#include "paddle_core/kernels/dispatch.h"

/* source[batch][rows][columns] to target[batch][columns][rows]. A large job is split over threads,
 * so do not call this from inside a parallel loop. */
void pck_transpose_batched(const pc_cpu* cpu, void* target, const void* source, int64_t batch, int64_t rows,
                           int64_t columns, size_t item_size);

/* target[column * target_stride + row] = source[row * source_stride + column], on the calling
 * thread. Strides count elements. */
void pck_transpose_strided(const pc_cpu* cpu, void* target, int64_t target_stride, const void* source,
                           int64_t source_stride, int64_t rows, int64_t columns, size_t item_size);

/* The same for 4-byte elements, which other *_simd.c files may call directly. */
PCK_DECLARE(void, pck_transpose_words,
            (void* target, int64_t target_stride, const void* source, int64_t source_stride, int64_t rows,
             int64_t columns));

#endif
