/* The table of functions in the C API's capsule. Include api.h, not this. New functions go at the end. */
#ifndef PADDLE_CORE_API_TABLE_H
#define PADDLE_CORE_API_TABLE_H

#include "api_types.h"

#define PC_API_CAPSULE "paddle_core.core.api._C_API"

#define PC_API_FUNCTIONS(F) \
    /* Failures */ \
    F(int, pc_last_status, (void)) \
    F(const char*, pc_last_message, (void)) \
    F(void, pc_clear_failure, (void)) \
    /* Scopes */ \
    F(pc_scope*, pc_scope_create, (void)) \
    F(void, pc_scope_destroy, (pc_scope* root)) \
    F(pc_scope*, pc_scope_new_scope, (pc_scope* scope)) \
    F(pc_scope*, pc_scope_parent, (pc_scope* scope)) \
    F(int64_t, pc_scope_kids, (pc_scope* scope, pc_scope** kids, size_t capacity)) \
    F(int, pc_scope_delete_scope, (pc_scope* scope, pc_scope* kid)) \
    F(int, pc_scope_drop_kids, (pc_scope* scope)) \
    F(pc_var*, pc_scope_var, (pc_scope* scope, const char* name, size_t length)) \
    F(pc_var*, pc_scope_new_var, (pc_scope* scope, char* generated)) \
    F(pc_var*, pc_scope_find_var, (pc_scope* scope, const char* name, size_t length)) \
    F(pc_var*, pc_scope_find_var_locally, (pc_scope* scope, const char* name, size_t length)) \
    F(pc_scope*, pc_scope_find_scope, (pc_scope* scope, const char* name, size_t length)) \
    F(pc_scope*, pc_scope_find_scope_of, (pc_scope* scope, pc_var* var)) \
    F(pc_var*, pc_scope_acquire_var, (pc_scope* scope, const char* name, size_t length)) \
    F(int, pc_scope_erase, (pc_scope* scope, const char* name, size_t length)) \
    F(int, pc_scope_rename, (pc_scope* scope, const char* old_name, size_t old_length, const char* name, \
        size_t length)) \
    F(int, pc_scope_rename_generated, (pc_scope* scope, const char* old_name, size_t old_length, char* generated)) \
    F(int64_t, pc_scope_size, (pc_scope* scope)) \
    F(int, pc_scope_visit_names, (pc_scope* scope, pc_name_fn visit, void* argument)) \
    /* Variables */ \
    F(pc_var*, pc_var_create, (void)) \
    F(pc_var*, pc_var_retain, (pc_var* var)) \
    F(void, pc_var_release, (pc_var* var)) \
    F(int, pc_var_type, (pc_var* var)) \
    F(int, pc_var_clear, (pc_var* var)) \
    F(int, pc_var_assign, (pc_var* var, pc_var* source)) \
    F(int, pc_var_get_int, (pc_var* var, int32_t* value)) \
    F(int, pc_var_set_int, (pc_var* var, int32_t value)) \
    F(int, pc_var_get_float, (pc_var* var, float* value)) \
    F(int, pc_var_set_float, (pc_var* var, float value)) \
    F(int64_t, pc_var_get_bytes, (pc_var* var, void* data, size_t capacity)) \
    F(int, pc_var_set_bytes, (pc_var* var, const void* data, size_t size)) \
    F(int, pc_var_begin_read, (pc_var* var, pc_tensor* view)) \
    F(int, pc_var_begin_read_item, (pc_var* var, int64_t index, pc_tensor* view)) \
    F(int64_t, pc_var_item_count, (pc_var* var)) \
    F(int64_t, pc_var_rows, (pc_var* var, int64_t* rows, size_t capacity, int64_t* height)) \
    F(void, pc_end_read, (pc_tensor* view)) \
    F(int, pc_var_begin_write, (pc_var* var, pc_tensor* view)) \
    F(int, pc_var_begin_fill, (pc_var* var, int dtype, int rank, const int64_t* dims, pc_tensor* view)) \
    F(void, pc_end_write, (pc_tensor* view)) \
    F(int, pc_var_set_tensor, (pc_var* var, int dtype, int rank, const int64_t* dims, const void* data)) \
    F(int, pc_var_set_lod, (pc_var* var, int levels, const int64_t* counts, const int64_t* offsets)) \
    /* Programs */ \
    F(int, pc_program_block_count, (pc_program* program)) \
    F(int, pc_block_parent, (pc_program* program, int block, int* parent)) \
    F(int64_t, pc_block_op_count, (pc_program* program, int block)) \
    F(int, pc_block_op, (pc_program* program, int block, int64_t index, pc_op_desc* op)) \
    F(int64_t, pc_block_vars, (pc_program* program, int block, pc_var_desc* variables, size_t capacity)) \
    F(int, pc_block_find_var, (pc_program* program, int block, const char* name, size_t length, pc_var_desc* var)) \
    F(int, pc_block_var, (pc_program* program, int block, const char* name, size_t length, pc_var_desc* var)) \
    F(int, pc_var_desc_name, (const pc_var_desc* var, pc_text* name)) \
    F(int, pc_var_desc_rename, (const pc_var_desc* var, const char* name, size_t length)) \
    F(int, pc_var_desc_type, (const pc_var_desc* var)) \
    F(int, pc_var_desc_set_type, (const pc_var_desc* var, int type)) \
    F(int, pc_var_desc_dtype, (const pc_var_desc* var)) \
    F(int, pc_var_desc_set_dtype, (const pc_var_desc* var, int dtype)) \
    F(int, pc_var_desc_shape, (const pc_var_desc* var, int64_t* dims, size_t capacity)) \
    F(int, pc_var_desc_set_shape, (const pc_var_desc* var, int rank, const int64_t* dims)) \
    F(int, pc_var_desc_lod_level, (const pc_var_desc* var)) \
    F(int, pc_var_desc_set_lod_level, (const pc_var_desc* var, int level)) \
    F(int, pc_var_desc_flag, (const pc_var_desc* var, int flag)) \
    F(int, pc_var_desc_set_flag, (const pc_var_desc* var, int flag, int value)) \
    F(int, pc_op_desc_type, (const pc_op_desc* op, pc_text* type)) \
    F(int64_t, pc_op_desc_field_count, (const pc_op_desc* op)) \
    F(int64_t, pc_op_desc_find_field, (const pc_op_desc* op, int role, const char* name, size_t length)) \
    F(int, pc_op_desc_field, (const pc_op_desc* op, int64_t number, pc_field* field)) \
    F(int, pc_op_desc_item, (const pc_op_desc* op, int64_t number, int64_t index, pc_item* item)) \
    /* Running */ \
    F(int, pc_prepared_run, (pc_prepared* prepared, pc_scope* scope, pc_var** feeds, size_t feed_count, \
        pc_var** results, size_t result_count, double timeout)) \
    /* Python objects */ \
    F(int, pc_raise, (void)) \
    F(pc_scope*, pc_scope_of, (PyObject* scope)) \
    F(pc_var*, pc_var_of, (PyObject* variable)) \
    F(pc_prepared*, pc_prepared_of, (PyObject* prepared)) \
    F(pc_program*, pc_program_of, (PyObject* program)) \
    F(int, pc_var_desc_of, (PyObject* variable, pc_var_desc* var)) \
    F(int, pc_op_desc_of, (PyObject* operator_, pc_op_desc* op)) \
    F(PyObject*, pc_scope_to_object, (pc_scope* scope)) \
    F(PyObject*, pc_var_to_object, (pc_var* var)) \
    F(PyObject*, pc_native_kernel, (pc_op_fn infer, pc_op_fn run, intptr_t variant)) \
    F(int, pc_define_op, (const char* type, pc_op_fn infer, pc_op_fn run, PyObject* options))

typedef struct pc_api {
    uint32_t abi_version;
    uint32_t size; /* of this struct, which grows with the table */
#define PC_MEMBER(result, name, parameters) result(*name) parameters;
    PC_API_FUNCTIONS(PC_MEMBER)
#undef PC_MEMBER
} pc_api;

#endif
