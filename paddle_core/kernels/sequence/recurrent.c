#include "recurrent.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "paddle_core/kernels/dispatch.h"
#include "paddle_core/kernels/products/gemm_parts.h"
#include "paddle_core/kernels/reals.h"

typedef double real, chunk;
#define CHUNK_SIZE 1

static double load_chunk(const double* source, int lanes) {
    (void)lanes;
    return *source;
}

static void store_chunk(double* target, double value, int lanes) {
    (void)lanes;
    *target = value;
}

__attribute__((noinline)) static double activate(int activation, double x) {
    if (activation == PCK_CELL_CAPPED_SIGMOID && x > PCK_SIGMOID_CAP) x = PCK_SIGMOID_CAP;
    if (activation == PCK_CELL_SIGMOID || activation == PCK_CELL_CAPPED_SIGMOID) return 1 / (1 + exp(-x));
    if (activation == PCK_CELL_TANH) return tanh(x);
    return activation == PCK_CELL_RELU && x < 0 ? 0 : x;
}

#include "recurrent_cells.h"

PCK_DECLARE(void, pck_run_cell, (const pck_recurrence* layer, const pck_step* step));

enum { PRODUCTS_WORTH_A_THREAD = 1 << 16 };

static int compare_lengths(const void* first, const void* second) {
    const pck_sequence *a = first, *b = second;
    if (a->length != b->length) return a->length > b->length ? -1 : 1;
    return a->number < b->number ? -1 : a->number > b->number;
}

void pck_sort_longest_first(pck_sequence* sequences, int64_t count) {
    if (count > 1) qsort(sequences, (size_t)count, sizeof *sequences, compare_lengths);
}

void pck_apply_factor(const pc_cpu* cpu, int dtype, void* result, const void* left, int64_t rows,
                      const pck_factor* factor) {
    if (dtype == PC_FP32) {
        pck_gemm_packed(cpu, rows, factor->columns, factor->rows, left, factor->rows, factor->data, result,
                        factor->columns, 0);
    } else {
        pck_gemm_f64(cpu, rows, factor->columns, factor->rows, 1, left, factor->rows, 1, factor->data,
                     factor->row_stride, factor->column_stride, result, factor->columns, 0);
    }
}

/* Each step reads all the weights. Where they overflow the cache, every other step goes through them backwards, and
 * so starts on those that the step before left there. */
static void multiply_states(const pc_cpu* cpu, const pck_recurrence* layer, void* products, const void* states,
                            int64_t rows, int64_t time) {
    const pck_factor* weights = &layer->weights;
    int64_t k = weights->rows, n = weights->columns;
    int overflows = k * n * (int64_t)sizeof(float) > cpu->l2_bytes / 2;
    if (layer->dtype == PC_FP32 && cpu->threads == 1 && rows <= PCK_ROW_UNIT && overflows) {
        pck_product product = {rows, n, k, states, k, 1, weights->data, products, n, .streams = 0};
        pck_multiply_in_pieces(cpu, &product, cpu->l2_bytes / 4, (int)(time % 2));
    } else {
        pck_apply_factor(cpu, layer->dtype, products, states, rows, weights);
    }
}

/* The scratch memory of a recurrence. States are in the order of its sequences. */
typedef struct workspace {
    int64_t item, row; /* the bytes of an element, and of `hidden` of them */
    char *bias, *hidden, *cells, *candidates, *products;
} workspace;

static workspace lay_out(const pck_recurrence* layer) {
    int64_t item = (int64_t)pc_dtype_size(layer->dtype), row = layer->hidden * item, all = layer->batch * row;
    char *bias = layer->scratch, *states = bias + 4 * row;
    return (workspace){item, row, bias, states, states + all, states + 2 * all, states + 3 * all};
}

static void sum_biases(const pck_recurrence* layer, const workspace* space) {
    memset(space->bias, 0, (size_t)(4 * space->row));
    for (int64_t k = 0; k < pck_activation_count(layer->cell) * layer->hidden; k++) {
        int64_t apart = layer->cell == PCK_GRU_CELL && k >= 2 * layer->hidden ? layer->hidden : 0;
        if (layer->input_bias) {
            pck_add_real(layer->dtype, space->bias, k, pck_read_real(layer->dtype, layer->input_bias, k));
        }
        if (layer->state_bias) {
            pck_add_real(layer->dtype, space->bias, k + apart, pck_read_real(layer->dtype, layer->state_bias, k));
        }
    }
}

static void load_states(const pck_recurrence* layer, int64_t row, char* states, const char* initial) {
    memset(states, 0, (size_t)(layer->batch * row));
    for (int64_t k = 0; initial && k < layer->batch; k++) {
        memcpy(states + k * row, initial + layer->sequences[k].number * row, (size_t)row);
    }
}

static void store_states(const pck_recurrence* layer, int64_t row, char* final, const char* states) {
    for (int64_t k = 0; final && k < layer->batch; k++) {
        memcpy(final + layer->sequences[k].number * row, states + k * row, (size_t)row);
    }
}

static void run_cells(const pc_cpu* cpu, const pck_recurrence* layer, const workspace* space, int64_t time,
                      int64_t active, int has_candidates) {
    for (int64_t k = 0; k < active; k++) {
        pck_sequence sequence = layer->sequences[k];
        int64_t row = sequence.first_row + (layer->reverse ? sequence.length - 1 - time : time) * layer->row_step;
        pck_step step = {(const char*)layer->inputs + row * pck_activation_count(layer->cell) * space->row,
                         space->bias,
                         space->products + k * layer->weights.columns * space->item,
                         space->hidden + k * space->row,
                         space->cells + k * space->row,
                         has_candidates ? space->candidates + k * space->row : NULL,
                         (char*)layer->outputs + row * layer->output_stride * space->item};
        (layer->dtype == PC_FP32 ? PCK_PICK(cpu, pck_run_cell) : run_cell)(layer, &step);
        if (layer->cells) memcpy((char*)layer->cells + row * space->row, step.cell, (size_t)space->row);
    }
}

static void recur(const pc_cpu* cpu, const pck_recurrence* layer) {
    const workspace space = lay_out(layer);
    sum_biases(layer, &space);
    load_states(layer, space.row, space.hidden, layer->initial_hidden);
    load_states(layer, space.row, space.cells, layer->initial_cell);
    for (int64_t time = 0, active = layer->batch;; time++) {
        while (active > 0 && layer->sequences[active - 1].length <= time) active--;
        if (active == 0) break;
        multiply_states(cpu, layer, space.products, space.hidden, active, time);
        run_cells(cpu, layer, &space, time, active, 0);
        if (layer->cell == PCK_SEQUENCE_GRU_CELL) {
            pck_apply_factor(cpu, layer->dtype, space.candidates, space.cells, active, &layer->candidate_weights);
            run_cells(cpu, layer, &space, time, active, 1);
        }
    }
    store_states(layer, space.row, layer->final_hidden, space.hidden);
    store_states(layer, space.row, layer->final_cell, space.cells);
}

typedef struct side_by_side {
    pc_cpu one_thread;
    const pck_recurrence* recurrences;
} side_by_side;

static void recur_task(void* argument, int64_t task, int worker) {
    (void)worker;
    const side_by_side* job = argument;
    recur(&job->one_thread, &job->recurrences[task]);
}

void pck_recur(const pc_cpu* cpu, const pck_recurrence* recurrences, int count) {
    const pck_recurrence* first = recurrences;
    if (first->batch == 0) return;
    double products = (double)first->sequences[0].length * (double)first->weights.rows * (double)first->weights.columns;
    /* With more threads than directions, a large batch gains more from splitting each product. */
    int is_narrow = cpu->threads <= count || first->batch < 8;
    if (count > 1 && cpu->threads > 1 && is_narrow && products * (double)first->batch >= PRODUCTS_WORTH_A_THREAD) {
        side_by_side job = {*cpu, recurrences};
        job.one_thread.threads = 1;
        cpu->parallel_for(cpu, count, recur_task, &job);
        return;
    }
    for (int k = 0; k < count; k++) recur(cpu, &recurrences[k]);
}
