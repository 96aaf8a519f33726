# The C kernels of the maths ops. Their headers describe them.
from libc.stdint cimport int8_t, int64_t

from paddle_core.core.op cimport pc_cpu
from paddle_core.core.structs cimport pc_tensor


cdef extern from "paddle_core/kernels/elementwise/broadcast.h" nogil:
    enum:
        PCK_FUNCTION_COUNT
        PCK_MAX_ARITY
        PCK_MAX_PARAMETERS
        PCK_MAP_INPUTS
        PCK_MAP_TEMPORARIES
        PCK_MAP_STEPS
        PCK_SHORT_RUN
        PCK_FN_abs
        PCK_FN_abs_grad
        PCK_FN_add
        PCK_FN_atan2
        PCK_FN_clip
        PCK_FN_identity
        PCK_FN_multiply_add
        PCK_FN_negative
        PCK_FN_prelu
        PCK_FN_scale
        PCK_FN_squared_difference
        PCK_FN_subtract
        PCK_FN_where_equal

    ctypedef struct pck_function:
        const char* name
        int8_t arity
        int8_t parameter_count
        int8_t predicate
        void* real
        void* integer

    ctypedef struct pck_step:
        double parameters[PCK_MAX_PARAMETERS]
        int8_t arity
        int8_t operands[PCK_MAX_ARITY]
        int8_t result

    ctypedef struct pck_map:
        int step_count
        pck_step steps[PCK_MAP_STEPS]

    const pck_function pck_functions[PCK_FUNCTION_COUNT]
    const void* pck_complex_loops[PCK_FUNCTION_COUNT]

    bint pck_is_real(int dtype) noexcept
    bint pck_is_integer(int dtype) noexcept
    bint pck_is_complex(int dtype) noexcept
    int pck_part_dtype(int dtype) noexcept
    void pck_convert(void* target, int target_dtype, const void* source, int source_dtype, int64_t count) noexcept
    void pck_step_init(pck_step* step, const pc_cpu* cpu, int function, int result_dtype, int x_dtype,
                       int y_dtype) noexcept
    int pck_step_run(const pck_step* step, void* out, const void* xs, const void* ys, const void* zs,
                     int64_t count) noexcept
    int pck_apply_aligned(const pc_cpu* cpu, const pck_step* step, const pc_tensor* output, const pc_tensor* x,
                          const pc_tensor* y) noexcept
    int pck_apply(const pc_cpu* cpu, const pck_step* step, const pc_tensor* output, const pc_tensor* const* inputs,
                  const int* first_axes) noexcept
    void pck_map_begin(pck_map* map, const pc_tensor* output) noexcept
    void pck_map_add_input(pck_map* map, const pc_tensor* input, int first_axis) noexcept
    int pck_map_run(const pc_cpu* cpu, const pck_map* map) noexcept
    int pck_map_run_short(const pck_map* map, const void* const* inputs, int input_count) noexcept


cdef extern from "paddle_core/kernels/reduction/reduce.h" nogil:
    enum:
        PCK_SUM
        PCK_MAX
        PCK_MIN
        PCK_PRODUCT
        PCK_ALL
        PCK_ANY
        PCK_MEAN

    ctypedef struct pck_reduction:
        pass

    int64_t pck_reduce_plan(pck_reduction* plan, int reducer, int result_dtype, const pc_tensor* input,
                            unsigned axes) noexcept
    void pck_reduce(const pc_cpu* cpu, const pck_reduction* plan, void* result, void* scratch) noexcept


cdef extern from "paddle_core/kernels/normalization/normalize.h" nogil:
    ctypedef struct pck_softmax:
        void* result
        const void* x
        const void* grad
        int64_t outer
        int64_t length
        int64_t inner
        int dtype
        int logarithm

    ctypedef struct pck_layer_norm:
        void* result
        void* mean
        void* variance
        const void* x
        const void* scale
        const void* bias
        int64_t rows
        int64_t length
        double epsilon
        int dtype
        const float* addend
        int64_t addend_rows
        float* sum

    void pck_softmax_run(const pc_cpu* cpu, pck_softmax* job) noexcept
    void pck_softmax_grad(const pc_cpu* cpu, pck_softmax* job) noexcept
    void pck_layer_norm_run(const pc_cpu* cpu, pck_layer_norm* job) noexcept
    void pck_layer_norm_grad(const pck_layer_norm* forward, const void* grad, void* x_grad, void* scale_grad,
                             void* bias_grad) noexcept
