/* The recurrent cells for float32. */
#include "paddle_core/kernels/simd.h"
#include "paddle_core/kernels/simd_math.h"
#include "recurrent.h"

typedef float real;
typedef vf chunk;
#define CHUNK_SIZE VF_LANES

PCK_INLINE vf load_chunk(const float* source, int lanes) {
    return __builtin_expect(lanes == VF_LANES, 1) ? vf_load(source) : vf_load_first(source, lanes);
}

PCK_INLINE void store_chunk(float* target, vf value, int lanes) {
    if (__builtin_expect(lanes == VF_LANES, 1)) {
        vf_store(target, value);
    } else {
        vf_store_first(target, value, lanes);
    }
}

static inline vf activate(int activation, vf x) {
    if (activation == PCK_CELL_CAPPED_SIGMOID) x = vf_min(vf_splat(PCK_SIGMOID_CAP), x);
    if (activation == PCK_CELL_SIGMOID || activation == PCK_CELL_CAPPED_SIGMOID) return vf_sigmoid(x);
    if (activation == PCK_CELL_TANH) return vf_tanh(x);
    return activation == PCK_CELL_RELU ? vf_max(vf_splat(0), x) : x;
}

#include "recurrent_cells.h"

void PCK_NAME(pck_run_cell)(const pck_recurrence* layer, const pck_step* step) { run_cell(layer, step); }
