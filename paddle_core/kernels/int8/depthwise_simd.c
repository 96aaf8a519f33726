#include "layer_parts.h"
#include "levels_simd.h"
#include "paddle_core/kernels/products/epilogue_simd.h"

/* One vector of channels. A word is its own level, below the word of the next tap. So the row is made from its end,
 * in as many interleaved runs as the dilation. */
PCK_INLINE void spread(const pck_int8_layer* layer, uint32_t* words, int64_t width, const uint8_t* row, int lanes,
                       int bits) {
    const pck_window_axis x = layer->x;
    const int64_t positions = pck_span_of(&x, x.output), pixel_bytes = layer->inputs;
    const int64_t begin = row ? pck_max(x.padding, 0) : positions, end = x.input + x.padding;
    const uint32_t flip = bits == 8 ? pck_view_bytes(layer).flip : pck_flip(&layer->input);
    const uint32_t zero = (uint32_t)pck_flipped_zero(&layer->input);
    const uint32_t padding = bits == 8 ? (uint32_t)pck_view_bytes(layer).zero & 0xff : 0;
    for (int64_t last = positions - 1; last >= pck_max(positions - x.dilation, 0); last--) {
        vu word = {0};
        int64_t at = last;
        for (; at >= pck_max(end, 0); at -= x.dilation) vu_store(words + at * width, word = word << bits | padding);
        for (; at >= begin; at -= x.dilation) {
            vu level = vu_load_bytes(row + (at - x.padding) * pixel_bytes, lanes) ^ flip;
            if (bits == 16) level = (level - zero) & 0xffff;
            vu_store(words + at * width, word = word << bits | level);
        }
        for (; at >= 0; at -= x.dilation) vu_store(words + at * width, word = word << bits | padding);
    }
}

void PCK_NAME(pck_spread_taps)(const pck_int8_layer* layer, uint32_t* words, int64_t width, const uint8_t* row,
                               int64_t channels) {
    const int has_bytes = pck_taps_in_word(layer->kernel->bytes) == 4;
    for (int64_t channel = 0; channel < channels; channel += VF_LANES) {
        const int lanes = vf_lanes_for(channels - channel);
        const uint8_t* from = row ? row + channel : NULL;
        if (lanes < VF_LANES) spread(layer, words + channel, width, from, lanes, has_bytes ? 8 : 16);
        else if (has_bytes) spread(layer, words + channel, width, from, VF_LANES, 8);
        else spread(layer, words + channel, width, from, VF_LANES, 16);
    }
}
