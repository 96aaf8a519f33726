/* softmax(queries keys^T, after some steps) values, in float32, without ever holding all the scores. */
#ifndef PADDLE_CORE_KERNELS_ATTENTION_H
#define PADDLE_CORE_KERNELS_ATTENTION_H

#include "stack.h"

enum { PCK_MOST_SCORE_STEPS = 6 };

typedef enum pck_score_operation {
    PCK_SCORE_ADD,
    PCK_SCORE_SUBTRACT,
    PCK_SCORE_MULTIPLY,
    PCK_SCORE_DIVIDE,
    PCK_SCORE_REPLACE,
} pck_score_operation;

typedef enum pck_score_region {
    PCK_EVERYWHERE,
    PCK_WHERE_TRUE, /* of `condition` */
    PCK_WHERE_FALSE,
    PCK_FROM_DIAGONAL, /* where key - query >= `diagonal` */
} pck_score_region;

/* A mask, a bias or a factor: within its region, score = operation(score, operand). */
typedef struct pck_score_step {
    int operation, region;
    int64_t diagonal;
    pck_stack operand, condition; /* float32 and bool, as [queries, keys] */
} pck_score_step;

/* Every stack has as many matrices, whose own two axes are plain. */
typedef struct pck_attention {
    pck_stack queries, keys; /* [queries, depth] and [keys, depth] */
    pck_stack values, result; /* [keys, width] and [queries, width] */
    float query_factor, result_factor;
    int step_count;
    pck_score_step steps[PCK_MOST_SCORE_STEPS];
} pck_attention;

/* Linear in the number of keys, and the same for any number of queries above a few. */
int64_t pck_attention_scratch_bytes(const pc_cpu* cpu, const pck_attention* attention);

void pck_attend(const pc_cpu* cpu, const pck_attention* attention, void* scratch);

#endif
