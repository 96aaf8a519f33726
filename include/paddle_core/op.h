/* The op ABI: what a shape rule and a kernel are handed. Built-in ops and users' ops share it.
 *
 * An op is two functions that run without the GIL, return 0 or PC_FAILED, and keep no state:
 *   the shape rule checks the inputs and sets each output's dtype and dims;
 *   the kernel, called only after the shape rule passed, gives each output its data.
 * Slots and attributes are numbered in the order that the op's definition lists them. */
#ifndef PADDLE_CORE_OP_H
#define PADDLE_CORE_OP_H

#include "cpu.h"
#include "status.h"
#include "value.h"

/* While a graph is being built: an element of a tensor-valued attribute that is not known yet. */
#define PC_UNKNOWN INT64_MIN

enum { PC_OP_NOTES_SIZE = 2048 };

/* One attribute, converted to the type that the definition declares. Borrowed for the call. */
typedef struct pc_attr {
    int64_t i;            /* an integer, a bool, a float rounded toward zero, or a choice's index */
    double f;             /* a float, or an integer converted */
    int64_t count;        /* the length of a list or a string */
    const int64_t* ints;  /* a list, as integers */
    const double* floats; /* the same list, as floats */
    const char* text;     /* a string, NUL-terminated UTF-8 */
} pc_attr;

typedef struct pc_op pc_op;
typedef int (*pc_op_fn)(pc_op* op);
typedef void (*pc_fill_fn)(void* memory, const void* argument);

/* The executor's services. Call them through the pc_op_* functions below, from a kernel. They fail
 * in a shape rule that is asked about a graph. */
typedef struct pc_op_services {
    int (*alloc)(pc_op* op, pc_tensor* output);
    int (*alloc_over)(pc_op* op, pc_tensor* output, const pc_tensor* input);
    int (*share)(pc_op* op, pc_tensor* output, const pc_tensor* input, size_t offset);
    int (*update)(pc_op* op, pc_tensor* output, const pc_tensor* input);
    void* (*scratch)(pc_op* op, int64_t count, size_t item_size);
    const void* (*derived)(pc_op* op, const pc_tensor* const* sources, int count, uint64_t variant,
                           size_t bytes, pc_fill_fn fill, const void* argument);
    int (*as_layout)(pc_op* op, pc_tensor* input, int layout);
    int (*poll)(pc_op* op);
    uint64_t (*seed)(pc_op* op, int64_t seed);
} pc_op_services;

struct pc_op {
    pc_value** inputs;            /* every slot's values, one slot after another */
    pc_value** outputs;
    const int32_t* input_starts;  /* slot k is inputs[input_starts[k] .. input_starts[k + 1]) */
    const int32_t* output_starts;
    const pc_attr* attrs;
    intptr_t variant;             /* given at registration, so that one function serves many ops */
    uint64_t unwanted;            /* bit k: nothing reads outputs[k] */
    int32_t building;             /* the shape rule is asked about a graph: dims may be -1 and
                                     data is NULL unless it is known */
    void* notes;                  /* PC_OP_NOTES_SIZE bytes that the shape rule leaves for the kernel */
    const pc_cpu* cpu;
    pc_error* error;
    const pc_op_services* services;
    pc_pool* pool;                /* private to paddle_core */
};

static inline int pc_op_input_count(const pc_op* op, int slot) {
    return op->input_starts[slot + 1] - op->input_starts[slot];
}

static inline int pc_op_output_count(const pc_op* op, int slot) {
    return op->output_starts[slot + 1] - op->output_starts[slot];
}

static inline pc_value* pc_op_input_value(const pc_op* op, int slot, int index) {
    return op->inputs[op->input_starts[slot] + index];
}

static inline pc_value* pc_op_output_value(const pc_op* op, int slot, int index) {
    return op->outputs[op->output_starts[slot] + index];
}

static inline pc_tensor* pc_op_input_at(const pc_op* op, int slot, int index) {
    return &pc_op_input_value(op, slot, index)->tensor;
}

static inline pc_tensor* pc_op_output_at(const pc_op* op, int slot, int index) {
    return &pc_op_output_value(op, slot, index)->tensor;
}

/* A slot's tensor, read-only; NULL if the slot is optional and was left out. */
static inline pc_tensor* pc_op_input(const pc_op* op, int slot) {
    return pc_op_input_count(op, slot) ? pc_op_input_at(op, slot, 0) : NULL;
}

/* Never NULL for a single output: one that the program left out is present but unwanted. */
static inline pc_tensor* pc_op_output(const pc_op* op, int slot) {
    return pc_op_output_at(op, slot, 0);
}

/* A kernel may leave an unwanted output without data. */
static inline int pc_op_wants(const pc_op* op, int slot, int index) {
    int position = op->output_starts[slot] + index;
    return position >= 64 || !((op->unwanted >> position) & 1);
}

/* Sets dtype and dims, row-major. `rank` is at most PC_MAX_RANK. */
static inline void pc_tensor_describe(pc_tensor* tensor, int dtype, int rank, const int64_t* dims) {
    tensor->dtype = (int16_t)dtype;
    tensor->rank = (int16_t)rank;
    tensor->layout = PC_ROW_MAJOR;
    for (int axis = 0; axis < rank; axis++) tensor->dims[axis] = dims[axis];
}

/* Copies dtype, dims and layout. */
static inline void pc_tensor_describe_like(pc_tensor* tensor, const pc_tensor* other) {
    pc_tensor_describe(tensor, other->dtype, other->rank, other->dims);
    tensor->layout = other->layout;
}

/* Gives a described output uninitialised data, aligned to 64 bytes. Checks the size for overflow. */
static inline int pc_op_alloc(pc_op* op, pc_tensor* output) {
    return op->services->alloc(op, output);
}

/* As pc_op_alloc, but takes over the data of `input` if that has the same size and this op is its
 * last reader. So the kernel must be right when output->data == input->data. */
static inline int pc_op_alloc_over(pc_op* op, pc_tensor* output, const pc_tensor* input) {
    return op->services->alloc_over(op, output, input);
}

/* Makes a described output a view of the data of `input`, from byte `offset`. Never write to it. */
static inline int pc_op_share(pc_op* op, pc_tensor* output, const pc_tensor* input, size_t offset) {
    return op->services->share(op, output, input, offset);
}

/* Gives a described output the contents of `input`, to be changed in part. No copy is made if
 * this op is the last reader of `input`, and nothing else, such as a scope, holds that data. */
static inline int pc_op_update(pc_op* op, pc_tensor* output, const pc_tensor* input) {
    return op->services->update(op, output, input);
}

/* Uninitialised memory, aligned to 64 bytes, that lasts until the kernel returns. NULL on failure. */
static inline void* pc_op_scratch(pc_op* op, int64_t count, size_t item_size) {
    return op->services->scratch(op, count, item_size);
}

/* Memory computed from inputs, such as packed weights, valid until the kernel returns. `fill` runs
 * again only when a source (NULL ones are skipped), `variant`, `bytes` or the instruction set has
 * changed. The result is shared between threads: never write to it. NULL on failure. */
static inline const void* pc_op_derived(pc_op* op, const pc_tensor* const* sources, int count,
                                        uint64_t variant, size_t bytes, pc_fill_fn fill,
                                        const void* argument) {
    return op->services->derived(op, sources, count, variant, bytes, fill, argument);
}

/* From a kernel: reorders an input to a pc_layout. Read input->data afterwards, not before. */
static inline int pc_op_as_layout(pc_op* op, pc_tensor* input, int layout) {
    return input->layout == layout ? 0 : op->services->as_layout(op, input, layout);
}

/* For a kernel that can run long: fails after Ctrl-C or past the run's deadline. */
static inline int pc_op_poll(pc_op* op) { return op->services->poll(op); }

/* A seed for this call's random numbers: fixed by `seed` if that is not 0, else fresh each call. */
static inline uint64_t pc_op_seed(pc_op* op, int64_t seed) { return op->services->seed(op, seed); }

/* Refuses the inputs. The executor adds the op, its block and its input shapes to the message. */
PC_PRINTF(2, 3)
static inline int pc_op_invalid(pc_op* op, const char* format, ...) {
    va_list values;
    va_start(values, format);
    pc_vfail(op->error, PC_INVALID_ARGUMENT, format, values);
    va_end(values);
    return PC_FAILED;
}

/* Refuses something that Paddle accepts and this op does not implement. */
PC_PRINTF(2, 3)
static inline int pc_op_unsupported(pc_op* op, const char* format, ...) {
    va_list values;
    va_start(values, format);
    pc_vfail(op->error, PC_UNSUPPORTED, format, values);
    va_end(values);
    return PC_FAILED;
}

#endif
