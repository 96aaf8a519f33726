/* The C API, for extensions written in C or C++. Add paddle_core.get_include() to the include path; link nothing.
 *
 * Call pc_import() with the GIL before any other function, once in each source file that uses them.
 * paddle_core/core/api.pxd is the manual: it gives each function's ownership and thread rules. */
#ifndef PADDLE_CORE_API_H
#define PADDLE_CORE_API_H

#include "api_table.h"

#define PC_DECLARE(result, name, parameters) static result(*name) parameters;
PC_API_FUNCTIONS(PC_DECLARE)
#undef PC_DECLARE

/* Returns 0, or -1 with an exception set: an ImportError if the installed paddle_core does not fit these headers. */
static inline int pc_import(void) {
    PyObject* module = PyImport_ImportModule("paddle_core.core.api");
    PyObject* capsule = module == NULL ? NULL : PyObject_GetAttrString(module, "_C_API");
    const pc_api* api = capsule == NULL ? NULL : (const pc_api*)PyCapsule_GetPointer(capsule, PC_API_CAPSULE);
    Py_XDECREF(capsule);
    Py_XDECREF(module);
    if (api == NULL) return -1;
    if (api->abi_version != PC_ABI_VERSION) {
        PyErr_Format(PyExc_ImportError,
                     "this extension was built for paddle_core ABI version %d, which is incompatible with the "
                     "installed version %d; rebuild the extension", PC_ABI_VERSION, (int)api->abi_version);
        return -1;
    }
    if (api->size < sizeof(pc_api)) {
        PyErr_SetString(PyExc_ImportError, "this extension was built for a newer paddle_core, whose ABI is "
                                           "incompatible with the installed one; upgrade it or rebuild the extension");
        return -1;
    }
#define PC_BIND(result, name, parameters) name = api->name;
    PC_API_FUNCTIONS(PC_BIND)
#undef PC_BIND
    return 0;
}

#endif
