/* Gathers the input patches that output pixels depend on. */
#include "conv_parts.h"
#include "paddle_core/kernels/products/epilogue_simd.h"

PCK_INLINE void copy_floats(float* target, const float* source, int64_t count) {
    if (count < VF_LANES) {
        vf_store_first(target, vf_load_first(source, (int)count), (int)count);
        return;
    }
    for (int64_t at = 0; at < count - VF_LANES; at += VF_LANES) vf_store(target + at, vf_load(source + at));
    vf_store(target + count - VF_LANES, vf_load(source + count - VF_LANES));
}

/* `row` is NULL if it lies in the padding. */
PCK_INLINE void gather_patch_row(const pck_conv* conv, float* target, const float* row, int64_t x, int64_t channels) {
    const pck_window_axis* axis = &conv->x;
    if (row && channels == conv->inputs && axis->dilation == 1 && x >= 0 && x + axis->kernel <= axis->input) {
        copy_floats(target, row + x * channels, axis->kernel * channels);
        return;
    }
    for (int64_t tap = 0; tap < axis->kernel; tap++, x += axis->dilation, target += channels) {
        if (row && pck_is_inside(x, axis->input)) copy_floats(target, row + x * conv->inputs, channels);
        else memset(target, 0, (size_t)channels * sizeof(float));
    }
}

void PCK_NAME(pck_gather_patches)(const pck_conv* given, float* patches, const float* input, int64_t first,
                                  int64_t count) {
    const pck_conv conv = *given;
    int64_t channels = conv.inputs / conv.groups, row_floats = conv.x.input * conv.inputs;
    int64_t x = first % conv.x.output, y = first / conv.x.output % conv.y.output;
    const float* image = input + first / conv.x.output / conv.y.output * conv.y.input * row_floats;
    while (count--) {
        for (int64_t tap = 0; tap < conv.y.kernel; tap++, patches += conv.x.kernel * channels) {
            int64_t from = y * conv.y.stride + tap * conv.y.dilation - conv.y.padding;
            const float* row = pck_is_inside(from, conv.y.input) ? image + from * row_floats : NULL;
            gather_patch_row(&conv, patches, row, x * conv.x.stride - conv.x.padding, channels);
        }
        if (++x < conv.x.output) continue;
        x = 0;
        if (++y < conv.y.output) continue;
        y = 0;
        image += conv.y.input * row_floats;
    }
}

/* source[0], source[2] and so on. The second load overlaps the first, so as to end at the last one. */
PCK_INLINE vf load_every_other(const float* source) {
    vf low = vf_load(source), high = vf_load(source + VF_LANES - 1);
#if VF_NATIVE_512
    return _mm512_permutex2var_ps(low, (__m512i)(vi){0, 2, 4, 6, 8, 10, 12, 14, 17, 19, 21, 23, 25, 27, 29, 31}, high);
#elif VF_NATIVE_256
    return (vf)_mm256_permute4x64_pd((__m256d)_mm256_shuffle_ps(low, high, 0xd8), 0xd8);
#else
    vf picked;
    for (int lane = 0; lane < VF_LANES; lane++) {
        picked[lane] = lane < VF_LANES / 2 ? low[2 * lane] : high[2 * lane - VF_LANES + 1];
    }
    return picked;
#endif
}

PCK_INLINE void copy_strided(float* target, const float* source, int64_t stride, int64_t count) {
    if (stride == 1) {
        copy_floats(target, source, count);
    } else if (stride == 2 && count >= VF_LANES) {
        int64_t last = count - VF_LANES;
        for (int64_t at = 0; at < last; at += VF_LANES) vf_store(target + at, load_every_other(source + 2 * at));
        vf_store(target + last, load_every_other(source + 2 * last));
    } else {
        for (int64_t at = 0; at < count; at++) target[at] = source[at * stride];
    }
}

/* The patches of `count` pixels of output row `y`, from column `x`. */
static void gather_planar_run(const pck_conv* conv, float* patches, int64_t stride, const float* image, int64_t y,
                              int64_t x, int64_t count) {
    for (int64_t x_tap = 0; x_tap < conv->x.kernel; x_tap++) {
        int64_t step = conv->x.stride, start = x * step + x_tap * conv->x.dilation - conv->x.padding;
        int64_t begin = 0, end = count;
        while (begin < end && start + begin * step < 0) begin++;
        while (begin < end && start + (end - 1) * step >= conv->x.input) end--;
        float* target = patches + x_tap * stride;
        for (int64_t channel = 0; channel < conv->inputs; channel++) {
            for (int64_t y_tap = 0; y_tap < conv->y.kernel; y_tap++, target += conv->x.kernel * stride) {
                int64_t from = y * conv->y.stride + y_tap * conv->y.dilation - conv->y.padding;
                if (begin == end || !pck_is_inside(from, conv->y.input)) {
                    memset(target, 0, (size_t)count * sizeof(float));
                    continue;
                }
                const float* row = image + (channel * conv->y.input + from) * conv->x.input;
                for (int64_t at = 0; at < begin; at++) target[at] = 0.0f;
                copy_strided(target + begin, row + (start + begin * step), step, end - begin);
                for (int64_t at = end; at < count; at++) target[at] = 0.0f;
            }
        }
    }
}

void PCK_NAME(pck_gather_planar_patches)(const pck_conv* conv, float* patches, int64_t stride, const float* input,
                                         int64_t first, int64_t count) {
    for (int64_t done = 0, run; done < count; done += run) {
        int64_t row = (first + done) / conv->x.output, x = (first + done) % conv->x.output;
        const float* image = input + row / conv->y.output * conv->inputs * conv->y.input * conv->x.input;
        run = pck_min(count - done, conv->x.output - x);
        gather_planar_run(conv, patches + done, stride, image, row % conv->y.output, x, run);
    }
}
