#include "epilogue_simd.h"

PCK_INLINE void activate(const pck_epilogue* e, vf* x, int count, int64_t channel) {
    switch (e->activation) {
    case PCK_ACT_RELU: VF_EACH(count) x[i] = vf_max(vf_splat(0.0f), x[i]); break;
    case PCK_ACT_CLAMP: VF_EACH(count) x[i] = vf_clamp(x[i], e->alpha, e->beta); break;
    case PCK_ACT_HARD_SWISH: VF_EACH(count) x[i] *= vf_hard_sigmoid(x[i], e->alpha, e->beta); break;
    case PCK_ACT_HARD_SIGMOID: VF_EACH(count) x[i] = vf_hard_sigmoid(x[i], e->alpha, e->beta); break;
    case PCK_ACT_LEAKY_RELU: VF_EACH(count) x[i] = vf_select(x[i] < 0.0f, x[i] * e->alpha, x[i]); break;
    case PCK_ACT_PRELU:
        VF_EACH(count) x[i] = vf_select(x[i] < 0.0f, x[i] * vf_load(e->slopes + channel + i * VF_LANES), x[i]);
        break;
    case PCK_ACT_SIGMOID: vf_sigmoid_each(x, count); break;
    case PCK_ACT_SWISH: vf_swish_each(x, count); break;
    case PCK_ACT_TANH: vf_tanh_each(x, count); break;
    case PCK_ACT_GELU: vf_gelu_each(x, count); break;
    case PCK_ACT_GELU_TANH: vf_gelu_tanh_each(x, count); break;
    }
}

/* `count` neighbouring vectors of `lanes` each, from element `at`, which is in `channel`. */
PCK_INLINE void apply(const pck_epilogue* e, float* data, int64_t at, int64_t channel, int count, int lanes) {
    vf x[VF_GROUP];
    VF_EACH(count) x[i] = vf_load_most(data + at + i * VF_LANES, lanes);
    if (e->bias) VF_EACH(count) x[i] += vf_load(e->bias + channel + i * VF_LANES);
    if (e->addend) VF_EACH(count) x[i] += vf_load_most(e->addend + at + i * VF_LANES, lanes);
    activate(e, x, count, channel);
    if (e->scale) {
        const float *scale = e->scale + channel, *shift = e->shift + channel;
        VF_EACH(count) x[i] = vf_fma(x[i], vf_load(scale + i * VF_LANES), vf_load(shift + i * VF_LANES));
    }
    if (e->late_addend) VF_EACH(count) x[i] += vf_load_most(e->late_addend + at + i * VF_LANES, lanes);
    VF_EACH(count) vf_store_most(data + at + i * VF_LANES, x[i], lanes);
}

void PCK_NAME(pck_epilogue_apply)(const pck_epilogue* given, float* data, int64_t rows, int64_t channels,
                                  int64_t stride) {
    const pck_epilogue epilogue = *given;
    if (stride == channels && !epilogue.bias && !epilogue.scale && !epilogue.slopes) {
        channels *= rows;
        rows = 1;
    }
    for (int64_t row = 0; row < rows; row++) {
        int64_t channel = 0;
        for (; channel + VF_GROUP * VF_LANES <= channels; channel += VF_GROUP * VF_LANES) {
            apply(&epilogue, data, row * stride + channel, channel, VF_GROUP, VF_LANES);
        }
        for (; channel < channels; channel += VF_LANES) {
            apply(&epilogue, data, row * stride + channel, channel, 1, vf_lanes_for(channels - channel));
        }
    }
}
