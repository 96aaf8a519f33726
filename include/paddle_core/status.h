/* How failures are reported without the GIL: a function returns PC_FAILED and fills a pc_error. */
#ifndef PADDLE_CORE_STATUS_H
#define PADDLE_CORE_STATUS_H

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

#if defined(__GNUC__)
#define PC_PRINTF(text, first) __attribute__((format(printf, text, first), cold))
#else
#define PC_PRINTF(text, first)
#endif

enum { PC_FAILED = -1, PC_ERROR_MESSAGE_SIZE = 508 };

/* Each status is raised in Python as a PaddleCoreError that is also the class named here. */
typedef enum pc_status {
    PC_OK = 0,
    PC_INVALID_ARGUMENT = 1, /* ValueError */
    PC_NOT_FOUND = 2,        /* RuntimeError */
    PC_ALREADY_EXISTS = 3,   /* RuntimeError */
    PC_OUT_OF_RANGE = 4,     /* IndexError */
    PC_UNSUPPORTED = 5,      /* NotImplementedError */
    PC_PRECONDITION = 6,     /* RuntimeError */
    PC_OUT_OF_MEMORY = 7,    /* MemoryError */
    PC_WRONG_TYPE = 8,       /* TypeError */
    PC_LIMIT = 9,            /* RuntimeError */
    PC_DEADLINE = 10,        /* TimeoutError */
    PC_PYTHON_ERROR = 11     /* Python code raised: a NumPy op, or a signal handler */
} pc_status;

typedef struct pc_error {
    int32_t status;                      /* a pc_status */
    char message[PC_ERROR_MESSAGE_SIZE]; /* NUL-terminated; a longer text is cut */
} pc_error;

static inline int pc_vfail(pc_error* error, pc_status status, const char* format, va_list values) {
    if (error != NULL) {
        error->status = status;
        vsnprintf(error->message, sizeof error->message, format, values);
    }
    return PC_FAILED;
}

/* Fills `error`, which may be NULL, and returns PC_FAILED. */
PC_PRINTF(3, 4)
static inline int pc_fail(pc_error* error, pc_status status, const char* format, ...) {
    va_list values;
    va_start(values, format);
    pc_vfail(error, status, format, values);
    va_end(values);
    return PC_FAILED;
}

#endif
