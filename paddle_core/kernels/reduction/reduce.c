#include "reduce.h"

#include <math.h>

#include "paddle_core/kernels/elementwise/broadcast.h"

int64_t pck_reduce_plan(pck_reduction* plan, int reducer, int result_dtype, const pc_tensor* input, unsigned axes) {
    int logical = reducer == PCK_ALL || reducer == PCK_ANY, previous = -1, passes = 0;
    int vectorised = input->dtype == PC_FP32 && result_dtype == PC_FP32 && !logical && reducer != PCK_PRODUCT;
    int64_t last_length = 1;
    *plan = (pck_reduction){.input = input, .reducer = reducer, .result_dtype = result_dtype};
    plan->working_dtype = vectorised ? PC_FP32 : pck_wide_dtype(logical ? input->dtype : result_dtype);
    plan->input_count = plan->result_count = 1;
    for (int position = 0; position < input->rank; position++) {
        int axis = pck_axis_at(input->layout, position), reduced = (axes >> axis) & 1;
        int64_t dim = input->dims[axis];
        if (dim == 1) continue;
        if (plan->groups == 0) plan->first_reduced = reduced;
        if (reduced != previous) plan->dims[plan->groups++] = 1, passes += reduced;
        plan->dims[plan->groups - 1] *= dim;
        plan->input_count *= dim;
        if (reduced) last_length = plan->dims[plan->groups - 1];
        else plan->result_count *= dim;
        previous = reduced;
    }
    if (plan->input_count == 0) return 0;
    /* Each pass at least halves the size, so all of them fit in twice the first one's result. */
    int64_t words = plan->working_dtype != input->dtype ? plan->input_count : 0;
    if (passes > 1 || plan->working_dtype != result_dtype) words += 2 * (plan->input_count / last_length);
    return plan->working_dtype == PC_COMPLEX128 ? 2 * words : words;
}

#define ACCUMULATE(Number, first, next)                                                   \
    for (int64_t j = 0; j < width; j++) {                                                 \
        Number x = source[j];                                                             \
        target[j] = (first);                                                              \
    }                                                                                     \
    for (int64_t i = 1; i < pass->length; i++) {                                          \
        for (int64_t j = 0; j < width; j++) {                                             \
            Number total = target[j], x = source[i * pass->inner + j];                    \
            target[j] = (next);                                                           \
        }                                                                                 \
    }                                                                                     \
    break

#define EXTREMES(Number)                                                                \
    case PCK_MAX: ACCUMULATE(Number, x, total > x || isnan((double)total) ? total : x); \
    case PCK_MIN: ACCUMULATE(Number, x, total < x || isnan((double)total) ? total : x);
#define NO_EXTREMES(Number)

/* `Wrapping` is the type in which sums and products cannot be undefined. */
#define WIDE_PASS(name, Number, Wrapping, MORE_CASES)                                               \
    static void name(void* argument, int64_t begin, int64_t end) {                                  \
        const pck_reduce_pass* pass = argument;                                                     \
        for (int64_t unit = begin; unit < end; unit++) {                                            \
            int64_t outer = unit / pass->strips, column = unit % pass->strips * PCK_REDUCE_STRIP;   \
            int64_t width = pass->inner - column < PCK_REDUCE_STRIP ? pass->inner - column : PCK_REDUCE_STRIP; \
            const Number* restrict source = (const Number*)pass->source + outer * pass->length * pass->inner + column; \
            Number* restrict target = (Number*)pass->target + outer * pass->inner + column;         \
            switch (pass->reducer) {                                                                \
            MORE_CASES(Number)                                                                      \
            case PCK_PRODUCT: ACCUMULATE(Number, x, (Number)((Wrapping)total * (Wrapping)x));       \
            case PCK_ALL: ACCUMULATE(Number, x != 0, total != 0 && x != 0);                         \
            case PCK_ANY: ACCUMULATE(Number, x != 0, total != 0 || x != 0);                         \
            default: ACCUMULATE(Number, x, (Number)((Wrapping)total + (Wrapping)x));                \
            }                                                                                       \
        }                                                                                           \
    }

WIDE_PASS(reduce_reals, double, double, EXTREMES)
WIDE_PASS(reduce_integers, int64_t, uint64_t, EXTREMES)
WIDE_PASS(reduce_complex, double _Complex, double _Complex, NO_EXTREMES)

static void fill_with_identity(const pck_reduction* plan, char* result) {
    static const double identities[] = {[PCK_MAX] = -INFINITY, [PCK_MIN] = INFINITY, [PCK_PRODUCT] = 1,
                                        [PCK_ALL] = 1,         [PCK_MEAN] = NAN};
    size_t size = pc_dtype_size(plan->result_dtype);
    for (int64_t i = 0; i < plan->result_count; i++) {
        pck_convert(result + i * size, plan->result_dtype, &identities[plan->reducer], PC_FP64, 1);
    }
}

static void divide(void* sums, int dtype, int64_t count, int64_t divisor) {
    if (dtype == PC_FP32) {
        for (int64_t i = 0; i < count; i++) ((float*)sums)[i] /= (float)divisor;
    } else if (dtype == PC_COMPLEX128) {
        divide(sums, PC_FP64, 2 * count, divisor);
    } else if (dtype == PC_FP64) {
        for (int64_t i = 0; i < count; i++) ((double*)sums)[i] /= (double)divisor;
    } else {
        for (int64_t i = 0; i < count; i++) ((int64_t*)sums)[i] /= divisor;
    }
}

void pck_reduce(const pc_cpu* cpu, const pck_reduction* plan, void* result, void* scratch) {
    const pc_tensor* input = plan->input;
    if (plan->input_count == 0) {
        fill_with_identity(plan, result);
        return;
    }
    if (plan->input_count == plan->result_count) {
        pck_convert(result, plan->result_dtype, input->data, input->dtype, plan->result_count);
        return;
    }
    int dtype = plan->working_dtype;
    pck_rows_fn work = dtype == PC_FP64 ? reduce_reals : dtype == PC_COMPLEX128 ? reduce_complex : reduce_integers;
    if (dtype == PC_FP32) work = PCK_PICK(cpu, pck_reduce_floats);
    int64_t *spare = scratch, words = dtype == PC_COMPLEX128 ? 2 : 1; /* for each element */
    pck_reduce_pass pass = {.source = input->data, .reducer = plan->reducer, .inner = 1};
    if (dtype != input->dtype) {
        pck_convert(spare, dtype, input->data, input->dtype, plan->input_count);
        pass.source = spare;
        spare += words * plan->input_count;
    }
    for (int group = plan->groups - 1; group >= 0; group--) {
        if (group % 2 == plan->first_reduced) {
            pass.inner *= plan->dims[group];
            continue;
        }
        int64_t outer = pc_dims_product(plan->dims, 0, group), count = outer * pass.inner;
        pass.length = plan->dims[group];
        pass.strips = (pass.inner + PCK_REDUCE_STRIP - 1) / PCK_REDUCE_STRIP;
        if (count == plan->result_count && dtype == plan->result_dtype) pass.target = result;
        else pass.target = spare, spare += words * count;
        pck_split_rows(cpu, outer * pass.strips, count * pass.length, work, &pass);
        pass.source = pass.target;
    }
    int64_t terms = plan->input_count / plan->result_count;
    /* A mean that is a fraction counts as true, so bools are only added up. */
    if (plan->reducer == PCK_MEAN && plan->result_dtype != PC_BOOL) {
        divide(pass.target, dtype, plan->result_count, terms);
    }
    if (pass.target != result) pck_convert(result, plan->result_dtype, pass.target, dtype, plan->result_count);
}
