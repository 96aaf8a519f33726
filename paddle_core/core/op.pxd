# The op ABI. include/paddle_core/op.h and cpu.h describe each field and function.
from libc.stdint cimport int32_t, int64_t, intptr_t, uint32_t, uint64_t

from paddle_core.core.structs cimport pc_error, pc_pool, pc_tensor, pc_value


cdef extern from "paddle_core/op.h" nogil:
    const int64_t PC_UNKNOWN

    enum:
        PC_OP_NOTES_SIZE

    ctypedef enum pc_isa:
        PC_ISA_PORTABLE
        PC_ISA_AVX2
        PC_ISA_AVX512
        PC_ISA_NEON

    ctypedef enum pc_cpu_feature:
        PC_CPU_AVX2
        PC_CPU_AVX512
        PC_CPU_AVX512_VNNI
        PC_CPU_AVX_VNNI
        PC_CPU_AVX512_BF16
        PC_CPU_NEON
        PC_CPU_NEON_DOT

    ctypedef void (*pc_task_fn)(void* argument, int64_t task, int worker) noexcept nogil

    ctypedef struct pc_cpu:
        int32_t isa
        int32_t threads
        void (*parallel_for)(const pc_cpu* cpu, int64_t count, pc_task_fn task, void* argument) noexcept nogil
        uint32_t features
        int32_t l1_bytes
        int32_t l2_bytes
        int32_t l3_bytes
        int32_t packed_number

    ctypedef struct pc_attr:
        int64_t i
        double f
        int64_t count
        const int64_t* ints
        const double* floats
        const char* text

    ctypedef struct pc_op_services

    ctypedef struct pc_op:
        pc_value** inputs
        pc_value** outputs
        const int32_t* input_starts
        const int32_t* output_starts
        const pc_attr* attrs
        intptr_t variant
        uint64_t unwanted
        int32_t building
        void* notes
        const pc_cpu* cpu
        pc_error* error
        const pc_op_services* services
        pc_pool* pool

    ctypedef int (*pc_op_fn)(pc_op* op) noexcept nogil
    ctypedef void (*pc_fill_fn)(void* memory, const void* argument) noexcept nogil

    ctypedef struct pc_op_services:
        int (*alloc)(pc_op* op, pc_tensor* output) noexcept nogil
        int (*alloc_over)(pc_op* op, pc_tensor* output, const pc_tensor* input) noexcept nogil
        int (*share)(pc_op* op, pc_tensor* output, const pc_tensor* input, size_t offset) noexcept nogil
        int (*update)(pc_op* op, pc_tensor* output, const pc_tensor* input) noexcept nogil
        void* (*scratch)(pc_op* op, int64_t count, size_t item_size) noexcept nogil
        const void* (*derived)(pc_op* op, const pc_tensor* const* sources, int count, uint64_t variant,
                               size_t bytes, pc_fill_fn fill, const void* argument) noexcept nogil
        int (*as_layout)(pc_op* op, pc_tensor* input, int layout) noexcept nogil
        int (*poll)(pc_op* op) noexcept nogil
        uint64_t (*seed)(pc_op* op, int64_t seed) noexcept nogil

    int pc_op_input_count(const pc_op* op, int slot) noexcept
    int pc_op_output_count(const pc_op* op, int slot) noexcept
    pc_tensor* pc_op_input(const pc_op* op, int slot) noexcept
    pc_tensor* pc_op_output(const pc_op* op, int slot) noexcept
    pc_tensor* pc_op_input_at(const pc_op* op, int slot, int index) noexcept
    pc_tensor* pc_op_output_at(const pc_op* op, int slot, int index) noexcept
    pc_value* pc_op_input_value(const pc_op* op, int slot, int index) noexcept
    pc_value* pc_op_output_value(const pc_op* op, int slot, int index) noexcept
    bint pc_op_wants(const pc_op* op, int slot, int index) noexcept

    void pc_tensor_describe(pc_tensor* tensor, int dtype, int rank, const int64_t* dims) noexcept
    void pc_tensor_describe_like(pc_tensor* tensor, const pc_tensor* other) noexcept

    int pc_op_alloc(pc_op* op, pc_tensor* output) noexcept
    int pc_op_alloc_over(pc_op* op, pc_tensor* output, const pc_tensor* input) noexcept
    int pc_op_share(pc_op* op, pc_tensor* output, const pc_tensor* input, size_t offset) noexcept
    int pc_op_update(pc_op* op, pc_tensor* output, const pc_tensor* input) noexcept
    void* pc_op_scratch(pc_op* op, int64_t count, size_t item_size) noexcept
    const void* pc_op_derived(pc_op* op, const pc_tensor* const* sources, int count, uint64_t variant,
                              size_t bytes, pc_fill_fn fill, const void* argument) noexcept
    int pc_op_as_layout(pc_op* op, pc_tensor* input, int layout) noexcept
    int pc_op_poll(pc_op* op) noexcept
    uint64_t pc_op_seed(pc_op* op, int64_t seed) noexcept
    int pc_op_invalid(pc_op* op, const char* format, ...) noexcept
    int pc_op_unsupported(pc_op* op, const char* format, ...) noexcept
