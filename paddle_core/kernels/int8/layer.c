/* Chooses the method of an int8 layer. */
#include "layer_parts.h"

static const pck_int8_steps* steps_of(const pck_int8_layer* layer) {
    static const pck_int8_steps* const by_method[] = {&pck_int8_direct, &pck_int8_depthwise, &pck_int8_winograd};
    return by_method[layer->method];
}

void pck_int8_choose(pck_int8_layer* layer, int allows_winograd) {
    layer->method = PCK_INT8_DIRECT;
    if (layer->input.dtype == PC_FP32) return;
    if (pck_int8_depthwise_suits(layer)) layer->method = PCK_INT8_DEPTHWISE;
    else if (allows_winograd && pck_int8_winograd_pays(layer)) layer->method = PCK_INT8_WINOGRAD;
}

uint64_t pck_int8_packing(const pck_int8_layer* layer) {
    const uint64_t row = (uint64_t)(layer->kernel->base.panel_columns * 4 + layer->kernel->bytes);
    return (uint64_t)layer->inputs << 16 | row << 4 | (uint64_t)layer->method;
}

int64_t pck_int8_packed_bytes(const pck_int8_layer* layer) {
    return (int64_t)sizeof(pck_int8_findings) + steps_of(layer)->packed_bytes(layer);
}

void pck_int8_pack(const pc_cpu* cpu, const pck_int8_layer* layer, void* packed) {
    pck_int8_findings* findings = memset(packed, 0, sizeof(pck_int8_findings));
    steps_of(layer)->pack(cpu, &(pck_int8_packing_job){layer, findings, (char*)(findings + 1)});
}

int pck_int8_weights_fit(const void* packed) { return !((const pck_int8_findings*)packed)->has_misfit; }

int pck_int8_is_exact(const pck_int8_layer* layer, const void* packed) {
    const pck_int8_findings* findings = packed;
    return !(pck_flipped_zero(&layer->input) == 128 ? findings->inexact_from_128 : findings->inexact_from_255);
}

int64_t pck_int8_scratch_bytes(const pc_cpu* cpu, const pck_int8_layer* layer) {
    return steps_of(layer)->scratch_bytes(cpu, layer);
}

void pck_int8_run(const pc_cpu* cpu, const pck_int8_layer* layer, const void* packed, pck_requantization* result,
                  void* scratch) {
    steps_of(layer)->run(&(pck_int8_job){cpu, layer, (const char*)packed + sizeof(pck_int8_findings), result, scratch});
}
