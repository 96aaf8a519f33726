/* The fields of variables and scopes. Not part of the ABI. */
#ifndef PADDLE_CORE_SCOPE_LAYOUT_H
#define PADDLE_CORE_SCOPE_LAYOUT_H

#include "paddle_core/core/hashmap.h"
#include "paddle_core/core/internal.h"
#include "paddle_core/handles.h"

struct pc_var {
    int64_t refs;   /* atomic */
    void* handle;   /* its Python Variable, if one lives */
    int64_t edits;  /* guarded by var_lock: how often anything but a run has changed it */
    pc_value value; /* guarded by var_lock */
};

/* One lock guards a whole tree, so a lookup through any number of ancestors takes it once. */
struct pc_scope {
    pc_map vars;
    struct pc_lock* lock;
    pc_scope* parent;
    pc_scope* root; /* NULL once the scope is deleted */
    pc_scope *first_kid, *last_kid, *previous, *next;
    int64_t refs;    /* atomic: keeps this struct, though not the scope's life */
    int64_t holders; /* of a root: the tree is deleted when the last one lets go */
    int64_t serial;  /* for generated names: only grows */
    void* handle;    /* its Python Scope, if one lives */
};

#endif
