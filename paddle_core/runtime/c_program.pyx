"""A prepared program as the C API sees it."""
cimport cython
from cpython.exc cimport PyErr_SetInterrupt
from cpython.pycapsule cimport PyCapsule_New
from cpython.ref cimport Py_XDECREF
from libc.stdint cimport int32_t, int64_t
from libc.stdio cimport snprintf

from paddle_core.core.prepared cimport PC_PREPARED_CAPSULE, pc_long_error, pc_prepared
from paddle_core.core.scope cimport pc_scope
from paddle_core.core.structs cimport PC_DENSE_TENSOR, PC_FAILED, PC_INVALID_ARGUMENT, pc_dtype_name, pc_value
from paddle_core.core.arena cimport Arena
from paddle_core.runtime.prepared cimport PreparedProgram
from paddle_core.runtime.run cimport plan_run
from paddle_core.runtime.structs cimport Plan, RunOptions, RunReport

from paddle_core.core.errors import status_of
from paddle_core.core.limits import limits


cdef void describe_exception(RunReport* report, pc_long_error* error) noexcept with gil:
    exception = <object>report.exception
    Py_XDECREF(report.exception)
    cdef bytes text = f"{type(exception).__name__}: {exception}".encode("utf-8", "replace")
    snprintf(error.message, sizeof(error.message), "%.1000s%s", report.message, <char*>text)
    error.status = status_of(exception, error.status)
    if isinstance(exception, KeyboardInterrupt):
        PyErr_SetInterrupt()  # so that it reaches the caller's Python code


cdef int check_feeds(const Plan* plan, const int32_t* declared, const pc_value* feeds,
                     pc_long_error* error) noexcept nogil:
    cdef int index, dtype, rank
    for index in range(plan.feeds.count):
        dtype, rank = declared[2 * index], declared[2 * index + 1]
        if rank < 0 or feeds[index].kind != PC_DENSE_TENSOR or feeds[index].tensor.data == NULL:
            continue
        if feeds[index].tensor.dtype != dtype or feeds[index].tensor.rank != rank:
            error.status = PC_INVALID_ARGUMENT
            snprintf(error.message, sizeof(error.message), "input '%.200s' is %s of rank %d, not %s of rank %d",
                     plan.names[plan.feeds.items[index]].text, pc_dtype_name(dtype), rank,
                     pc_dtype_name(feeds[index].tensor.dtype), feeds[index].tensor.rank)
            return PC_FAILED
    return 0


cdef int run(pc_prepared* bridge, pc_scope* scope, const pc_value* feeds, pc_value* results, int64_t timeout_ns,
             pc_long_error* error) noexcept nogil:
    cdef RunOptions options = (<CProgram>bridge.owner).options
    cdef Plan* plan = &(<CProgram>bridge.owner).prepared.plan
    cdef RunReport report
    options.timeout_ns = timeout_ns
    if check_feeds(plan, (<CProgram>bridge.owner).declared, feeds, error):
        return PC_FAILED
    if plan_run(plan, scope, feeds, results, &options, &report) == 0:
        return 0
    error.status = report.status
    snprintf(error.message, sizeof(error.message), "%s", report.message)
    if report.exception != NULL:
        describe_exception(&report, error)
    return PC_FAILED


@cython.final
cdef class CProgram:
    """What `paddle_core.prepare` returns, for `pc_prepared_of`. It does not follow later edits of its program."""

    cdef pc_prepared bridge
    cdef RunOptions options
    cdef PreparedProgram prepared
    cdef Arena arena
    cdef const int32_t* declared  # each feed's dtype and rank, which is -1 if it is held to neither

    def __cinit__(self, PreparedProgram prepared not None):
        self.prepared = prepared
        self.arena = Arena()
        declared = [(0, -1) if spec.shape is None else (spec.element, len(spec.shape)) for spec in prepared.feed_specs]
        self.declared = self.arena.ints([number for pair in declared for number in pair]).items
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
