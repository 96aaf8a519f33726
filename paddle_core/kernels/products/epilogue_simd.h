/* The part of an epilogue that is cheap enough to apply to a tile of sums in registers. */
#ifndef PADDLE_CORE_KERNELS_EPILOGUE_SIMD_H
#define PADDLE_CORE_KERNELS_EPILOGUE_SIMD_H

#include "epilogue.h"
#include "paddle_core/kernels/simd_math.h"

PCK_INLINE vf vf_hard_sigmoid(vf x, float slope, float offset) {
    return vf_clamp(vf_fma(x, vf_splat(slope), vf_splat(offset)), 0.0f, 1.0f);
}

/* The activation, scale and shift, on `rows` by `vectors` sums whose first lane is in `channel`. */
PCK_INLINE void finish_tile(const pck_epilogue* epilogue, int64_t channel, vf* sums, int rows, int vectors) {
    int count = rows * vectors;
    if (epilogue->activation == PCK_ACT_RELU) {
        PCK_UNROLL for (int i = 0; i < count; i++) sums[i] = vf_max(vf_splat(0.0f), sums[i]);
    } else if (epilogue->activation == PCK_ACT_HARD_SWISH) {
        PCK_UNROLL for (int i = 0; i < count; i++) sums[i] *= vf_hard_sigmoid(sums[i], epilogue->alpha, epilogue->beta);
    } else if (epilogue->activation == PCK_ACT_CLAMP) {
        PCK_UNROLL for (int i = 0; i < count; i++) sums[i] = vf_clamp(sums[i], epilogue->alpha, epilogue->beta);
    }
    if (!epilogue->scale) return;
    PCK_UNROLL for (int v = 0; v < vectors; v++) {
        vf scale = vf_load(epilogue->scale + channel + v * VF_LANES);
        vf shift = vf_load(epilogue->shift + channel + v * VF_LANES);
        PCK_UNROLL for (int r = 0; r < rows; r++) sums[r * vectors + v] = vf_fma(sums[r * vectors + v], scale, shift);
    }
}

/* As vf_load_first and vf_store_first, for a count that is nearly always VF_LANES. */
PCK_INLINE vf vf_load_most(const float* source, int count) {
    return VF_LANES < 16 && __builtin_expect(count == VF_LANES, 1) ? vf_load(source) : vf_load_first(source, count);
}

PCK_INLINE void vf_store_most(float* target, vf value, int count) {
    if (VF_LANES < 16 && __builtin_expect(count == VF_LANES, 1)) vf_store(target, value);
    else vf_store_first(target, value, count);
}

/* How many lanes to use when `remaining` elements are left. */
PCK_INLINE int vf_lanes_for(int64_t remaining) { return remaining < VF_LANES ? (int)remaining : VF_LANES; }

#endif
