#include "stack.h"

#include "paddle_core/kernels/tensor/strided.h"

void pck_stack_of(pck_stack* stack, const pc_tensor* tensor) {
    pck_view view;
    pck_view_of(&view, tensor);
    stack->data = view.data;
    stack->dtype = view.dtype;
    stack->rank = view.rank;
    for (int axis = 0; axis < view.rank; axis++) {
        stack->axes[axis] = pck_plain_axis(view.dims[axis], view.strides[axis]);
    }
}

/* The same elements in the same order, on as few plain axes as will do. */
static void view_runs(pck_view* view, const pck_stack* stack) {
    view->data = stack->data;
    view->dtype = stack->dtype;
    view->rank = 0;
    for (int part = 0; part < 2 * stack->rank; part++) {
        const pck_stack_axis* axis = &stack->axes[part / 2];
        int64_t length = part % 2 ? axis->inner : axis->length / axis->inner;
        int64_t stride = part % 2 ? axis->stride : axis->outer_stride;
        if (length == 1) continue;
        if (view->rank > 0 && view->strides[view->rank - 1] == length * stride) length *= view->dims[--view->rank];
        pck_view_insert_axis(view, view->rank, length, stride);
    }
}

int pck_stack_reshape(pck_stack* stack, int rank, const int64_t* dims) {
    pck_stack reshaped = {.data = stack->data, .dtype = stack->dtype, .rank = rank};
    pck_view runs;
    view_runs(&runs, stack);
    for (int position = rank - 1, run = runs.rank - 1; position >= 0; position--) {
        pck_stack_axis* axis = &reshaped.axes[position];
        int64_t needed = dims[position];
        *axis = pck_plain_axis(needed, needed > 1 ? runs.strides[run] : 0);
        if (needed == 1) continue;
        if (runs.dims[run] % needed != 0) {
            if (needed % runs.dims[run] != 0) return 0;
            axis->inner = runs.dims[run--];
            axis->outer_stride = runs.strides[run];
            needed /= axis->inner;
            if (runs.dims[run] % needed != 0) return 0;
        }
        runs.strides[run] *= needed;
        runs.dims[run] /= needed;
        if (runs.dims[run] == 1) run--;
    }
    *stack = reshaped;
    return 1;
}

void pck_stack_permute(pck_stack* stack, const int64_t* order) {
    pck_stack before = *stack;
    for (int axis = 0; axis < stack->rank; axis++) stack->axes[axis] = before.axes[order[axis]];
}

int pck_stack_broadcast(pck_stack* stack, int count, int rank, const int64_t* dims) {
    int added = rank - count;
    if (added < 0 || stack->rank + added > PC_MAX_RANK) return 0;
    stack->rank += added;
    for (int axis = stack->rank - 1; axis >= 0; axis--) {
        stack->axes[axis] = axis >= added ? stack->axes[axis - added] : pck_plain_axis(1, 0);
        if (axis >= rank) continue;
        if (stack->axes[axis].length == 1) stack->axes[axis] = pck_plain_axis(dims[axis], 0);
        if (stack->axes[axis].length != dims[axis]) return 0;
    }
    return 1;
}

void pck_stack_compact(const pc_cpu* cpu, pck_stack* stack, void* memory) {
    int64_t item_size = (int64_t)pc_dtype_size(stack->dtype);
    if (memory != NULL) {
        pck_view source;
        view_runs(&source, stack);
        pck_view target = source;
        target.data = stack->data = memory;
        for (int axis = 0; axis < target.rank; axis++) {
            target.strides[axis] = item_size * pc_dims_product(target.dims, axis + 1, target.rank);
        }
        pck_copy(cpu, &target, &source);
    }
    for (int64_t axis = stack->rank - 1, stride = item_size; axis >= 0; axis--) {
        stack->axes[axis] = pck_plain_axis(stack->axes[axis].length, stride);
        stride *= stack->axes[axis].length;
    }
}
