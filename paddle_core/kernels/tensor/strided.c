#include "strided.h"

#include <stdlib.h>
#include <string.h>

#include "transpose.h"

#define INLINE static inline __attribute__((always_inline))

enum { PARALLEL_BYTES = 1 << 18, SHORT_ROW_BYTES = 256 };

void pck_view_permute(pck_view* view, const int* order) {
    pck_view old = *view;
    for (int axis = 0; axis < view->rank; axis++) {
        view->dims[axis] = old.dims[order[axis]];
        view->strides[axis] = old.strides[order[axis]];
    }
}

int pck_view_reshape(pck_view* view, int rank, const int64_t* dims) {
    pck_view old = *view;
    int64_t left = 1, stride = 0; /* what is not used up yet of the old axes from old.rank on */
    if (pc_dims_product(dims, 0, rank) <= 0) return 0;
    view->rank = rank;
    for (int axis = rank - 1; axis >= 0; axis--) {
        while (left % dims[axis] != 0) {
            int next = --old.rank;
            if (left == 1) stride = old.strides[next];
            if (old.dims[next] > 1 && old.strides[next] != stride * left) return 0;
            left *= old.dims[next];
        }
        view->dims[axis] = dims[axis];
        view->strides[axis] = stride;
        stride *= dims[axis];
        left /= dims[axis];
    }
    return 1;
}

int pck_view_broadcast(pck_view* view, const pck_view* like) {
    while (view->rank > like->rank && view->dims[0] == 1) pck_view_remove_axis(view, 0);
    if (view->rank > like->rank) return 0;
    while (view->rank < like->rank) pck_view_insert_axis(view, 0, 1, 0);
    for (int axis = 0; axis < like->rank; axis++) {
        if (view->dims[axis] == like->dims[axis]) continue;
        if (view->dims[axis] != 1) return 0;
        view->dims[axis] = like->dims[axis];
        view->strides[axis] = 0;
    }
    return 1;
}

int pck_view_has_layout(const pck_view* view, int layout) {
    static const int channels_last[4] = {0, 2, 3, 1};
    int64_t stride = (int64_t)pc_dtype_size(view->dtype);
    if (layout == PC_CHANNELS_LAST && view->rank != 4) return 0;
    for (int position = view->rank - 1; position >= 0; position--) {
        int axis = layout == PC_CHANNELS_LAST ? channels_last[position] : position;
        if (view->dims[axis] == 0 || (view->dims[axis] > 1 && view->strides[axis] != stride)) return 0;
        stride *= view->dims[axis];
    }
    return 1;
}

typedef struct {
    int64_t count, target_stride, source_stride;
} Axis;

typedef struct Loop Loop;
typedef void (*PlaneFn)(const Loop* loop, char* target, const char* source, Axis outer, Axis inner);

/* A pair of views as few axes as possible, innermost first. `plane` does the first two. */
struct Loop {
    const pc_cpu* cpu;
    char* target;
    const char* source;
    int64_t size; /* of an element */
    int rank, dtype, split_axis;
    int64_t tasks;
    Axis axes[PCK_VIEW_RANK];
    PlaneFn plane;
};

/* Orders the axes as they lie in the memory of one view, and merges those that both views step through
 * evenly. Returns the number of elements. */
static int64_t plan_loop(Loop* loop, const pck_view* target, const pck_view* source, int by_source) {
    Axis* axes = loop->axes;
    int64_t total = 1;
    int count = 0, rank = 0;
    for (int axis = target->rank - 1; axis >= 0; axis--) {
        Axis next = {target->dims[axis], target->strides[axis], source->strides[axis]};
        if (next.count == 0) return 0;
        if (next.count == 1) continue;
        total *= next.count;
        int place = count++;
        for (; place > 0; place--) {
            Axis other = axes[place - 1];
            if (by_source ? llabs(other.source_stride) <= llabs(next.source_stride)
                          : llabs(other.target_stride) <= llabs(next.target_stride)) break;
            axes[place] = other;
        }
        axes[place] = next;
    }
    for (int axis = 0; axis < count; axis++) {
        Axis* last = &axes[rank ? rank - 1 : 0];
        if (rank > 0 && axes[axis].target_stride == last->target_stride * last->count &&
            axes[axis].source_stride == last->source_stride * last->count) {
            last->count *= axes[axis].count;
        } else {
            axes[rank++] = axes[axis];
        }
    }
    loop->size = (int64_t)pc_dtype_size(target->dtype);
    while (rank < 2) axes[rank++] = (Axis){1, loop->size, loop->size};
    loop->rank = rank;
    loop->dtype = target->dtype;
    loop->target = target->data;
    loop->source = source->data;
    return total;
}

static void run_loop(const Loop* loop) {
    int64_t index[PCK_VIEW_RANK], to = 0, from = 0;
    for (int axis = 2; axis < loop->rank; axis++) index[axis] = 0;
    for (;;) {
        loop->plane(loop, loop->target + to, loop->source + from, loop->axes[1], loop->axes[0]);
        int axis = 2;
        for (; axis < loop->rank && ++index[axis] == loop->axes[axis].count; axis++) {
            to -= (index[axis] - 1) * loop->axes[axis].target_stride;
            from -= (index[axis] - 1) * loop->axes[axis].source_stride;
            index[axis] = 0;
        }
        if (axis == loop->rank) return;
        to += loop->axes[axis].target_stride;
        from += loop->axes[axis].source_stride;
    }
}

static void run_part(void* argument, int64_t task, int worker) {
    Loop part = *(const Loop*)argument;
    Axis* axis = &part.axes[part.split_axis];
    int64_t begin = axis->count * task / part.tasks, end = axis->count * (task + 1) / part.tasks;
    (void)worker;
    part.target += begin * axis->target_stride;
    part.source += begin * axis->source_stride;
    axis->count = end - begin;
    run_loop(&part);
}

/* Rows of at least `chunk` bytes, in fixed-size moves; the last one overlaps its neighbour. */
INLINE void copy_rows_in_chunks(char* target, const char* source, Axis outer, int64_t bytes, int64_t chunk) {
    for (int64_t row = 0; row < outer.count; row++) {
        char* to = target + row * outer.target_stride;
        const char* from = source + row * outer.source_stride;
        for (int64_t done = 0; done < bytes - chunk; done += chunk) {
            memcpy(to + done, from + done, (size_t)chunk);
            __asm__(""); /* keeps the compiler from turning the loop back into a call to memcpy */
        }
        memcpy(to + bytes - chunk, from + bytes - chunk, (size_t)chunk);
    }
}

static void copy_rows(const Loop* loop, char* target, const char* source, Axis outer, Axis inner) {
    int64_t bytes = inner.count * loop->size;
    if (bytes > SHORT_ROW_BYTES || bytes < 4) {
        for (int64_t row = 0; row < outer.count; row++) {
            memcpy(target + row * outer.target_stride, source + row * outer.source_stride, (size_t)bytes);
        }
    } else if (bytes >= 32) {
        copy_rows_in_chunks(target, source, outer, bytes, 32);
    } else if (bytes >= 16) {
        copy_rows_in_chunks(target, source, outer, bytes, 16);
    } else {
        copy_rows_in_chunks(target, source, outer, bytes, 4);
    }
}

static void copy_transposed(const Loop* loop, char* target, const char* source, Axis outer, Axis inner) {
    pck_transpose_strided(loop->cpu, target, outer.target_stride / loop->size, source,
                          inner.source_stride / loop->size, inner.count, outer.count, (size_t)loop->size);
}

INLINE void copy_items_of(char* target, const char* source, Axis outer, Axis inner, int64_t size) {
    for (int64_t row = 0; row < outer.count; row++) {
        char* to = target + row * outer.target_stride;
        const char* from = source + row * outer.source_stride;
        if (inner.source_stride == 0 && inner.target_stride == size) {
            char item[16];
            memcpy(item, from, (size_t)size);
            for (int64_t k = 0; k < inner.count; k++) memcpy(to + k * size, item, (size_t)size);
        } else {
            for (int64_t k = 0; k < inner.count; k++) {
                memcpy(to + k * inner.target_stride, from + k * inner.source_stride, (size_t)size);
            }
        }
    }
}

static void copy_items(const Loop* loop, char* target, const char* source, Axis outer, Axis inner) {
    switch (loop->size) {
    case 1: copy_items_of(target, source, outer, inner, 1); break;
    case 2: copy_items_of(target, source, outer, inner, 2); break;
    case 4: copy_items_of(target, source, outer, inner, 4); break;
    case 8: copy_items_of(target, source, outer, inner, 8); break;
    default: copy_items_of(target, source, outer, inner, 16);
    }
}

static PlaneFn choose_copy(Loop* loop) {
    Axis* axes = loop->axes;
    if (axes[0].target_stride != loop->size || axes[0].source_stride == 0) return copy_items;
    if (axes[0].source_stride == loop->size) return copy_rows;
    for (int axis = 1; axis < loop->rank; axis++) {
        if (axes[axis].source_stride == loop->size && axes[axis].count > 1) {
            Axis contiguous = axes[axis];
            memmove(&axes[2], &axes[1], (size_t)(axis - 1) * sizeof(Axis));
            axes[1] = contiguous;
            return copy_transposed;
        }
    }
    return copy_items;
}

void pck_copy(const pc_cpu* cpu, const pck_view* target, const pck_view* source) {
    Loop loop;
    int64_t total = plan_loop(&loop, target, source, 0);
    if (total == 0) return;
    loop.cpu = cpu;
    loop.plane = choose_copy(&loop);
    loop.tasks = 2 * total * loop.size / PARALLEL_BYTES;
    if (loop.tasks > cpu->threads) loop.tasks = cpu->threads;
    /* The outermost axis that divides evenly enough among the threads. */
    for (int axis = loop.rank - 1; axis >= 0 && loop.tasks > 1; axis--) {
        if (loop.axes[axis].count % loop.tasks == 0 || loop.axes[axis].count >= 8 * loop.tasks) {
            loop.split_axis = axis;
            cpu->parallel_for(cpu, loop.tasks, run_part, &loop);
            return;
        }
    }
    run_loop(&loop);
}

#define ADD_PLANE(T, Sum)                                                                          \
    for (int64_t row = 0; row < outer.count; row++) {                                              \
        T* to = (T*)(target + row * outer.target_stride);                                          \
        const T* from = (const T*)(source + row * outer.source_stride);                            \
        int64_t to_step = inner.target_stride / (int64_t)sizeof(T);                                \
        int64_t from_step = inner.source_stride / (int64_t)sizeof(T);                              \
        if (to_step == 1 && from_step == 1) {                                                      \
            for (int64_t k = 0; k < inner.count; k++) to[k] += from[k];                            \
        } else if (to_step == 0) {                                                                 \
            Sum sum = *to;                                                                         \
            for (int64_t k = 0; k < inner.count; k++) sum += from[k * from_step];                  \
            *to = (T)sum;                                                                          \
        } else {                                                                                   \
            for (int64_t k = 0; k < inner.count; k++) to[k * to_step] += from[k * from_step];      \
        }                                                                                          \
    }

static void add_plane(const Loop* loop, char* target, const char* source, Axis outer, Axis inner) {
    switch (loop->dtype) {
    case PC_FP32: ADD_PLANE(float, double) break;
    case PC_FP64: ADD_PLANE(double, double) break;
    case PC_COMPLEX64: ADD_PLANE(float _Complex, double _Complex) break;
    case PC_COMPLEX128: ADD_PLANE(double _Complex, double _Complex) break;
    case PC_INT32: ADD_PLANE(uint32_t, uint32_t) break;
    case PC_INT64: ADD_PLANE(uint64_t, uint64_t) break;
    }
}

void pck_add_into(const pck_view* target, const pck_view* source) {
    Loop loop;
    if (plan_loop(&loop, target, source, 1) == 0) return;
    loop.plane = add_plane;
    run_loop(&loop);
}
