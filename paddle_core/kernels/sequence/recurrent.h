/* One direction of one recurrent layer, over a batch of sequences of any lengths.
 * The products of the inputs with their weights are made beforehand, for all steps at once. */
#ifndef PADDLE_CORE_KERNELS_RECURRENT_H
#define PADDLE_CORE_KERNELS_RECURRENT_H

#include "paddle_core/cpu.h"

/* With the order of each one's gates. */
typedef enum pck_cell {
    PCK_SIMPLE_CELL,
    PCK_LSTM_CELL,          /* input, forget, candidate, output */
    PCK_GRU_CELL,           /* reset, update, candidate; the reset gate scales the candidate's product */
    PCK_SEQUENCE_LSTM_CELL, /* candidate, input, forget, output */
    PCK_SEQUENCE_GRU_CELL   /* update, reset, candidate; the reset gate scales the state before that product */
} pck_cell;

/* The first four are the choices of `lstm` and `gru`, whose sigmoid takes anything above the cap as the cap. */
#define PCK_SIGMOID_CAP 13
typedef enum pck_cell_activation {
    PCK_CELL_IDENTITY,
    PCK_CELL_CAPPED_SIGMOID,
    PCK_CELL_TANH,
    PCK_CELL_RELU,
    PCK_CELL_SIGMOID
} pck_cell_activation;

typedef struct pck_sequence {
    int64_t first_row;
    int64_t length;
    int64_t number; /* its row in the initial and final states */
} pck_sequence;

/* A right-hand factor: from pck_pack_rows for float32, else as it is stored. */
typedef struct pck_factor {
    const void* data;
    int64_t rows, columns, row_stride, column_stride;
} pck_factor;

typedef struct pck_recurrence {
    int dtype; /* PC_FP32 or PC_FP64 */
    int cell;  /* a pck_cell */
    int gate_activation, candidate_activation, cell_activation;
    int update_keeps; /* a GRU's update gate weighs the old state, not the candidate */
    int reverse;
    int64_t hidden;
    int64_t batch;
    const pck_sequence* sequences; /* longest first */
    int64_t row_step;              /* from one step of a sequence to the next */
    const void* inputs;            /* a row of all gates for each step */
    pck_factor weights;
    pck_factor candidate_weights; /* of PCK_SEQUENCE_GRU_CELL, whose `weights` have two gates */
    /* Each of these may be NULL, for zeros or for a result that is not wanted. */
    const void *input_bias, *state_bias;
    const void* peepholes; /* for the input, forget and output gates */
    const void *initial_hidden, *initial_cell;
    void *final_hidden, *final_cell;
    void* cells; /* rows of `hidden` */
    void* outputs;
    int64_t output_stride;
    void* scratch; /* PCK_RECURRENCE_SCRATCH_ROWS * (batch + 1) * hidden elements */
} pck_recurrence;

enum { PCK_RECURRENCE_SCRATCH_ROWS = 8 };

static inline int pck_activation_count(int cell) {
    return cell == PCK_SIMPLE_CELL ? 1 : cell == PCK_LSTM_CELL || cell == PCK_SEQUENCE_LSTM_CELL ? 4 : 3;
}

void pck_sort_longest_first(pck_sequence* sequences, int64_t count);

/* result[rows, factor->columns] = left[rows, factor->rows] factor */
void pck_apply_factor(const pc_cpu* cpu, int dtype, void* result, const void* left, int64_t rows,
                      const pck_factor* factor);

/* Runs `count` recurrences that share no output, side by side if that pays. */
void pck_recur(const pc_cpu* cpu, const pck_recurrence* recurrences, int count);

/* One step of one sequence, as the cell functions get it. */
typedef struct pck_step {
    const void* inputs;
    const void* bias; /* of each gate; for PCK_GRU_CELL, then that of the candidate's product */
    void* products;
    void* hidden;
    void* cell; /* an LSTM's; PCK_SEQUENCE_GRU_CELL keeps its reset state here */
    const void* candidate_products; /* of PCK_SEQUENCE_GRU_CELL: NULL in the first half of its step */
    void* output;
} pck_step;

#endif
