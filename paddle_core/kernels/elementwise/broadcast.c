#include "broadcast.h"

#include <string.h>

#include "paddle_core/platform/atomics.h"

enum { TILE_BYTES = 4096, REGISTERS = PCK_MAP_INPUTS + PCK_MAP_TEMPORARIES };

/* The output's axes in memory order, merged where every input allows. A tile is `stride` indices
 * of axis `cut`, with all of the axes after it. */
typedef struct tiling {
    const pck_map* map;
    int rank, cut, failed;
    int64_t dims[PC_MAX_RANK], strides[PCK_MAP_INPUTS][PC_MAX_RANK];
    int64_t stride, inner, tiles_per_cut;
    int8_t contiguous[PCK_MAP_INPUTS];
} tiling;

void pck_map_add_input(pck_map* map, const pc_tensor* input, int first_axis) {
    pck_map_input* added = &map->inputs[map->input_count++];
    added->data = input->data;
    added->item_size = (int64_t)pc_dtype_size(input->dtype);
    memset(added->strides, 0, sizeof added->strides);
    int64_t stride = 1;
    for (int position = input->rank - 1; position >= 0; position--) {
        int axis = pck_axis_at(input->layout, position);
        if (input->dims[axis] != 1) added->strides[first_axis + axis] = stride;
        stride *= input->dims[axis];
    }
}

static void merge_axes(tiling* plan) {
    const pck_map* map = plan->map;
    plan->rank = 0;
    for (int position = 0; position < map->output->rank; position++) {
        int axis = pck_axis_at(map->output->layout, position), merges = plan->rank > 0;
        int64_t dim = map->output->dims[axis];
        if (dim == 1) continue;
        for (int k = 0; merges && k < map->input_count; k++) {
            merges = plan->strides[k][plan->rank - 1] == map->inputs[k].strides[axis] * dim;
        }
        if (!merges) plan->dims[plan->rank++] = 1;
        plan->dims[plan->rank - 1] *= dim;
        for (int k = 0; k < map->input_count; k++) plan->strides[k][plan->rank - 1] = map->inputs[k].strides[axis];
    }
    if (plan->rank == 0) {
        plan->dims[plan->rank++] = 1;
        for (int k = 0; k < map->input_count; k++) plan->strides[k][0] = 1;
    }
}

/* Returns the number of tiles. */
static int64_t cut_tiles(tiling* plan) {
    const pck_map* map = plan->map;
    int64_t item_size = (int64_t)pc_dtype_size(map->output->dtype);
    for (int k = 0; k < map->input_count; k++) {
        if (map->inputs[k].item_size > item_size) item_size = map->inputs[k].item_size;
    }
    int64_t capacity = item_size > 8 ? TILE_BYTES / 16 : item_size > 4 ? TILE_BYTES / 8 : TILE_BYTES / 4;
    plan->cut = plan->rank - 1;
    plan->inner = 1;
    while (plan->cut > 0 && plan->inner * plan->dims[plan->cut] <= capacity) plan->inner *= plan->dims[plan->cut--];
    int64_t length = plan->dims[plan->cut];
    if (plan->inner * length <= capacity) {
        plan->stride = length;
        plan->tiles_per_cut = 1;
    } else {
        plan->stride = capacity / plan->inner;
        if (plan->stride > 16) plan->stride &= ~(int64_t)15; /* whole vectors */
        plan->tiles_per_cut = (length + plan->stride - 1) / plan->stride;
    }
    for (int k = 0; k < map->input_count; k++) {
        int64_t expected = 1;
        plan->contiguous[k] = 1;
        for (int axis = plan->rank - 1; axis >= plan->cut + (plan->stride == 1); axis--) {
            plan->contiguous[k] &= plan->strides[k][axis] == expected;
            expected *= plan->dims[axis];
        }
    }
    return pc_dims_product(plan->dims, 0, plan->cut) * plan->tiles_per_cut;
}

#define SPREAD_ROW(Bits)                                                                \
    if (stride == 0) {                                                                  \
        Bits item;                                                                      \
        memcpy(&item, source, sizeof item);                                             \
        for (int64_t i = 0; i < length; i++) memcpy(target + i * sizeof item, &item, sizeof item); \
    } else {                                                                            \
        for (int64_t i = 0; i < length; i++) {                                          \
            memcpy(target + i * sizeof(Bits), source + i * stride * sizeof(Bits), sizeof(Bits)); \
        }                                                                               \
    }                                                                                   \
    break

static inline void spread_row(char* restrict target, const char* source, int64_t length, int64_t stride,
                              int64_t item_size) {
    switch (item_size) {
    case 1: SPREAD_ROW(uint8_t);
    case 2: SPREAD_ROW(uint16_t);
    case 4: SPREAD_ROW(uint32_t);
    case 8: SPREAD_ROW(uint64_t);
    default: SPREAD_ROW(double _Complex);
    }
}

/* Writes out `length` indices of `axis` of input `k`, and returns the end of what it wrote. */
static char* spread(const tiling* plan, int k, char* target, const char* source, int axis, int64_t length) {
    int64_t item_size = plan->map->inputs[k].item_size, stride = plan->strides[k][axis];
    if (axis == plan->rank - 1) {
        if (stride == 1) memcpy(target, source, (size_t)(length * item_size));
        else spread_row(target, source, length, stride, item_size);
        return target + length * item_size;
    }
    if (stride != 0) {
        for (int64_t i = 0; i < length; i++) {
            target = spread(plan, k, target, source + i * stride * item_size, axis + 1, plan->dims[axis + 1]);
        }
        return target;
    }
    int64_t done = spread(plan, k, target, source, axis + 1, plan->dims[axis + 1]) - target, total = done * length;
    for (; done < total; done *= 2) memcpy(target + done, target, (size_t)(total - done < done ? total - done : done));
    return target + total;
}

static void run_tiles(void* argument, int64_t begin, int64_t end) {
    tiling* plan = argument;
    const pck_map* map = plan->map;
    _Alignas(64) char buffers[REGISTERS][TILE_BYTES];
    const char *registers[REGISTERS], *spread_from[PCK_MAP_INPUTS];
    int64_t spread_length[PCK_MAP_INPUTS], index[PC_MAX_RANK];
    int cut = plan->cut, failed = 0;
    for (int k = 0; k < REGISTERS; k++) registers[k] = buffers[k];
    for (int k = 0; k < map->input_count; k++) spread_from[k] = NULL, spread_length[k] = 0;

    int64_t outer = begin ? begin / plan->tiles_per_cut : 0, output_size = (int64_t)pc_dtype_size(map->output->dtype);
    index[cut] = (begin - outer * plan->tiles_per_cut) * plan->stride;
    char* target = (char*)map->output->data + (outer * plan->dims[cut] + index[cut]) * plan->inner * output_size;
    for (int axis = cut - 1; axis >= 0; outer /= plan->dims[axis--]) index[axis] = outer % plan->dims[axis];

    for (int64_t tile = begin; tile < end; tile++) {
        int64_t rest = plan->dims[cut] - index[cut], length = rest < plan->stride ? rest : plan->stride;
        for (int k = 0; k < map->input_count; k++) {
            int64_t offset = 0;
            for (int axis = 0; axis <= cut; axis++) offset += index[axis] * plan->strides[k][axis];
            const char* source = map->inputs[k].data + offset * map->inputs[k].item_size;
            if (plan->contiguous[k]) {
                registers[k] = source;
            } else if (source != spread_from[k] || length > spread_length[k]) {
                spread(plan, k, buffers[k], source, cut, length);
                spread_from[k] = source;
                spread_length[k] = length;
            }
        }
        for (int s = 0; s < map->step_count; s++) {
            const pck_step* step = &map->steps[s];
            failed |= pck_step_run(step, s == map->step_count - 1 ? target : buffers[step->result],
                                   registers[step->operands[0]], registers[step->operands[1]],
                                   registers[step->operands[2]], length * plan->inner);
        }
        target += length * plan->inner * output_size;
        index[cut] += length;
        for (int axis = cut; axis > 0 && index[axis] == plan->dims[axis]; index[--axis]++) index[axis] = 0;
    }
    if (failed) pc_relaxed_store(&plan->failed, 1);
}

int pck_map_run(const pc_cpu* cpu, const pck_map* map) {
    int64_t count = pc_tensor_numel(map->output);
    if (count == 0) return 0;
    tiling plan;
    plan.map = map;
    plan.failed = 0;
    merge_axes(&plan);
    pck_split_rows(cpu, cut_tiles(&plan), count, run_tiles, &plan);
    return plan.failed;
}

int pck_map_run_short(const pck_map* map, const void* const* inputs, int input_count) {
    _Alignas(64) double temporaries[PCK_MAP_TEMPORARIES][PCK_SHORT_RUN];
    const void* registers[REGISTERS];
    int64_t count = pc_tensor_numel(map->output);
    int failed = 0;
    for (int k = 0; k < input_count; k++) registers[k] = inputs[k];
    for (int k = 0; k < PCK_MAP_TEMPORARIES; k++) registers[PCK_MAP_INPUTS + k] = temporaries[k];
    for (int s = 0; s < map->step_count; s++) {
        const pck_step* step = &map->steps[s];
        void* target = s == map->step_count - 1 ? map->output->data : temporaries[step->result - PCK_MAP_INPUTS];
        failed |= pck_step_run(step, target, registers[step->operands[0]], registers[step->operands[1]],
                               registers[step->operands[2]], count);
    }
    return failed;
}

/* A small output, one operand that is as large, and one that is a scalar or repeats as the last
 * rows do, such as a bias: planning tiles would take longer than the arithmetic. Returns -1 for any
 * other case. */
static inline int apply_by_rows(const pck_step* step, const pc_tensor* output, const pc_tensor* const* inputs,
                                const int* first_axes) {
    int64_t count = pc_tensor_numel(output);
    int side = pc_tensor_numel(inputs[0]) == count;
    const pc_tensor *large = inputs[!side], *small = inputs[side];
    int64_t length = pc_tensor_numel(small);
    if (count > TILE_BYTES / 8 || large->layout != output->layout) return -1;
    if (small->dtype == PC_COMPLEX128 && count > TILE_BYTES / 16) return -1;
    if (!side && pc_tensor_numel(large) != count) return -1;
    _Alignas(64) char repeated[TILE_BYTES];
    const char* row = small->data;
    if (length == 1) {
        spread_row(repeated, row, count, 0, (int64_t)pc_dtype_size(small->dtype));
        row = repeated;
        length = count;
    } else {
        int axis = 0;
        while (small->dims[axis] == 1) axis++;
        if (length < 16 || output->layout != PC_ROW_MAJOR || small->layout != PC_ROW_MAJOR) return -1;
        if (pc_dims_product(output->dims, first_axes[side] + axis, output->rank) != length) return -1;
    }
    size_t large_size = pc_dtype_size(large->dtype), output_size = pc_dtype_size(output->dtype);
    int failed = 0;
    for (int64_t done = 0; done < count; done += length) {
        const char *part = (const char*)large->data + done * large_size, *y = side ? row : part;
        failed |= pck_step_run(step, (char*)output->data + done * output_size, side ? part : row, y, y, length);
    }
    return failed;
}

int pck_apply_broadcast(const pc_cpu* cpu, const pck_step* step, const pc_tensor* output,
                        const pc_tensor* const* inputs, const int* first_axes) {
    int failed = step->arity == 2 ? apply_by_rows(step, output, inputs, first_axes) : -1;
    if (failed >= 0) return failed;
    pck_map map;
    pck_map_begin(&map, output);
    map.steps[map.step_count++] = *step;
    for (int k = 0; k < PCK_MAX_ARITY; k++) {
        if (k < step->arity) pck_map_add_input(&map, inputs[k], first_axes[k]);
        map.steps[0].operands[k] = (int8_t)(k < step->arity ? k : 0);
    }
    return pck_map_run(cpu, &map);
}
