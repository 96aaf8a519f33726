/* The types of the C API. paddle_core/core/api.pxd is the manual of its functions. */
#ifndef PADDLE_CORE_API_TYPES_H
#define PADDLE_CORE_API_TYPES_H

#include <Python.h>

#include "handles.h"
#include "op.h"

/* Changes when anything public changes or goes. Functions, fields and values are otherwise only appended. */
#define PC_ABI_VERSION 1
typedef int PC_ABI;

enum { PC_GENERATED_NAME_SIZE = 48 };

typedef struct pc_program pc_program;   /* a ProgramDesc. Its blocks are named by index */
typedef struct pc_prepared pc_prepared; /* a program planned for given feeds and fetches */

/* How a core.Scope and a core.Variable begin. */
typedef struct pc_scope_object {
    PyObject_HEAD
    pc_scope* ptr;
} pc_scope_object;

typedef struct pc_var_object {
    PyObject_HEAD
    pc_var* ptr;
} pc_var_object;

/* A variable's declaration or an op. Copy it freely: it survives edits to its program, and once
 * the variable or op is removed, every use of it fails. Only `program` is public. */
typedef struct pc_var_desc {
    pc_program* program;
    int32_t row, is_var;
    uint64_t serial;
} pc_var_desc;

typedef struct pc_op_desc {
    pc_program* program;
    int32_t row, is_var;
    uint64_t serial;
} pc_op_desc;

typedef enum pc_var_flag {
    PC_PERSISTABLE = 3,
    PC_NEED_CHECK_FEED = 4,
    PC_IS_PARAMETER = 5,
    PC_STOP_GRADIENT = 6
} pc_var_flag;

typedef enum pc_field_role { PC_INPUT = 1, PC_OUTPUT = 2, PC_ATTRIBUTE = 4 } pc_field_role;

/* Not NUL-terminated. */
typedef struct pc_text {
    const char* data;
    size_t length;
} pc_text;

/* One input slot, output slot or attribute of an op. */
typedef struct pc_field {
    pc_text name;
    int32_t role;  /* a pc_field_role */
    int32_t type;  /* the number of a core.AttrType; VARS for a slot */
    int64_t count; /* of items; 1 for an attribute that is not a list */
} pc_field;

/* One item of a field. */
typedef struct pc_item {
    int64_t i;    /* an integer, a bool or a block's index */
    double f;     /* a float, the real part of a complex number, or `i` converted */
    pc_text text; /* a string or a variable's name; else NULL and 0 */
} pc_item;

typedef int (*pc_name_fn)(void* argument, const char* name, size_t length);

#endif
