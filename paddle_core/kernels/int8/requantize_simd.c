#include "levels_simd.h"
#include "paddle_core/kernels/products/epilogue_simd.h"
#include "paddle_core/kernels/tasks.h"
#include "paddle_core/platform/atomics.h"
#include "requantize.h"

enum { NARROWED = 4, MOST_VECTORS = 2 * NARROWED, STAGED_FLOATS = 2048, STAGED_COLUMNS = 256 };

/* Some vectors of a part, row by row. Each goes through a long chain of steps, which only many together can overlap.
 * A row has one, or as many as narrow to one vector of bytes. */
typedef struct group {
    int rows, vectors;
    int lanes; /* of each */
    int64_t row, column;
} group;

#define FOR_EACH_VECTOR(i, g) PCK_UNROLL for (int i = 0; i < (g).rows * (g).vectors; i++)

PCK_INLINE int64_t place_of(group g, int index, int64_t stride) {
    return (g.row + index / g.vectors) * stride + g.column + index % g.vectors * VF_LANES;
}

PCK_INLINE void load_values(vf* values, const pck_operand* from, int dtype, int64_t offset, int64_t stride, group g) {
    FOR_EACH_VECTOR(i, g) {
        const int64_t at = offset + place_of(g, i, stride);
        if (dtype == PC_FP32 || dtype == PC_INT32) {
            values[i] = vf_load_most((const float*)from->data + at, g.lanes);
            if (dtype == PC_INT32) values[i] = __builtin_convertvector((vi)values[i], vf);
        } else {
            vu bytes = vu_load_bytes((const uint8_t*)from->data + at, g.lanes) ^ (uint32_t)pck_flip(from);
            vf steps = __builtin_convertvector((vi)bytes - pck_flipped_zero(from), vf);
            values[i] = steps * from->grid.multiplier / from->grid.divisor;
        }
    }
}

PCK_INLINE void add_addend(vf* values, const pck_requantization* r, int64_t offset, group g) {
    vf added[MOST_VECTORS];
    if (r->addend.dtype == PC_FP32) load_values(added, &r->addend, PC_FP32, offset, r->stride, g);
    else load_values(added, &r->addend, PC_INT8, offset, r->stride, g);
    FOR_EACH_VECTOR(i, g) values[i] += added[i];
}

/* A grid, ready for the loop. The bounds are counted from the zero point. */
typedef struct rounding {
    vf gain, lowest, highest;
    vu zero_point, origin;
    int ties_away;
} rounding;

#define NO_FRACTION 0x1.8p23f /* a sum with this has no bits below 1 */
#define BELOW_HALF 0x1.fffffep-2f

PCK_INLINE rounding rounding_of(const pck_grid* grid) {
    return (rounding){vf_splat(grid->gain),
                      vf_splat(grid->lowest - grid->zero_point),
                      vf_splat(grid->highest - grid->zero_point),
                      (vu){0} + (uint32_t)(int)grid->zero_point,
                      (vu)vf_splat(NO_FRACTION - grid->zero_point),
                      grid->ties_away != 0};
}

/* Returns a vector that is finite unless some value is NaN. */
PCK_INLINE vf store_levels(uint8_t* target, int64_t stride, const rounding* to, vf* values, group g) {
    const int count = g.rows * g.vectors;
    vi levels[MOST_VECTORS] = {{0}};
    FOR_EACH_VECTOR(i, g) values[i] = vf_min(to->highest, vf_max(to->lowest, values[i] * to->gain));
    if (to->ties_away) {
        FOR_EACH_VECTOR(i, g) {
            const vf nudged = values[i] + vf_copysign(vf_splat(BELOW_HALF), values[i]);
            levels[i] = (vi)((vu)__builtin_convertvector(nudged, vi) + to->zero_point);
        }
    } else {
        FOR_EACH_VECTOR(i, g) levels[i] = (vi)((vu)(values[i] + NO_FRACTION) - to->origin);
    }
    PCK_UNROLL for (int first = 0; first < count; first += NARROWED) {
        const vu bytes = vu_narrow(levels + first);
        if (g.vectors == NARROWED) {
            vu_store(target + place_of(g, first, stride), bytes);
            continue;
        }
        PCK_UNROLL for (int i = 0; i < NARROWED; i++) {
            if (i == count) break;
            memcpy(target + place_of(g, first + i, stride), (const uint8_t*)&bytes + i * VF_LANES, (size_t)g.lanes);
        }
    }
    PCK_UNROLL for (int i = 2; i < count; i++) values[i % 2] += values[i];
    return count > 1 ? values[0] + values[1] : values[0];
}

PCK_INLINE vf requantize_group(const pck_requantization* r, const rounding* to, const pck_part* part, int dtype,
                               group g) {
    const int64_t channel = part->channel + g.column;
    vf values[MOST_VECTORS];
    load_values(values, &part->source, dtype, 0, part->source_stride, g);
    if (dtype == PC_INT32 || r->factors) {
        FOR_EACH_VECTOR(i, g) {
            const int64_t first = channel + i % g.vectors * VF_LANES;
            values[i] = vf_fma(values[i], vf_load(r->factors + first), vf_load(r->epilogue.bias + first));
        }
    }
    if (r->addend.data && !r->addend_is_late) add_addend(values, r, part->offset, g);
    finish_tile(&r->epilogue, channel, values, g.rows, g.vectors);
    if (r->addend.data && r->addend_is_late) add_addend(values, r, part->offset, g);
    if (r->values) {
        float* target = r->values + part->offset;
        FOR_EACH_VECTOR(i, g) vf_store_most(target + place_of(g, i, r->stride), values[i], g.lanes);
    }
    return r->levels ? store_levels(r->levels + part->offset, r->stride, to, values, g) : vf_splat(0.0f);
}

/* The arguments are copies, which the stores of bytes cannot change. */
PCK_INLINE vf requantize_rows(const pck_requantization r, const pck_part part, int dtype) {
    const rounding to = rounding_of(&r.grid);
    enum { WIDE = NARROWED * VF_LANES };
    const int64_t grouped = part.columns - part.columns % WIDE;
    vf total = vf_splat(0.0f);
    int64_t row = 0;
    for (; grouped && row + 2 <= part.rows; row += 2) {
        for (int64_t column = 0; column < grouped; column += WIDE) {
            total += requantize_group(&r, &to, &part, dtype, (group){2, NARROWED, VF_LANES, row, column});
        }
    }
    for (int64_t column = 0; row < part.rows && column < grouped; column += WIDE) {
        total += requantize_group(&r, &to, &part, dtype, (group){1, NARROWED, VF_LANES, row, column});
    }
    for (int64_t column = grouped; column < part.columns; column += VF_LANES) {
        const int lanes = vf_lanes_for(part.columns - column);
        for (row = 0; lanes == VF_LANES && row + MOST_VECTORS <= part.rows; row += MOST_VECTORS) {
            total += requantize_group(&r, &to, &part, dtype, (group){MOST_VECTORS, 1, VF_LANES, row, column});
        }
        for (; row < part.rows; row++) {
            total += requantize_group(&r, &to, &part, dtype, (group){1, 1, lanes, row, column});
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
    pck_requantization r = {whole->factors, whole->epilogue, whole->addend, whole->addend_is_late, whole->values,
                            whole->levels,  whole->grid,     whole->stride, 0};
    if (r.epilogue.activation == PCK_ACT_RELU && !r.epilogue.scale && !r.addend_is_late && !r.values &&
        r.grid.zero_point <= r.grid.highest) {
        r.epilogue.activation = PCK_ACT_NONE; /* the clamp to the levels can do its work */
        r.grid.lowest = r.grid.lowest > r.grid.zero_point ? r.grid.lowest : r.grid.zero_point;
    }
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
