/* Moves data between an array of three axes and its channels-last slices, through tiles that stay in the cache. */
#include <string.h>

#include "paddle_core/kernels/reals.h"
#include "paddle_core/kernels/tensor/transpose.h"
#include "pass_parts.h"

enum { TILE_CHANNELS = 16, TILE_PIXELS = 128 };

typedef struct slice_job {
    const pc_cpu* cpu;
    const pck_volume_view* view;
    char* slices;
    int64_t first, count;
    int pastes;
} slice_job;

/* Between `count` pixels of one of a slice's channels, from `pixel` on, and a row of a tile. */
static void move_row(const slice_job* job, void* row, int64_t slice, int64_t stacked, int64_t pixel, int64_t count) {
    const pck_volume_view* view = job->view;
    const pck_window_axis* axis = &view->depth;
    size_t size = pc_dtype_size(view->dtype);
    int64_t image = slice / axis->output, channel = stacked / axis->kernel;
    int64_t depth = slice % axis->output * axis->stride + stacked % axis->kernel * axis->dilation - axis->padding;
    if (!pck_is_inside(depth, axis->input)) {
        memset(row, 0, (size_t)count * size);
    } else if (view->channels_last) {
        int64_t at = ((image * axis->input + depth) * view->area + pixel) * view->channels + channel;
        for (int64_t index = 0; index < count; index++, at += view->channels) {
            if (job->pastes) pck_add_real(view->dtype, view->data, at, pck_read_real(view->dtype, row, index));
            else pck_write_real(view->dtype, row, index, pck_read_real(view->dtype, view->data, at));
        }
    } else {
        int64_t at = ((image * view->channels + channel) * axis->input + depth) * view->area + pixel;
        if (job->pastes) pck_add_scaled(view->dtype, view->data, at, row, 0, 1, count);
        else memcpy(row, (char*)view->data + (size_t)at * size, (size_t)count * size);
    }
}

/* A task has the same pixels of every slice, since slices overlap along the depth. */
static void move_pixels(void* argument, int64_t index, int worker) {
    (void)worker;
    const slice_job* job = argument;
    const pc_cpu* cpu = job->cpu;
    const pck_volume_view* view = job->view;
    int64_t size = (int64_t)pc_dtype_size(view->dtype), channels = view->channels * view->depth.kernel;
    int64_t pixel = index * TILE_PIXELS, pixels = pck_min(TILE_PIXELS, view->area - pixel);
    _Alignas(64) char tile[TILE_CHANNELS * TILE_PIXELS * sizeof(double)];
    for (int64_t slice = 0; slice < job->count; slice++) {
        for (int64_t channel = 0; channel < channels; channel += TILE_CHANNELS) {
            int64_t rows = pck_min(TILE_CHANNELS, channels - channel);
            char* corner = job->slices + ((slice * view->area + pixel) * channels + channel) * size;
            if (job->pastes) pck_transpose_strided(cpu, tile, pixels, corner, channels, pixels, rows, (size_t)size);
            for (int64_t row = 0; row < rows; row++) {
                move_row(job, tile + row * pixels * size, job->first + slice, channel + row, pixel, pixels);
            }
            if (!job->pastes) pck_transpose_strided(cpu, corner, channels, tile, pixels, rows, pixels, (size_t)size);
        }
    }
}

static void move_slices(slice_job job) {
    const pck_volume_view* view = job.view;
    double elements = (double)job.count * (double)view->area * (double)view->channels * (double)view->depth.kernel;
    pck_run_tasks(job.cpu, pck_threads_for(job.cpu, 4 * elements), pck_ceil_div(view->area, TILE_PIXELS), move_pixels,
                  &job);
}

void pck_cut_slices(const pc_cpu* cpu, const pck_volume_view* view, void* slices, int64_t first, int64_t count) {
    move_slices((slice_job){cpu, view, slices, first, count, 0});
}

void pck_paste_slices(const pc_cpu* cpu, const pck_volume_view* view, void* slices, int64_t first, int64_t count) {
    move_slices((slice_job){cpu, view, slices, first, count, 1});
}
