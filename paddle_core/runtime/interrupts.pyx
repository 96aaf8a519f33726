"""Deadlines and Ctrl-C."""
from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF, Py_XDECREF
from libc.stdint cimport int64_t

from paddle_core.core.op cimport pc_cpu, pc_task_fn
from paddle_core.core.structs cimport PC_DEADLINE, PC_FAILED, PC_PYTHON_ERROR, pc_fail
from paddle_core.kernels.cpu cimport cpu_current
from paddle_core.platform.system cimport pc_coarse_now_ns, pc_now_ns
from paddle_core.runtime.structs cimport Run

import threading

from paddle_core.platform import register_at_fork


cdef extern from "Python.h" nogil:
    """
    static _Thread_local void* pc_watched_run;
    """
    void* watched_run "pc_watched_run"
    unsigned long PyThread_get_thread_ident() noexcept

cdef enum:
    SIGNAL_INTERVAL_NS = 50_000_000  # taking the GIL can cost another thread's whole time slice

cdef unsigned long main_thread = threading.main_thread().ident
cdef pc_cpu plain_cpu
cpu_current(&plain_cpu)


def _adopt_main_thread():
    global main_thread
    main_thread = PyThread_get_thread_ident()


cdef int keep_exception(Run* run, object exception) noexcept:
    Py_XDECREF(run.report.exception)
    Py_INCREF(exception)
    run.report.exception = <PyObject*>exception
    return pc_fail(&run.error, PC_PYTHON_ERROR, "Python code raised an exception")


cdef int check_signals(Run* run) noexcept with gil:
    try:
        return PyErr_CheckSignals()
    except BaseException as exception:
        run.signalled = True
        return keep_exception(run, exception)


cdef int poll_run(Run* run) noexcept nogil:
    if run.deadline_ns != 0 and pc_now_ns() > run.deadline_ns:
        return pc_fail(&run.error, PC_DEADLINE, "the run passed its deadline of %g s", run.options.timeout_ns / 1e9)
    if not run.handles_signals:
        return 0
    cdef int64_t now = pc_coarse_now_ns()
    if run.signals_checked_ns == 0:  # Python has only just looked
        run.signals_checked_ns = now
    if now - run.signals_checked_ns < SIGNAL_INTERVAL_NS:
        return 0
    run.signals_checked_ns = now
    return PC_FAILED if check_signals(run) else 0


cdef void parallel_for(const pc_cpu* cpu, int64_t count, pc_task_fn task, void* argument) noexcept nogil:
    # Without a task, a kernel is asking whether to abandon its work: see pck_run_tasks.
    if task != NULL:
        plain_cpu.parallel_for(cpu, count, task, argument)
        return
    cdef Run* run = <Run*>watched_run  # NULL on the pool's workers
    if run != NULL and (run.abandoned or poll_run(run)):
        run.abandoned = (<int*>argument)[0] = True


cdef Run* start_watching(Run* run) noexcept nogil:
    global watched_run
    cdef Run* outer = <Run*>watched_run
    watched_run = run
    run.deadline_ns = pc_now_ns() + run.options.timeout_ns if run.options.timeout_ns != 0 else 0
    run.handles_signals = PyThread_get_thread_ident() == main_thread
    run.signals_checked_ns = 0
    run.signalled = run.abandoned = False
    cpu_current(&run.cpu)
    run.cpu.parallel_for = parallel_for
    return outer


cdef void stop_watching(Run* outer) noexcept nogil:
    global watched_run
    watched_run = outer


register_at_fork(after_in_child=_adopt_main_thread)
