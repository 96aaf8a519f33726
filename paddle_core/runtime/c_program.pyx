"""A prepared program as the C API sees it."""
cimport cython
from cpython.exc cimport PyErr_SetInterrupt
from cpython.pycapsule cimport PyCapsule_New
from cpython.ref cimport Py_XDECREF
from libc.stdint cimport int64_t
from libc.stdio cimport snprintf

from paddle_core.core.prepared cimport PC_PREPARED_CAPSULE, pc_long_error, pc_prepared
from paddle_core.core.scope cimport pc_scope
from paddle_core.core.structs cimport (
    PC_DENSE_TENSOR, PC_FAILED, PC_INVALID_ARGUMENT, PC_MAX_RANK, pc_dtype_name, pc_tensor, pc_value,
)
from paddle_core.core.arena cimport Arena
from paddle_core.runtime.prepared cimport PreparedProgram
from paddle_core.runtime.run cimport plan_run
from paddle_core.runtime.structs cimport Plan, RunOptions, RunReport

from paddle_core.core.errors import status_of
from paddle_core.core.limits import limits


cdef struct Declared:
    int dtype
    int rank  # -1 if the feed is held to no declaration
    int64_t dims[PC_MAX_RANK]


cdef int describe(object exception, const char* context, pc_long_error* error) noexcept:
    cdef bytes text = f"{type(exception).__name__}: {exception}".encode("utf-8", "replace")
    snprintf(error.message, sizeof(error.message), "%.1000s%s", context, <char*>text)
    error.status = status_of(exception, error.status)
    if isinstance(exception, KeyboardInterrupt):
        PyErr_SetInterrupt()  # so that it reaches the caller's Python code
    return PC_FAILED


cdef bint may_be_reordered(const pc_tensor* tensor, const Declared* declared) noexcept nogil:
    # Whether some size differs from its declaration, though another axis has the declared one.
    cdef int axis, other
    for axis in range(tensor.rank):
        if tensor.dims[axis] != declared.dims[axis]:
            for other in range(tensor.rank):
                if tensor.dims[other] == declared.dims[axis] and tensor.dims[other] != declared.dims[other]:
                    return True
    return False


cdef int check_order(void* program, int index, const pc_tensor* tensor, pc_long_error* error) noexcept with gil:
    try:
        (<CProgram>program).prepared.feed_specs[index].check_order([tensor.dims[axis] for axis in range(tensor.rank)])
        return 0
    except BaseException as exception:
        error.status = PC_INVALID_ARGUMENT
        return describe(exception, "", error)


cdef int check_feeds(void* program, const pc_value* feeds, pc_long_error* error) noexcept nogil:
    cdef const Plan* plan = &(<CProgram>program).prepared.plan
    cdef const Declared* declared
    cdef const pc_tensor* tensor
    cdef int index
    for index in range(plan.feeds.count):
        declared, tensor = &(<CProgram>program).declared[index], &feeds[index].tensor
        if declared.rank < 0 or feeds[index].kind != PC_DENSE_TENSOR or tensor.data == NULL:
            continue
        if tensor.dtype != declared.dtype or tensor.rank != declared.rank:
            error.status = PC_INVALID_ARGUMENT
            snprintf(error.message, sizeof(error.message), "input '%.200s' is %s of rank %d, not %s of rank %d",
                     plan.names[plan.feeds.items[index]].text, pc_dtype_name(declared.dtype), declared.rank,
                     pc_dtype_name(tensor.dtype), tensor.rank)
            return PC_FAILED
        if may_be_reordered(tensor, declared) and check_order(program, index, tensor, error):
            return PC_FAILED
    return 0


cdef int run(pc_prepared* bridge, pc_scope* scope, const pc_value* feeds, pc_value* results, int64_t timeout_ns,
             pc_long_error* error) noexcept nogil:
    cdef RunOptions options = (<CProgram>bridge.owner).options
    cdef RunReport report
    options.timeout_ns = timeout_ns
    if check_feeds(bridge.owner, feeds, error):
        return PC_FAILED
    if plan_run(&(<CProgram>bridge.owner).prepared.plan, scope, feeds, results, &options, &report) == 0:
        return 0
    error.status = report.status
    snprintf(error.message, sizeof(error.message), "%s", report.message)
    if report.exception != NULL:
        with gil:
            describe(<object>report.exception, report.message, error)
            Py_XDECREF(report.exception)
    return PC_FAILED


@cython.final
cdef class CProgram:
    """What `paddle_core.prepare` returns, for `pc_prepared_of`. It does not follow later edits of its program."""

    cdef pc_prepared bridge
    cdef RunOptions options
    cdef PreparedProgram prepared
    cdef Arena arena
    cdef Declared* declared  # by feed

    def __cinit__(self, PreparedProgram prepared not None):
        cdef Declared* declared
        self.prepared = prepared
        self.arena = Arena()
        self.declared = declared = <Declared*>self.arena.take(prepared.plan.feeds.count, sizeof(Declared))
        for spec in prepared.feed_specs:
            declared.rank = -1
            if spec.shape is not None:
                declared.dtype, declared.rank = spec.element, len(spec.shape)
                for axis, size in enumerate(spec.shape[:PC_MAX_RANK]):
                    declared.dims[axis] = size
            declared += 1
        self.options.memory_limit = limits.run_bytes
        self.bridge.feed_count = prepared.plan.feeds.count
        self.bridge.result_count = prepared.plan.fetches.count
        self.bridge.run = run
        self.bridge.owner = <void*>self

    @property
    def feed_names(self):
        return self.prepared.feed_names

    @property
    def fetch_names(self):
        return self.prepared.fetch_names

    @property
    def _capsule(self):
        return PyCapsule_New(&self.bridge, PC_PREPARED_CAPSULE, NULL)
