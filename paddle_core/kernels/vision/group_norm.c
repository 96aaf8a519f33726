#include "group_norm.h"

#include <math.h>
#include <string.h>

#include "joined.h"
#include "paddle_core/kernels/tasks.h"
#include "spatial.h"

/* Of one image at a time. With images to spare, each thread has its own; else the threads share one. */
typedef struct workspace {
    double* moments; /* for each span of pixels: the channels' sums, and then their squares */
    float *factors, *offsets;
} workspace;

typedef struct norm_job {
    pc_cpu cpu; /* for one image */
    const pck_group_norm* norm;
    float* output;
    const float* input;
    char* scratch;
    int64_t room; /* for an array of channels */
    workspace own;
} norm_job;

static norm_job plan_job(const pc_cpu* cpu, const pck_group_norm* norm) {
    norm_job job = {.cpu = *cpu, .norm = norm, .room = pck_round_up(norm->channels, PCK_SLACK) + PCK_SLACK};
    if (norm->batch >= 4 * cpu->threads || norm->batch % cpu->threads == 0) job.cpu.threads = 1;
    return job;
}

/* Spans do not depend on which thread takes them, so neither does the result. */
static int64_t spans_of(const norm_job* job) { return pck_min(job->cpu.threads, job->norm->pixels); }

static int64_t workspace_bytes(const norm_job* job) {
    return 2 * job->room * (spans_of(job) * (int64_t)sizeof(double) + (int64_t)sizeof(float));
}

int64_t pck_group_norm_scratch_bytes(const pc_cpu* cpu, const pck_group_norm* norm) {
    norm_job job = plan_job(cpu, norm);
    return workspace_bytes(&job) * (job.cpu.threads == 1 ? cpu->threads : 1);
}

static void measure_spans(const void* argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const norm_job* job = argument;
    const int64_t pixels = job->norm->pixels, channels = job->norm->channels, spans = spans_of(job);
    for (int64_t span = begin; span < end; span++) {
        int64_t first = span * pixels / spans, count = (span + 1) * pixels / spans - first;
        double* sums = job->own.moments + 2 * span * job->room;
        PCK_PICK(&job->cpu, pck_add_moments)(sums, sums + job->room, job->input + first * channels, count, channels);
    }
}

static void find_terms(const norm_job* job, int64_t first, int64_t end) {
    const pck_group_norm* norm = job->norm;
    double sum = 0, squares = 0, count = (double)(end - first) * (double)norm->pixels;
    for (int64_t span = 0; span < spans_of(job); span++) {
        const double* sums = job->own.moments + 2 * span * job->room;
        for (int64_t channel = first; channel < end; channel++) {
            sum += sums[channel];
            squares += sums[job->room + channel];
        }
    }
    double mean = sum / count, variance = squares / count - mean * mean;
    double inverse = 1 / sqrt((variance < 0 ? 0 : variance) + norm->epsilon);
    for (int64_t channel = first; channel < end; channel++) {
        double factor = norm->scale ? inverse * norm->scale[channel] : inverse;
        double offset = ((norm->bias ? norm->bias[channel] : 0) - mean * factor) * norm->factors[channel];
        job->own.factors[channel] = (float)(factor * norm->factors[channel]);
        job->own.offsets[channel] = (float)(norm->epilogue.bias ? offset + norm->epilogue.bias[channel] : offset);
    }
}

static void normalize_images(const void* argument, int64_t begin, int64_t end, int worker) {
    const norm_job* whole = argument;
    const pck_group_norm* norm = whole->norm;
    const int64_t floats = norm->pixels * norm->channels, members = norm->channels / norm->groups;
    norm_job job = *whole;
    job.own.moments = (double*)(job.scratch + worker * workspace_bytes(&job));
    job.own.factors = (float*)(job.own.moments + 2 * spans_of(&job) * job.room);
    job.own.offsets = job.own.factors + job.room;
    for (int64_t image = begin; image < end; image++) {
        job.input = whole->input + image * floats;
        memset(job.own.moments, 0, (size_t)workspace_bytes(&job));
        pck_for_rows(&job.cpu, spans_of(&job), floats, measure_spans, &job);
        for (int64_t first = 0; first < norm->channels; first += members) find_terms(&job, first, first + members);
        pck_joined scaled = {&(pck_piece){job.input, norm->channels}, 1, norm->channels, job.own.factors,
                             pck_epilogue_at(&norm->epilogue, image * floats, 0), 1, norm->pixels, 1, 1};
        scaled.epilogue.bias = job.own.offsets;
        pck_write_joined(&job.cpu, &scaled, job.output + image * floats, norm->pixels);
    }
}

void pck_group_norm_run(const pc_cpu* cpu, const pck_group_norm* norm, float* output, const float* input,
                        void* scratch) {
    norm_job job = plan_job(cpu, norm);
    job.output = output, job.input = input, job.scratch = scratch;
    if (job.cpu.threads > 1) normalize_images(&job, 0, norm->batch, 0);
    else pck_for_rows(cpu, norm->batch, norm->batch * norm->pixels * norm->channels, normalize_images, &job);
}
