/* One output row of a convolution of a planar input. */
#include "conv_parts.h"
#include "paddle_core/kernels/products/epilogue_simd.h"

enum { MOST_PIXELS = PCK_PLANAR_SPARE_PIXELS, MOST_SUMS = VF_REGISTERS * 3 / 4 };

/* The row's outputs for one panel of the filter. */
typedef struct strip {
    pck_epilogue epilogue;
    const pck_conv* conv;
    const float *input, *weights;
    const int64_t* offsets;
    float* output;
    int last_lanes;
} strip;

/* `stride` is 0 unless it is a constant, which lets one register address all of a tile's pixels. */
PCK_INLINE void run_tiles(const strip* s, int vectors, int stride) {
    const int pixels = MOST_SUMS / vectors < MOST_PIXELS ? MOST_SUMS / vectors : MOST_PIXELS, last = vectors - 1;
    const int64_t step = stride ? stride : s->conv->x.stride, channels = s->conv->outputs, width = s->conv->x.output;
    const int64_t* end = s->offsets + s->conv->inputs * pck_conv_taps(s->conv);
    for (int64_t x = 0; x < width; x += pixels) {
        const float *input = s->input + x * step, *weights = s->weights;
        vf sums[MOST_SUMS], row[3];
        PCK_UNROLL for (int v = 0; v < vectors; v++) {
            vf bias = s->epilogue.bias ? vf_load(s->epilogue.bias + v * VF_LANES) : vf_splat(0.0f);
            PCK_UNROLL for (int pixel = 0; pixel < pixels; pixel++) sums[pixel * vectors + v] = bias;
        }
        const int64_t* offset = s->offsets;
        do {
            const float* tap = input + *offset;
            __asm__("" : "+r"(tap));
            PCK_UNROLL for (int v = 0; v < vectors; v++, weights += VF_LANES) {
                row[v] = vf_load(weights);
                PCK_KEEP_IN_REGISTER(row[v]);
            }
            PCK_UNROLL for (int pixel = 0; pixel < pixels; pixel++) {
                vf value = vf_splat(tap[pixel * step]);
                PCK_UNROLL for (int v = 0; v < vectors; v++) {
                    sums[pixel * vectors + v] = vf_fma(value, row[v], sums[pixel * vectors + v]);
                }
            }
        } while (++offset < end);
        finish_tile(&s->epilogue, 0, sums, pixels, vectors);
        float* output = s->output + x * channels;
        const int last_lanes = s->last_lanes;
        PCK_UNROLL for (int pixel = 0; pixel < pixels; pixel++, output += channels) {
            if (x + pixel >= width) break;
            PCK_UNROLL for (int v = 0; v < last; v++) vf_store(output + v * VF_LANES, sums[pixel * vectors + v]);
            vf_store_most(output + last * VF_LANES, sums[pixel * vectors + last], last_lanes);
        }
    }
}

#define DEFINE_STRIP(vectors)                                                  \
    static __attribute__((noinline)) void strip_of_##vectors(const strip* s) { \
        if (s->conv->x.stride == 1) run_tiles(s, vectors, 1);                  \
        else if (s->conv->x.stride == 2) run_tiles(s, vectors, 2);             \
        else run_tiles(s, vectors, 0);                                         \
    }

DEFINE_STRIP(1)
DEFINE_STRIP(2)
DEFINE_STRIP(3)

void PCK_NAME(pck_planar_row)(const pck_conv_layer* layer, const pck_epilogue* epilogue, float* output,
                              const float* input, const int64_t* offsets) {
    const pck_conv* conv = &layer->conv;
    pck_epilogue first, second;
    int second_pass = pck_epilogue_divide(epilogue, 0, &first, &second);
    strip s = {.conv = conv, .input = input, .offsets = offsets};
    for (int64_t column = 0; column < conv->outputs;) {
        int vectors = pck_planar_vectors(pck_ceil_div(conv->outputs - column, VF_LANES));
        s.epilogue = pck_epilogue_at(&first, column, column);
        s.weights = (const float*)layer->packed + column * conv->inputs * pck_conv_taps(conv);
        s.output = output + column;
        column += vectors * VF_LANES;
        s.last_lanes = vf_lanes_for(conv->outputs - (column - VF_LANES));
        (vectors == 1 ? strip_of_1 : vectors == 2 ? strip_of_2 : strip_of_3)(&s);
    }
    if (second_pass) PCK_NAME(pck_epilogue_apply)(&second, output, conv->x.output, conv->outputs, conv->outputs);
}
