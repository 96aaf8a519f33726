# Part of numpy_kernel.pyx: holds the arrays that a NumPy op makes to what is left of the run's memory limit.
# NumPy lets each context choose its allocator. Ours counts, and takes large blocks from the run's pool
# and the others from the allocator that it replaced.
from cpython.object cimport PyObject
from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_New
from cpython.ref cimport Py_INCREF, Py_XDECREF
from libc.stdint cimport INT64_MAX, uint8_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memset, strcpy

from paddle_core.core.buffer cimport buffer_new, buffer_release, pool_adopt, pool_disown
from paddle_core.core.internal cimport mul_overflows
from paddle_core.core.structs cimport pc_buffer, pc_pool
from paddle_core.platform.atomics cimport pc_atomic_add, pc_atomic_load
from paddle_core.platform.system cimport pc_thread_id

cdef enum:
    # Their places in NumPy's table of C functions, which is a stable ABI. Using it so needs no NumPy to build.
    SET_HANDLER = 304
    GET_HANDLER = 305
    SIZE_HEADER = 16  # room for a Header, which keeps malloc's alignment
    SMALLEST_POOLED = 256 << 10
    LARGEST_POOLED = 32 << 20  # malloc gives larger blocks back at once

cdef struct Header:
    int64_t size       # realloc is not told a block's old size
    pc_buffer* buffer  # that holds the block, if it came from the pool

cdef struct Handler:  # NumPy's PyDataMem_Handler
    char name[127]
    uint8_t version
    void* context
    void* (*allocate)(void* context, size_t size) noexcept nogil
    void* (*allocate_zeroed)(void* context, size_t count, size_t item_size) noexcept nogil
    void* (*resize)(void* context, void* memory, size_t size) noexcept nogil
    void (*release)(void* context, void* memory, size_t size) noexcept nogil

cdef struct Budget:  # owned by its capsule, which each array holds, so it may outlive the op
    Handler handler
    const Handler* inner
    PyObject* inner_capsule
    int64_t bytes_left  # atomic
    int64_t refusals    # atomic
    uint64_t thread     # the op's, which alone may use `pool`
    pc_pool* pool       # NULL once the op has ended

ctypedef object (*set_handler_fn)(object handler)
ctypedef object (*get_handler_fn)()

# The table's module has another name since NumPy 2, so it is found through one of its functions.
cdef void** numpy_api = <void**>PyCapsule_GetPointer(np.empty.__self__._ARRAY_API, NULL)
cdef set_handler_fn set_handler = <set_handler_fn>numpy_api[<int>SET_HANDLER]
cdef get_handler_fn get_handler = <get_handler_fn>numpy_api[<int>GET_HANDLER]


cdef bint charge(Budget* budget, size_t size, int64_t old_size) noexcept nogil:
    if size < <size_t>(INT64_MAX >> 2):
        if pc_atomic_add(&budget.bytes_left, old_size - <int64_t>size) >= 0:
            return True
        pc_atomic_add(&budget.bytes_left, <int64_t>size - old_size)
    pc_atomic_add(&budget.refusals, 1)
    return False


cdef void* hand_out(Budget* budget, void* block, pc_buffer* buffer, int64_t size, int64_t old_size) noexcept nogil:
    if block == NULL:
        pc_atomic_add(&budget.bytes_left, size - old_size)
        return NULL
    (<Header*>block)[0] = Header(size, buffer)
    return <char*>block + SIZE_HEADER


cdef inline Header* header_of(void* memory) noexcept nogil:
    return <Header*>(<char*>memory - SIZE_HEADER)


cdef inline pc_pool* own_pool(const Budget* budget) noexcept nogil:
    return budget.pool if budget.thread == pc_thread_id() else NULL


cdef pc_buffer* take_from_pool(Budget* budget, size_t size) noexcept nogil:
    # malloc would keep such a block for ever, in an arena for each thread. The pool gives it back once it is spare.
    cdef pc_pool* pool = own_pool(budget)
    if pool == NULL or not SMALLEST_POOLED <= size <= LARGEST_POOLED:
        return NULL
    cdef int64_t peak_bytes = pool.peak_bytes
    cdef pc_buffer* buffer = buffer_new(size + SIZE_HEADER, pool, NULL)
    if buffer != NULL:
        pool_disown(pool, buffer)  # the array may outlive the run
        pool.peak_bytes = peak_bytes
    return buffer


cdef void* obtain(Budget* budget, size_t size, int64_t old_size, bint zeroed) noexcept nogil:
    if not charge(budget, size, old_size):
        return NULL
    cdef pc_buffer* buffer = take_from_pool(budget, size)
    cdef pc_pool* pool = own_pool(budget)
    cdef void* block
    if pool != NULL and pool.idle_bytes > pc_atomic_load(&budget.bytes_left):
        pool_trim(pool, pc_atomic_load(&budget.bytes_left))
    if buffer != NULL:
        block = memset(buffer.data, 0, buffer.size) if zeroed else buffer.data
    elif zeroed:
        block = budget.inner.allocate_zeroed(budget.inner.context, size + SIZE_HEADER, 1)
    else:
        block = budget.inner.allocate(budget.inner.context, size + SIZE_HEADER)
    return hand_out(budget, block, buffer, size, old_size)


cdef void give_back(Budget* budget, Header* header) noexcept nogil:
    if header.buffer == NULL:
        budget.inner.release(budget.inner.context, header, header.size + SIZE_HEADER)
    else:
        pool_adopt(own_pool(budget), header.buffer)
        buffer_release(header.buffer, own_pool(budget))


cdef void* allocate(void* context, size_t size) noexcept nogil:
    return obtain(<Budget*>context, size, 0, False)


cdef void* allocate_zeroed(void* context, size_t count, size_t item_size) noexcept nogil:
    cdef int64_t size = 0
    return NULL if mul_overflows(count, item_size, &size) else obtain(<Budget*>context, size, 0, True)


cdef void* resize(void* context, void* memory, size_t size) noexcept nogil:
    cdef Budget* budget = <Budget*>context
    cdef void* resized
    if memory == NULL:
        return allocate(context, size)
    cdef Header* header = header_of(memory)
    cdef int64_t old_size = header.size
    if header.buffer != NULL:
        resized = obtain(budget, size, old_size, False)
        if resized != NULL:
            memcpy(resized, memory, min(size, <size_t>old_size))
            give_back(budget, header)
        return resized
    if not charge(budget, size, old_size):
        return NULL
    return hand_out(budget, budget.inner.resize(budget.inner.context, header, size + SIZE_HEADER), NULL, size, old_size)


cdef void release(void* context, void* memory, size_t _size) noexcept nogil:
    cdef Budget* budget = <Budget*>context
    if memory != NULL:
        pc_atomic_add(&budget.bytes_left, header_of(memory).size)
        give_back(budget, header_of(memory))


cdef inline Budget* budget_of(object capsule) except NULL:
    return <Budget*>PyCapsule_GetPointer(capsule, "mem_handler")


cdef void destroy_budget(object capsule) noexcept:
    cdef Budget* budget = budget_of(capsule)
    Py_XDECREF(budget.inner_capsule)
    free(budget)


cdef object new_budget(int64_t bytes_left, pc_pool* pool):
    inner = get_handler()
    cdef const Handler* handler = <Handler*>PyCapsule_GetPointer(inner, "mem_handler")
    cdef Budget* budget = <Budget*>calloc(1, sizeof(Budget))  # not counted as ours: a kernel may keep an array
    if budget == NULL:
        raise MemoryError
    strcpy(budget.handler.name, "paddle_core")
    budget.handler.version = 1
    budget.handler.context = budget
    budget.handler.allocate, budget.handler.allocate_zeroed = allocate, allocate_zeroed
    budget.handler.resize, budget.handler.release = resize, release
    budget.inner = handler
    budget.bytes_left, budget.thread, budget.pool = bytes_left, pc_thread_id(), pool
    try:
        capsule = PyCapsule_New(budget, "mem_handler", destroy_budget)
    except MemoryError:
        free(budget)
        raise
    Py_INCREF(inner)
    budget.inner_capsule = <PyObject*>inner
    return capsule


cdef object call_within(object capsule, object function, tuple arguments):
    cdef Budget* budget = budget_of(capsule)
    cdef int64_t bytes_left = budget.bytes_left
    previous = set_handler(capsule)
    try:
        return function(*arguments)
    except MemoryError as error:
        if pc_atomic_load(&budget.refusals) == 0:
            raise
        raise OutOfMemoryError(f"its arrays need more than the {bytes_left} bytes that limits.run_bytes leaves. "
                               f"{error}") from None
    finally:
        set_handler(previous)
        pc_atomic_add(&budget.bytes_left, INT64_MAX >> 2)  # what outlives the op is no longer the run's
