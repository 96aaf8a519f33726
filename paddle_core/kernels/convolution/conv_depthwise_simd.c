/* Depthwise convolution. A tile is a few neighbouring pixels of one output row, for one vector of
 * channels; each input vector is loaded once and used by every pixel whose window covers it. */
#include "conv_parts.h"
#include "paddle_core/kernels/products/epilogue_simd.h"

enum { WIDEST = VF_REGISTERS / 2, WIDE = 8, NARROW = 4, MOST_TAPS = 7 }; /* pixels in a tile */

/* The tiles at one place in an output row, for all channels. */
typedef struct tile_row {
    pck_epilogue epilogue;
    const pck_conv* conv;
    const float* input;   /* the first input row inside the image */
    const float* weights; /* the taps for that row */
    int64_t y_taps;       /* how many rows are inside */
    int64_t x;            /* the first input column, which may lie in the padding */
    int64_t pixels;
    float* output;
} tile_row;

/* Masks are free with 16 lanes. With fewer, the last vector moves back to end at the last channel. */
enum { OVERLAPS = VF_LANES < 16 };

PCK_INLINE void add_row(vf* sums, const float* row, const float* weights, int64_t weight_stride, int64_t channels,
                        uint32_t inside, int lanes, int width, int kernel, int stride) {
    vf taps[MOST_TAPS];
    PCK_UNROLL for (int tap = 0; tap < kernel; tap++) taps[tap] = vf_load(weights + tap * weight_stride);
    PCK_UNROLL for (int column = 0; column < (width - 1) * stride + kernel; column++) {
        if (__builtin_expect(!(inside >> column & 1), 0)) continue;
        vf x = OVERLAPS ? vf_load(row) : vf_load_first(row, lanes);
        row += channels;
        PCK_KEEP_IN_REGISTER(x);
        PCK_UNROLL for (int tap = 0; tap < kernel; tap++) {
            int pixel = (column - tap) / stride;
            if (column >= tap && (column - tap) % stride == 0 && pixel < width) {
                sums[pixel] = vf_fma(x, taps[tap], sums[pixel]);
            }
        }
    }
}

PCK_INLINE void run_tiles(const tile_row* t, uint32_t inside, int width, int kernel, int stride) {
    const pck_conv* conv = t->conv;
    const int64_t channels = conv->inputs, weight_stride = pck_round_up(channels, PCK_SLACK);
    const int64_t row_step = conv->y.dilation * conv->x.input * channels, weight_step = conv->x.kernel * weight_stride;
    const float* input = inside ? t->input + pck_max(t->x, 0) * channels : t->input;
    for (int64_t next = 0; next < channels; next += VF_LANES) {
        int64_t channel = OVERLAPS ? pck_min(next, channels - VF_LANES) : next;
        int lanes = OVERLAPS ? VF_LANES : vf_lanes_for(channels - next);
        vf sums[WIDEST], bias = t->epilogue.bias ? vf_load(t->epilogue.bias + channel) : vf_splat(0.0f);
        PCK_UNROLL for (int pixel = 0; pixel < width; pixel++) sums[pixel] = bias;
        for (int64_t tap = 0; tap < t->y_taps; tap++) {
            const float *row = input + tap * row_step + channel, *weights = t->weights + tap * weight_step + channel;
            add_row(sums, row, weights, weight_stride, channels, inside, lanes, width, kernel, stride);
        }
        finish_tile(&t->epilogue, channel, sums, width, 1);
        float* output = t->output + channel;
        PCK_UNROLL for (int pixel = 0; pixel < width; pixel++, output += channels) {
            if (inside != UINT32_MAX && pixel >= t->pixels) break;
            vf_store_most(output, sums[pixel], lanes);
        }
    }
}

/* Bit j tells whether input column x + j exists. */
static inline uint32_t columns_inside(int64_t x, int64_t columns) {
    int64_t begin = pck_min(pck_max(-x, 0), 31), end = pck_min(pck_max(columns - x, 0), 31);
    return ((1u << end) - 1) & ~((1u << begin) - 1);
}

/* Runs the widest tile that suits the pixels left, and returns its width. */
PCK_INLINE int run_best_tiles(const tile_row* t, int kernel, int stride) {
    const int widest = stride == 1 ? WIDEST : WIDE;
    uint32_t inside = columns_inside(t->x, t->conv->x.input);
    if (t->pixels >= widest && t->x >= 0 && inside >> ((widest - 1) * stride + kernel - 1) & 1) {
        run_tiles(t, UINT32_MAX, widest, kernel, stride);
        return widest;
    }
    if (widest > WIDE && t->pixels > widest - NARROW) {
        run_tiles(t, inside, widest, kernel, stride);
        return widest;
    }
    if (t->pixels > NARROW) run_tiles(t, inside, WIDE, kernel, stride);
    else run_tiles(t, inside, NARROW, kernel, stride);
    return WIDE;
}

#define DEFINE_TILES(name, kernel, stride) \
    static int name(const tile_row* t) { return run_best_tiles(t, kernel, stride); }

DEFINE_TILES(tiles_3_by_1, 3, 1)
DEFINE_TILES(tiles_3_by_2, 3, 2)
DEFINE_TILES(tiles_5_by_1, 5, 1)
DEFINE_TILES(tiles_5_by_2, 5, 2)
DEFINE_TILES(tiles_7_by_1, 7, 1)

typedef int (*tiles_fn)(const tile_row* t);

static tiles_fn tiles_for(const pck_conv* conv) {
    const pck_window_axis* x = &conv->x;
    if (x->kernel == 3) return x->stride == 1 ? tiles_3_by_1 : tiles_3_by_2;
    if (x->kernel == 5) return x->stride == 1 ? tiles_5_by_1 : tiles_5_by_2;
    return tiles_7_by_1;
}

void PCK_NAME(pck_depthwise_rows)(const pck_conv_layer* layer, const pck_epilogue* epilogue, float* output,
                                  const float* image, int64_t first, int64_t count) {
    const pck_conv* conv = &layer->conv;
    const int64_t channels = conv->inputs;
    tiles_fn tiles = tiles_for(conv);
    tile_row t = {.conv = conv};
    pck_epilogue second;
    int second_pass = pck_epilogue_divide(epilogue, 0, &t.epilogue, &second);
    for (int64_t row = 0; row < count; row++) {
        int64_t top = (first + row) * conv->y.stride - conv->y.padding, begin = 0, end = conv->y.kernel;
        while (begin < end && top + begin * conv->y.dilation < 0) begin++;
        while (begin < end && top + (end - 1) * conv->y.dilation >= conv->y.input) end--;
        t.y_taps = end - begin;
        t.input = t.y_taps ? image + (top + begin * conv->y.dilation) * conv->x.input * channels : image;
        t.weights = (const float*)layer->packed + begin * conv->x.kernel * pck_round_up(channels, PCK_SLACK);
        for (int64_t x = 0; x < conv->x.output; x += tiles(&t)) {
            t.x = x * conv->x.stride - conv->x.padding;
            t.pixels = conv->x.output - x;
            t.output = output + (row * conv->x.output + x) * channels;
        }
    }
    if (second_pass) PCK_NAME(pck_epilogue_apply)(&second, output, count * conv->x.output, channels, channels);
}
