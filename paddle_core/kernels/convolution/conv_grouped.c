/* Cuts a convolution with small groups into bands of rows and runs of channels. grouped.h describes the method. */
#include <string.h>

#include "grouped.h"

enum {
    MARGIN = PCK_GROUPED_MARGIN,
    MOST_STRIDE = 8, /* each remainder costs a margin, and spreading costs zeros */
    MOST_MEMBERS = 16,
    MOST_GROUP_OUTPUTS = 8,
    RUN_CHANNELS = 16, /* a cache line, so that two threads seldom write to one */
    TASKS_PER_THREAD = 4
};

static int64_t members_of(const pck_conv* conv) { return conv->inputs / conv->groups; }

int pck_grouped_suits(const pck_conv* conv) {
    int64_t members = members_of(conv), group_outputs = conv->outputs / conv->groups;
    if (conv->groups == 1 || conv->x.stride > MOST_STRIDE) return 0;
    if (conv->transposed && conv->y.stride > MOST_STRIDE) return 0;
    return members == 1 || (members <= MOST_MEMBERS && group_outputs <= MOST_GROUP_OUTPUTS);
}

static int swaps_lanes(const pck_conv* conv, int lanes) {
    return conv->inputs == conv->outputs && lanes % members_of(conv) == 0;
}

static int64_t packed_bytes(const pc_cpu* cpu, const pck_conv* conv) {
    return pck_round_up(conv->outputs, pck_lanes(cpu)) * members_of(conv) * pck_conv_taps(conv) *
           (int64_t)sizeof(float);
}

/* As [vector of outputs][member][tap][lane]. */
static void pack(const pc_cpu* cpu, const pck_conv* conv, void* packed, const float* filter, const float* scales) {
    const int lanes = pck_lanes(cpu), swaps = swaps_lanes(conv, lanes);
    const int64_t members = members_of(conv), outputs = conv->outputs / conv->groups, taps = pck_conv_taps(conv);
    float* target = packed;
    for (int64_t channel = 0; channel < conv->outputs; channel += lanes) {
        for (int64_t member = 0; member < members; member++, target += taps * lanes) {
            for (int lane = 0; lane < lanes; lane++) {
                int64_t output = channel + (swaps ? lane ^ pck_swapped_bits(members, member) : lane);
                const int64_t input = swaps ? lane % members : member;
                int64_t pair = output * members + input;
                if (conv->transposed) pair = (output / outputs * members + input) * outputs + output % outputs;
                for (int64_t tap = 0; tap < taps; tap++) {
                    int64_t from = pair * taps + (conv->transposed ? taps - 1 - tap : tap);
                    target[tap * lanes + lane] = output < conv->outputs ? filter[from] * scales[output] : 0.0f;
                }
            }
        }
    }
}

typedef struct band_job {
    pck_conv_job job;
    pck_grouped grouped;
    int lanes, threads;
    int64_t bands, spans; /* a task is a band of rows of one image, and a span of its runs of channels */
    int64_t worker_floats;
} band_job;

static pck_window_axis plain_axis(pck_window_axis axis, int transposed) {
    if (!transposed) return axis;
    int64_t input = axis.input ? (axis.input - 1) * axis.stride + 1 : 0;
    return (pck_window_axis){input, axis.output, axis.kernel, 1, axis.dilation,
                             (axis.kernel - 1) * axis.dilation - axis.padding};
}

static pck_grouped geometry_of(const pck_conv* conv, int lanes) {
    pck_grouped g = {.y = plain_axis(conv->y, conv->transposed), .x = plain_axis(conv->x, conv->transposed),
                     .y_tap_step = 1, .members = members_of(conv), .swaps_lanes = swaps_lanes(conv, lanes)};
    g.y_spread = conv->y.stride / g.y.stride;
    g.x_spread = conv->x.stride / g.x.stride;
    while (g.y_tap_step * g.y.dilation % g.y_spread) g.y_tap_step++;
    g.columns = pck_ceil_div(g.x.input, g.x.stride);
    g.row_pixels = g.x.stride * (g.columns + MARGIN);
    return g;
}

static band_job plan_bands(const pc_cpu* cpu, const pck_conv* conv) {
    band_job plan = {.lanes = pck_lanes(cpu), .grouped = geometry_of(conv, pck_lanes(cpu))};
    pck_grouped* g = &plan.grouped;
    const pck_window_axis* y = &g->y;
    double per_output = (double)g->members * (double)pck_conv_taps(conv) + 16;
    plan.threads = pck_conv_threads(cpu, (double)pck_conv_pixels(conv) * (double)conv->outputs * per_output);

    /* Planes should fit the first cache, but not at the price of copying most rows for two bands. */
    const int64_t planes = g->swaps_lanes ? 1 : g->members, overlap = (y->kernel - 1) * y->dilation + 1 - y->stride;
    int64_t fitting = g->y_spread * cpu->l1_bytes / ((int64_t)sizeof(float) * plan.lanes * planes * g->row_pixels);
    plan.bands = pck_ceil_div(y->output, pck_max(pck_max(fitting - overlap, 3 * overlap) / y->stride, 1));
    int64_t rows = pck_ceil_div(y->output, plan.bands), runs = pck_ceil_div(conv->outputs, RUN_CHANNELS);
    g->plane_pixels = pck_ceil_div(pck_min(rows * y->stride + overlap, y->input), g->y_spread) * g->row_pixels + MARGIN;
    plan.worker_floats = pck_round_up(planes * g->plane_pixels * plan.lanes, PCK_SLACK);

    int64_t wanted = plan.threads > 1 ? plan.threads * TASKS_PER_THREAD : 1;
    plan.spans = pck_min(pck_ceil_div(wanted, conv->batch * plan.bands), runs);
    plan.bands = pck_min(pck_max(plan.bands, pck_ceil_div(plan.threads, conv->batch * plan.spans)), y->output);
    return plan;
}

/* Scratch memory has each worker's planes, and then the table of taps. */
static int64_t scratch_bytes(const pc_cpu* cpu, const pck_conv* conv) {
    band_job plan = plan_bands(cpu, conv);
    return plan.threads * plan.worker_floats * (int64_t)sizeof(float) +
           conv->x.kernel * (int64_t)sizeof(pck_grouped_tap);
}

static void run_band(void* argument, int64_t index, int worker) {
    const band_job* plan = argument;
    const pck_conv_job* job = &plan->job;
    const pck_conv* conv = &job->layer->conv;
    const int64_t span = index % plan->spans, band = index / plan->spans % plan->bands;
    const int64_t image = index / plan->spans / plan->bands, runs = pck_ceil_div(conv->outputs, RUN_CHANNELS);
    const int64_t first = band * conv->y.output / plan->bands, rows = (band + 1) * conv->y.output / plan->bands - first;
    const int64_t begin = span * runs / plan->spans * RUN_CHANNELS;
    const int64_t end = pck_min((span + 1) * runs / plan->spans * RUN_CHANNELS, conv->outputs);
    const int64_t offset = (image * conv->y.output + first) * conv->x.output * conv->outputs;
    const float* input = job->input + image * conv->y.input * conv->x.input * conv->inputs;
    float* planes = (float*)job->scratch + worker * plan->worker_floats;
    pck_epilogue early, late;
    int has_second_pass = pck_epilogue_divide(&job->layer->epilogue, 0, &early, &late);
    memset(planes, 0, (size_t)plan->worker_floats * sizeof(float));
    for (int64_t channel = begin; channel < end; channel += plan->lanes) {
        PCK_PICK(job->cpu, pck_grouped_band)(&plan->grouped, &early, job->output + offset, input, first, rows, channel,
                                             planes);
    }
    if (!has_second_pass) return;
    late = pck_epilogue_at(&late, offset + begin, begin);
    PCK_PICK(job->cpu, pck_epilogue_apply)(&late, job->output + offset + begin, rows * conv->x.output, end - begin,
                                           conv->outputs);
}

static void run(const pck_conv_job* job) {
    const pck_conv* conv = &job->layer->conv;
    band_job plan = plan_bands(job->cpu, conv);
    pck_grouped_tap* taps = (pck_grouped_tap*)((float*)job->scratch + plan.threads * plan.worker_floats);
    for (int64_t tap = 0; tap < conv->x.kernel; tap++) {
        int64_t x = tap * conv->x.dilation - plan.grouped.x.padding, stride = plan.grouped.x.stride;
        int64_t remainder = (x % stride + stride) % stride, column = (x - remainder) / stride;
        taps[tap] = (pck_grouped_tap){column, remainder * (plan.grouped.columns + MARGIN) + MARGIN + column};
    }
    plan.job = *job;
    plan.grouped.layer = job->layer;
    plan.grouped.taps = taps;
    pck_run_conv_tasks(job->cpu, plan.threads, conv->batch * plan.bands * plan.spans, run_band, &plan);
}

const pck_conv_algorithm pck_grouped_algorithm = {packed_bytes, pack, scratch_bytes, run, NULL};
