/* A convolution as a product of its input's patches and its packed weights. Groups that are narrower than a panel
 * are merged into bundles, in whose weights each group's are a block on the diagonal. */
#ifndef PADDLE_CORE_KERNELS_INT8_DIRECT_H
#define PADDLE_CORE_KERNELS_INT8_DIRECT_H

#include "layer_parts.h"

/* The terms of a sum go tap by tap. A panel has two int32 for each column, and then its blocks: first come the totals
 * of the columns' weights, and then those of their biases. */
typedef struct pck_bundles {
    int64_t count, inputs, outputs; /* the channels of each */
    int64_t terms, blocks, panels;
    int has_biases;
    int64_t header_bytes, block_bytes, panel_bytes;
} pck_bundles;

static inline pck_bundles pck_bundles_of(const pck_int8_layer* layer) {
    const int64_t columns = layer->kernel->base.panel_columns;
    int64_t merged = layer->groups > 1 ? pck_max(columns / (layer->outputs / layer->groups), 1) : 1;
    while (layer->groups % merged) merged--;
    pck_bundles bundles = {.count = layer->groups / merged};
    bundles.inputs = layer->inputs / bundles.count;
    bundles.outputs = layer->outputs / bundles.count;
    bundles.terms = bundles.inputs * pck_int8_taps(layer);
    bundles.blocks = pck_ceil_div(bundles.terms, PCK_BLOCK_DEPTH);
    bundles.panels = pck_ceil_div(bundles.outputs, columns);
    bundles.has_biases = layer->kernel->bytes == PCK_SEVEN_BITS && layer->input.dtype != PC_FP32;
    bundles.header_bytes = 2 * columns * (int64_t)sizeof(int32_t);
    bundles.block_bytes = columns * (PCK_BLOCK_DEPTH + (bundles.has_biases ? 4 : 0));
    bundles.panel_bytes = bundles.header_bytes + bundles.blocks * bundles.block_bytes;
    return bundles;
}

/* The patches of some output pixels in one bundle's channels, laid out as kernel.h says. */
typedef struct pck_left_factor {
    int form;
    pck_byte_view view;
    int64_t bundle, first_pixel, rows;
    char* tiles;
} pck_left_factor;

int64_t pck_patches_bytes(const pck_int8_layer* layer, const pck_bundles* bundles);
/* `patches` is scratch memory of that size. */
void pck_make_left_factor(const pck_int8_layer* layer, const pck_bundles* bundles, const pck_left_factor* left,
                          char* patches);

int64_t pck_int8_direct_packed_bytes(const pck_int8_layer* layer);
void pck_int8_direct_pack(const pc_cpu* cpu, pck_int8_packing_job* job);

#endif
