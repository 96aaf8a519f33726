/* Chooses how to compute a convolution. */
#include "conv_parts.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

enum { MAX_PLANAR_CHANNELS = 4 };

static int reads_own_position(const pck_window_axis* axis) {
    return axis->kernel == 1 && axis->stride == 1 && axis->padding == 0 && axis->output == axis->input;
}

static pck_conv_method best_method(const pck_conv* conv, int is_planar, int allows_winograd) {
    if (conv->transposed) return PCK_CONV_TRANSPOSED;
    if (conv->groups > 1 && conv->groups == conv->inputs && conv->groups == conv->outputs) return PCK_CONV_DEPTHWISE;
    if (reads_own_position(&conv->y) && reads_own_position(&conv->x)) return PCK_CONV_POINTWISE;
    if (is_planar && conv->groups == 1 && conv->inputs <= MAX_PLANAR_CHANNELS) return PCK_CONV_PLANAR_PATCHES;
    return allows_winograd && pck_winograd_pays(conv) ? PCK_CONV_WINOGRAD : PCK_CONV_PATCHES;
}

void pck_conv_choose(pck_conv* conv, int is_planar, int allows_winograd) {
    conv->method = best_method(conv, is_planar, allows_winograd);
}

static const pck_conv_algorithm* algorithm_of(const pck_conv* conv) {
    switch (conv->method) {
    case PCK_CONV_DEPTHWISE: return &pck_depthwise_algorithm;
    case PCK_CONV_WINOGRAD: return &pck_winograd_algorithm;
    case PCK_CONV_TRANSPOSED: return &pck_transposed_algorithm;
    default: return &pck_patch_algorithm;
    }
}

int pck_conv_adds_in_place(const pck_conv* conv) { return algorithm_of(conv) == &pck_patch_algorithm; }

uint64_t pck_conv_packing(const pck_conv* conv) {
    int is_stacked = conv->transposed && pck_stacked_taps(conv) > 1;
    return (uint64_t)conv->groups << 8 | (uint64_t)conv->method << 1 | (uint64_t)is_stacked;
}

int64_t pck_conv_packed_floats(const pc_cpu* cpu, const pck_conv* conv) {
    return algorithm_of(conv)->packed_floats(cpu, conv);
}

void pck_conv_pack(const pc_cpu* cpu, const pck_conv* conv, float* packed, const float* filter, const float* scales) {
    algorithm_of(conv)->pack(cpu, conv, packed, filter, scales);
}

int64_t pck_conv_scratch_floats(const pc_cpu* cpu, const pck_conv* conv) {
    return algorithm_of(conv)->scratch_floats(cpu, conv);
}

int pck_conv_run(const pc_cpu* cpu, const pck_conv_layer* layer, float* output, const float* input, float* scratch) {
    atomic_int met_non_finite = 0;
    algorithm_of(&layer->conv)->run(&(pck_conv_job){cpu, layer, output, input, scratch, &met_non_finite});
    return !met_non_finite;
}

typedef struct wrapped_task {
    pc_task_fn task;
    void* argument;
} wrapped_task;

static void run_without_subnormals(void* argument, int64_t index, int worker) {
    const wrapped_task* wrapped = argument;
#if defined(__x86_64__)
    enum { FLUSH_TO_ZERO = 0x8000, DENORMALS_ARE_ZERO = 0x40 };
    unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | FLUSH_TO_ZERO | DENORMALS_ARE_ZERO);
    wrapped->task(wrapped->argument, index, worker);
    _mm_setcsr(mode);
#else
    wrapped->task(wrapped->argument, index, worker);
#endif
}

void pck_run_conv_tasks(const pc_cpu* cpu, int threads, int64_t count, pc_task_fn task, void* argument) {
    pck_run_tasks(cpu, threads, count, run_without_subnormals, &(wrapped_task){task, argument});
}
