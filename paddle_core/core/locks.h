/* The link from a C struct to its one Python handle, and the locks of scopes and variables. */
#ifndef PADDLE_CORE_LOCKS_H
#define PADDLE_CORE_LOCKS_H

#include <Python.h>

#include "paddle_core/platform/locks.h"

/* A link does not count as a reference. The GIL guards it, or a lock where there is none. */
#ifdef Py_GIL_DISABLED
#define PC_LINK_TAKE(link) pc_lock_take(pc_lock_for(link))
#define PC_LINK_GIVE(link) pc_lock_give(pc_lock_for(link))
#else
#define PC_LINK_TAKE(link) ((void)0)
#define PC_LINK_GIVE(link) ((void)0)
#endif

static inline int pc_revive(PyObject* handle) {
#if !defined(Py_GIL_DISABLED)
    Py_INCREF(handle);
    return 1;
#elif PY_VERSION_HEX >= 0x030E0000
    return PyUnstable_TryIncRef(handle);
#else
    return 0; /* free-threaded 3.13 cannot do it safely, so its handles are equal but not identical */
#endif
}

/* A new reference to the linked handle. If there is none, to `candidate`, which becomes linked unless it is None. */
static inline PyObject* pc_link_handle(void** link, PyObject* candidate) {
#if defined(Py_GIL_DISABLED) && PY_VERSION_HEX >= 0x030E0000
    if (candidate != Py_None) PyUnstable_EnableTryIncRef(candidate);
#endif
    PC_LINK_TAKE(link);
    PyObject* handle = (PyObject*)*link;
    if (handle == NULL || !pc_revive(handle)) {
        handle = Py_NewRef(candidate);
        *link = candidate == Py_None ? NULL : candidate;
    }
    PC_LINK_GIVE(link);
    return handle;
}

/* Must come first in tp_dealloc. __dealloc__ is too late: Cython revives the object around it. */
static inline void pc_unlink_handle(void** link, PyObject* handle) {
    PC_LINK_TAKE(link);
    if (*link == handle) *link = NULL;
    PC_LINK_GIVE(link);
}

#endif
