/* The transforms of Winograd's F(4x4, 3x3), for one tile and all of its channels. */
#include "conv_parts.h"
#include "paddle_core/kernels/products/epilogue_simd.h"

enum { TILE = PCK_WINOGRAD_TILE, SPAN = PCK_WINOGRAD_SPAN };

#define SQRT_HALF ((float)PCK_SQRT_HALF)
#define SQRT_TWO ((float)PCK_SQRT_TWO)

PCK_INLINE vf add_multiple(vf sum, float factor, vf x) { return vf_fma(x, vf_splat(factor), sum); }

/* Points 1 and 2 differ only in sign, as do points 3 and 4, so each pair shares its even and odd terms. */
PCK_INLINE void transform_input(vf* points, const vf* x) {
    vf even12 = add_multiple(x[4], -2.0f, x[2]), odd12 = add_multiple(x[3], -2.0f, x[1]);
    vf even34 = add_multiple(x[4], -0.5f, x[2]), odd34 = add_multiple(x[3], -0.5f, x[1]);
    points[0] = add_multiple(x[0] + x[4], -2.5f, x[2]);
    points[1] = add_multiple(even12, SQRT_HALF, odd12);
    points[2] = add_multiple(even12, -SQRT_HALF, odd12);
    points[3] = add_multiple(even34, SQRT_TWO, odd34);
    points[4] = add_multiple(even34, -SQRT_TWO, odd34);
    points[5] = add_multiple(x[1] + x[5], -2.5f, x[3]);
}

PCK_INLINE void transform_output(vf* y, const vf* points) {
    vf sum12 = points[1] + points[2], difference12 = points[1] - points[2];
    vf sum34 = points[3] + points[4], difference34 = points[3] - points[4];
    y[0] = points[0] + sum12 + sum34;
    y[1] = add_multiple(difference12 * SQRT_HALF, SQRT_TWO, difference34);
    y[2] = add_multiple(sum34 + sum34, 0.5f, sum12);
    y[3] = add_multiple(add_multiple(points[5], 0.5f * SQRT_HALF, difference12), 2.0f * SQRT_TWO, difference34);
}

void PCK_NAME(pck_winograd_input)(const pck_conv* conv, float* data, int64_t stride, const float* image,
                                  const float* zeros, int64_t y, int64_t x) {
    const int64_t channels = conv->inputs;
    const float* pixels[SPAN][SPAN];
    for (int row = 0; row < SPAN; row++) {
        for (int column = 0; column < SPAN; column++) {
            int64_t from_y = y + row - conv->y.padding, from_x = x + column - conv->x.padding;
            int inside = pck_is_inside(from_y, conv->y.input) && pck_is_inside(from_x, conv->x.input);
            pixels[row][column] = inside ? image + (from_y * conv->x.input + from_x) * channels : zeros;
        }
    }
    for (int64_t next = 0; next < channels; next += VF_LANES) {
        int64_t channel = pck_min(next, channels - VF_LANES);
        vf half[SPAN][SPAN], line[SPAN], points[SPAN];
        PCK_UNROLL for (int column = 0; column < SPAN; column++) {
            PCK_UNROLL for (int row = 0; row < SPAN; row++) line[row] = vf_load(pixels[row][column] + channel);
            transform_input(points, line);
            PCK_UNROLL for (int row = 0; row < SPAN; row++) half[row][column] = points[row];
        }
        float* target = data + channel;
        PCK_UNROLL for (int row = 0; row < SPAN; row++) {
            transform_input(points, half[row]);
            PCK_UNROLL for (int column = 0; column < SPAN; column++, target += stride) vf_store(target, points[column]);
        }
    }
}

void PCK_NAME(pck_winograd_output)(const pck_conv* conv, const pck_epilogue* epilogue, float* output,
                                   const float* data, int64_t stride, int64_t y, int64_t x) {
    const int64_t channels = conv->outputs, row_floats = conv->x.output * channels;
    const int64_t rows = pck_min(TILE, conv->y.output - y), columns = pck_min(TILE, conv->x.output - x);
    pck_epilogue first, second;
    int second_pass = pck_epilogue_divide(epilogue, 0, &first, &second);
    for (int64_t channel = 0; channel < channels; channel += VF_LANES) {
        int lanes = vf_lanes_for(channels - channel);
        vf half[TILE][SPAN], points[SPAN], line[TILE];
        PCK_UNROLL for (int column = 0; column < SPAN; column++) {
            PCK_UNROLL for (int row = 0; row < SPAN; row++) {
                points[row] = vf_load(data + (row * SPAN + column) * stride + channel);
            }
            transform_output(line, points);
            PCK_UNROLL for (int row = 0; row < TILE; row++) half[row][column] = line[row];
        }
        vf bias = first.bias ? vf_load(first.bias + channel) : vf_splat(0.0f);
        for (int64_t row = 0; row < rows; row++) {
            transform_output(line, half[row]);
            PCK_UNROLL for (int column = 0; column < TILE; column++) line[column] += bias;
            finish_tile(&first, channel, line, TILE, 1);
            PCK_UNROLL for (int column = 0; column < TILE; column++) {
                if (column < columns) {
                    vf_store_most(output + row * row_floats + column * channels + channel, line[column], lanes);
                }
            }
        }
    }
    for (int64_t row = 0; second_pass && row < rows; row++) {
        pck_epilogue part = pck_epilogue_at(&second, row * row_floats, 0);
        PCK_NAME(pck_epilogue_apply)(&part, output + row * row_floats, columns, channels, channels);
    }
}
