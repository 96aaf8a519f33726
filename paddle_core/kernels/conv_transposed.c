/* Transposed convolutions, an output row at a time. Each input row that reaches it is multiplied by
 * one row of the filter, which gives [input column][x tap][channel], and that is added into place. */
#include <string.h>

#include "conv_parts.h"

enum { EPILOGUE_ARRAYS = 4 };

static int64_t depth_of(const pck_conv* conv) { return conv->inputs / conv->groups; }
static int64_t width_of(const pck_conv* conv) { return conv->x.kernel * (conv->outputs / conv->groups); }

static int64_t matrix_floats(const pc_cpu* cpu, const pck_conv* conv) {
    return pck_packed_floats(cpu, depth_of(conv), width_of(conv));
}

/* One matrix for each group and y tap, and then room for packing. */
static int64_t packed_floats(const pc_cpu* cpu, const pck_conv* conv) {
    return conv->groups * conv->y.kernel * matrix_floats(cpu, conv) + width_of(conv);
}

static void pack(const pc_cpu* cpu, const pck_conv* conv, float* packed, const float* filter, const float* scales) {
    int64_t k = depth_of(conv), n = width_of(conv), channels = conv->outputs / conv->groups;
    float* row = packed + packed_floats(cpu, conv) - n;
    for (int64_t input = 0; input < conv->inputs; input++) {
        int64_t group = input / k;
        for (int64_t y_tap = 0; y_tap < conv->y.kernel; y_tap++) {
            for (int64_t channel = 0; channel < channels; channel++) {
                const float* taps = filter + ((input * channels + channel) * conv->y.kernel + y_tap) * conv->x.kernel;
                for (int64_t x_tap = 0; x_tap < conv->x.kernel; x_tap++) {
                    row[x_tap * channels + channel] = taps[x_tap] * scales[group * channels + channel];
                }
            }
            float* matrix = packed + (group * conv->y.kernel + y_tap) * matrix_floats(cpu, conv);
            pck_pack_rows(cpu, matrix, k, n, input % k, 1, row, n, 1, NULL);
        }
    }
}

static int axis_tiles(const pck_conv_axis* axis) {
    return axis->kernel == axis->stride && axis->dilation == 1 && axis->padding == 0 &&
           axis->output == axis->input * axis->stride;
}

/* Where the windows tile the output, a product is already an output row. */
static int tiles_output(const pck_conv* conv) { return conv->groups == 1 && axis_tiles(&conv->y) && axis_tiles(&conv->x); }

static int threads_for(const pc_cpu* cpu, const pck_conv* conv) {
    double rows = (double)conv->batch * (double)conv->y.input * (double)conv->y.kernel;
    return pck_threads_for(cpu, rows * (double)conv->x.input * (double)conv->groups * (double)matrix_floats(cpu, conv));
}

static int64_t scratch_floats(const pc_cpu* cpu, const pck_conv* conv) {
    if (tiles_output(conv)) return EPILOGUE_ARRAYS * (width_of(conv) + PCK_SLACK);
    int64_t floats;
    return __builtin_mul_overflow(threads_for(cpu, conv) * width_of(conv), conv->x.input, &floats) ? INT64_MAX : floats;
}

static pck_product row_product(const pck_conv_job* job, int64_t input_row, int64_t group, int64_t y_tap, float* target) {
    const pck_conv* conv = &job->layer->conv;
    const float* input = job->input + input_row * conv->x.input * conv->inputs + group * depth_of(conv);
    const float* matrix = job->layer->packed + (group * conv->y.kernel + y_tap) * matrix_floats(job->cpu, conv);
    return (pck_product){conv->x.input, width_of(conv), depth_of(conv), input, conv->inputs, 1, matrix, target, width_of(conv), {0}};
}

static void multiply_into_row(void* argument, int64_t row, int worker) {
    (void)worker;
    const pck_conv_job* job = argument;
    const pck_conv* conv = &job->layer->conv;
    int64_t offset = row * conv->x.output * conv->outputs;
    pck_product product = row_product(job, row / conv->y.stride, 0, row % conv->y.stride, job->output + offset);
    product.epilogue = pck_epilogue_at(&job->layer->epilogue, offset, 0);
    int64_t row_floats = conv->x.output * conv->outputs, rows = conv->batch * conv->y.output;
    pck_upcoming upcoming = {{NULL, product.c + row_floats}, {0, row_floats}};
    PCK_PICK(job->cpu, pck_multiply_block)(&product, pck_is_distant(rows * row_floats) && row + 1 < rows ? &upcoming : NULL);
}

static void add_into_place(const pck_conv* conv, float* restrict output, const float* restrict products) {
    int64_t channels = conv->outputs / conv->groups;
    for (int64_t x = 0; x < conv->x.input; x++) {
        for (int64_t tap = 0; tap < conv->x.kernel; tap++, products += channels) {
            int64_t to = x * conv->x.stride + tap * conv->x.dilation - conv->x.padding;
            if (!pck_is_inside(to, conv->x.output)) continue;
            for (int64_t channel = 0; channel < channels; channel++) output[to * conv->outputs + channel] += products[channel];
        }
    }
}

static void sum_row(void* argument, int64_t row, int worker) {
    const pck_conv_job* job = argument;
    const pck_conv* conv = &job->layer->conv;
    int64_t row_floats = conv->x.output * conv->outputs, image = row / conv->y.output, y = row % conv->y.output;
    float *output = job->output + row * row_floats, *products = job->scratch + worker * conv->x.input * width_of(conv);
    memset(output, 0, (size_t)row_floats * sizeof(float));
    for (int64_t tap = 0; tap < conv->y.kernel; tap++) {
        int64_t reach = y + conv->y.padding - tap * conv->y.dilation, from = reach / conv->y.stride;
        if (reach % conv->y.stride || !pck_is_inside(from, conv->y.input)) continue;
        for (int64_t group = 0; group < conv->groups; group++) {
            pck_product product = row_product(job, image * conv->y.input + from, group, tap, products);
            PCK_PICK(job->cpu, pck_multiply_block)(&product, NULL);
            add_into_place(conv, output + group * (conv->outputs / conv->groups), products);
        }
    }
    pck_epilogue epilogue = pck_epilogue_at(&job->layer->epilogue, row * row_floats, 0);
    PCK_PICK(job->cpu, pck_epilogue_apply)(&epilogue, output, conv->x.output, conv->outputs, conv->outputs);
}

static void run(const pck_conv_job* given) {
    pck_conv_layer layer = *given->layer;
    pck_conv_job job = *given;
    const pck_conv* conv = &layer.conv;
    job.layer = &layer;
    const float** arrays[EPILOGUE_ARRAYS] = {&layer.epilogue.bias, &layer.epilogue.slopes, &layer.epilogue.scale,
                                             &layer.epilogue.shift};
    for (int index = 0; tiles_output(conv) && index < EPILOGUE_ARRAYS; index++) {
        if (!*arrays[index]) continue;
        int64_t floats = width_of(conv) + PCK_SLACK;
        float* repeated = job.scratch + index * floats;
        for (int64_t at = 0; at < floats; at++) repeated[at] = (*arrays[index])[at % conv->outputs];
        *arrays[index] = repeated;
    }
    pck_run_conv_tasks(job.cpu, threads_for(job.cpu, conv), conv->batch * conv->y.output,
                       tiles_output(conv) ? multiply_into_row : sum_row, &job);
}

const pck_conv_steps pck_transposed_steps = {packed_floats, pack, scratch_floats, run};
