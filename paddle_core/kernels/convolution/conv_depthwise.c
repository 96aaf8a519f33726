/* Depthwise convolutions of the usual widths, in bands of output rows, alone or feeding a pointwise one. */
#include "conv_parts.h"

enum { BAND_FLOATS = 6144, LEAST_BAND_PIXELS = 72, BANDS_PER_THREAD = 2 };

enum { LEAST_CHANNELS = 8 }; /* only vectors of more lanes can be partly filled */

int pck_depthwise_suits(const pck_conv* conv) {
    const pck_window_axis* x = &conv->x;
    if (conv->groups < LEAST_CHANNELS || conv->groups != conv->inputs || conv->groups != conv->outputs) return 0;
    return x->dilation == 1 && (x->kernel == 3 || x->kernel == 5 ? x->stride <= 2 : x->kernel == 7 && x->stride == 1);
}

/* The filter is packed as [tap][channel]. */
static int64_t packed_bytes(const pc_cpu* cpu, const pck_conv* conv) {
    (void)cpu;
    return pck_conv_taps(conv) * pck_round_up(conv->outputs, PCK_SLACK) * (int64_t)sizeof(float);
}

static void pack(const pc_cpu* cpu, const pck_conv* conv, void* target, const float* filter, const float* scales) {
    float* packed = target;
    (void)cpu;
    int64_t taps = pck_conv_taps(conv), padded = pck_round_up(conv->outputs, PCK_SLACK);
    for (int64_t tap = 0; tap < taps; tap++) {
        for (int64_t channel = 0; channel < padded; channel++) {
            *packed++ = channel < conv->outputs ? filter[channel * taps + tap] * scales[channel] : 0.0f;
        }
    }
}

typedef struct band_job {
    pck_conv_job job;
    const pck_conv_layer* pointwise;
    int threads;
    int64_t rows, bands; /* of one image */
} band_job;

static band_job plan_bands(const pc_cpu* cpu, const pck_conv* conv, const pck_conv* pointwise) {
    int64_t row_floats = conv->x.output * conv->outputs;
    int64_t taps = pck_min(conv->y.kernel, conv->y.input) * conv->x.kernel; /* rows of padding are skipped */
    double per_output = 2.0 * (double)taps + (pointwise ? (double)pointwise->outputs : 0.0);
    double work = (double)pck_conv_pixels(conv) * (double)conv->outputs * per_output;
    band_job plan = {.threads = pck_conv_threads(cpu, work)};
    int64_t rows = pck_max(BAND_FLOATS / row_floats, pck_ceil_div(LEAST_BAND_PIXELS, conv->x.output));
    int64_t bands = pck_ceil_div(conv->y.output, rows);
    if (plan.threads > 1 && conv->batch < plan.threads * BANDS_PER_THREAD) bands = pck_round_up(bands, plan.threads);
    plan.bands = pck_min(bands, conv->y.output);
    plan.rows = pck_ceil_div(conv->y.output, plan.bands);
    return plan;
}

static int64_t band_floats(const pck_conv* conv, const band_job* plan) {
    return pck_round_up(plan->rows * conv->x.output * conv->outputs, PCK_SLACK);
}

/* The input that the band from row `first` reads and the one before did not, and its output. */
static pck_upcoming next_band(const pck_conv* conv, const float* image, int64_t first, int64_t rows,
                              const pck_product* current) {
    pck_upcoming upcoming = {0};
    rows = pck_min(rows, conv->y.output - first);
    int64_t row_floats = conv->x.input * conv->inputs;
    int64_t unread = (first - 1) * conv->y.stride + (conv->y.kernel - 1) * conv->y.dilation - conv->y.padding + 1;
    if (pck_exceeds_cache(conv->y.input * row_floats) && pck_is_inside(unread, conv->y.input)) {
        upcoming.data[0] = image + unread * row_floats;
        upcoming.floats[0] = pck_min(rows * conv->y.stride, conv->y.input - unread) * row_floats;
    }
    if (pck_exceeds_cache(pck_conv_pixels(conv) * current->n)) {
        upcoming.data[1] = current->c + current->m * current->n;
        upcoming.floats[1] = rows * conv->x.output * current->n;
    }
    return upcoming;
}

static void run_band(void* argument, int64_t index, int worker) {
    const band_job* plan = argument;
    const pck_conv_job* job = &plan->job;
    const pck_conv* conv = &job->layer->conv;
    int64_t image = index / plan->bands, band = index % plan->bands;
    int64_t first = band * conv->y.output / plan->bands, rows = (band + 1) * conv->y.output / plan->bands - first;
    int64_t pixel = (image * conv->y.output + first) * conv->x.output;
    const float* input = job->input + image * conv->y.input * conv->x.input * conv->inputs;
    pck_epilogue epilogue = pck_epilogue_at(&job->layer->epilogue, pixel * conv->outputs, 0);
    float* target =
        plan->pointwise ? (float*)job->scratch + worker * band_floats(conv, plan) : job->output + pixel * conv->outputs;
    PCK_PICK(job->cpu, pck_depthwise_rows)(job->layer, &epilogue, target, input, first, rows);
    if (!plan->pointwise) return;
    int64_t k = conv->outputs, n = plan->pointwise->conv.outputs;
    pck_product product = {
        .m = rows * conv->x.output, .n = n, .k = k,
        .a = target, .a_row_stride = k, .a_column_stride = 1,
        .packed = plan->pointwise->packed, .streams = pck_is_streamed(k, n),
        .c = job->output + pixel * n, .c_stride = n,
        .epilogue = pck_epilogue_at(&plan->pointwise->epilogue, pixel * n, 0)};
    pck_upcoming upcoming = next_band(conv, input, first + rows, rows, &product);
    pck_multiply_block(job->cpu, &product, upcoming.floats[0] || upcoming.floats[1] ? &upcoming : NULL);
}

static void run_bands(const pck_conv_job* job, const pck_conv_layer* pointwise) {
    band_job plan = plan_bands(job->cpu, &job->layer->conv, pointwise ? &pointwise->conv : NULL);
    plan.job = *job;
    plan.pointwise = pointwise;
    pck_run_conv_tasks(job->cpu, plan.threads, job->layer->conv.batch * plan.bands, run_band, &plan);
}

static int64_t scratch_bytes(const pc_cpu* cpu, const pck_conv* conv) {
    (void)cpu, (void)conv;
    return 0;
}

static void run(const pck_conv_job* job) { run_bands(job, NULL); }

const pck_conv_algorithm pck_depthwise_algorithm = {packed_bytes, pack, scratch_bytes, run, NULL};

/* Rows too few to share evenly are better left to each layer's own way of splitting the work. */
static int runs_in_bands(const pck_conv* conv, const band_job* plan) {
    if (conv->method != PCK_CONV_DEPTHWISE) return 0;
    int64_t rows = conv->batch * conv->y.output, busiest = pck_ceil_div(rows, plan->threads);
    int is_even = (double)busiest * plan->threads <= 1.125 * (double)rows;
    return plan->threads == 1 || (is_even && busiest * conv->x.output >= LEAST_BAND_PIXELS);
}

static int64_t output_bytes(const pck_conv* conv) {
    return pck_bytes_of((double)pck_conv_pixels(conv) * (double)conv->outputs);
}

int64_t pck_separable_scratch_bytes(const pc_cpu* cpu, const pck_conv* depthwise, const pck_conv* pointwise) {
    band_job plan = plan_bands(cpu, depthwise, pointwise);
    if (runs_in_bands(depthwise, &plan)) {
        return pck_bytes_of((double)plan.threads * (double)band_floats(depthwise, &plan));
    }
    return output_bytes(depthwise) + pck_conv_scratch_bytes(cpu, depthwise);
}

void pck_separable_run(const pc_cpu* cpu, const pck_conv_layer* depthwise, const pck_conv_layer* pointwise,
                       float* output, const float* input, void* scratch) {
    band_job plan = plan_bands(cpu, &depthwise->conv, &pointwise->conv);
    if (runs_in_bands(&depthwise->conv, &plan)) {
        run_bands(&(pck_conv_job){cpu, depthwise, output, input, .scratch = scratch}, pointwise);
        return;
    }
    pck_conv_run(cpu, depthwise, scratch, input, (char*)scratch + output_bytes(&depthwise->conv));
    pck_conv_run(cpu, pointwise, output, scratch, NULL);
}
