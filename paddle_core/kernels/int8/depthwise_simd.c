#include "layer_parts.h"
#include "levels_simd.h"
#include "paddle_core/kernels/products/epilogue_simd.h"

enum { CHUNK = PCK_CHUNK_CHANNELS };

/* A word is its own level, below the word of the next tap. So the row is made from its end. */
PCK_INLINE void spread(const pck_int8_layer* layer, uint32_t* words, const uint8_t* row, int64_t positions,
                       int64_t channels, int bits) {
    const pck_window_axis x = layer->x;
    const int64_t pixel_bytes = layer->inputs;
    const uint32_t flip = bits == 8 ? pck_view_bytes(layer).flip : pck_flip(&layer->input);
    const uint32_t zero = (uint32_t)pck_flipped_zero(&layer->input);
    const vu padding = (vu){0} + (bits == 8 ? (uint32_t)pck_view_bytes(layer).zero & 0xff : 0);
    for (int64_t position = positions - 1; position >= 0; position--) {
        const int64_t column = position - x.padding;
        const int is_inside = row && column >= 0 && column < x.input, has_next = position + x.dilation < positions;
        uint32_t* target = words + position * CHUNK;
        for (int64_t channel = 0; channel < channels; channel += VF_LANES) {
            vu word = padding;
            if (is_inside) {
                word = vu_load_bytes(row + column * pixel_bytes + channel, vf_lanes_for(channels - channel)) ^ flip;
                if (bits == 16) word = (word - zero) & 0xffff;
            }
            if (has_next) word |= vu_load(target + x.dilation * CHUNK + channel) << bits;
            vu_store(target + channel, word);
        }
    }
}

void PCK_NAME(pck_spread_taps)(const pck_int8_layer* layer, uint32_t* words, const uint8_t* row, int64_t positions,
                               int64_t channels) {
    if (pck_taps_in_word(layer->kernel->bytes) == 4) spread(layer, words, row, positions, channels, 8);
    else spread(layer, words, row, positions, channels, 16);
}
