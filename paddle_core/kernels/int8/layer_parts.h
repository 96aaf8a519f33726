/* What the methods of an int8 layer share. */
#ifndef PADDLE_CORE_KERNELS_INT8_LAYER_PARTS_H
#define PADDLE_CORE_KERNELS_INT8_LAYER_PARTS_H

#include <string.h>

#include "layer.h"
#include "paddle_core/kernels/products/blocking.h"
#include "paddle_core/platform/atomics.h"

enum { PCK_INT8_ALIGNMENT = 64 };

/* What packing found out. It stands before the packed weights, and threads set its flags atomically. */
typedef struct pck_int8_findings {
    _Alignas(PCK_INT8_ALIGNMENT) int has_misfit;
    int inexact_from_128, inexact_from_255; /* for levels this far from their zero point */
} pck_int8_findings;

typedef struct pck_int8_packing_job {
    const pck_int8_layer* layer;
    pck_int8_findings* findings;
    char* packed;
} pck_int8_packing_job;

typedef struct pck_int8_job {
    const pc_cpu* cpu;
    const pck_int8_layer* layer;
    const char* packed;
    pck_requantization* result;
    char* scratch;
} pck_int8_job;

typedef struct pck_int8_steps {
    int64_t (*packed_bytes)(const pck_int8_layer* layer);
    void (*pack)(const pc_cpu* cpu, pck_int8_packing_job* job);
    int64_t (*scratch_bytes)(const pc_cpu* cpu, const pck_int8_layer* layer);
    void (*run)(const pck_int8_job* job);
} pck_int8_steps;

extern const pck_int8_steps pck_int8_direct, pck_int8_depthwise, pck_int8_winograd;

int pck_int8_depthwise_suits(const pck_int8_layer* layer);
int pck_int8_winograd_pays(const pck_int8_layer* layer);

static inline int64_t pck_aligned_bytes(int64_t bytes) { return pck_round_up(bytes, PCK_INT8_ALIGNMENT); }
static inline int64_t pck_int8_taps(const pck_int8_layer* layer) { return layer->y.kernel * layer->x.kernel; }

/* Never fewer than those of the processor's other kernels. */
static inline int pck_int8_lanes(const pck_int8_layer* layer) { return layer->kernel->base.panel_columns / 2; }

static inline int64_t pck_int8_pixels(const pck_int8_layer* layer) {
    return layer->batch * layer->y.output * layer->x.output;
}

static inline int pck_int8_threads(const pc_cpu* cpu, const pck_int8_layer* layer, double multiply_adds) {
    return pck_threads_repaid(cpu, &layer->kernel->base, multiply_adds);
}

/* Packing a weight takes about as long as this many multiply-adds. */
static inline int pck_int8_packing_threads(const pc_cpu* cpu, const pck_int8_layer* layer) {
    const int64_t weights = layer->outputs * (layer->inputs / layer->groups) * pck_int8_taps(layer);
    return pck_int8_threads(cpu, layer, 32.0 * (double)weights);
}

static inline int8_t pck_int8_weight(const pck_int8_packing_job* job, int64_t index) {
    if (job->layer->weights_dtype == PC_INT8) return ((const int8_t*)job->layer->weights)[index];
    const float weight = ((const float*)job->layer->weights)[index];
    if (weight >= INT8_MIN && weight <= INT8_MAX && weight == (int8_t)weight) return (int8_t)weight;
    pc_relaxed_store(&job->findings->has_misfit, 1);
    return 0;
}

/* How a kernel that multiplies any byte reads the input: `byte ^ flip`, in which the zero point is `zero`. */
typedef struct pck_byte_view {
    uint8_t flip;
    int zero;
} pck_byte_view;

static inline pck_byte_view pck_view_bytes(const pck_int8_layer* layer) {
    const uint8_t flip = pck_flip(&layer->input);
    const int zero = pck_flipped_zero(&layer->input);
    if (layer->kernel->bytes == PCK_SIGNED_BYTES) return (pck_byte_view){flip ^ 0x80, zero - 128};
    return (pck_byte_view){flip, zero};
}

static inline void pck_int8_finish(const pck_int8_job* job, const void* sums, int64_t sums_stride, int64_t pixel,
                                   int64_t channel, int64_t rows, int64_t columns) {
    const pck_operand source = {.data = sums, .dtype = job->layer->input.dtype == PC_FP32 ? PC_FP32 : PC_INT32};
    const pck_part part = {source, sums_stride, pixel * job->layer->outputs + channel, channel, rows, columns};
    PCK_PICK(job->cpu, pck_requantize_part)(job->result, &part);
}

/* Makes a row of words for pck_depthwise_row, `width` for each position, from `channels` of each pixel in `row`. It is
 * all padding if that is NULL. */
PCK_DECLARE(void, pck_spread_taps,
            (const pck_int8_layer* layer, uint32_t* words, int64_t width, const uint8_t* row, int64_t channels));

static inline int64_t pck_span_of(const pck_window_axis* axis, int64_t outputs) {
    return (outputs - 1) * axis->stride + (axis->kernel - 1) * axis->dilation + 1;
}

enum { PCK_INT8_TILE = 4, PCK_INT8_SPAN = 6, PCK_INT8_POINTS = PCK_INT8_SPAN * PCK_INT8_SPAN };

/* Winograd's transforms of one tile. The first gives a row of a left factor for each point, from the input at (y, x).
 * The second gives the sums of the tile's lines, whose pixels are PCK_CHUNK_CHANNELS apart. */
PCK_DECLARE(void, pck_int8_winograd_input,
            (const pck_int8_layer* layer, char* points, int64_t point_bytes, const uint8_t* image, int64_t y,
             int64_t x));
PCK_DECLARE(void, pck_int8_winograd_output,
            (uint32_t* sums, int64_t line_stride, const uint32_t* points, int64_t point_stride, int64_t columns));

#endif
