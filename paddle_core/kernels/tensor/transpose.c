#include "transpose.h"

#include <string.h>

enum { BLOCK = 32, TASK_BYTES = 1 << 17 };

static inline int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

static inline __attribute__((always_inline)) void transpose_items(char* target, int64_t target_stride,
                                                                  const char* source, int64_t source_stride,
                                                                  int64_t rows, int64_t columns, int64_t size) {
    for (int64_t top = 0; top < rows; top += BLOCK) {
        for (int64_t column = 0; column < columns; column++) {
            for (int64_t row = top; row < smaller(top + BLOCK, rows); row++) {
                memcpy(target + (column * target_stride + row) * size, source + (row * source_stride + column) * size,
                       (size_t)size);
            }
        }
    }
}

void pck_transpose_strided(const pc_cpu* cpu, void* target, int64_t target_stride, const void* source,
                           int64_t source_stride, int64_t rows, int64_t columns, size_t item_size) {
    if (rows == 0 || columns == 0) return;
    switch (item_size) {
    case 1: transpose_items(target, target_stride, source, source_stride, rows, columns, 1); break;
    case 2: transpose_items(target, target_stride, source, source_stride, rows, columns, 2); break;
    case 4: PCK_PICK(cpu, pck_transpose_words)(target, target_stride, source, source_stride, rows, columns); break;
    case 8: transpose_items(target, target_stride, source, source_stride, rows, columns, 8); break;
    default: transpose_items(target, target_stride, source, source_stride, rows, columns, (int64_t)item_size);
    }
}

/* Each task takes one strip, cut across the longer side of one matrix. */
typedef struct {
    const pc_cpu* cpu;
    char* target;
    const char* source;
    int64_t rows, columns, size, strips, strip_length;
} Job;

static void transpose_strip(void* argument, int64_t task, int worker) {
    const Job* job = argument;
    int64_t rows = job->rows, columns = job->columns, start = task % job->strips * job->strip_length;
    int64_t from = task / job->strips * rows * columns, to = from;
    (void)worker;
    if (rows >= columns) {
        from += start * columns;
        to += start;
        rows = smaller(job->strip_length, rows - start);
    } else {
        from += start;
        to += start * rows;
        columns = smaller(job->strip_length, columns - start);
    }
    pck_transpose_strided(job->cpu, job->target + to * job->size, job->rows, job->source + from * job->size,
                          job->columns, rows, columns, (size_t)job->size);
}

void pck_transpose_batched(const pc_cpu* cpu, void* target, const void* source, int64_t batch, int64_t rows,
                           int64_t columns, size_t item_size) {
    if (batch == 0 || rows == 0 || columns == 0 || item_size == 0) return;
    int64_t size = (int64_t)item_size, bytes = batch * rows * columns * size;
    if (rows == 1 || columns == 1) {
        memcpy(target, source, (size_t)bytes);
        return;
    }
    int64_t longer = rows >= columns ? rows : columns;
    int64_t strip_length = (TASK_BYTES / (smaller(rows, columns) * size) / BLOCK + 1) * BLOCK;
    Job job = {cpu, target, source, rows, columns, size, (longer + strip_length - 1) / strip_length, strip_length};
    if (cpu->threads > 1 && bytes >= 2 * TASK_BYTES) {
        cpu->parallel_for(cpu, batch * job.strips, transpose_strip, &job);
    } else {
        for (int64_t task = 0; task < batch * job.strips; task++) transpose_strip(&job, task, 0);
    }
}
