# The plain data of paddle_core, as declared in include/paddle_core/status.h and value.h.
from libc.stdint cimport int16_t, int32_t, int64_t, uint64_t


cdef extern from "paddle_core/status.h" nogil:
    enum:
        PC_FAILED

    ctypedef enum pc_status:
        PC_OK
        PC_INVALID_ARGUMENT
        PC_NOT_FOUND
        PC_ALREADY_EXISTS
        PC_OUT_OF_RANGE
        PC_UNSUPPORTED
        PC_PRECONDITION
        PC_OUT_OF_MEMORY
        PC_WRONG_TYPE
        PC_LIMIT
        PC_DEADLINE
        PC_PYTHON_ERROR

    ctypedef struct pc_error:
        int32_t status
        char message[508]

    int pc_fail(pc_error* error, pc_status status, const char* format, ...) noexcept


cdef extern from "paddle_core/value.h" nogil:
    enum:
        PC_MAX_RANK

    ctypedef enum pc_type:
        PC_EMPTY
        PC_BOOL
        PC_INT16
        PC_INT32
        PC_INT64
        PC_FP16
        PC_FP32
        PC_FP64
        PC_DENSE_TENSOR
        PC_SELECTED_ROWS
        PC_FEED_MINIBATCH
        PC_FETCH_LIST
        PC_STEP_SCOPES
        PC_LOD_RANK_TABLE
        PC_DENSE_TENSOR_ARRAY
        PC_PLACE_LIST
        PC_READER
        PC_RAW
        PC_TUPLE
        PC_SIZE_T
        PC_UINT8
        PC_INT8
        PC_BF16
        PC_COMPLEX64
        PC_COMPLEX128
        PC_STRING
        PC_STRINGS
        PC_VOCAB
        PC_FEED_LIST
        PC_PSTRING
        PC_SPARSE_COO
        PC_SPARSE_CSR
        PC_FP8_E4M3FN
        PC_FP8_E5M2
        PC_UINT16
        PC_UINT32
        PC_UINT64

    ctypedef enum pc_layout:
        PC_ROW_MAJOR
        PC_CHANNELS_LAST

    # The fields of these three are private: only paddle_core/core/internal.h defines them.
    ctypedef struct pc_buffer

    ctypedef struct pc_pool:
        uint64_t run
        int64_t live_bytes
        int64_t peak_bytes
        int64_t limit
        int64_t idle_bytes
        int64_t peak_capacity
        int64_t live_capacity
        int32_t poison
        pc_buffer** idle

    ctypedef struct pc_buffer:
        int64_t refs
        void* data
        size_t size
        size_t capacity
        uint64_t version
        int64_t writers
        uint64_t run
        void (*release_owner)(void* owner) noexcept nogil
        void* owner
        pc_buffer* next

    ctypedef struct pc_payload:
        int64_t refs
        void (*destroy)(pc_payload* payload, pc_pool* pool) noexcept nogil

    ctypedef struct pc_lod:
        int64_t refs
        int64_t levels
        int64_t* starts
        int64_t* offsets

    ctypedef struct pc_tensor:
        void* data
        pc_buffer* buffer
        pc_lod* lod
        int16_t dtype
        int16_t rank
        int16_t layout
        int16_t freed
        int64_t dims[PC_MAX_RANK]

    ctypedef struct pc_value:
        pc_tensor tensor
        int32_t kind
        int32_t int_value "scalar.i"
        float float_value "scalar.f"
        pc_payload* payload

    size_t pc_dtype_size(int dtype) noexcept
    const char* pc_dtype_name(int dtype) noexcept
    int64_t pc_dims_product(const int64_t* dims, int begin, int end) noexcept
    int64_t pc_tensor_numel(const pc_tensor* tensor) noexcept
