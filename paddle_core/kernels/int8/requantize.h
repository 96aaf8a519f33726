/* Turning sums, floats or levels into float32 values, into levels of one byte, or into both. */
#ifndef PADDLE_CORE_KERNELS_INT8_REQUANTIZE_H
#define PADDLE_CORE_KERNELS_INT8_REQUANTIZE_H

#include "paddle_core/kernels/products/epilogue.h"
#include "paddle_core/value.h"

/* level = clamp(round(value * gain) + zero_point, lowest, highest), and
 * value = (level - zero_point) * multiplier / divisor: step by step what the simulated ops compute. */
typedef struct pck_grid {
    float gain, ties_away, lowest, highest, zero_point, multiplier, divisor;
} pck_grid;

typedef struct pck_operand {
    const void* data;
    int dtype;     /* PC_INT8 or PC_UINT8 for levels, PC_INT32 for sums, or PC_FP32 */
    pck_grid grid; /* of levels */
} pck_operand;

/* Kernels read levels of either sign as `byte ^ flip`, which is unsigned and keeps their order. */
static inline uint8_t pck_flip(const pck_operand* levels) { return levels->dtype == PC_INT8 ? 0x80 : 0; }
static inline int pck_flipped_zero(const pck_operand* levels) {
    return (int)levels->grid.zero_point + pck_flip(levels);
}

/* The epilogue of `source * factors`, with `addend` in place of the epilogue's own addends. */
typedef struct pck_requantization {
    const float* factors; /* NULL just when the epilogue has no bias, and never for sums */
    pck_epilogue epilogue;
    pck_operand addend; /* its data may be NULL */
    int addend_is_late;
    float* values; /* one of these two may be NULL */
    uint8_t* levels;
    pck_grid grid;
    int64_t stride; /* between the rows of the results and of the addend */
    int met_nan;    /* set, atomically, if a level would have to stand for NaN */
} pck_requantization;

/* A part of the result, which starts at element `offset` in `channel`, and where it comes from. */
typedef struct pck_part {
    pck_operand source;
    int64_t source_stride, offset, channel, rows, columns;
} pck_part;

PCK_DECLARE(void, pck_requantize_part, (pck_requantization* whole, const pck_part* part));

/* `source` is laid out like the result. */
void pck_requantize(const pc_cpu* cpu, pck_requantization* whole, const pck_operand* source, int64_t rows);

/* PC_UINT8 or PC_INT8 if that holds all the values, or else PC_EMPTY. */
int pck_byte_type_for(const float* values, int64_t count);

#endif
