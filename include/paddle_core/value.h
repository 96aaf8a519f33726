/* What a variable holds: tensors, and the values built from them. */
#ifndef PADDLE_CORE_VALUE_H
#define PADDLE_CORE_VALUE_H

#include <stddef.h>
#include <stdint.h>

enum { PC_MAX_RANK = 9 }; /* Paddle's own limit */

/* Element and container types share one enum, with the numbers of Paddle's VarType. */
typedef enum pc_type {
    PC_EMPTY = -1, /* a variable that holds nothing yet */
    PC_BOOL = 0,
    PC_INT16 = 1,
    PC_INT32 = 2,
    PC_INT64 = 3,
    PC_FP16 = 4,
    PC_FP32 = 5,
    PC_FP64 = 6,
    PC_DENSE_TENSOR = 7,
    PC_SELECTED_ROWS = 8,
    PC_FEED_MINIBATCH = 9,
    PC_FETCH_LIST = 10,
    PC_STEP_SCOPES = 11,
    PC_LOD_RANK_TABLE = 12,
    PC_DENSE_TENSOR_ARRAY = 13,
    PC_PLACE_LIST = 14,
    PC_READER = 15,
    PC_RAW = 17,
    PC_TUPLE = 18,
    PC_SIZE_T = 19,
    PC_UINT8 = 20,
    PC_INT8 = 21,
    PC_BF16 = 22,
    PC_COMPLEX64 = 23,
    PC_COMPLEX128 = 24,
    PC_STRING = 25,
    PC_STRINGS = 26,
    PC_VOCAB = 27,
    PC_FEED_LIST = 28,
    PC_PSTRING = 29,
    PC_SPARSE_COO = 30,
    PC_SPARSE_CSR = 31,
    PC_FP8_E4M3FN = 32,
    PC_FP8_E5M2 = 33,
    PC_UINT16 = 36,
    PC_UINT32 = 37,
    PC_UINT64 = 38
} pc_type;

/* The order of a tensor's elements in memory. `dims` is always the logical shape.
 * Channels-last tensors exist only inside a run, and reach only ops that ask for them. */
typedef enum pc_layout {
    PC_ROW_MAJOR = 0,
    PC_CHANNELS_LAST = 1 /* rank 4: dims are N, C, H, W and memory is N, H, W, C */
} pc_layout;

typedef struct pc_buffer pc_buffer;   /* counted storage, shared until someone writes */
typedef struct pc_pool pc_pool;       /* the buffers of one run */
typedef struct pc_payload pc_payload; /* counted contents of anything but a dense tensor */

/* Sequence offsets, outermost level first. Immutable once shared. */
typedef struct pc_lod {
    int64_t refs;
    int64_t levels;
    int64_t* starts;  /* levels + 1 entries: level k is offsets[starts[k] .. starts[k + 1]) */
    int64_t* offsets;
} pc_lod;

typedef struct pc_tensor {
    void* data;        /* the first element, borrowed from `buffer`; NULL when there is no data */
    pc_buffer* buffer; /* one counted reference, or NULL */
    pc_lod* lod;       /* one counted reference, or NULL */
    int16_t dtype;     /* a pc_type */
    int16_t rank;
    int16_t layout;    /* a pc_layout */
    int16_t freed;     /* eager deletion took the data; dtype, dims and LoD still hold */
    int64_t dims[PC_MAX_RANK];
} pc_tensor;

typedef struct pc_value {
    pc_tensor tensor;    /* a dense tensor, or the value of a SelectedRows */
    int32_t kind;        /* PC_EMPTY, a container type, or PC_INT32 / PC_FP32 for a scalar */
    union {
        int32_t i;
        float f;
    } scalar;
    pc_payload* payload; /* one counted reference, or NULL */
} pc_value;

/* Bytes per element; 0 for a type that no tensor can hold. */
static inline size_t pc_dtype_size(int dtype) {
    switch (dtype) {
    case PC_BOOL: case PC_UINT8: case PC_INT8: case PC_FP8_E4M3FN: case PC_FP8_E5M2: return 1;
    case PC_INT16: case PC_FP16: case PC_BF16: case PC_UINT16: return 2;
    case PC_INT32: case PC_FP32: case PC_UINT32: return 4;
    case PC_INT64: case PC_FP64: case PC_COMPLEX64: case PC_UINT64: case PC_SIZE_T: return 8;
    case PC_COMPLEX128: return 16;
    default: return 0;
    }
}

static inline const char* pc_dtype_name(int dtype) {
    switch (dtype) {
    case PC_BOOL: return "bool";
    case PC_INT8: return "int8";
    case PC_INT16: return "int16";
    case PC_INT32: return "int32";
    case PC_INT64: return "int64";
    case PC_UINT8: return "uint8";
    case PC_UINT16: return "uint16";
    case PC_UINT32: return "uint32";
    case PC_UINT64: case PC_SIZE_T: return "uint64";
    case PC_FP16: return "float16";
    case PC_BF16: return "bfloat16";
    case PC_FP32: return "float32";
    case PC_FP64: return "float64";
    case PC_COMPLEX64: return "complex64";
    case PC_COMPLEX128: return "complex128";
    case PC_FP8_E4M3FN: return "float8_e4m3fn";
    case PC_FP8_E5M2: return "float8_e5m2";
    default: return "an unknown dtype";
    }
}

/* The product of dims[begin .. end), or -1 if one of them is unknown or the product overflows.
 * For a tensor that has data, no such product overflows, even beside a dim of 0. */
static inline int64_t pc_dims_product(const int64_t* dims, int begin, int end) {
    int64_t product = 1;
    for (int axis = begin; axis < end; axis++) {
#if defined(__GNUC__)
        if (dims[axis] < 0 || __builtin_mul_overflow(product, dims[axis], &product)) return -1;
#else
        if (dims[axis] < 0 || (dims[axis] > 0 && product > INT64_MAX / dims[axis])) return -1;
        product *= dims[axis];
#endif
    }
    return product;
}

static inline int64_t pc_tensor_numel(const pc_tensor* tensor) {
    return pc_dims_product(tensor->dims, 0, tensor->rank);
}

#endif
