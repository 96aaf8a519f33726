/* The types of the C API. paddle_core/core/api.pxd is the manual of its functions. */
#ifndef PADDLE_CORE_API_TYPES_H
#define PADDLE_CORE_API_TYPES_H

#include <Python.h>

#include "handles.h"
#include "op.h"

/* Changes when anything public changes or goes. Functions and enum values are otherwise only
 * appended, and so are the fields of pc_op, pc_op_services and pc_cpu, which no consumer allocates. */
#define PC_ABI_VERSION 1
typedef int PC_ABI;

enum { PC_GENERATED_NAME_SIZE = 48 };

typedef struct pc_program pc_program;   /* a ProgramDesc. Its blocks are named by index */
typedef struct pc_prepared pc_prepared; /* a program planned for given feeds and fetches */

/* How a core.Scope, a core.Variable and a desc begin. */
typedef struct pc_scope_object {
    PyObject_HEAD
    pc_scope* ptr;
} pc_scope_object;

typedef struct pc_var_object {
    PyObject_HEAD
    pc_var* ptr;
} pc_var_object;

typedef struct pc_desc_object {
    PyObject_HEAD
} pc_desc_object;

/* A variable's declaration or an op. Copy it freely: it survives edits to its program, and once
 * the variable or op is removed, every use of it fails. It does not keep the program alive.
 * Only `program` is public. */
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

/* With the numbers of Paddle's AttrType. */
typedef enum pc_attr_type {
    PC_ATTR_INT = 0,
    PC_ATTR_FLOAT = 1,
    PC_ATTR_STRING = 2,
    PC_ATTR_INTS = 3,
    PC_ATTR_FLOATS = 4,
    PC_ATTR_STRINGS = 5,
    PC_ATTR_BOOL = 6,
    PC_ATTR_BOOLS = 7,
    PC_ATTR_BLOCK = 8,
    PC_ATTR_LONG = 9,
    PC_ATTR_BLOCKS = 10,
    PC_ATTR_LONGS = 11,
    PC_ATTR_FLOAT64S = 12,
    PC_ATTR_VAR = 13,
    PC_ATTR_VARS = 14,
    PC_ATTR_FLOAT64 = 15,
    PC_ATTR_SCALAR = 16,
    PC_ATTR_SCALARS = 17
} pc_attr_type;

/* Not NUL-terminated. */
typedef struct pc_text {
    const char* data;
    size_t length;
} pc_text;

/* One input slot, output slot or attribute of an op. */
typedef struct pc_field {
    pc_text name;
    int32_t role;  /* a pc_field_role */
    int32_t type;  /* a pc_attr_type; PC_ATTR_VARS for a slot */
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
