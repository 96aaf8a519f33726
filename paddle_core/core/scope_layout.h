/* The fields of variables and scopes. Not part of the ABI. */
#ifndef PADDLE_CORE_SCOPE_LAYOUT_H
#define PADDLE_CORE_SCOPE_LAYOUT_H

#include "paddle_core/core/hashmap.h"
#include "paddle_core/core/internal.h"
#include "paddle_core/handles.h"

/* A run's place in a queue of runs that update one variable. Guarded by the lock of the variable's tree. */
typedef struct pc_turn {
    struct pc_turn** queue; /* points to the last to have joined; NULL if this is in no queue */
    struct pc_turn* ahead;
    const void* owner;
    uint64_t thread;
    uint64_t forks; /* fork_count() as it joined */
} pc_turn;

struct pc_var {
    int64_t refs;          /* atomic */
    void* handle;          /* its Python Variable, if one lives */
    pc_turn* writers;      /* the runs that update it, or wait to */
    int64_t edits;         /* guarded by var_lock: how often it was changed by other than the run whose turn it was */
    int64_t partial_edits; /* guarded by var_lock: how many of those changed only its LoD, its row ids or an item */
    pc_value value;        /* guarded by var_lock */
};

/* One lock guards a whole tree, so a lookup through any number of ancestors takes it once. */
struct pc_scope {
    pc_map vars;
    struct pc_lock* lock;
    pc_scope* parent;
    pc_scope* root; /* NULL once the scope is deleted */
    pc_scope *first_kid, *last_kid, *previous, *next;
    int64_t refs;      /* atomic: keeps this struct, though not the scope's life */
    int64_t holders;   /* of a root or a transient scope, which is deleted when the last one lets go */
    pc_scope* keeper;  /* the nearest ancestor that has holders; a transient scope is one of them */
    int64_t serial;    /* for generated names: only grows */
    void* handle;      /* its Python Scope, if one lives */
    pc_turn* adders;   /* of a root: the runs that update a variable which does not exist yet */
    int64_t additions; /* of a root: how many transactions have added variables to the tree */
};

#endif
