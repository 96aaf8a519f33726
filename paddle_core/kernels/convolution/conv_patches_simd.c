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
