/* Functions of elements, applied to contiguous runs. broadcast.h applies them to tensors.
 *
 * A function has a loop for float64, for int64, or both, and the common ones also a vectorised loop
 * for float32. Some have one for complex128. Any other dtype is widened, computed and narrowed again,
 * a chunk at a time. */
#ifndef PADDLE_CORE_KERNELS_POINTWISE_H
#define PADDLE_CORE_KERNELS_POINTWISE_H

#include "paddle_core/kernels/dispatch.h"
#include "dtype_convert.h"
#include "pointwise_table.h"

enum { PCK_MAX_ARITY = 3, PCK_MAX_PARAMETERS = 3 };

/* `out` may be one of the operands. Returns nonzero if an integer was divided by zero. */
typedef int (*pck_loop)(void* out, const void* xs, const void* ys, const void* zs, int64_t count,
                        const double* parameters);

typedef struct pck_function {
    const char* name;
    int8_t arity, parameter_count;
    int8_t predicate; /* the result is bool */
    pck_loop real;    /* NULL if it takes only integers */
    pck_loop integer; /* NULL if its results are real */
} pck_function;

extern const pck_function pck_functions[PCK_FUNCTION_COUNT];
extern const pck_loop pck_complex_loops[PCK_FUNCTION_COUNT]; /* NULL for a function that has none */

/* A function, made ready for some dtypes. */
typedef struct pck_step {
    pck_loop loop;
    double parameters[PCK_MAX_PARAMETERS];
    int8_t arity, converts;
    int8_t operand_dtypes[PCK_MAX_ARITY], result_dtype;
    int8_t loop_dtype, loop_result_dtype;
    int8_t operands[PCK_MAX_ARITY], result; /* registers, for broadcast.h */
} pck_step;

PCK_DECLARE(pck_loop, pck_float_loop, (int function));

void pck_step_choose_wide_loop(pck_step* step, int function);
int pck_step_run_converted(const pck_step* step, void* out, const void* xs, const void* ys, const void* zs,
                           int64_t count);

/* `x_dtype` is that of the first operand and `y_dtype` that of the others; the function has a
 * loop for their kind of number. The caller sets the parameters. */
static inline void pck_step_init(pck_step* step, const pc_cpu* cpu, int function, int result_dtype, int x_dtype,
                                 int y_dtype) {
    step->arity = pck_functions[function].arity;
    step->operand_dtypes[0] = (int8_t)x_dtype;
    step->operand_dtypes[1] = step->operand_dtypes[2] = (int8_t)y_dtype;
    step->result_dtype = (int8_t)result_dtype;
    step->converts = 0;
    step->parameters[0] = step->parameters[1] = step->parameters[2] = 0;
    int all_float = x_dtype == PC_FP32 && y_dtype == PC_FP32 && result_dtype == PC_FP32;
    step->loop = all_float ? PCK_PICK(cpu, pck_float_loop)(function) : NULL;
    if (step->loop == NULL) pck_step_choose_wide_loop(step, function);
}

/* Pass `xs` again for an operand that the function does not have. */
static inline int pck_step_run(const pck_step* step, void* out, const void* xs, const void* ys, const void* zs,
                               int64_t count) {
    return step->converts ? pck_step_run_converted(step, out, xs, ys, zs, count)
                          : step->loop(out, xs, ys, zs, count, step->parameters);
}

#endif
