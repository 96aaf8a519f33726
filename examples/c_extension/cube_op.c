/* Adds the op `cube` (Out = factor * X^3) to paddle_core, and runs programs without the GIL. Also compiles as C++. */
#include <paddle_core/api.h>

static int cube_shape(pc_op* op) {
    pc_tensor_describe_like(pc_op_output(op, 0), pc_op_input(op, 0));
    return 0;
}

static int cube(pc_op* op) {
    const pc_tensor* x = pc_op_input(op, 0);
    pc_tensor* out = pc_op_output(op, 0);
    const float* values = (const float*)x->data;
    const float factor = (float)op->attrs[0].f;
    const int64_t count = pc_tensor_numel(x);
    if (pc_op_alloc_over(op, out, x)) return PC_FAILED;
    for (int64_t i = 0; i < count; i++) ((float*)out->data)[i] = factor * values[i] * values[i] * values[i];
    return 0;
}

/* Feeds one number, and reads the first of the result. Its variables live in a child scope of its own. */
static int evaluate(pc_prepared* program, pc_scope* weights, float input, float* output) {
    const int64_t dims[] = {1};
    pc_scope* local = pc_scope_new_scope(weights);
    if (local == NULL) return PC_FAILED;
    pc_var* feed = pc_scope_var(local, "feed", 4);
    pc_var* result = pc_scope_var(local, "result", 6);
    pc_tensor view;
    int status = pc_var_set_tensor(feed, PC_FP32, 1, dims, &input);
    if (status == 0) status = pc_prepared_run(program, local, &feed, 1, &result, 1, 0);
    if (status == 0) status = pc_var_begin_read(result, &view);
    if (status == 0) {
        *output = view.dtype == PC_FP32 && pc_tensor_numel(&view) > 0 ? *(const float*)view.data : NAN;
        pc_end_read(&view);
    }
    pc_scope_delete_scope(weights, local);
    return status;
}

static PyObject* call(PyObject* Py_UNUSED(module), PyObject* arguments) {
    PyObject *prepared, *scope;
    float input, output = 0;
    int status;
    if (!PyArg_ParseTuple(arguments, "OOf", &prepared, &scope, &input)) return NULL;
    pc_prepared* program = pc_prepared_of(prepared);
    pc_scope* weights = program == NULL ? NULL : pc_scope_of(scope);
    if (weights == NULL) return NULL;
    Py_BEGIN_ALLOW_THREADS
    status = evaluate(program, weights, input, &output);
    Py_END_ALLOW_THREADS
    if (status == 0) return PyFloat_FromDouble(output);
    pc_raise();
    return NULL;
}

static int set_up(PyObject* Py_UNUSED(module)) {
    if (pc_import()) return -1;
    PyObject* options = Py_BuildValue("{s:s, s:{s:d}}", "dtypes", "float32", "attrs", "factor", 1.0);
    int status = options == NULL ? -1 : pc_define_op("cube", cube_shape, cube, options);
    Py_XDECREF(options);
    return status;
}

static PyMethodDef functions[] = {
    {"call", call, METH_VARARGS, "call(prepared, scope, number): run a program on one number."},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef_Slot slots[] = {
    {Py_mod_exec, (void*)set_up},
#ifdef Py_GIL_DISABLED
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
    {0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "cube_op", NULL, 0, functions, slots, NULL, NULL, NULL};

PyMODINIT_FUNC PyInit_cube_op(void) { return PyModuleDef_Init(&definition); }
