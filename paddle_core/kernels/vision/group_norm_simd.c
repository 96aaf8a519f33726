/* Moments in one pass. A run of pixels is summed in float32 as its differences from its first pixel, which keeps a
 * large mean from swamping the variance. The runs are then added up in float64. */
#include "group_norm.h"
#include "paddle_core/kernels/products/epilogue_simd.h"
#include "paddle_core/kernels/tasks.h"

enum { VECTORS = 4, RUN_FLOATS = 4096, SHORTEST_RUN = 16, LONGEST_RUN = 64 };

PCK_INLINE void add_run(double* restrict sums, double* restrict squares, const float* input, int64_t pixels,
                        int64_t channels, int vectors, int lanes) {
    vf origins[VECTORS], firsts[VECTORS], seconds[VECTORS];
    PCK_UNROLL for (int v = 0; v < vectors; v++) {
        origins[v] = vf_load_most(input + v * VF_LANES, lanes);
        firsts[v] = seconds[v] = vf_splat(0.0f);
    }
    for (int64_t pixel = 0; pixel < pixels; pixel++) {
        PCK_UNROLL for (int v = 0; v < vectors; v++) {
            vf difference = vf_load_most(input + pixel * channels + v * VF_LANES, lanes) - origins[v];
            firsts[v] += difference;
            seconds[v] = vf_fma(difference, difference, seconds[v]);
        }
    }
    float first[VECTORS * VF_LANES], second[VECTORS * VF_LANES];
    PCK_UNROLL for (int v = 0; v < vectors; v++) {
        vf_store(first + v * VF_LANES, firsts[v]);
        vf_store(second + v * VF_LANES, seconds[v]);
    }
    for (int channel = 0; channel < vectors * lanes; channel++) {
        double origin = input[channel], sum = (double)pixels * origin + first[channel];
        sums[channel] += sum;
        squares[channel] += second[channel] + origin * (sum + first[channel]);
    }
}

void PCK_NAME(pck_add_moments)(double* sums, double* squares, const float* input, int64_t pixels, int64_t channels) {
    const int64_t longest = pck_max(pck_min(RUN_FLOATS / channels, LONGEST_RUN), SHORTEST_RUN);
    for (int64_t done = 0; done < pixels; done += longest) {
        const int64_t run = pck_min(longest, pixels - done);
        const float* start = input + done * channels;
        int64_t at = 0;
        for (; at + VECTORS * VF_LANES <= channels; at += VECTORS * VF_LANES) {
            add_run(sums + at, squares + at, start + at, run, channels, VECTORS, VF_LANES);
        }
        for (; at < channels; at += VF_LANES) {
            add_run(sums + at, squares + at, start + at, run, channels, 1, vf_lanes_for(channels - at));
        }
    }
}
