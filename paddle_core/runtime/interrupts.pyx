"""Deadlines and Ctrl-C."""
from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF, Py_XDECREF
from libc.stdint cimport int64_t

from paddle_core.core.structs cimport PC_DEADLINE, PC_FAILED, PC_PYTHON_ERROR, pc_fail
from paddle_core.runtime.structs cimport Run

import os
import threading


cdef extern from "Python.h" nogil:
    unsigned long PyThread_get_thread_ident() noexcept

cdef enum:
    SIGNAL_INTERVAL_NS = 50_000_000  # taking the GIL can cost another thread's whole time slice

cdef unsigned long main_thread = threading.main_thread().ident


def _adopt_main_thread():
    global main_thread
    main_thread = PyThread_get_thread_ident()


cdef bint is_main_thread() noexcept nogil:
    return PyThread_get_thread_ident() == main_thread


cdef int keep_exception(Run* run, object exception) noexcept:
    Py_XDECREF(run.report.exception)
    Py_INCREF(exception)
    run.report.exception = <PyObject*>exception
    return pc_fail(&run.error, PC_PYTHON_ERROR, "Python code raised an exception")


cdef int check_signals(Run* run) noexcept with gil:
    try:
        return PyErr_CheckSignals()
    except BaseException as exception:
        run.instruction = NULL  # no op is to blame
        return keep_exception(run, exception)


cdef int poll_run(Run* run) noexcept nogil:
    if run.deadline_ns != 0 and now_ns() > run.deadline_ns:
        return pc_fail(&run.error, PC_DEADLINE, "the run passed its deadline of %g s", run.options.timeout_ns / 1e9)
    if not run.handles_signals:
        return 0
    cdef int64_t now = coarse_now_ns()
    if run.signals_checked_ns == 0:  # Python has only just looked
        run.signals_checked_ns = now
    if now - run.signals_checked_ns < SIGNAL_INTERVAL_NS:
        return 0
    run.signals_checked_ns = now
    return PC_FAILED if check_signals(run) else 0


os.register_at_fork(after_in_child=_adopt_main_thread)
