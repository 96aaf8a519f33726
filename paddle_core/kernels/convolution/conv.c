/* Chooses how to compute a convolution. */
#include "conv_parts.h"
#include "paddle_core/platform/subnormals.h"

static int reads_own_position(const pck_window_axis* axis) {
    return axis->kernel == 1 && axis->stride == 1 && axis->padding == 0 && axis->output == axis->input;
}

static pck_conv_method best_method(const pck_conv* conv, int is_planar, int allows_winograd) {
    if (!conv->transposed && pck_depthwise_suits(conv)) return PCK_CONV_DEPTHWISE;
    if (pck_grouped_suits(conv)) return PCK_CONV_GROUPED;
    if (!conv->transposed && reads_own_position(&conv->y) && reads_own_position(&conv->x)) return PCK_CONV_POINTWISE;
    if (allows_winograd && pck_winograd_pays(conv)) {
        return pck_winograd_keeps_filter(conv) ? PCK_CONV_WINOGRAD_KEPT : PCK_CONV_WINOGRAD;
    }
    if (conv->transposed) return PCK_CONV_TRANSPOSED;
    return is_planar && pck_planar_suits(conv) ? PCK_CONV_PLANAR : PCK_CONV_PATCHES;
}

void pck_conv_choose(pck_conv* conv, int is_planar, int allows_winograd) {
    conv->method = best_method(conv, is_planar, allows_winograd);
}

static const pck_conv_algorithm* algorithm_of(const pck_conv* conv) {
    switch (conv->method) {
    case PCK_CONV_DEPTHWISE: return &pck_depthwise_algorithm;
    case PCK_CONV_PLANAR: return &pck_planar_algorithm;
    case PCK_CONV_GROUPED: return &pck_grouped_algorithm;
    case PCK_CONV_WINOGRAD:
    case PCK_CONV_WINOGRAD_KEPT: return &pck_winograd_algorithm;
    case PCK_CONV_TRANSPOSED: return &pck_transposed_algorithm;
    default: return &pck_patch_algorithm;
    }
}

int pck_conv_adds_in_place(const pck_conv* conv) { return algorithm_of(conv) == &pck_patch_algorithm; }

uint64_t pck_conv_packing(const pck_conv* conv) {
    int is_stacked = conv->method == PCK_CONV_TRANSPOSED && pck_stacked_taps(conv) > 1;
    uint64_t packing = (uint64_t)conv->groups << 8 | (uint64_t)conv->method << 1 | (uint64_t)is_stacked;
    if (!conv->transposed || algorithm_of(conv) != &pck_winograd_algorithm) return packing;
    /* Which taps a phase has depends on the padding, and SAME padding depends on the size of the image. */
    uint64_t y = (uint8_t)(conv->y.padding % conv->y.stride), x = (uint8_t)(conv->x.padding % conv->x.stride);
    return packing | y << 56 | x << 48;
}

int pck_conv_packs_reversibly(const pck_conv* conv) { return conv->method != PCK_CONV_WINOGRAD_KEPT; }

int64_t pck_conv_packed_bytes(const pc_cpu* cpu, const pck_conv* conv) {
    return algorithm_of(conv)->packed_bytes(cpu, conv);
}

void pck_conv_pack(const pc_cpu* cpu, const pck_conv* conv, void* packed, const float* filter, const float* scales) {
    algorithm_of(conv)->pack(cpu, conv, packed, filter, scales);
}

int64_t pck_conv_scratch_bytes(const pc_cpu* cpu, const pck_conv* conv) {
    return algorithm_of(conv)->scratch_bytes(cpu, conv);
}

static int run_job(pck_conv_job job) {
    int met_non_finite = 0;
    job.met_non_finite = &met_non_finite;
    algorithm_of(&job.layer->conv)->run(&job);
    return !met_non_finite;
}

int pck_conv_run(const pc_cpu* cpu, const pck_conv_layer* layer, float* output, const float* input, void* scratch) {
    return run_job((pck_conv_job){cpu, layer, output, input, .scratch = scratch});
}

static int64_t bytes_to_read_pieces(const pc_cpu* cpu, const pck_conv* conv, const pck_joined* input) {
    const pck_conv_algorithm* algorithm = algorithm_of(conv);
    return algorithm->joined_scratch_bytes ? algorithm->joined_scratch_bytes(cpu, conv, input) : -1;
}

static int64_t input_pixels(const pck_conv* conv) { return conv->batch * conv->y.input * conv->x.input; }
static int64_t input_bytes(const pck_conv* conv) {
    return pck_bytes_of((double)input_pixels(conv) * (double)conv->inputs);
}

int64_t pck_joined_conv_scratch_bytes(const pc_cpu* cpu, const pck_conv* conv, const pck_joined* input) {
    int64_t bytes = bytes_to_read_pieces(cpu, conv, input);
    return bytes >= 0 ? bytes : input_bytes(conv) + pck_conv_scratch_bytes(cpu, conv);
}

int pck_joined_conv_run(const pc_cpu* cpu, const pck_conv_layer* layer, float* output, const pck_joined* input,
                        void* scratch) {
    if (bytes_to_read_pieces(cpu, &layer->conv, input) >= 0) {
        return run_job((pck_conv_job){cpu, layer, output, .scratch = scratch, .joined = input});
    }
    pck_write_joined(cpu, input, scratch, input_pixels(&layer->conv));
    return pck_conv_run(cpu, layer, output, scratch, (char*)scratch + input_bytes(&layer->conv));
}

typedef struct wrapped_task {
    pc_task_fn task;
    void* argument;
} wrapped_task;

static void run_without_subnormals(void* argument, int64_t index, int worker) {
    const wrapped_task* wrapped = argument;
    pc_float_mode mode = pc_flush_subnormals();
    wrapped->task(wrapped->argument, index, worker);
    pc_restore_float_mode(mode);
}

void pck_run_conv_tasks(const pc_cpu* cpu, int threads, int64_t count, pc_task_fn task, void* argument) {
    pck_run_tasks(cpu, threads, count, run_without_subnormals, &(wrapped_task){task, argument});
}
