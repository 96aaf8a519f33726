/* Convolutions in float64, straight from the definition, one output plane at a time. */
#include "conv_parts.h"

typedef struct plane_job {
    const pck_conv* conv;
    int channels_last;
    double* output;
    const double* input;
    const double* filter;
} plane_job;

static int64_t plane_offset(const plane_job* job, int64_t image, int64_t channel, int64_t channels, int64_t pixels) {
    return image * channels * pixels + (job->channels_last ? channel : channel * pixels);
}

/* The output has an element for each window, and the input holds the pixels; if transposed, they swap roles. */
static void add_tap(const plane_job* job, double* output, const double* input, double weight, int64_t y_tap,
                    int64_t x_tap) {
    const pck_conv* conv = job->conv;
    const pck_window_axis *y = &conv->y, *x = &conv->x;
    int swap = conv->transposed;
    int64_t window_rows = swap ? y->input : y->output, window_columns = swap ? x->input : x->output;
    int64_t pixel_rows = swap ? y->output : y->input, pixel_columns = swap ? x->output : x->input;
    int64_t output_step = job->channels_last ? conv->outputs : 1, input_step = job->channels_last ? conv->inputs : 1;
    for (int64_t row = 0; row < window_rows; row++) {
        int64_t pixel_row = row * y->stride + y_tap * y->dilation - y->padding;
        if (!pck_is_inside(pixel_row, pixel_rows)) continue;
        for (int64_t column = 0; column < window_columns; column++) {
            int64_t pixel_column = column * x->stride + x_tap * x->dilation - x->padding;
            if (!pck_is_inside(pixel_column, pixel_columns)) continue;
            int64_t window = row * window_columns + column, pixel = pixel_row * pixel_columns + pixel_column;
            output[(swap ? pixel : window) * output_step] += weight * input[(swap ? window : pixel) * input_step];
        }
    }
}

static void compute_plane(void* argument, int64_t plane, int worker) {
    (void)worker;
    const plane_job* job = argument;
    const pck_conv* conv = job->conv;
    int64_t image = plane / conv->outputs, channel = plane % conv->outputs, pixels = conv->y.output * conv->x.output;
    int64_t group_inputs = conv->inputs / conv->groups, group_outputs = conv->outputs / conv->groups;
    double* output = job->output + plane_offset(job, image, channel, conv->outputs, pixels);
    for (int64_t pixel = 0; pixel < pixels; pixel++) output[job->channels_last ? pixel * conv->outputs : pixel] = 0.0;
    for (int64_t member = 0; member < group_inputs; member++) {
        int64_t from = channel / group_outputs * group_inputs + member;
        int64_t pair =
            conv->transposed ? from * group_outputs + channel % group_outputs : channel * group_inputs + member;
        const double* input = job->input + plane_offset(job, image, from, conv->inputs, conv->y.input * conv->x.input);
        for (int64_t tap = 0; tap < pck_conv_taps(conv); tap++) {
            double weight = job->filter[pair * pck_conv_taps(conv) + tap];
            add_tap(job, output, input, weight, tap / conv->x.kernel, tap % conv->x.kernel);
        }
    }
}

void pck_conv_f64(const pc_cpu* cpu, const pck_conv* conv, int channels_last, double* output, const double* input,
                  const double* filter) {
    plane_job job = {conv, channels_last, output, input, filter};
    double work = (double)pck_conv_pixels(conv) * (double)conv->outputs *
                  (double)(conv->inputs / conv->groups * pck_conv_taps(conv));
    pck_run_tasks(cpu, pck_threads_for(cpu, 16 * work), conv->batch * conv->outputs, compute_plane, &job);
}
