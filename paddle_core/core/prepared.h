/* How the C API reaches a prepared program, which belongs to a later layer. Not part of the ABI. */
#ifndef PADDLE_CORE_PREPARED_H
#define PADDLE_CORE_PREPARED_H

#include "paddle_core/api_types.h"

#define PC_PREPARED_CAPSULE "paddle_core.prepared"

/* As pc_error, with room for a failed op's inputs. */
typedef struct pc_long_error {
    int32_t status;
    char message[2048];
} pc_long_error;

struct pc_prepared {
    size_t feed_count, result_count;
    int (*run)(pc_prepared* prepared, pc_scope* scope, const pc_value* feeds, pc_value* results, int64_t timeout_ns,
               pc_long_error* error);
    void* owner;
};

#endif
