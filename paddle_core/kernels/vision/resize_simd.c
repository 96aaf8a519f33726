/* Resizing of float32. */
#include "resize.h"
#include "paddle_core/kernels/simd.h"

/* Unrolled and vectorised tails would be most of this file's code, and none of its speed. */
#define SHORT_LOOP _Pragma("GCC unroll 1")

/* target = addend + the sum of weights[k] * sources[k]. With one source, the weight is 1. */
PCK_INLINE void mix(int taps, float* target, const float* addend, const float* const* sources, const float* weights,
                    int64_t count) {
    int64_t done = 0;
    for (; done + VF_LANES <= count; done += VF_LANES) {
        vf sum = taps == 1 ? vf_load(sources[0] + done) : vf_load(sources[0] + done) * weights[0];
        for (int k = 1; k < taps; k++) sum = vf_fma(vf_load(sources[k] + done), vf_splat(weights[k]), sum);
        vf_store(target + done, addend ? sum + vf_load(addend + done) : sum);
    }
    SHORT_LOOP for (; done < count; done++) {
        float sum = taps == 1 ? sources[0][done] : sources[0][done] * weights[0];
        for (int k = 1; k < taps; k++) sum += sources[k][done] * weights[k];
        target[done] = addend ? sum + addend[done] : sum;
    }
}

/* Resizes one row along its width. */
PCK_INLINE void stretch(int taps, const pck_resize* resize, int64_t channels, float* target, int64_t pixel_stride,
                        const float* addend, const float* source) {
    const pck_tap* tap = resize->taps[PCK_WIDTH];
    for (int64_t left = resize->shape.out[PCK_WIDTH]; left > 0; left--, tap += taps, target += pixel_stride) {
        const float* sources[PCK_MAX_TAPS];
        float weights[PCK_MAX_TAPS];
        for (int k = 0; k < taps; k++) {
            sources[k] = source + tap[k].index * channels;
            weights[k] = tap[k].weight;
        }
        mix(taps, target, addend, sources, weights, channels);
        if (addend) addend += channels;
    }
}

void PCK_NAME(pck_resize_nearest)(const void* argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const pck_resize_job* job = argument;
    const pck_resize* resize = job->resize;
    const int64_t channels = resize->shape.inner, row_size = resize->shape.out[PCK_WIDTH] * job->pixel_stride;
    int64_t previous = -1;
    pck_row row = pck_output_row(&resize->shape, begin);
    for (int64_t number = begin; number < end; number++, pck_next_output_row(&resize->shape, &row)) {
        int64_t starts[PCK_MAX_TAPS] = {0};
        float weights[PCK_MAX_TAPS];
        pck_resize_sources(resize, row, starts, weights);
        float* target = (float*)job->output + number * row_size;
        const float* source = (const float*)job->input + starts[0];
        if (job->addend) {
            stretch(1, resize, channels, target, channels, job->addend + number * row_size, source);
        } else if (starts[0] == previous && job->pixel_stride == channels) {
            memcpy(target, target - row_size, (size_t)row_size * sizeof(float));
        } else if (channels == 1) {
            stretch(1, resize, 1, target, job->pixel_stride, NULL, source);
        } else {
            stretch(1, resize, channels, target, job->pixel_stride, NULL, source);
        }
        previous = starts[0];
    }
}

static void stretch_to_scratch(const pck_resize* resize, float* target, const float* source) {
    int64_t channels = resize->shape.inner;
    if (resize->method == PCK_CUBIC) {
        stretch(PCK_CUBIC, resize, channels, target, channels, NULL, source);
    } else if (channels == 1) {
        stretch(PCK_LINEAR, resize, 1, target, 1, NULL, source);
    } else if (channels == 2) {
        stretch(PCK_LINEAR, resize, 2, target, 2, NULL, source);
    } else {
        stretch(PCK_LINEAR, resize, channels, target, channels, NULL, source);
    }
}

static void blend_rows(int taps, float* target, const float* addend, const float* const* rows, const float* weights,
                       int64_t count) {
    if (taps == 1) {
        mix(1, target, addend, rows, weights, count);
    } else if (taps == 2) {
        mix(2, target, addend, rows, weights, count);
    } else {
        mix(4, target, addend, rows, weights, count);
    }
}

static int find_start(const int64_t* starts, int count, int64_t start) {
    for (int k = 0; k < count; k++) {
        if (starts[k] == start) return k;
    }
    return -1;
}

/* Each input row is stretched once and kept while output rows still mix it. */
void PCK_NAME(pck_resize_blend)(const void* argument, int64_t begin, int64_t end, int worker) {
    const pck_resize_job* job = argument;
    const pck_resize* resize = job->resize;
    const int64_t channels = resize->shape.inner, columns = resize->shape.out[PCK_WIDTH], size = columns * channels;
    float* kept = resize->rows + worker * PCK_MAX_TAPS * size;
    int64_t kept_starts[PCK_MAX_TAPS] = {-1, -1, -1, -1};
    pck_row row = pck_output_row(&resize->shape, begin);
    for (int64_t number = begin; number < end; number++, pck_next_output_row(&resize->shape, &row)) {
        int64_t starts[PCK_MAX_TAPS];
        float weights[PCK_MAX_TAPS];
        const float* rows[PCK_MAX_TAPS];
        int taps = pck_resize_sources(resize, row, starts, weights);
        for (int k = 0; k < taps; k++) {
            int place = find_start(kept_starts, PCK_MAX_TAPS, starts[k]);
            if (place < 0) {
                for (place = 0; find_start(starts, taps, kept_starts[place]) >= 0;) place++;
                kept_starts[place] = starts[k];
                stretch_to_scratch(resize, kept + place * size, (const float*)job->input + starts[k]);
            }
            rows[k] = kept + place * size;
        }
        float* target = (float*)job->output + number * columns * job->pixel_stride;
        if (job->pixel_stride == channels) {
            blend_rows(taps, target, job->addend ? job->addend + number * size : NULL, rows, weights, size);
            continue;
        }
        for (int64_t column = 0; column < columns; column++, target += job->pixel_stride) {
            blend_rows(taps, target, NULL, rows, weights, channels);
            for (int k = 0; k < taps; k++) rows[k] += channels;
        }
    }
}
