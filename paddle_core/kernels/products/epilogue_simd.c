#include "epilogue_simd.h"

PCK_INLINE vf apply_activation(const pck_epilogue* epilogue, int activation, vf x, int64_t channel) {
    switch (activation) {
    case PCK_ACT_RELU: return vf_max(vf_splat(0.0f), x);
    case PCK_ACT_CLAMP: return vf_clamp(x, epilogue->alpha, epilogue->beta);
    case PCK_ACT_HARD_SWISH: return x * vf_hard_sigmoid(x, epilogue->alpha, epilogue->beta);
    case PCK_ACT_HARD_SIGMOID: return vf_hard_sigmoid(x, epilogue->alpha, epilogue->beta);
    case PCK_ACT_LEAKY_RELU: return vf_select(x < 0.0f, x * epilogue->alpha, x);
    case PCK_ACT_PRELU: return vf_select(x < 0.0f, x * vf_load(epilogue->slopes + channel), x);
    case PCK_ACT_SIGMOID: return vf_sigmoid(x);
    case PCK_ACT_SWISH: return x / (1.0f + vf_exp(-x));
    case PCK_ACT_TANH: return vf_tanh(x);
    case PCK_ACT_GELU: return vf_gelu(x);
    case PCK_ACT_GELU_TANH: return vf_gelu_tanh(x);
    default: return x;
    }
}

void PCK_NAME(pck_epilogue_apply)(const pck_epilogue* given, float* data, int64_t rows, int64_t channels,
                                  int64_t stride) {
    const pck_epilogue epilogue = *given;
    if (stride == channels && !epilogue.bias && !epilogue.scale && !epilogue.slopes) {
        channels *= rows;
        rows = 1;
    }
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t channel = 0; channel < channels; channel += VF_LANES) {
            int lanes = vf_lanes_for(channels - channel);
            int64_t at = row * stride + channel;
            vf x = vf_load_most(data + at, lanes);
            if (epilogue.bias) x += vf_load(epilogue.bias + channel);
            if (epilogue.addend) x += vf_load_most(epilogue.addend + at, lanes);
            x = apply_activation(&epilogue, epilogue.activation, x, channel);
            if (epilogue.scale) x = vf_fma(x, vf_load(epilogue.scale + channel), vf_load(epilogue.shift + channel));
            if (epilogue.late_addend) x += vf_load_most(epilogue.late_addend + at, lanes);
            vf_store_most(data + at, x, lanes);
        }
    }
}
