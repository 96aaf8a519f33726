"""The public C API. It checks its arguments and calls the private modules; api.pxd is the manual."""
from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_IsValid, PyCapsule_New
from libc.string cimport memcpy, memset

from paddle_core.core cimport desc as descs, prepared as programs, scope as scopes, variable as variables_
from paddle_core.core.memory cimport mem_alloc, mem_free
from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.structs cimport (
    PC_EMPTY, PC_FAILED, PC_INVALID_ARGUMENT, PC_OUT_OF_MEMORY, PC_OUT_OF_RANGE, PC_PRECONDITION, pc_error, pc_fail,
    pc_value,
)
from paddle_core.core.value cimport value_clear, value_init

from paddle_core.core.errors import PreconditionError, WrongTypeError, from_status
from paddle_core.core.user_ops import define_op


cdef extern from "paddle_core/api_table.h" nogil:
    """
    /* Whichever of the two was filled last has the status. */
    static _Thread_local pc_error pc_brief_failure;
    static _Thread_local pc_long_error pc_run_failure;

    /* The compiler checks each function's type against the header's. */
    static pc_api pc_table = {PC_ABI_VERSION, sizeof(pc_api)};
    #define PC_FILL(result, name, parameters) pc_table.name = __pyx_f_11paddle_core_4core_3api_##name;
    #define pc_fill_table() _Pragma("GCC diagnostic error \\"-Wincompatible-pointer-types\\"") PC_API_FUNCTIONS(PC_FILL)
    """
    const char* PC_API_CAPSULE
    ctypedef struct pc_api:
        pass
    pc_error failure "pc_brief_failure"
    programs.pc_long_error run_failure "pc_run_failure"
    pc_api pc_table
    void pc_fill_table() noexcept


cdef PC_ABI ABI_version_1_is_incompatible_with_the_installed_one_so_rebuild_this_extension() noexcept nogil:
    return PC_ABI_VERSION


cdef int pc_last_status() noexcept nogil:
    return failure.status or run_failure.status


cdef const char* pc_last_message() noexcept nogil:
    return &failure.message[0] if failure.status else &run_failure.message[0]


cdef void pc_clear_failure() noexcept nogil:
    failure.status = run_failure.status = 0
    run_failure.message[0] = 0


cdef int pc_raise() except -1:
    if pc_last_status() == 0:
        raise PreconditionError("pc_raise() was called, but this thread has recorded no failure")
    raise from_status(pc_last_status(), pc_last_message())


cdef inline int require(const void* pointer, const char* what) noexcept nogil:
    return pc_fail(&failure, PC_INVALID_ARGUMENT, "%s is NULL", what) if pointer == NULL else 0


cdef inline int require_array(const void* items, size_t length, const char* what) noexcept nogil:
    return require(items, what) if length > 0 else 0


cdef int out_of_memory() noexcept nogil:
    return pc_fail(&failure, PC_OUT_OF_MEMORY, "out of memory")


include "api_scopes.pxi"
include "api_variables.pxi"
include "api_descs.pxi"


cdef int run_with(programs.pc_prepared* program, pc_scope* scope, pc_var** feeds, pc_var** results, pc_value* values,
                  double timeout) noexcept nogil:
    cdef pc_value* fetched = values + program.feed_count
    cdef size_t index
    cdef programs.pc_long_error error
    for index in range(program.feed_count):
        if load(feeds[index], &values[index]):
            return PC_FAILED
    for index in range(program.result_count):
        if require(results[index], "a result variable"):
            return PC_FAILED
    cdef int64_t timeout_ns = <int64_t>(min(timeout, 1e9) * 1e9) + (timeout > 0)
    if program.run(program, inner_scope(scope), values, fetched, timeout_ns, &error):
        (&run_failure)[0] = error
        failure.status = 0
        return PC_FAILED
    for index in range(program.result_count):
        if variables_.var_store(inner_var(results[index]), &fetched[index], NULL, &failure):
            return PC_FAILED
    return 0


cdef int pc_prepared_run(pc_prepared* prepared, pc_scope* scope, pc_var** feeds, size_t feed_count, pc_var** results,
                         size_t result_count, double timeout) noexcept nogil:
    cdef programs.pc_prepared* program = <programs.pc_prepared*>prepared
    cdef pc_value few[8]
    cdef size_t index, count = feed_count + result_count
    if require(prepared, "the prepared program") or check_scope(scope):
        return PC_FAILED
    if feed_count != program.feed_count or result_count != program.result_count:
        return pc_fail(&failure, PC_INVALID_ARGUMENT, "the program has %zu feeds and %zu results, not %zu and %zu",
                       program.feed_count, program.result_count, feed_count, result_count)
    if require_array(feeds, feed_count, "the list of feeds") or require_array(results, result_count, "the result list"):
        return PC_FAILED
    if not timeout >= 0:
        return pc_fail(&failure, PC_INVALID_ARGUMENT, "a timeout must be 0 or more seconds, not %g", timeout)
    cdef pc_value* values = &few[0] if count <= 8 else <pc_value*>mem_alloc(count, sizeof(pc_value))
    if values == NULL:
        return out_of_memory()
    for index in range(count):
        value_init(&values[index], PC_EMPTY)
    cdef int status = run_with(program, scope, feeds, results, values, timeout)
    for index in range(count):
        value_clear(&values[index], NULL)
    if values != &few[0]:
        mem_free(values)
    return status


cdef object given(object found):
    # From C, an object may be NULL. Only a borrowed argument can be looked at without a crash.
    if <PyObject*>found == NULL:
        raise WrongTypeError("a Python object is NULL")
    return found


cdef int require_or_raise(const void* pointer, const char* what) except -1:
    return pc_raise() if require(pointer, what) else 0


cdef object expect(object found, object cls):
    if not isinstance(found, cls):
        raise WrongTypeError(f"expected a {cls.__name__}, not {type(found).__name__}")
    return found


cdef pc_scope* pc_scope_of(object scope) except NULL:
    return <pc_scope*>scopes.scope_of(expect(given(scope), scopes.Scope))


cdef pc_var* pc_var_of(object variable) except NULL:
    return <pc_var*>variables_.var_of(expect(given(variable), variables_.Variable))


cdef pc_prepared* pc_prepared_of(object prepared) except NULL:
    capsule = getattr(given(prepared), "_capsule", None)
    if not PyCapsule_IsValid(capsule, programs.PC_PREPARED_CAPSULE):
        raise WrongTypeError(f"expected the result of prepare(), not {type(prepared).__name__}")
    return <pc_prepared*>PyCapsule_GetPointer(capsule, programs.PC_PREPARED_CAPSULE)


cdef pc_program* pc_program_of(object program) except NULL:
    desc = expect(getattr(given(program), "desc", program), descs.ProgramDesc)
    return <pc_program*>desc


cdef int pc_var_desc_of(object variable, pc_var_desc* var) except -1:
    require_or_raise(var, "the result")
    desc = expect(getattr(given(variable), "desc", variable), descs.VarDesc)
    memcpy(var, _pc_desc_in(<PyObject*>desc), sizeof(pc_var_desc))
    return 0


cdef int pc_op_desc_of(object operator_, pc_op_desc* op) except -1:
    require_or_raise(op, "the result")
    desc = expect(getattr(given(operator_), "desc", operator_), descs.OpDesc)
    memcpy(op, _pc_desc_in(<PyObject*>desc), sizeof(pc_op_desc))
    return 0


cdef object pc_scope_to_object(pc_scope* scope):
    require_or_raise(scope, "the scope")
    pc_atomic_add(&inner_scope(scope).refs, 1)
    return scopes.scope_adopt(inner_scope(scope))


cdef object pc_var_to_object(pc_var* var):
    if pc_var_retain(var) == NULL:
        pc_raise()
    return variables_.variable_adopt(inner_var(var))


cdef object pc_native_kernel(pc_op_fn infer, pc_op_fn run, intptr_t variant):
    return native_kernel(infer, run, variant)


cdef int pc_define_op(const char* type, pc_op_fn infer, pc_op_fn run, object options) except -1:
    require_or_raise(type, "the op's type")
    keywords = {} if <PyObject*>options == NULL or options is None else expect(options, dict)
    define_op(type.decode(), kernel=native_kernel(infer, run, 0), **keywords)
    return 0


pc_fill_table()
_C_API = PyCapsule_New(&pc_table, PC_API_CAPSULE, NULL)
