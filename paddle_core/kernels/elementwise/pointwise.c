#include "pointwise.h"

#include "pointwise_loop.h"
#include "pointwise_scalar.h"

enum { CHUNK = 256 };

/* The functions of PCK_REAL_FUNCTIONS that keep integers integers. */
#define INTEGER_FUNCTIONS(F) \
    F(identity, x) \
    F(negative, wrap_subtract(0, x)) \
    F(increment, wrap_add(x, p)) \
    F(scale, r ? wrap_add(wrap_multiply(x, p), q) : wrap_multiply(wrap_add(x, q), p)) \
    F(clip, x < p ? p : x > q ? q : x) \
    F(add, wrap_add(x, y)) \
    F(subtract, wrap_subtract(x, y)) \
    F(multiply, wrap_multiply(x, y)) \
    F(divide, integer_quotient(x, y, &failed)) \
    F(trunc_divide, integer_quotient(x, y, &failed)) \
    F(floor_divide, integer_floor_quotient(x, y, &failed)) \
    F(remainder, wrap_subtract(x, wrap_multiply(integer_floor_quotient(x, y, &failed), y))) \
    F(power, integer_power(x, y)) \
    F(maximum, x > y ? x : y) \
    F(minimum, x < y ? x : y) \
    F(fmax, x > y ? x : y) \
    F(fmin, x < y ? x : y) \
    F(heaviside, x == 0 ? y : x > 0) \
    F(copysign, (x < 0) == (y < 0) ? x : wrap_subtract(0, x)) \
    F(abs, x < 0 ? wrap_subtract(0, x) : x) \
    F(sign, (x > 0) - (x < 0)) \
    F(floor, x) \
    F(ceil, x) \
    F(trunc, x) \
    F(round, p >= 0 ? x : saturate(round_decimals((double)x, (double)p, q != 0))) \
    F(square, wrap_multiply(x, x)) \
    F(pow, integer_power(x, p)) \
    F(relu, x < 0 ? 0 : x)

#define REAL_LOOP(name, arity, parameters, value) PCK_LOOP(real_##name, double, double, double, (double), value)
#define INTEGER_LOOP(name, value) PCK_LOOP(integer_##name##_loop, int64_t, int64_t, int64_t, saturate, value)
#define BITWISE_LOOP(name, arity, parameters, value) INTEGER_LOOP(name, value)
#define PREDICATE_LOOPS(name, arity, parameters, value)             \
    PCK_LOOP(real_##name, uint8_t, double, double, (double), value) \
    PCK_LOOP(integer_##name##_loop, uint8_t, int64_t, int64_t, saturate, value)

PCK_REAL_FUNCTIONS(REAL_LOOP)
INTEGER_FUNCTIONS(INTEGER_LOOP)
PCK_BITWISE(BITWISE_LOOP)
PCK_PREDICATES(PREDICATE_LOOPS)

#define DESCRIBE(function, operands, parameters)                                       \
    [PCK_FN_##function].name = #function, [PCK_FN_##function].arity = operands, \
    [PCK_FN_##function].parameter_count = parameters,
#define REAL_ENTRY(function, operands, parameters, value) \
    DESCRIBE(function, operands, parameters)[PCK_FN_##function].real = real_##function,
#define INTEGER_ENTRY(function, value) [PCK_FN_##function].integer = integer_##function##_loop,
#define BITWISE_ENTRY(function, operands, parameters, value) \
    DESCRIBE(function, operands, parameters) INTEGER_ENTRY(function, value)
#define PREDICATE_ENTRY(function, operands, parameters, value) \
    REAL_ENTRY(function, operands, parameters, value) INTEGER_ENTRY(function, value)[PCK_FN_##function].predicate = 1,

const pck_function pck_functions[PCK_FUNCTION_COUNT] = {
    PCK_REAL_FUNCTIONS(REAL_ENTRY) INTEGER_FUNCTIONS(INTEGER_ENTRY) PCK_BITWISE(BITWISE_ENTRY)
    PCK_PREDICATES(PREDICATE_ENTRY)
};

void pck_step_choose_wide_loop(pck_step* step, int function) {
    const pck_function* entry = &pck_functions[function];
    int x_dtype = step->operand_dtypes[0], y_dtype = step->operand_dtypes[1];
    int real = entry->integer == NULL || pck_is_real(x_dtype) || pck_is_real(y_dtype);
    step->loop = real ? entry->real : entry->integer;
    step->loop_dtype = real ? PC_FP64 : PC_INT64;
    step->loop_result_dtype = entry->predicate ? PC_BOOL : step->loop_dtype;
    if (function == PCK_FN_bitwise_not && x_dtype == PC_BOOL) {
        step->loop = integer_logical_not_loop;
        step->loop_result_dtype = PC_BOOL;
    }
    if (pck_is_complex(x_dtype) || pck_is_complex(y_dtype)) {
        step->loop = pck_complex_loops[function];
        step->loop_dtype = step->loop_result_dtype = PC_COMPLEX128;
    }
    step->converts =
        x_dtype != step->loop_dtype || y_dtype != step->loop_dtype || step->result_dtype != step->loop_result_dtype;
}

int pck_step_run_converted(const pck_step* step, void* out, const void* xs, const void* ys, const void* zs,
                           int64_t count) {
    if (step->loop == real_identity || step->loop == integer_identity_loop ||
        step->loop == pck_complex_loops[PCK_FN_identity]) {
        pck_convert(out, step->result_dtype, xs, step->operand_dtypes[0], count);
        return 0;
    }
    union { double real[CHUNK]; int64_t integer[CHUNK]; double _Complex both[CHUNK]; } wide[PCK_MAX_ARITY + 1];
    const char* sources[PCK_MAX_ARITY] = {xs, ys, zs};
    int failed = 0;
    for (int64_t done = 0; done < count; done += CHUNK) {
        int64_t length = count - done < CHUNK ? count - done : CHUNK;
        for (int k = 0; k < step->arity; k++) {
            int dtype = step->operand_dtypes[k];
            pck_convert(&wide[k], step->loop_dtype, sources[k] + done * pc_dtype_size(dtype), dtype, length);
        }
        void* result = &wide[PCK_MAX_ARITY];
        failed |= step->loop(result, wide, wide + (step->arity > 1), wide + step->arity - 1, length, step->parameters);
        pck_convert((char*)out + done * pc_dtype_size(step->result_dtype), step->result_dtype, result,
                    step->loop_result_dtype, length);
    }
    return failed;
}
