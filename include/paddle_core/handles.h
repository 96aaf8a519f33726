/* The objects that the C API hands out. Their fields are private. */
#ifndef PADDLE_CORE_HANDLES_H
#define PADDLE_CORE_HANDLES_H

typedef struct pc_scope pc_scope; /* names for variables, with a parent and children */
typedef struct pc_var pc_var;     /* a box that is empty or holds one value of one type */

#endif
