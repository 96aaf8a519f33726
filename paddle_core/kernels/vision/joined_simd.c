#include "joined.h"
#include "paddle_core/kernels/products/epilogue_simd.h"
#include "paddle_core/kernels/tasks.h"

/* What happens to a vector on its way. Each is a constant where it matters. */
typedef struct steps {
    int scales, rectifies;
    int averages, is_first; /* the first pixel of a window */
    float share;
} steps;

PCK_INLINE void move_vector(float* target, const float* source, const float* factors, const float* bias, int64_t at,
                            int lanes, steps step) {
    vf x = vf_load_most(source + at, lanes);
    if (step.scales) x = bias ? vf_fma(x, vf_load(factors + at), vf_load(bias + at)) : x * vf_load(factors + at);
    if (step.rectifies) x = vf_max(vf_splat(0.0f), x);
    if (step.averages) {
        x = step.is_first ? x * step.share : vf_fma(x, vf_splat(step.share), vf_load_most(target + at, lanes));
    }
    vf_store_most(target + at, x, lanes);
}

/* `count` pixels, `pixel_step` apart in the pieces. */
PCK_INLINE void move_pixels(const pck_joined* joined, float* targets, int64_t stride, int64_t first, int64_t pixel_step,
                            int64_t count, steps step) {
    int64_t channel = 0;
    for (const pck_piece* piece = joined->pieces; piece < joined->pieces + joined->count; piece++) {
        const int64_t channels = piece->channels;
        const float* factors = pck_advance(joined->factors, channel);
        const float* bias = pck_advance(joined->epilogue.bias, channel);
        const float* sources = piece->data + first * channels;
        for (int64_t pixel = 0; pixel < count; pixel++) {
            const float* source = sources + pixel * pixel_step * channels;
            float* target = targets + pixel * stride + channel;
            int64_t at = 0;
            for (; at + VF_LANES <= channels; at += VF_LANES) {
                move_vector(target, source, factors, bias, at, VF_LANES, step);
            }
            if (at < channels) move_vector(target, source, factors, bias, at, (int)(channels - at), step);
        }
        channel += channels;
    }
}

static void average_windows(const pck_joined* joined, float* target, int64_t stride, int64_t first, int64_t count) {
    const int64_t height = joined->window_height, width = joined->window_width;
    const int64_t rows = joined->height / height, columns = joined->width / width;
    steps step = {joined->factors != NULL, joined->epilogue.activation == PCK_ACT_RELU, .averages = 1,
                  .share = 1.0f / (float)(height * width)};
    for (int64_t done = 0, run; done < count; done += run) {
        int64_t row = (first + done) / columns, column = (first + done) % columns;
        int64_t corner = (row / rows * joined->height + row % rows * height) * joined->width + column * width;
        run = pck_min(count - done, columns - column);
        for (int64_t pixel = 0; pixel < height * width; pixel++) {
            step.is_first = pixel == 0;
            move_pixels(joined, target + done * stride, stride, corner + pixel / width * joined->width + pixel % width,
                        width, run, step);
        }
    }
}

void PCK_NAME(pck_read_joined)(const pck_joined* joined, float* target, int64_t stride, int64_t first, int64_t count) {
    int is_one_pass = pck_at_most_rectifies(&joined->epilogue);
    if (pck_averages(joined)) {
        average_windows(joined, target, stride, first, count);
    } else if (!joined->factors) {
        move_pixels(joined, target, stride, first, 1, count, (steps){0});
    } else if (is_one_pass && joined->epilogue.activation == PCK_ACT_RELU) {
        move_pixels(joined, target, stride, first, 1, count, (steps){.scales = 1, .rectifies = 1});
    } else {
        move_pixels(joined, target, stride, first, 1, count, (steps){.scales = 1});
    }
    if (is_one_pass) return;
    pck_epilogue rest = pck_epilogue_at(&joined->epilogue, first * joined->channels, 0);
    rest.bias = NULL;
    PCK_NAME(pck_epilogue_apply)(&rest, target, count, joined->channels, stride);
}
