#include "rounding.h"
#include "paddle_core/kernels/simd.h"
#include "paddle_core/kernels/simd_math.h"

PCK_INLINE vf round_to_level(const pck_rounding* rule, vf x) {
    const float no_fraction = 0x1.8p23f; /* a sum with this has no bits below 1 */
    vf scaled = vf_clamp(x * rule->gain, rule->low, rule->high);
    vf level = (scaled + no_fraction) - no_fraction;
    if (!rule->ties_to_even) {
        level = vf_select(vf_abs(scaled - level) == 0.5f, scaled + vf_copysign(vf_splat(0.5f), scaled), level);
    }
    return level * rule->multiplier / rule->divisor;
}

void PCK_NAME(pck_round_range)(const void* job, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const pck_rounding rule = *(const pck_rounding*)job;
    for (; begin + VF_LANES <= end; begin += VF_LANES) {
        vf_store(rule.target + begin, round_to_level(&rule, vf_load(rule.source + begin)));
    }
    int left = (int)(end - begin);
    if (left == 0) return;
    vf_store_first(rule.target + begin, round_to_level(&rule, vf_load_first(rule.source + begin, left)), left);
}
