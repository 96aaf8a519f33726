/* A filter's gradient. For each group it is a matrix of [tap and input channel][output channel]: the windows' patches,
 * transposed, times the windows. Tasks take bands of its rows. A small filter has too few bands to occupy the threads,
 * so the batch is also cut into slabs, each with sums of its own.
 *
 * Narrow groups would leave most of a vector idle. Their matrices lie side by side, and are summed as a depthwise
 * filter's is, once for each input channel of a group. */
#include <string.h>

#include "paddle_core/kernels/reals.h"
#include "pass_parts.h"

enum {
    BLOCK_WINDOWS = 128, /* gathered at a time */
    MOST_BAND_ROWS = 8 * PCK_ROW_UNIT,
    WANTED_TASKS = 32,
    LEAST_SLAB_WINDOWS = 512,
    LEAST_NARROW_GROUPS = 3,
    MOST_NARROW_OUTPUTS = 4
};

typedef struct sums_layout {
    int is_narrow;
    int64_t groups, channels, rows, columns;
    int64_t bands, band_rows, slabs;
    int64_t size, slab_elements;
    int64_t patch_stride; /* in floats */
} sums_layout;

static sums_layout layout_of(const pck_conv* conv, int dtype) {
    sums_layout layout = {.size = (int64_t)pc_dtype_size(dtype)};
    layout.is_narrow = dtype == PC_FP32 && conv->groups >= LEAST_NARROW_GROUPS &&
                       conv->outputs / conv->groups <= MOST_NARROW_OUTPUTS;
    layout.groups = layout.is_narrow ? 1 : conv->groups;
    layout.channels = conv->inputs / conv->groups;
    layout.rows = layout.channels * pck_conv_taps(conv);
    layout.columns = conv->outputs / layout.groups;
    layout.band_rows = pck_round_up(pck_ceil_div(layout.rows, pck_ceil_div(layout.rows, MOST_BAND_ROWS)), PCK_ROW_UNIT);
    layout.bands = layout.is_narrow ? 1 : pck_ceil_div(layout.rows, layout.band_rows);
    layout.slabs = pck_min(pck_ceil_div(WANTED_TASKS, layout.groups * layout.bands),
                           pck_max(pck_conv_pixels(conv) / LEAST_SLAB_WINDOWS, 1));
    layout.slab_elements = pck_round_up(layout.groups * layout.rows * layout.columns, PCK_SLACK);
    /* An odd number of cache lines keeps the patches out of each other's cache sets. */
    int64_t floats = layout.band_rows * layout.size / (int64_t)sizeof(float);
    layout.patch_stride = ((pck_ceil_div(floats, PCK_SLACK) + 1) | 1) * PCK_SLACK;
    return layout;
}

static int64_t bytes_of_sums(const sums_layout* layout) { return layout->slabs * layout->slab_elements * layout->size; }

static int is_depthwise(const pck_conv* conv) { return conv->groups == conv->inputs && conv->groups == conv->outputs; }

/* After the sums come each worker's patches, or the pixels of narrow groups with a channel for each output. */
int64_t pck_filter_sums_bytes(const pc_cpu* cpu, const pck_conv* conv, int dtype) {
    sums_layout layout = layout_of(conv, dtype);
    int64_t floats = cpu->threads * BLOCK_WINDOWS * layout.patch_stride;
    int64_t pixels = conv->batch * conv->y.input * conv->x.input;
    if (layout.is_narrow) floats = is_depthwise(conv) ? 0 : pixels * conv->outputs;
    return bytes_of_sums(&layout) + floats * (int64_t)sizeof(float);
}

void pck_start_filter_sums(const pck_conv* conv, int dtype, void* sums) {
    sums_layout layout = layout_of(conv, dtype);
    memset(sums, 0, (size_t)bytes_of_sums(&layout));
}

typedef struct sums_job {
    const pc_cpu* cpu;
    const pck_conv* conv;
    sums_layout layout;
    char* sums;
    const char *pixels, *windows;
    int64_t batch;
    int64_t channel; /* of each narrow group */
} sums_job;

static float* room_of(const sums_job* job) { return (float*)(job->sums + bytes_of_sums(&job->layout)); }

static inline void repeat_each(float* restrict target, const float* restrict source, int64_t stride, int64_t count,
                               int times) {
    for (int64_t index = 0; index < count; index++) {
        for (int time = 0; time < times; time++) target[index * times + time] = source[index * stride];
    }
}

static void pick_channel(void* argument, int64_t row, int worker) {
    (void)worker;
    const sums_job* job = argument;
    int64_t count = job->conv->x.input * job->conv->groups, times = job->conv->outputs / job->conv->groups;
    float* target = room_of(job) + row * count * times;
    const float* source = (const float*)job->pixels + row * count * job->layout.channels + job->channel;
    if (times == 1) repeat_each(target, source, job->layout.channels, count, 1);
    else if (times == 2) repeat_each(target, source, job->layout.channels, count, 2);
    else if (times == 3) repeat_each(target, source, job->layout.channels, count, 3);
    else repeat_each(target, source, job->layout.channels, count, MOST_NARROW_OUTPUTS);
}

static void sum_narrow_slab(void* argument, int64_t slab, int worker) {
    (void)worker;
    const sums_job* job = argument;
    int64_t rows = job->batch * job->conv->y.output, slabs = job->layout.slabs;
    float* sums = (float*)job->sums + slab * job->layout.slab_elements + job->channel * job->layout.columns;
    const float* pixels = is_depthwise(job->conv) ? (const float*)job->pixels : room_of(job);
    for (int64_t row = rows * slab / slabs; row < rows * (slab + 1) / slabs; row++) {
        PCK_PICK(job->cpu, pck_depthwise_filter_row)(job->conv, sums, job->layout.channels * job->layout.columns, pixels,
                                                     (const float*)job->windows, row);
    }
}

/* Rows `begin` .. `end` of the transposed patches of some windows. A double is moved as two floats. */
static void gather_band(const sums_job* job, float* patches, int64_t group, int64_t begin, int64_t end, int64_t first,
                        int64_t count) {
    const sums_layout* layout = &job->layout;
    int64_t floats = layout->size / (int64_t)sizeof(float);
    for (int64_t row = begin, length; row < end; row += length) {
        int64_t channel = row % layout->channels;
        length = pck_min(layout->channels - channel, end - row);
        const float* pixels = (const float*)job->pixels + (group * layout->channels + channel) * floats;
        pck_tap_columns columns = {patches + (row - begin) * floats, layout->patch_stride, length * floats, pixels,
                                   job->conv->inputs * floats, row / layout->channels, first, count};
        PCK_PICK(job->cpu, pck_gather_tap)(job->conv, &columns);
    }
}

static void sum_band(void* argument, int64_t task, int worker) {
    const sums_job* job = argument;
    const sums_layout* layout = &job->layout;
    const pck_conv* conv = job->conv;
    const pck_kernel* kernel = pck_find_kernel(job->cpu, layout->size == sizeof(float) ? PCK_FLOAT32 : PCK_FLOAT64);
    int64_t group = task / layout->bands % layout->groups, slab = task / layout->bands / layout->groups;
    int64_t begin = task % layout->bands * layout->band_rows, end = pck_min(begin + layout->band_rows, layout->rows);
    int64_t windows = job->batch * conv->y.output * conv->x.output, last = windows * (slab + 1) / layout->slabs;
    float* patches = room_of(job) + worker * BLOCK_WINDOWS * layout->patch_stride;
    int64_t corner = slab * layout->slab_elements + (group * layout->rows + begin) * layout->columns;
    pck_strided_product product = {
        .m = end - begin, .n = layout->columns, .alpha = 1,
        .a = patches, .a_row_stride = 1,
        .a_column_stride = layout->patch_stride * (int64_t)sizeof(float) / layout->size,
        .b_row_stride = conv->outputs, .b_column_stride = 1,
        .c = job->sums + corner * layout->size, .c_stride = layout->columns, .accumulate = 1};
    for (int64_t first = windows * slab / layout->slabs; first < last; first += product.k) {
        product.k = pck_min(BLOCK_WINDOWS, last - first);
        product.b = job->windows + (first * conv->outputs + group * layout->columns) * layout->size;
        gather_band(job, patches, group, begin, end, first, product.k);
        kernel->multiply_strided(job->cpu, &product);
    }
}

void pck_add_to_filter_sums(const pc_cpu* cpu, const pck_conv* conv, int dtype, void* sums, const void* pixels,
                            const void* windows, int64_t batch) {
    sums_job job = {cpu, conv, layout_of(conv, dtype), sums, pixels, windows, batch, 0};
    const sums_layout* layout = &job.layout;
    int threads = pck_threads_for(cpu, (double)pck_conv_pixels(conv) * (double)layout->slab_elements);
    if (!layout->is_narrow) {
        int64_t tasks = layout->slabs * layout->groups * layout->bands;
        (dtype == PC_FP32 ? pck_run_conv_tasks : pck_run_tasks)(cpu, threads, tasks, sum_band, &job);
        return;
    }
    for (; job.channel < layout->channels; job.channel++) {
        if (!is_depthwise(conv)) pck_run_tasks(cpu, threads, batch * conv->y.input, pick_channel, &job);
        pck_run_conv_tasks(cpu, threads, layout->slabs, sum_narrow_slab, &job);
    }
}

enum { FINISHED_COLUMNS = 16 }; /* at a time: a cache line of each row of the sums */

typedef struct finish_job {
    sums_layout layout;
    int dtype;
    void *sums, *filter;
} finish_job;

static void finish_columns(void* argument, int64_t task, int worker) {
    (void)worker;
    const finish_job job = *(const finish_job*)argument;
    const sums_layout layout = job.layout;
    int64_t blocks = pck_ceil_div(layout.columns, FINISHED_COLUMNS), taps = layout.rows / layout.channels;
    int64_t group = task / blocks, first = task % blocks * FINISHED_COLUMNS;
    int64_t count = pck_min(FINISHED_COLUMNS, layout.columns - first);
    int64_t to = (group * layout.columns + first) * layout.rows;
    for (int64_t channel = 0; channel < layout.channels; channel++) {
        for (int64_t tap = 0; tap < taps; tap++, to++) {
            int64_t from = (group * layout.rows + tap * layout.channels + channel) * layout.columns + first;
            for (int64_t column = 0; column < count; column++) {
                double sum = pck_read_real(job.dtype, job.sums, from + column);
                pck_write_real(job.dtype, job.filter, to + column * layout.rows, sum);
            }
        }
    }
}

void pck_finish_filter_sums(const pc_cpu* cpu, const pck_conv* conv, int dtype, void* sums, void* filter) {
    finish_job job = {layout_of(conv, dtype), dtype, sums, filter};
    int64_t elements = job.layout.slab_elements;
    for (int64_t slab = 1; slab < job.layout.slabs; slab++) {
        pck_add_scaled(dtype, sums, 0, (char*)sums + slab * elements * job.layout.size, 0, 1, elements);
    }
    pck_run_tasks(cpu, pck_threads_for(cpu, 16.0 * (double)elements),
                  job.layout.groups * pck_ceil_div(job.layout.columns, FINISHED_COLUMNS), finish_columns, &job);
}
