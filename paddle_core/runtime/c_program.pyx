"""A prepared program as the C API sees it."""
cimport cython
from cpython.pycapsule cimport PyCapsule_New
from cpython.ref cimport Py_XDECREF
from libc.stdint cimport int64_t
from libc.stdio cimport snprintf

from paddle_core.core.prepared cimport PC_PREPARED_CAPSULE, pc_long_error, pc_prepared
from paddle_core.core.scope cimport pc_scope
from paddle_core.core.structs cimport PC_FAILED, pc_value
from paddle_core.runtime.prepared cimport PreparedProgram
from paddle_core.runtime.run cimport plan_run
from paddle_core.runtime.structs cimport RunOptions, RunReport

from paddle_core.core.limits import limits


cdef void describe_exception(RunReport* report, pc_long_error* error) noexcept with gil:
    exception = <object>report.exception
    Py_XDECREF(report.exception)
    cdef bytes text = f"{type(exception).__name__}: {exception}".encode("utf-8", "replace")
    snprintf(error.message, sizeof(error.message), "%.1000s%s", report.message, <char*>text)


cdef int run(pc_prepared* bridge, pc_scope* scope, const pc_value* feeds, pc_value* results, int64_t timeout_ns,
             pc_long_error* error) noexcept nogil:
    cdef RunOptions options = (<CProgram>bridge.owner).options
    cdef RunReport report
    options.timeout_ns = timeout_ns
    if plan_run(&(<CProgram>bridge.owner).prepared.plan, scope, feeds, results, &options, &report) == 0:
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

    def __cinit__(self, PreparedProgram prepared not None):
        self.prepared = prepared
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
