/* One vector of outputs of a convolution with small groups. grouped.h describes the method. */
#include "grouped.h"
#include "paddle_core/kernels/products/epilogue_simd.h"

enum { MARGIN = PCK_GROUPED_MARGIN, WIDEST = MARGIN, RUN = 3 };

/* Lane l of the result is lane from[l] of `value`. */
PCK_INLINE vf permute(vf value, vi from) {
#if VF_NATIVE_512
    return _mm512_permutexvar_ps((__m512i)from, value);
#elif VF_NATIVE_256
    return _mm256_permutevar8x32_ps(value, (__m256i)from);
#else
    vf result;
    for (int lane = 0; lane < VF_LANES; lane++) result[lane] = value[from[lane]];
    return result;
#endif
}

/* Swaps the lanes whose numbers differ in `bit`, which is a constant. */
PCK_INLINE vf swap_lanes(vf value, int bit) {
#if VF_NATIVE_512
    if (bit < 4) return bit == 1 ? _mm512_permute_ps(value, 0xb1) : _mm512_permute_ps(value, 0x4e);
    return bit == 4 ? _mm512_shuffle_f32x4(value, value, 0xb1) : _mm512_shuffle_f32x4(value, value, 0x4e);
#elif VF_NATIVE_256
    if (bit < 4) return bit == 1 ? _mm256_permute_ps(value, 0xb1) : _mm256_permute_ps(value, 0x4e);
    return _mm256_permute2f128_ps(value, value, 1);
#else
    vf result;
    PCK_UNROLL for (int lane = 0; lane < VF_LANES; lane++) result[lane] = value[(lane ^ bit) % VF_LANES];
    return result;
#endif
}

typedef enum lane_order { IN_ORDER, PERMUTED, SCATTERED } lane_order;

/* The input channels for the lanes of a plane: `first` and `from` further. */
typedef struct lane_sources {
    vi from;
    int64_t first;
    int count; /* to load */
} lane_sources;

PCK_INLINE vf load_lanes(const float* pixel, const lane_sources* sources, lane_order order) {
    if (order != SCATTERED) {
        vf value = vf_load_most(pixel, sources->count);
        return order == PERMUTED ? permute(value, sources->from) : value;
    }
    vf value;
    PCK_UNROLL for (int lane = 0; lane < VF_LANES; lane++) value[lane] = pixel[sources->from[lane]];
    return value;
}

PCK_INLINE void copy_rows(const pck_grouped* g, float* plane, const float* input, int64_t rows, lane_sources sources,
                          lane_order order) {
    const pck_conv* conv = &g->layer->conv;
    const int64_t width = conv->x.input, stride = g->x.stride, channels = conv->inputs;
    const int64_t target_step = g->x_spread * VF_LANES;
    for (int64_t row = 0; row < rows; row++, input += width * channels) {
        for (int64_t remainder = 0; remainder < stride; remainder++) {
            float* target = plane + (row * g->row_pixels + remainder * (g->columns + MARGIN) + MARGIN) * VF_LANES;
            for (int64_t x = remainder; x < width; x += stride, target += target_step) {
                vf_store(target, load_lanes(input + x * channels, &sources, order));
            }
        }
    }
}

static void copy_plane(const pck_grouped* g, float* plane, const float* input, int64_t rows, int64_t channel,
                       int64_t member) {
    const pck_conv* conv = &g->layer->conv;
    const int64_t group_outputs = conv->outputs / conv->groups;
    const int lanes = vf_lanes_for(conv->outputs - channel);
    lane_sources sources = {.first = channel, .count = lanes};
    if (g->swaps_lanes) {
        copy_rows(g, plane, input + channel, rows, sources, IN_ORDER);
        return;
    }
    sources.first = channel / group_outputs * g->members + member;
    for (int lane = 0; lane < lanes; lane++) {
        sources.from[lane] = (int32_t)((channel + lane) / group_outputs * g->members + member - sources.first);
    }
    sources.count = vf_lanes_for(conv->inputs - sources.first);
    if (sources.from[lanes - 1] < VF_LANES) copy_rows(g, plane, input + sources.first, rows, sources, PERMUTED);
    else copy_rows(g, plane, input + sources.first, rows, sources, SCATTERED);
}

/* The tiles at one place in each row of a band. */
typedef struct tile_column {
    const pck_grouped* grouped;
    pck_epilogue epilogue;
    const float *planes, *weights; /* weights are [member][y tap][x tap][lane] */
    float* output;
    int64_t channel, first_row, rows, top; /* `top` is the input row at which the planes start */
    int64_t x, pixels;
    int64_t first_tap, end_tap; /* the others meet only padding */
} tile_column;

/* `run` neighbouring taps, which share the pixels that they load. */
PCK_INLINE void add_taps(vf* sums, const float* pixels, const float* weights, int width, int run) {
    vf taps[RUN];
    PCK_UNROLL for (int tap = 0; tap < run; tap++) taps[tap] = vf_load(weights + tap * VF_LANES);
    PCK_UNROLL for (int column = 0; column < width + run - 1; column++) {
        vf x = vf_load(pixels + column * VF_LANES);
        if (run > 1) PCK_KEEP_IN_REGISTER(x);
        PCK_UNROLL for (int tap = 0; tap < run; tap++) {
            if (column >= tap && column - tap < width) sums[column - tap] = vf_fma(x, taps[tap], sums[column - tap]);
        }
    }
}

PCK_INLINE void swap_sums(vf* sums, int width, int64_t bits) {
    PCK_UNROLL for (int bit = 1; bit < VF_LANES; bit *= 2) {
        if (bits != bit) continue;
        PCK_UNROLL for (int pixel = 0; pixel < width; pixel++) sums[pixel] = swap_lanes(sums[pixel], bit);
    }
}

PCK_INLINE void run_tiles(const tile_column* t, int width) {
    const pck_grouped* g = t->grouped;
    const pck_conv* conv = &g->layer->conv;
    const pck_window_axis y = g->y;
    const int64_t channels = conv->outputs, row_weights = conv->x.kernel * VF_LANES;
    const int64_t spread = g->y_spread, tap_step = g->y_tap_step, first_tap = t->first_tap, end_tap = t->end_tap;
    const int64_t row_step = tap_step * y.dilation / spread * g->row_pixels * VF_LANES;
    const int64_t end_of_runs = g->x.stride == 1 && g->x.dilation == 1 ? end_tap - (RUN - 1) : 0;
    const pck_grouped_tap* taps = g->taps;
    const int lanes = vf_lanes_for(channels - t->channel);
    for (int64_t row = 0; row < t->rows; row++) {
        int64_t top = (t->first_row + row) * y.stride - y.padding, begin = 0, end = y.kernel;
        while (begin < end && top + begin * y.dilation < 0) begin++;
        while (begin < end && top + (end - 1) * y.dilation >= y.input) end--;
        while (spread > 1 && begin < end && (top + begin * y.dilation) % spread) begin++;
        int64_t input_row = top + begin * y.dilation;
        if (spread > 1) input_row /= spread;
        vf sums[WIDEST];
        PCK_UNROLL for (int pixel = 0; pixel < width; pixel++) sums[pixel] = vf_splat(0.0f);
        for (int64_t member = 0; member < g->members && begin < end; member++) {
            int64_t at = ((input_row - t->top) * g->row_pixels + t->x) * VF_LANES;
            if (!g->swaps_lanes) at += member * g->plane_pixels * VF_LANES;
            else if (member) swap_sums(sums, width, (g->members - member) & -(g->members - member));
            const float* weights = t->weights + (member * y.kernel + begin) * row_weights;
            for (int64_t left = end - begin; left > 0; left -= tap_step, at += row_step) {
                int64_t tap = first_tap;
                for (; tap < end_of_runs; tap += RUN) {
                    add_taps(sums, t->planes + (at + taps[tap].offset * VF_LANES), weights + tap * VF_LANES, width,
                             RUN);
                }
                for (; tap < end_tap; tap++) {
                    add_taps(sums, t->planes + (at + taps[tap].offset * VF_LANES), weights + tap * VF_LANES, width, 1);
                }
                if (left > tap_step) weights += tap_step * row_weights;
            }
        }
        if (t->epilogue.bias) {
            vf bias = vf_load(t->epilogue.bias + t->channel);
            PCK_UNROLL for (int pixel = 0; pixel < width; pixel++) sums[pixel] += bias;
        }
        finish_tile(&t->epilogue, t->channel, sums, width, 1);
        float* output = t->output + (row * conv->x.output + t->x) * channels + t->channel;
        const int64_t pixels = t->pixels;
        PCK_UNROLL for (int pixel = 0; pixel < width; pixel++, output += channels) {
            if (pixel >= pixels) break;
            vf_store_most(output, sums[pixel], lanes);
        }
    }
}

#define DEFINE_TILES(width) \
    static __attribute__((noinline)) void tiles_of_##width(const tile_column* t) { run_tiles(t, width); }

DEFINE_TILES(4)
DEFINE_TILES(7)
DEFINE_TILES(8)
DEFINE_TILES(10)
DEFINE_TILES(12)

void PCK_NAME(pck_grouped_band)(const pck_grouped* g, const pck_epilogue* epilogue, float* output, const float* image,
                                int64_t first, int64_t count, int64_t channel, float* planes) {
    const pck_conv* conv = &g->layer->conv;
    const pck_window_axis* y = &g->y;
    tile_column t = {.grouped = g, .epilogue = *epilogue, .planes = planes, .output = output, .channel = channel,
                     .first_row = first, .rows = count};
    t.top = pck_ceil_div(pck_max(first * y->stride - y->padding, 0), g->y_spread);
    t.weights = (const float*)g->layer->packed + channel * g->members * pck_conv_taps(conv);
    int64_t bottom = (first + count - 1) * y->stride + (y->kernel - 1) * y->dilation - y->padding + 1;
    int64_t rows = pck_ceil_div(pck_min(bottom, y->input), g->y_spread) - t.top;
    for (int64_t member = 0; rows > 0 && member < (g->swaps_lanes ? 1 : g->members); member++) {
        copy_plane(g, planes + member * g->plane_pixels * VF_LANES, image + t.top * conv->x.input * conv->inputs, rows,
                   channel, member);
    }
    for (int64_t tiles = pck_ceil_div(conv->x.output, WIDEST); t.x < conv->x.output; t.x += t.pixels, tiles--) {
        int64_t left = conv->x.output - t.x, share = pck_ceil_div(left, tiles);
        int width = share <= 4 ? 4 : share <= 7 ? 7 : (int)pck_round_up(share, 2);
        t.pixels = pck_min(width, left);
        for (t.first_tap = 0; t.first_tap < conv->x.kernel && t.x + g->taps[t.first_tap].column + t.pixels <= 0;) {
            t.first_tap++;
        }
        for (t.end_tap = conv->x.kernel;
             t.end_tap > t.first_tap && t.x + g->taps[t.end_tap - 1].column >= g->columns;) {
            t.end_tap--;
        }
        (width == 4 ? tiles_of_4 : width == 7 ? tiles_of_7 : width == 8 ? tiles_of_8 : width == 10 ? tiles_of_10
                                                                                                  : tiles_of_12)(&t);
    }
}
