/* Three passes: the means, the sums that the gradients need, and x's gradient. Each goes over pieces of the input,
 * whose sums are then added up in double precision. */
#include "norm_gradient.h"

#include <math.h>
#include <string.h>

#include "paddle_core/kernels/reals.h"
#include "paddle_core/kernels/row_split.h"
#include "paddle_core/kernels/tasks.h"

enum { PIECE_ROWS = 128, PLANE_COLUMNS = 32 };
enum { SQUARES, GRADS, PRODUCTS, SUMS };    /* for each piece and channel */
enum { MEAN, FACTOR, SLOPE, OFFSET, TERMS }; /* for each set and channel */

/* A set is what has statistics of its own: an image, or the batch. A piece is some of its pixels, if the channels come
 * last, and else an image. */
typedef struct norm_job {
    const pc_cpu* cpu;
    const pck_norm_gradient* norm;
    int is_interleaved, step;
    int64_t sets, set_pixels, set_pieces, size;
    double *totals, *weight_grads; /* [SUMS][channel] of one set, and [2][channel] */
    char *sums, *terms;
} norm_job;

static norm_job plan(const pck_norm_gradient* norm) {
    norm_job job = {.norm = norm, .is_interleaved = norm->channels_last || norm->pixels == 1};
    job.sets = norm->groups ? norm->batch : 1;
    job.set_pixels = norm->batch / job.sets * norm->pixels;
    job.set_pieces = job.is_interleaved ? pck_ceil_div(job.set_pixels, PIECE_ROWS) : norm->batch / job.sets;
    job.size = (int64_t)pc_dtype_size(norm->dtype);
    return job;
}

int64_t pck_norm_gradient_scratch_bytes(const pck_norm_gradient* norm) {
    norm_job job = plan(norm);
    int64_t reals = job.sets * (job.set_pieces * SUMS + TERMS);
    return norm->channels * ((SUMS + 2) * (int64_t)sizeof(double) + reals * job.size);
}

static char* sums_of(const norm_job* job, int64_t piece, int sum) {
    return job->sums + (piece * SUMS + sum) * job->norm->channels * job->size;
}

static char* terms_of(const norm_job* job, int64_t set, int term) {
    return job->terms + (set * TERMS + term) * job->norm->channels * job->size;
}

static void run_step(const norm_job* job, pck_norm_rows* rows, int64_t first) {
    const pck_norm_gradient* norm = job->norm;
    rows->step = job->step, rows->dtype = norm->dtype;
    rows->x = (const char*)norm->x + first * job->size;
    rows->g = (const char*)norm->y_grad + first * job->size;
    rows->result = norm->x_grad ? (char*)norm->x_grad + first * job->size : NULL;
    PCK_PICK(job->cpu, pck_norm_step_rows)(rows);
}

static void visit_pixels(void* argument, int64_t begin, int64_t end) {
    const norm_job* job = argument;
    int64_t channels = job->norm->channels;
    for (int64_t piece = begin; piece < end; piece++) {
        int64_t set = piece / job->set_pieces, pixel = piece % job->set_pieces * PIECE_ROWS;
        pck_norm_rows rows = {
            .rows = pck_min(PIECE_ROWS, job->set_pixels - pixel), .columns = channels,
            .mean = terms_of(job, set, MEAN), .factor = terms_of(job, set, FACTOR),
            .slope = terms_of(job, set, SLOPE), .offset = terms_of(job, set, OFFSET),
            .sums = {sums_of(job, piece, SQUARES), sums_of(job, piece, GRADS), sums_of(job, piece, PRODUCTS)}};
        if (job->step < PCK_APPLY) memset(rows.sums[0], 0, (size_t)(SUMS * channels * job->size));
        run_step(job, &rows, (set * job->set_pixels + pixel) * channels);
    }
}

typedef union plane_row {
    float floats[PLANE_COLUMNS];
    double doubles[PLANE_COLUMNS];
} plane_row;

/* A plane is read as rows whose columns all have the numbers of its channel. */
static void visit_planes(void* argument, int64_t begin, int64_t end) {
    const norm_job* job = argument;
    const int dtype = job->norm->dtype, summed = job->step == PCK_SUM_X ? 1 : job->step == PCK_SUM_TERMS ? SUMS : 0;
    const int64_t pixels = job->norm->pixels;
    plane_row terms[TERMS], sums[SUMS];
    pck_norm_rows rows = {.mean = &terms[MEAN], .factor = &terms[FACTOR], .slope = &terms[SLOPE],
                          .offset = &terms[OFFSET], .sums = {&sums[SQUARES], &sums[GRADS], &sums[PRODUCTS]}};
    for (int64_t plane = begin; plane < end; plane++) {
        int64_t piece = plane / job->norm->channels, channel = plane % job->norm->channels;
        double totals[SUMS] = {0};
        for (int term = 0; term < (job->step == PCK_SUM_X ? 0 : summed ? 1 : TERMS); term++) {
            double value = pck_read_real(dtype, terms_of(job, piece / job->set_pieces, term), channel);
            for (int column = 0; column < PLANE_COLUMNS; column++) pck_write_real(dtype, &terms[term], column, value);
        }
        for (int64_t done = 0; done < pixels; done += rows.rows * rows.columns) {
            rows.columns = pck_min(PLANE_COLUMNS, pixels - done);
            rows.rows = pck_min(PIECE_ROWS, (pixels - done) / rows.columns);
            memset(sums, 0, (size_t)summed * sizeof(plane_row));
            run_step(job, &rows, plane * pixels + done);
            for (int64_t column = 0; column < rows.columns; column++) {
                for (int sum = 0; sum < summed; sum++) totals[sum] += pck_read_real(dtype, &sums[sum], column);
            }
        }
        for (int sum = 0; sum < summed; sum++) pck_write_real(dtype, sums_of(job, piece, sum), channel, totals[sum]);
    }
}

static void visit_all(norm_job* job, int step) {
    const pck_norm_gradient* norm = job->norm;
    job->step = step;
    pck_split_rows(job->cpu, job->sets * job->set_pieces * (job->is_interleaved ? 1 : norm->channels),
                   norm->batch * norm->channels * norm->pixels, job->is_interleaved ? visit_pixels : visit_planes, job);
}

static void add_up(const norm_job* job, int64_t set, int sums) {
    int64_t count = sums * job->norm->channels;
    int dtype = job->norm->dtype;
    double* restrict totals = job->totals;
    memset(totals, 0, (size_t)count * sizeof(double));
    for (int64_t piece = set * job->set_pieces; piece < (set + 1) * job->set_pieces; piece++) {
        const char* own = sums_of(job, piece, 0);
        for (int64_t index = 0; index < count; index++) totals[index] += pck_read_real(dtype, own, index);
    }
}

static int64_t group_channels(const pck_norm_gradient* norm) {
    return norm->groups ? norm->channels / norm->groups : 1;
}

static void find_means(const norm_job* job, int64_t set) {
    int64_t members = group_channels(job->norm);
    add_up(job, set, 1);
    for (int64_t first = 0; first < job->norm->channels; first += members) {
        double total = 0;
        for (int64_t channel = first; channel < first + members; channel++) total += job->totals[channel];
        double mean = total / (double)(members * job->set_pixels);
        for (int64_t channel = first; channel < first + members; channel++) {
            pck_write_real(job->norm->dtype, terms_of(job, set, MEAN), channel, mean);
        }
    }
}

static double scale_of(const pck_norm_gradient* norm, int64_t channel) {
    return norm->scale ? pck_read_real(norm->dtype, norm->scale, channel) : 1;
}

static void find_terms(const norm_job* job, int64_t set, int64_t first) {
    const pck_norm_gradient* norm = job->norm;
    const double *grads = job->totals + GRADS * norm->channels, *products = job->totals + PRODUCTS * norm->channels;
    int64_t end = first + group_channels(norm);
    double count = (double)((end - first) * job->set_pixels), squares = 0, grad = 0, product = 0;
    for (int64_t channel = first; channel < end; channel++) {
        squares += job->totals[channel];
        grad += scale_of(norm, channel) * grads[channel];
        product += scale_of(norm, channel) * products[channel];
    }
    double variance = norm->variance ? pck_read_real(norm->dtype, norm->variance, first) : squares / count;
    double factor = norm->is_fixed && !norm->variance ? 1 : 1 / sqrt(variance + norm->epsilon);
    for (int64_t channel = first; channel < end; channel++) {
        job->weight_grads[channel] += products[channel] * factor;
        job->weight_grads[norm->channels + channel] += grads[channel];
        pck_write_real(norm->dtype, terms_of(job, set, FACTOR), channel, scale_of(norm, channel) * factor);
        pck_write_real(norm->dtype, terms_of(job, set, SLOPE), channel, -product / count * factor * factor * factor);
        pck_write_real(norm->dtype, terms_of(job, set, OFFSET), channel, -grad / count * factor);
    }
}

void pck_norm_gradient_run(const pc_cpu* cpu, const pck_norm_gradient* norm, void* scratch) {
    norm_job job = plan(norm);
    size_t channel_bytes = (size_t)(norm->channels * job.size);
    job.cpu = cpu, job.totals = scratch;
    job.weight_grads = job.totals + SUMS * norm->channels;
    job.terms = (char*)(job.weight_grads + 2 * norm->channels);
    job.sums = terms_of(&job, job.sets, 0);
    memset(job.weight_grads, 0, 2 * (size_t)norm->channels * sizeof(double));
    if (!norm->is_fixed) {
        visit_all(&job, PCK_SUM_X);
        for (int64_t set = 0; set < job.sets; set++) find_means(&job, set);
    } else if (norm->mean) {
        memcpy(terms_of(&job, 0, MEAN), norm->mean, channel_bytes);
    } else {
        memset(terms_of(&job, 0, MEAN), 0, channel_bytes);
    }
    visit_all(&job, PCK_SUM_TERMS);
    for (int64_t set = 0; set < job.sets; set++) {
        add_up(&job, set, SUMS);
        for (int64_t first = 0; first < norm->channels; first += group_channels(norm)) find_terms(&job, set, first);
    }
    if (norm->x_grad) visit_all(&job, norm->is_fixed ? PCK_APPLY_FIXED : PCK_APPLY);
    for (int64_t channel = 0; channel < norm->channels; channel++) {
        const double* grads = job.weight_grads + channel;
        if (norm->scale_grad) pck_write_real(norm->dtype, norm->scale_grad, channel, grads[0]);
        if (norm->bias_grad) pck_write_real(norm->dtype, norm->bias_grad, channel, grads[norm->channels]);
    }
}
