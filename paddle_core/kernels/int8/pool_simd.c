#include "levels_simd.h"
#include "paddle_core/kernels/products/epilogue_simd.h"
#include "paddle_core/kernels/tasks.h"
#include "pool.h"

enum { CHANNELS = 64, PIXELS = 32 }; /* of what is pooled before it is requantised */

typedef struct span {
    int64_t begin, end;
} span;

static inline span span_at(const pck_window_axis* axis, int64_t output) {
    const int64_t begin = output * axis->stride - axis->padding;
    return (span){pck_max(begin, 0), pck_min(begin + axis->kernel, axis->input)};
}

/* In pieces of a constant `width`, which compilers make vectors of. The last piece may overlap the one before. */
PCK_INLINE void find_largest(const pck_int8_pooling* p, uint8_t* target, const uint8_t* image, span rows, span columns,
                             int64_t channels, int width) {
    const uint8_t flip = pck_flip(&p->input);
    for (int64_t done = 0; done < channels; done += width) {
        const int64_t first = pck_min(done, channels - width);
        uint8_t largest[CHANNELS];
        memset(largest, 0, (size_t)width);
        for (int64_t y = rows.begin; y < rows.end; y++) {
            for (int64_t x = columns.begin; x < columns.end; x++) {
                const uint8_t* pixel = image + (y * p->x.input + x) * p->channels + first;
                _Pragma("GCC unroll 4") for (int i = 0; i < width; i++) {
                    const uint8_t level = pixel[i] ^ flip;
                    largest[i] = level > largest[i] ? level : largest[i];
                }
            }
        }
        _Pragma("GCC unroll 4") for (int i = 0; i < width; i++) largest[i] ^= flip;
        memcpy(target + first, largest, (size_t)width);
    }
}

static void find_mean(const pck_int8_pooling* p, float* target, const uint8_t* image, span rows, span columns,
                      int64_t channels) {
    const int32_t count = (int32_t)((rows.end - rows.begin) * (columns.end - columns.begin));
    for (int64_t channel = 0; channel < channels; channel += VF_LANES) {
        const int lanes = vf_lanes_for(channels - channel);
        vi sum = (vi){0} - count * pck_flipped_zero(&p->input);
        for (int64_t y = rows.begin; y < rows.end; y++) {
            for (int64_t x = columns.begin; x < columns.end; x++) {
                const uint8_t* pixel = image + (y * p->x.input + x) * p->channels;
                sum += (vi)(vu_load_bytes(pixel + channel, lanes) ^ (uint32_t)pck_flip(&p->input));
            }
        }
        const vf mean = __builtin_convertvector(sum, vf) / (float)count;
        vf_store(target + channel, mean * p->input.grid.multiplier / p->input.grid.divisor);
    }
}

static void pool_part(const pck_int8_pooling* p, int64_t row, int64_t x, int64_t channel) {
    union {
        uint8_t levels[PIXELS][CHANNELS];
        float means[PIXELS][CHANNELS];
    } pooled;
    const int64_t pixels = pck_min(PIXELS, p->x.output - x), channels = pck_min(CHANNELS, p->channels - channel);
    const uint8_t* image = p->input.data;
    image += row / p->y.output * p->y.input * p->x.input * p->channels + channel;
    const int64_t offset = (row * p->x.output + x) * p->channels + channel;
    const span rows = span_at(&p->y, row % p->y.output);
    for (int64_t i = 0; i < pixels; i++) {
        const span columns = span_at(&p->x, x + i);
        uint8_t* levels = p->keeps_levels ? p->result->levels + offset + i * p->channels : pooled.levels[i];
        if (p->is_average) find_mean(p, pooled.means[i], image, rows, columns, channels);
        else if (channels == CHANNELS) find_largest(p, levels, image, rows, columns, CHANNELS, CHANNELS);
        else if (channels >= 16) find_largest(p, levels, image, rows, columns, channels, 16);
        else if (channels >= 8) find_largest(p, levels, image, rows, columns, channels, 8);
        else find_largest(p, levels, image, rows, columns, channels, 1);
    }
    if (p->keeps_levels) return;
    const pck_operand source = {&pooled, p->is_average ? PC_FP32 : p->input.dtype, p->input.grid};
    PCK_NAME(pck_requantize_part)(p->result, &(pck_part){source, CHANNELS, offset, channel, pixels, channels});
}

void PCK_NAME(pck_int8_pool_rows)(void* pooling, int64_t begin, int64_t end) {
    const pck_int8_pooling* p = pooling;
    for (int64_t row = begin; row < end; row++) {
        for (int64_t x = 0; x < p->x.output; x += PIXELS) {
            for (int64_t channel = 0; channel < p->channels; channel += CHANNELS) pool_part(p, row, x, channel);
        }
    }
}
