/* Convolutions with int8 weights, on channels-last levels or floats. A matrix product is a pointwise one. */
#ifndef PADDLE_CORE_KERNELS_INT8_LAYER_H
#define PADDLE_CORE_KERNELS_INT8_LAYER_H

#include "kernel.h"
#include "paddle_core/kernels/window.h"
#include "requantize.h"

/* Levels lie within 255 of their zero point, so a sum of this many products with weights fits int32. */
enum { PCK_MOST_INT8_TERMS = INT32_MAX / (UINT8_MAX * -INT8_MIN) };

typedef enum pck_int8_method { PCK_INT8_DIRECT, PCK_INT8_DEPTHWISE, PCK_INT8_WINOGRAD } pck_int8_method;

/* Neither the weights nor the output is empty. Whatever lies outside the input counts as the zero point. */
typedef struct pck_int8_layer {
    const pck_int8_kernel* kernel;
    int64_t batch, inputs, outputs, groups;
    pck_window_axis y, x;
    pck_operand input;
    const void* weights; /* whole numbers. An input's taps are neighbours. */
    int weights_dtype;   /* PC_INT8 or PC_FP32 */
    int64_t output_stride, input_stride; /* of the weights */
    int method;                          /* a pck_int8_method, set by pck_int8_choose */
} pck_int8_layer;

void pck_int8_choose(pck_int8_layer* layer, int allows_winograd);
/* Layers with the same weights can share their packed form if this is equal. */
uint64_t pck_int8_packing(const pck_int8_layer* layer);
int64_t pck_int8_packed_bytes(const pck_int8_layer* layer);
void pck_int8_pack(const pc_cpu* cpu, const pck_int8_layer* layer, void* packed);
/* Whether all the weights were whole numbers that fit a byte. */
int pck_int8_weights_fit(const void* packed);
/* Whether the layer's method is exact with these weights. Only Winograd's may not be. */
int pck_int8_is_exact(const pck_int8_layer* layer, const void* packed);
int64_t pck_int8_scratch_bytes(const pc_cpu* cpu, const pck_int8_layer* layer);
/* The source of `result` is the sums of (level - zero point) * weight, or of float * weight. */
void pck_int8_run(const pc_cpu* cpu, const pck_int8_layer* layer, const void* packed, pck_requantization* result,
                  void* scratch);

#endif
