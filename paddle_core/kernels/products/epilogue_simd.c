#include "epilogue_simd.h"

PCK_INLINE void activate(const pck_epilogue* e, vf* x, int count, int64_t channel, int channel_step) {
    switch (e->activation) {
    case PCK_ACT_RELU: VF_EACH(count) x[i] = vf_max(vf_splat(0.0f), x[i]); break;
    case PCK_ACT_CLAMP: VF_EACH(count) x[i] = vf_clamp(x[i], e->alpha, e->beta); break;
    case PCK_ACT_HARD_SWISH: VF_EACH(count) x[i] *= vf_hard_sigmoid(x[i], e->alpha, e->beta); break;
    case PCK_ACT_HARD_SIGMOID: VF_EACH(count) x[i] = vf_hard_sigmoid(x[i], e->alpha, e->beta); break;
    case PCK_ACT_LEAKY_RELU: VF_EACH(count) x[i] = vf_select(x[i] < 0.0f, x[i] * e->alpha, x[i]); break;
    case PCK_ACT_PRELU:
        VF_EACH(count) x[i] = vf_select(x[i] < 0.0f, x[i] * vf_load(e->slopes + channel + i * channel_step), x[i]);
        break;
    case PCK_ACT_SIGMOID: vf_sigmoid_each(x, count); break;
    case PCK_ACT_SWISH: vf_swish_each(x, count); break;
    case PCK_ACT_TANH: vf_tanh_each(x, count); break;
    case PCK_ACT_GELU: vf_gelu_each(x, count); break;
    case PCK_ACT_GELU_TANH: vf_gelu_tanh_each(x, count); break;
    }
}

/* `count` vectors of `lanes` each, `step` apart from element `at`, and `channel_step` apart from `channel`. */
PCK_INLINE void apply(const pck_epilogue* e, float* data, int64_t at, int64_t step, int64_t channel, int channel_step,
                      int count, int lanes) {
    vf x[VF_GROUP];
    VF_EACH(count) x[i] = vf_load_most(data + at + i * step, lanes);
    if (e->bias) VF_EACH(count) x[i] += vf_load(e->bias + channel + i * channel_step);
    if (e->addend) VF_EACH(count) x[i] += vf_load_most(e->addend + at + i * step, lanes);
    activate(e, x, count, channel, channel_step);
    if (e->scale) {
        const float *scale = e->scale + channel, *shift = e->shift + channel;
        VF_EACH(count) x[i] = vf_fma(x[i], vf_load(scale + i * channel_step), vf_load(shift + i * channel_step));
    }
    if (e->late_addend) VF_EACH(count) x[i] += vf_load_most(e->late_addend + at + i * step, lanes);
    VF_EACH(count) vf_store_most(data + at + i * step, x[i], lanes);
}

void PCK_NAME(pck_epilogue_apply)(const pck_epilogue* given, float* data, int64_t rows, int64_t channels,
                                  int64_t stride) {
    const pck_epilogue epilogue = *given;
    if (stride == channels && !epilogue.bias && !epilogue.scale && !epilogue.slopes) {
        channels *= rows;
        rows = 1;
    }
    /* Vectors are grouped along the rows, and those left over down the columns. */
    const int64_t grouped = channels - channels % (VF_GROUP * VF_LANES);
    for (int64_t row = 0; grouped && row < rows; row++) {
        for (int64_t channel = 0; channel < grouped; channel += VF_GROUP * VF_LANES) {
            apply(&epilogue, data, row * stride + channel, VF_LANES, channel, VF_LANES, VF_GROUP, VF_LANES);
        }
    }
    for (int64_t channel = grouped; channel < channels; channel += VF_LANES) {
        const int lanes = vf_lanes_for(channels - channel);
        int64_t row = 0;
        for (; row + VF_GROUP <= rows; row += VF_GROUP) {
            apply(&epilogue, data, row * stride + channel, stride, channel, 0, VF_GROUP, lanes);
        }
        for (; row < rows; row++) apply(&epilogue, data, row * stride + channel, 0, channel, 0, 1, lanes);
    }
}
