#include "levels_simd.h"
#include "paddle_core/kernels/products/epilogue_simd.h"
#include "paddle_core/kernels/tasks.h"
#include "paddle_core/platform/atomics.h"
#include "requantize.h"

enum { GROUP = 4, STAGED_FLOATS = 2048, STAGED_COLUMNS = 256 }; /* a group of vectors narrows to one of bytes */

/* `count` vectors from element `at`, of which the last has `lanes`. */
PCK_INLINE void load_values(vf* values, const pck_operand* from, int dtype, int64_t at, int count, int lanes) {
    PCK_UNROLL for (int i = 0; i < count; i++, at += VF_LANES) {
        if (dtype == PC_FP32 || dtype == PC_INT32) {
            values[i] = vf_load_most((const float*)from->data + at, lanes);
            if (dtype == PC_INT32) values[i] = __builtin_convertvector((vi)values[i], vf);
        } else {
            vu bytes = vu_load_bytes((const uint8_t*)from->data + at, lanes) ^ (uint32_t)pck_flip(from);
            vf steps = __builtin_convertvector((vi)bytes - pck_flipped_zero(from), vf);
            values[i] = steps * from->grid.multiplier / from->grid.divisor;
        }
    }
}

PCK_INLINE void add_addend(vf* values, const pck_operand* addend, int64_t at, int count, int lanes) {
    vf added[GROUP];
    if (addend->dtype == PC_FP32) load_values(added, addend, PC_FP32, at, count, lanes);
    else load_values(added, addend, PC_INT8, at, count, lanes);
    PCK_UNROLL for (int i = 0; i < count; i++) values[i] += added[i];
}

/* Returns a vector that is finite unless some value is NaN. */
PCK_INLINE vf store_levels(uint8_t* target, const pck_grid* grid, vf* values, int count, int lanes) {
    const float no_fraction = 0x1.8p23f, below_half = 0x1.fffffep-2f; /* a sum with the first has no bits below 1 */
    const float lowest = grid->lowest - grid->zero_point, highest = grid->highest - grid->zero_point;
    vi levels[GROUP] = {{0}};
    PCK_UNROLL for (int i = 0; i < count; i++) values[i] = vf_clamp(values[i] * grid->gain, lowest, highest);
    if (grid->ties_away != 0) {
        PCK_UNROLL for (int i = 0; i < count; i++) {
            vf nudged = values[i] + vf_copysign(vf_splat(below_half), values[i]);
            levels[i] = (vi)((vu)__builtin_convertvector(nudged, vi) + (uint32_t)(int)grid->zero_point);
        }
    } else {
        const vu origin = (vu)vf_splat(no_fraction - grid->zero_point);
        PCK_UNROLL for (int i = 0; i < count; i++) levels[i] = (vi)((vu)(values[i] + no_fraction) - origin);
    }
    const vu bytes = vu_narrow(levels);
    if (count == GROUP) vu_store(target, bytes);
    else if (lanes == VF_LANES) memcpy(target, &bytes, VF_LANES);
    else memcpy(target, &(vu[]){bytes}, (size_t)lanes);
    return count == GROUP ? (values[0] + values[1]) + (values[2] + values[3]) : values[0];
}

PCK_INLINE vf requantize_vectors(const pck_requantization* r, const pck_part* part, int dtype, int64_t row,
                                 int64_t column, int count, int lanes) {
    const int64_t at = part->offset + row * r->stride + column, channel = part->channel + column;
    vf values[GROUP];
    load_values(values, &part->source, dtype, row * part->source_stride + column, count, lanes);
    if (r->factors) {
        PCK_UNROLL for (int i = 0; i < count; i++) {
            const int64_t first = channel + i * VF_LANES;
            values[i] = vf_fma(values[i], vf_load(r->factors + first), vf_load(r->epilogue.bias + first));
        }
    }
    if (r->addend.data && !r->addend_is_late) add_addend(values, &r->addend, at, count, lanes);
    finish_tile(&r->epilogue, channel, values, 1, count);
    if (r->addend.data && r->addend_is_late) add_addend(values, &r->addend, at, count, lanes);
    if (r->values) {
        PCK_UNROLL for (int i = 0; i < count; i++) vf_store_most(r->values + at + i * VF_LANES, values[i], lanes);
    }
    return r->levels ? store_levels(r->levels + at, &r->grid, values, count, lanes) : vf_splat(0.0f);
}

/* The arguments are copies, which the stores of bytes cannot change. */
PCK_INLINE vf requantize_rows(const pck_requantization r, const pck_part part, int dtype) {
    vf total = vf_splat(0.0f);
    for (int64_t row = 0; row < part.rows; row++) {
        int64_t column = 0;
        for (; column + GROUP * VF_LANES <= part.columns; column += GROUP * VF_LANES) {
            total += requantize_vectors(&r, &part, dtype, row, column, GROUP, VF_LANES);
        }
        for (; column < part.columns; column += VF_LANES) {
            total += requantize_vectors(&r, &part, dtype, row, column, 1, vf_lanes_for(part.columns - column));
        }
    }
    return total;
}

/* Returns whether it met a NaN. The activation is one that fits in registers. */
static int requantize_at_once(const pck_requantization* r, const pck_part* part) {
    const int dtype = part->source.dtype;
    const float total = vf_sum(dtype == PC_INT32  ? requantize_rows(*r, *part, PC_INT32)
                               : dtype == PC_FP32 ? requantize_rows(*r, *part, PC_FP32)
                                                  : requantize_rows(*r, *part, PC_INT8));
    return total != total;
}

/* What comes before the activation, the activation, and the rest, as three passes over a few rows. */
static int requantize_in_stages(const pck_requantization* r, pck_part part) {
    float staged[STAGED_FLOATS];
    const int64_t element_size = part.source.dtype == PC_INT32 || part.source.dtype == PC_FP32 ? 4 : 1;
    const int64_t columns = part.columns, rows_at_once = STAGED_FLOATS / columns;
    pck_epilogue activation = pck_epilogue_at(&r->epilogue, 0, part.channel);
    activation.bias = NULL;
    pck_requantization before = {r->factors, {.bias = r->epilogue.bias}, .values = staged, .stride = columns};
    pck_requantization after = {.values = r->values, .levels = r->levels, .grid = r->grid, .stride = r->stride};
    const pck_operand floats = {.data = staged, .dtype = PC_FP32};
    const int adds_first = r->addend.data && !r->addend_is_late;
    const int64_t addend_size = r->addend.dtype == PC_FP32 ? 4 : 1;
    if (adds_first) before.addend = r->addend;
    else after.addend = r->addend;
    int met_nan = 0;
    /* The addend's rows lie as far apart as the result's, so with it the staged floats take one at a time. */
    for (int64_t row = 0, rows; row < part.rows; row += rows) {
        rows = adds_first ? 1 : pck_min(rows_at_once, part.rows - row);
        const int64_t offset = part.offset + row * r->stride;
        pck_part first = {part.source, part.source_stride, 0, part.channel, rows, columns};
        first.source.data = (const char*)part.source.data + row * part.source_stride * element_size;
        if (adds_first) before.addend.data = (const char*)r->addend.data + offset * addend_size;
        requantize_at_once(&before, &first);
        PCK_NAME(pck_epilogue_apply)(&activation, staged, rows, columns, columns);
        met_nan |= requantize_at_once(&after, &(pck_part){floats, columns, offset, 0, rows, columns});
    }
    return met_nan;
}

void PCK_NAME(pck_requantize_part)(pck_requantization* whole, const pck_part* part) {
    /* Field by field, since another thread may be setting `met_nan`. */
    const pck_requantization r = {whole->factors, whole->epilogue, whole->addend, whole->addend_is_late, whole->values,
                                  whole->levels,  whole->grid,     whole->stride, 0};
    pck_epilogue in_registers, afterwards;
    int met_nan = 0;
    if (!pck_epilogue_divide(&r.epilogue, 1, &in_registers, &afterwards)) {
        met_nan = requantize_at_once(&r, part);
    } else {
        for (int64_t done = 0; done < part->columns; done += STAGED_COLUMNS) {
            pck_part strip = *part;
            strip.source.data = (const char*)part->source.data + done * (int64_t)pc_dtype_size(part->source.dtype);
            strip.offset += done;
            strip.channel += done;
            strip.columns = pck_min(STAGED_COLUMNS, part->columns - done);
            met_nan |= requantize_in_stages(&r, strip);
        }
    }
    if (met_nan) pc_relaxed_store(&whole->met_nan, 1);
}
