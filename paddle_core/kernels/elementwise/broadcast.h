/* Runs pointwise steps over tensors that broadcast, in any mix of layouts.
 *
 * The output is cut into tiles that fit the first-level cache. An input that is not contiguous
 * over a tile is spread out into a buffer, which is kept for as long as the next tiles would have
 * the same contents. So every step is a loop over contiguous runs, and a chain of steps reads and
 * writes memory once. */
#ifndef PADDLE_CORE_KERNELS_BROADCAST_H
#define PADDLE_CORE_KERNELS_BROADCAST_H

#include "pointwise.h"
#include "paddle_core/kernels/row_split.h"

/* Registers are numbered: the inputs, then the temporaries. The last step writes the output. */
enum { PCK_MAP_INPUTS = 8, PCK_MAP_TEMPORARIES = 4, PCK_MAP_STEPS = 16, PCK_SHORT_RUN = 256 };

typedef struct pck_map_input {
    const char* data;
    int64_t item_size;
    int64_t strides[PC_MAX_RANK]; /* in elements, for each axis of the output */
} pck_map_input;

typedef struct pck_map {
    const pc_tensor* output;
    int input_count, step_count;
    pck_map_input inputs[PCK_MAP_INPUTS];
    pck_step steps[PCK_MAP_STEPS];
} pck_map;

/* The output may have the data of an input with the same dims, layout and item size. */
static inline void pck_map_begin(pck_map* map, const pc_tensor* output) {
    map->output = output;
    map->input_count = map->step_count = 0;
}

/* Lines axis 0 of `input` up with axis `first_axis` of the output. Each of its dims must be 1 or
 * the output's, and 1 where it reaches past the output's last axis. */
void pck_map_add_input(pck_map* map, const pc_tensor* input, int first_axis);

/* Returns nonzero if an integer was divided by zero. */
int pck_map_run(const pc_cpu* cpu, const pck_map* map);

/* The same for at most PCK_SHORT_RUN elements, as in the body of a loop, where planning tiles would take
 * longer than the arithmetic. Each of `inputs` has the output's size and layout, and none was added. */
int pck_map_run_short(const pck_map* map, const void* const* inputs, int input_count);

int pck_apply_broadcast(const pc_cpu* cpu, const pck_step* step, const pc_tensor* output,
                        const pc_tensor* const* inputs, const int* first_axes);

/* A step of one or two operands that have the output's dims and layout. */
static inline int pck_apply_aligned(const pc_cpu* cpu, const pck_step* step, const pc_tensor* output,
                                    const pc_tensor* x, const pc_tensor* y) {
    int64_t count = pc_tensor_numel(output);
    if (count < 2 * PCK_ELEMENTS_PER_THREAD) return pck_step_run(step, output->data, x->data, y->data, y->data, count);
    return pck_apply_broadcast(cpu, step, output, (const pc_tensor*[]){x, y}, (int[]){0, 0});
}

/* A map of one step, with an input and a first axis for each operand. Small tensors of one shape,
 * as in the body of a loop, go straight to the step. */
static inline int pck_apply(const pc_cpu* cpu, const pck_step* step, const pc_tensor* output,
                            const pc_tensor* const* inputs, const int* first_axes) {
    int64_t count = pc_tensor_numel(output);
    int direct = count < 2 * PCK_ELEMENTS_PER_THREAD || cpu->threads == 1;
    for (int k = 0; direct && k < step->arity; k++) {
        direct = inputs[k]->layout == output->layout && pc_tensor_numel(inputs[k]) == count;
    }
    if (!direct) return pck_apply_broadcast(cpu, step, output, inputs, first_axes);
    return pck_step_run(step, output->data, inputs[0]->data, inputs[step->arity > 1]->data,
                        inputs[step->arity - 1]->data, count);
}

/* The logical axis that is at `position` in memory order. */
static inline int pck_axis_at(int layout, int position) {
    return layout != PC_CHANNELS_LAST || position == 0 ? position : position == 3 ? 1 : position + 1;
}

#endif
