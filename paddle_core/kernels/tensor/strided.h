/* Strided views, and the two loops over them that every op that moves data is built from. */
#ifndef PADDLE_CORE_KERNELS_STRIDED_H
#define PADDLE_CORE_KERNELS_STRIDED_H

#include "paddle_core/cpu.h"
#include "paddle_core/value.h"

enum { PCK_VIEW_RANK = 2 * PC_MAX_RANK }; /* tiling splits every axis in two */

typedef struct pck_view {
    char* data;
    int dtype, rank;
    int64_t dims[PCK_VIEW_RANK];
    int64_t strides[PCK_VIEW_RANK]; /* in bytes; may be 0 or negative */
} pck_view;

/* All of a tensor that has data, in either layout. */
static inline void pck_view_of(pck_view* view, const pc_tensor* tensor) {
    static const int channels_last[4] = {0, 2, 3, 1};
    int64_t stride = (int64_t)pc_dtype_size(tensor->dtype);
    view->data = (char*)tensor->data;
    view->dtype = tensor->dtype;
    view->rank = tensor->rank;
    for (int position = tensor->rank - 1; position >= 0; position--) {
        int axis = tensor->layout == PC_CHANNELS_LAST ? channels_last[position] : position;
        view->dims[axis] = tensor->dims[axis];
        view->strides[axis] = stride;
        stride *= tensor->dims[axis];
    }
}

/* One element, repeated to the dims of `like`. */
static inline void pck_view_of_item(pck_view* view, const void* item, const pck_view* like) {
    view->data = (char*)item;
    view->dtype = like->dtype;
    view->rank = like->rank;
    for (int axis = 0; axis < like->rank; axis++) {
        view->dims[axis] = like->dims[axis];
        view->strides[axis] = 0;
    }
}

/* Keeps `count` positions of an axis: start, start + step, ... They must all exist. */
static inline void pck_view_narrow(pck_view* view, int axis, int64_t start, int64_t count, int64_t step) {
    if (count > 0 && pc_dims_product(view->dims, 0, view->rank) != 0) view->data += start * view->strides[axis];
    if (count > 1) view->strides[axis] *= step;
    view->dims[axis] = count;
}

static inline void pck_view_insert_axis(pck_view* view, int axis, int64_t dim, int64_t stride) {
    for (int moved = view->rank++; moved > axis; moved--) {
        view->dims[moved] = view->dims[moved - 1];
        view->strides[moved] = view->strides[moved - 1];
    }
    view->dims[axis] = dim;
    view->strides[axis] = stride;
}

static inline void pck_view_remove_axis(pck_view* view, int axis) {
    for (view->rank--; axis < view->rank; axis++) {
        view->dims[axis] = view->dims[axis + 1];
        view->strides[axis] = view->strides[axis + 1];
    }
}

/* Axis k becomes what was axis order[k]. */
void pck_view_permute(pck_view* view, const int* order);

/* Gives a view other dims with the same product. Returns 0 if it is empty, or strides cannot express them. */
int pck_view_reshape(pck_view* view, int rank, const int64_t* dims);

/* Repeats a view to the dims of `like`, as NumPy's assignment does. Returns 0 if they do not fit. */
int pck_view_broadcast(pck_view* view, const pck_view* like);

/* Whether the view has elements, and they lie in memory as those of a tensor with this pc_layout do. */
int pck_view_has_layout(const pck_view* view, int layout);

/* The views have the same dims and dtype, and no element in common. May use threads. */
void pck_copy(const pc_cpu* cpu, const pck_view* target, const pck_view* source);

/* target += source, for float32, float64, int32, int64 and complex numbers. A target stride of 0 sums over that
 * axis. */
void pck_add_into(const pck_view* target, const pck_view* source);

#endif
