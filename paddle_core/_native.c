/* The package's one extension. It holds every Cython module, and some bytecode, for _bundle.py to import. */
#include <Python.h>

/* setup.py writes this. It defines BUNDLED_MODULES(F) as F(name, initialiser) for each .pyx file,
 * and the string bundled_bytecode. */
#include "bundled_modules.h"

#define DECLARE(name, initialiser) PyObject* initialiser(void);
BUNDLED_MODULES(DECLARE)

#define ROW(name, initialiser) {name, initialiser},
static const struct {
    const char* name;
    PyObject* (*definition)(void); /* a borrowed PyModuleDef, since Cython's modules initialise in phases */
} bundled[] = {BUNDLED_MODULES(ROW)};

enum { BUNDLED_COUNT = sizeof bundled / sizeof bundled[0] };

static PyObject* names(PyObject* Py_UNUSED(self), PyObject* Py_UNUSED(arguments)) {
    PyObject* list = PyList_New(BUNDLED_COUNT);
    for (int index = 0; list && index < BUNDLED_COUNT; index++) {
        PyObject* name = PyUnicode_FromString(bundled[index].name);
        if (!name || PyList_SetItem(list, index, name) < 0) Py_CLEAR(list);
    }
    return list;
}

static PyObject* create(PyObject* Py_UNUSED(self), PyObject* arguments) {
    const char* name;
    PyObject* spec;
    if (!PyArg_ParseTuple(arguments, "sO", &name, &spec)) return NULL;
    for (int index = 0; index < BUNDLED_COUNT; index++) {
        if (strcmp(bundled[index].name, name) != 0) continue;
        PyObject* definition = bundled[index].definition();
        return definition ? PyModule_FromDefAndSpec((PyModuleDef*)definition, spec) : NULL;
    }
    return PyErr_Format(PyExc_ModuleNotFoundError, "paddle_core was built without a module %s", name);
}

static PyObject* execute(PyObject* Py_UNUSED(self), PyObject* module) {
    PyModuleDef* definition = PyModule_GetDef(module);
    if (!definition) return PyErr_Format(PyExc_TypeError, "%R is not a compiled module", module);
    return PyModule_ExecDef(module, definition) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject* bytecode(PyObject* Py_UNUSED(self), PyObject* Py_UNUSED(arguments)) {
    return PyMemoryView_FromMemory((char*)bundled_bytecode, sizeof bundled_bytecode - 1, PyBUF_READ);
}

static PyMethodDef functions[] = {
    {"names", names, METH_NOARGS, "names()\n--\n\nThe full name of each module in this extension."},
    {"create", create, METH_VARARGS, "create(name, spec, /)\n--\n\nOne of those modules, still empty."},
    {"execute", execute, METH_O, "execute(module, /)\n--\n\nRun the body of a module that create() made."},
    {"bytecode", bytecode, METH_NOARGS, "bytecode()\n--\n\nWhat startup_bytecode() in setup.py gave."},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef_Slot slots[] = {
#ifdef Py_GIL_DISABLED
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
    {0, NULL},
};

static PyModuleDef native = {
    PyModuleDef_HEAD_INIT, .m_name = "paddle_core._native", .m_methods = functions, .m_slots = slots,
};

PyMODINIT_FUNC PyInit__native(void) { return PyModuleDef_Init(&native); }
