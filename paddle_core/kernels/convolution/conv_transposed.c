/* Transposed convolutions. An input row times one row of the filter gives [column][x tap][channel],
 * which is added into an output row; or, where the windows tile the output, simply is that row. */
#include <string.h>

#include "conv_parts.h"

enum { EPILOGUE_ARRAYS = 4, MOST_STACKED_COLUMNS = 8 };

static int axis_tiles(const pck_window_axis* axis) {
    return axis->kernel == axis->stride && axis->dilation == 1 && axis->padding == 0 &&
           axis->output == axis->input * axis->stride;
}

static int tiles_output(const pck_conv* conv) {
    return conv->groups == 1 && axis_tiles(&conv->y) && axis_tiles(&conv->x);
}
static int64_t depth_of(const pck_conv* conv) { return conv->inputs / conv->groups; }
static int64_t run_of(const pck_conv* conv) { return conv->x.kernel * (conv->outputs / conv->groups); }

/* All of them, if together they still leave lanes of a vector idle. */
int64_t pck_stacked_taps(const pck_conv* conv) {
    return tiles_output(conv) && run_of(conv) * conv->y.kernel <= MOST_STACKED_COLUMNS ? conv->y.kernel : 1;
}

static int64_t width_of(const pck_conv* conv) { return run_of(conv) * pck_stacked_taps(conv); }

static int64_t matrix_floats(const pc_cpu* cpu, const pck_conv* conv) {
    return pck_packed_floats(cpu, depth_of(conv), width_of(conv));
}

/* A matrix for each group and y tap, and then room for packing. */
static int64_t packed_floats(const pc_cpu* cpu, const pck_conv* conv) {
    return conv->groups * conv->y.kernel / pck_stacked_taps(conv) * matrix_floats(cpu, conv) +
           conv->y.kernel * run_of(conv);
}

static int64_t packed_bytes(const pc_cpu* cpu, const pck_conv* conv) {
    return packed_floats(cpu, conv) * (int64_t)sizeof(float);
}

static void pack(const pc_cpu* cpu, const pck_conv* conv, void* target, const float* filter, const float* scales) {
    float* packed = target;
    int64_t k = depth_of(conv), n = width_of(conv), channels = conv->outputs / conv->groups;
    int64_t taps = pck_conv_taps(conv), matrices = conv->y.kernel / pck_stacked_taps(conv);
    float* rows = packed + packed_floats(cpu, conv) - taps * channels;
    for (int64_t input = 0; input < conv->inputs; input++) {
        int64_t group = input / k;
        for (int64_t channel = 0; channel < channels; channel++) {
            float scale = scales[group * channels + channel];
            for (int64_t tap = 0; tap < taps; tap++) rows[tap * channels + channel] = *filter++ * scale;
        }
        for (int64_t index = 0; index < matrices; index++) {
            float* matrix = packed + (group * matrices + index) * matrix_floats(cpu, conv);
            pck_pack_rows(cpu, matrix, k, n, input % k, 1, rows + index * n, n, 1, NULL);
        }
    }
}

static int threads_for(const pc_cpu* cpu, const pck_conv* conv) {
    double rows = (double)conv->batch * (double)conv->y.input * (double)conv->y.kernel;
    return pck_conv_threads(cpu,
                            rows * (double)conv->x.input * (double)conv->groups * (double)matrix_floats(cpu, conv));
}

/* Scratch memory has the epilogue's arrays, repeated for each tap, and then each worker's product. */
static int64_t repeated_floats(const pck_conv* conv) { return pck_round_up(width_of(conv), PCK_SLACK) + PCK_SLACK; }

static int64_t scratch_bytes(const pc_cpu* cpu, const pck_conv* conv) {
    double floats = (double)threads_for(cpu, conv) * (double)width_of(conv) * (double)conv->x.input;
    return pck_bytes_of(EPILOGUE_ARRAYS * (double)repeated_floats(conv) + floats);
}

static pck_product row_product(const pck_conv_job* job, int worker, int64_t input_row, int64_t group, int64_t y_tap) {
    const pck_conv* conv = &job->layer->conv;
    return (pck_product){
        .m = conv->x.input, .n = width_of(conv), .k = depth_of(conv),
        .a = job->input + input_row * conv->x.input * conv->inputs + group * depth_of(conv),
        .a_row_stride = conv->inputs, .a_column_stride = 1,
        .packed = (const float*)job->layer->packed + (group * conv->y.kernel + y_tap) * matrix_floats(job->cpu, conv),
        .c = (float*)job->scratch + EPILOGUE_ARRAYS * repeated_floats(conv) + worker * conv->x.input * width_of(conv),
        .c_stride = width_of(conv)};
}

static void multiply_into_row(void* argument, int64_t row, int worker) {
    const pck_conv_job* job = argument;
    const pck_conv* conv = &job->layer->conv;
    int64_t row_floats = conv->x.output * conv->outputs, rows = conv->batch * conv->y.output;
    pck_product product = row_product(job, worker, row / conv->y.stride, 0, row % conv->y.stride);
    product.c = job->output + row * row_floats;
    product.epilogue = pck_epilogue_at(&job->layer->epilogue, row * row_floats, 0);
    pck_upcoming upcoming = {{NULL, product.c + row_floats}, {0, row + 1 < rows ? row_floats : 0}};
    pck_multiply_block(job->cpu, &product, pck_exceeds_cache(rows * row_floats) ? &upcoming : NULL);
}

static inline void copy_runs(float* restrict target, const float* restrict source, int64_t count, int64_t run,
                             int64_t stride) {
    for (int64_t index = 0; index < count; index++) {
        for (int64_t at = 0; at < run; at++) target[index * run + at] = source[index * stride + at];
    }
}

static void multiply_stacked_rows(void* argument, int64_t input_row, int worker) {
    const pck_conv_job* job = argument;
    const pck_conv* conv = &job->layer->conv;
    int64_t run = run_of(conv), row_floats = conv->x.input * run, offset = input_row * conv->y.kernel * row_floats;
    int64_t input_floats = conv->x.input * conv->inputs, rows = conv->batch * conv->y.input;
    pck_product product = row_product(job, worker, input_row, 0, 0);
    pck_epilogue rest = pck_epilogue_at(&job->layer->epilogue, offset, 0);
    product.epilogue.bias = rest.bias;
    rest.bias = NULL;
    pck_upcoming upcoming = {{product.a + input_floats}, {input_row + 1 < rows ? input_floats : 0}};
    pck_multiply_block(job->cpu, &product, pck_exceeds_cache(rows * input_floats) ? &upcoming : NULL);
    for (int64_t tap = 0; tap < conv->y.kernel; tap++) {
        float* target = job->output + offset + tap * row_floats;
        if (run == 2) copy_runs(target, product.c + tap * 2, product.m, 2, product.n);
        else copy_runs(target, product.c + tap * run, product.m, run, product.n);
    }
    PCK_PICK(job->cpu, pck_epilogue_apply)(&rest, job->output + offset, product.m, product.n, product.n);
}

static void add_into_place(const pck_conv* conv, float* restrict output, const float* restrict products) {
    int64_t channels = conv->outputs / conv->groups;
    for (int64_t x = 0; x < conv->x.input; x++) {
        for (int64_t tap = 0; tap < conv->x.kernel; tap++, products += channels) {
            int64_t to = x * conv->x.stride + tap * conv->x.dilation - conv->x.padding;
            if (!pck_is_inside(to, conv->x.output)) continue;
            for (int64_t channel = 0; channel < channels; channel++) {
                output[to * conv->outputs + channel] += products[channel];
            }
        }
    }
}

static void sum_row(void* argument, int64_t row, int worker) {
    const pck_conv_job* job = argument;
    const pck_conv* conv = &job->layer->conv;
    int64_t row_floats = conv->x.output * conv->outputs, image = row / conv->y.output, y = row % conv->y.output;
    float* output = job->output + row * row_floats;
    memset(output, 0, (size_t)row_floats * sizeof(float));
    for (int64_t tap = 0; tap < conv->y.kernel; tap++) {
        int64_t reach = y + conv->y.padding - tap * conv->y.dilation, from = reach / conv->y.stride;
        if (reach % conv->y.stride || !pck_is_inside(from, conv->y.input)) continue;
        for (int64_t group = 0; group < conv->groups; group++) {
            pck_product product = row_product(job, worker, image * conv->y.input + from, group, tap);
            pck_multiply_block(job->cpu, &product, NULL);
            add_into_place(conv, output + group * (conv->outputs / conv->groups), product.c);
        }
    }
    pck_epilogue epilogue = pck_epilogue_at(&job->layer->epilogue, row * row_floats, 0);
    PCK_PICK(job->cpu, pck_epilogue_apply)(&epilogue, output, conv->x.output, conv->outputs, conv->outputs);
}

static void repeat_for_each_tap(pck_epilogue* epilogue, const pck_conv* conv, float* scratch) {
    const float** arrays[EPILOGUE_ARRAYS] = {&epilogue->bias, &epilogue->slopes, &epilogue->scale, &epilogue->shift};
    int64_t floats = repeated_floats(conv);
    for (int index = 0; index < EPILOGUE_ARRAYS; index++, scratch += floats) {
        if (!*arrays[index]) continue;
        for (int64_t at = 0; at < floats; at++) scratch[at] = (*arrays[index])[at % conv->outputs];
        *arrays[index] = scratch;
    }
}

static void run(const pck_conv_job* given) {
    pck_conv_layer layer = *given->layer;
    pck_conv_job job = *given;
    const pck_conv* conv = &layer.conv;
    job.layer = &layer;
    if (tiles_output(conv)) repeat_for_each_tap(&layer.epilogue, conv, job.scratch);
    pc_task_fn task = pck_stacked_taps(conv) > 1 ? multiply_stacked_rows
                      : tiles_output(conv)       ? multiply_into_row
                                                 : sum_row;
    pck_run_conv_tasks(job.cpu, threads_for(job.cpu, conv), conv->batch * conv->y.output / pck_stacked_taps(conv), task,
                       &job);
}

const pck_conv_algorithm pck_transposed_algorithm = {packed_bytes, pack, scratch_bytes, run, NULL};
