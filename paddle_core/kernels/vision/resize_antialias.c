/* Resizing with a filter that widens as the image shrinks, as Pillow does, one axis at a time. */
#include <math.h>

#include "paddle_core/kernels/reals.h"
#include "resize.h"

/* Memory is [outer, length, inner], and the pass changes the length. */
typedef struct pass {
    int64_t outer, inner, in, out;
    double ratio;
    int method, dtype;
    int transposed; /* for the gradient: `source` has length `out`, and is spread over `target` */
    void* target;
    const void* source;
} pass;

/* A triangle, or Keys' cubic with a = -0.5. */
static double filter_at(int method, double offset) {
    double distance = fabs(offset);
    if (method == PCK_LINEAR) return fmax(1 - distance, 0);
    return distance < 2 ? pck_cubic_weight(distance, -0.5) : 0;
}

static void add_line(const pass* axis, int64_t to, int64_t from, double weight) {
    const int64_t target_length = axis->transposed ? axis->in : axis->out;
    const int64_t source_length = axis->transposed ? axis->out : axis->in;
    for (int64_t line = 0; line < axis->outer; line++) {
        pck_add_scaled(axis->dtype, axis->target, (line * target_length + to) * axis->inner, axis->source,
                       (line * source_length + from) * axis->inner, weight, axis->inner);
    }
}

static void run_pass(const pass* axis) {
    const double stretch = fmax(axis->ratio, 1), support = stretch * axis->method / 2;
    for (int64_t position = 0; position < axis->out; position++) {
        double centre = axis->ratio * ((double)position + 0.5), total = 0;
        int64_t begin = (int64_t)fmin(fmax(centre - support + 0.5, 0), (double)axis->in);
        int64_t end = (int64_t)fmin(centre + support + 0.5, (double)axis->in);
        for (int64_t k = begin; k < end; k++) total += filter_at(axis->method, ((double)k + 0.5 - centre) / stretch);
        for (int64_t k = begin; k < end && total != 0; k++) {
            double weight = filter_at(axis->method, ((double)k + 0.5 - centre) / stretch) / total;
            add_line(axis, axis->transposed ? k : position, axis->transposed ? position : k, weight);
        }
    }
}

void pck_resize_antialiased(const pck_resize* resize, int dtype, int transposed, void* target, const void* source,
                            void* halfway) {
    const pck_spatial* shape = &resize->shape;
    pass down = {shape->outer, shape->in[PCK_WIDTH] * shape->inner, shape->in[PCK_HEIGHT], shape->out[PCK_HEIGHT],
                 resize->ratio[PCK_HEIGHT], resize->method, dtype, transposed, NULL, NULL};
    pass across = {shape->outer * shape->out[PCK_HEIGHT], shape->inner, shape->in[PCK_WIDTH], shape->out[PCK_WIDTH],
                   resize->ratio[PCK_WIDTH], resize->method, dtype, transposed, NULL, NULL};
    pass *first = transposed ? &across : &down, *second = transposed ? &down : &across;
    first->source = source;
    second->source = first->target = halfway;
    second->target = target;
    run_pass(first);
    run_pass(second);
}
