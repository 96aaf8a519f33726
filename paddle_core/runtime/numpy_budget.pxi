# Part of numpy_kernel.pyx: holds the arrays that a NumPy op makes to what is left of the run's memory limit.
# NumPy lets each context choose its allocator. Ours counts, and passes the work on to the one that it replaced.
from cpython.object cimport PyObject
from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_New
from cpython.ref cimport Py_INCREF, Py_XDECREF
from libc.stdint cimport INT64_MAX, uint8_t
from libc.stdlib cimport calloc, free
from libc.string cimport strcpy

from paddle_core.core.internal cimport mul_overflows, pc_atomic_add, pc_atomic_load

cdef enum:
    # Their places in NumPy's table of C functions, which is a stable ABI. Using it so needs no NumPy to build.
    SET_HANDLER = 304
    GET_HANDLER = 305
    SIZE_HEADER = 16  # realloc is not told a block's old size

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


cdef void* hand_out(Budget* budget, void* block, int64_t size, int64_t old_size) noexcept nogil:
    if block == NULL:
        pc_atomic_add(&budget.bytes_left, size - old_size)
        return NULL
    (<int64_t*>block)[0] = size
    return <char*>block + SIZE_HEADER


cdef void* allocate(void* context, size_t size) noexcept nogil:
    cdef Budget* budget = <Budget*>context
    if not charge(budget, size, 0):
        return NULL
    return hand_out(budget, budget.inner.allocate(budget.inner.context, size + SIZE_HEADER), size, 0)


cdef void* allocate_zeroed(void* context, size_t count, size_t item_size) noexcept nogil:
    cdef Budget* budget = <Budget*>context
    cdef int64_t size = 0
    if mul_overflows(count, item_size, &size) or not charge(budget, size, 0):
        return NULL
    return hand_out(budget, budget.inner.allocate_zeroed(budget.inner.context, size + SIZE_HEADER, 1), size, 0)


cdef void* resize(void* context, void* memory, size_t size) noexcept nogil:
    cdef Budget* budget = <Budget*>context
    if memory == NULL:
        return allocate(context, size)
    cdef void* block = <char*>memory - SIZE_HEADER
    cdef int64_t old_size = (<int64_t*>block)[0]
    if not charge(budget, size, old_size):
        return NULL
    return hand_out(budget, budget.inner.resize(budget.inner.context, block, size + SIZE_HEADER), size, old_size)


cdef void release(void* context, void* memory, size_t _size) noexcept nogil:
    cdef Budget* budget = <Budget*>context
    if memory == NULL:
        return
    cdef int64_t* block = <int64_t*>(<char*>memory - SIZE_HEADER)
    pc_atomic_add(&budget.bytes_left, block[0])
    budget.inner.release(budget.inner.context, block, block[0] + SIZE_HEADER)


cdef inline Budget* budget_of(object capsule) except NULL:
    return <Budget*>PyCapsule_GetPointer(capsule, "mem_handler")


cdef void destroy_budget(object capsule) noexcept:
    cdef Budget* budget = budget_of(capsule)
    Py_XDECREF(budget.inner_capsule)
    free(budget)


cdef object new_budget(int64_t bytes_left):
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
    budget.bytes_left = bytes_left
    try:
        capsule = PyCapsule_New(budget, "mem_handler", destroy_budget)
    except MemoryError:
        free(budget)
        raise
    Py_INCREF(inner)
    budget.inner_capsule = <PyObject*>inner
    return capsule


cdef object call_within(int64_t bytes_left, object function, tuple arguments):
    capsule = new_budget(bytes_left)
    cdef Budget* budget = budget_of(capsule)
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
