/* The transforms of the integer F(4x4, 3x3): see winograd.c. Unsigned lanes wrap around as it needs them to. */
#include "layer_parts.h"
#include "levels_simd.h"

enum { TILE = PCK_INT8_TILE, SPAN = PCK_INT8_SPAN, DEPTH = PCK_BLOCK_DEPTH, SHORTS = VF_LANES > 4 ? DEPTH : DEPTH / 2 };

typedef uint16_t shorts __attribute__((vector_size(SHORTS * 2)));

PCK_INLINE shorts load_shorts(const uint8_t* source) {
#if VF_NATIVE_256 || VF_NATIVE_512
    return (shorts)_mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i*)source));
#else
    typedef uint8_t bytes __attribute__((vector_size(SHORTS), aligned(1), may_alias));
    return __builtin_convertvector(*(const bytes*)source, shorts);
#endif
}

PCK_INLINE void transform_input(shorts* points, const shorts* x) {
    const shorts even12 = x[4] - (x[2] << 2), odd12 = x[3] - (x[1] << 2), even34 = x[4] - x[2], odd34 = x[3] - x[1];
    points[0] = ((x[0] - x[2]) << 2) + even34;
    points[1] = even12 + odd12;
    points[2] = even12 - odd12;
    points[3] = even34 + (odd34 << 1);
    points[4] = even34 - (odd34 << 1);
    points[5] = x[5] - x[3] - (odd34 << 2);
}

void PCK_NAME(pck_int8_winograd_input)(const pck_int8_layer* layer, char* target, int64_t point_bytes,
                                       const uint8_t* image, int64_t y, int64_t x) {
    const int64_t channels = layer->inputs, block_bytes = layer->kernel->base.tile_rows * DEPTH * 2;
    const uint16_t flip = pck_flip(&layer->input), zero = (uint16_t)pck_flipped_zero(&layer->input);
    const uint8_t* pixels[SPAN * SPAN];
    for (int i = 0; i < SPAN * SPAN; i++) {
        const int64_t row = y + i / SPAN, column = x + i % SPAN;
        const int is_inside = row >= 0 && row < layer->y.input && column >= 0 && column < layer->x.input;
        pixels[i] = is_inside ? image + (row * layer->x.input + column) * channels : NULL;
    }
    uint8_t last[SPAN * SPAN][SHORTS];
    /* Whatever is left of the last block meets weights of zero. */
    for (int64_t channel = 0; channel < channels; channel += SHORTS) {
        int64_t at = channel;
        if (channel + SHORTS > channels) {
            memset(last, 0, sizeof last);
            for (int i = 0; i < SPAN * SPAN; i++) {
                if (pixels[i]) pixels[i] = memcpy(last[i], pixels[i] + channel, (size_t)(channels - channel));
            }
            at = 0;
        }
        shorts half[SPAN][SPAN], line[SPAN], points[SPAN];
        PCK_UNROLL for (int column = 0; column < SPAN; column++) {
            PCK_UNROLL for (int row = 0; row < SPAN; row++) {
                const uint8_t* pixel = pixels[row * SPAN + column];
                line[row] = __builtin_expect(pixel != NULL, 1) ? (load_shorts(pixel + at) ^ flip) - zero : (shorts){0};
            }
            transform_input(points, line);
            PCK_UNROLL for (int row = 0; row < SPAN; row++) half[row][column] = points[row];
        }
        char* to = target + channel / DEPTH * block_bytes + channel % DEPTH * 2;
        PCK_UNROLL for (int row = 0; row < SPAN; row++) {
            transform_input(points, half[row]);
            PCK_UNROLL for (int column = 0; column < SPAN; column++, to += point_bytes) *(shorts*)to = points[column];
        }
    }
}

PCK_INLINE void transform_output(vu* y, const vu* points) {
    const vu sum12 = points[1] + points[2], difference12 = points[1] - points[2];
    const vu sum34 = points[3] + points[4], difference34 = points[3] - points[4];
    y[0] = points[0] + sum12 + sum34;
    y[1] = difference12 + (difference34 << 1);
    y[2] = sum12 + (sum34 << 2);
    y[3] = difference12 + (difference34 << 3) + (points[5] << 1);
}

void PCK_NAME(pck_int8_winograd_output)(uint32_t* sums, int64_t line_stride, const uint32_t* products,
                                        int64_t point_stride, int64_t columns) {
    const uint32_t ninth = 0x38e38e39; /* modulo 2^32; and 576 is 9 << 6 */
    for (int64_t channel = 0; channel < columns; channel += VF_LANES) {
        vu half[TILE][SPAN], points[SPAN], line[TILE];
        PCK_UNROLL for (int column = 0; column < SPAN; column++) {
            PCK_UNROLL for (int row = 0; row < SPAN; row++) {
                points[row] = vu_load(products + (row * SPAN + column) * point_stride + channel);
            }
            transform_output(line, points);
            PCK_UNROLL for (int row = 0; row < TILE; row++) half[row][column] = line[row];
        }
        PCK_UNROLL for (int row = 0; row < TILE; row++) {
            transform_output(line, half[row]);
            PCK_UNROLL for (int column = 0; column < TILE; column++) {
                vu_store(sums + row * line_stride + column * PCK_CHUNK_CHANNELS + channel,
                         (vu)((vi)(line[column] * ninth) >> 6));
            }
        }
    }
}
