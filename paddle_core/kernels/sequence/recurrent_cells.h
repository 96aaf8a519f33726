/* The arithmetic of each cell, written once for vectors of float32 and for single float64s.
 *
 * The including file defines the types `real` and `chunk`, CHUNK_SIZE, and the functions
 * load_chunk, store_chunk and activate. It gets run_cell. */
#include "recurrent.h"

#define FOR_EACH_CHUNK(size) for (int64_t at = 0; at < (size); at += CHUNK_SIZE)
#define LANES (int)(size - at < CHUNK_SIZE ? size - at : CHUNK_SIZE)
#define LOAD(row, part) load_chunk((const real*)(row) + (part) * size + at, LANES)
#define STORE(row, value) store_chunk((real*)(row) + at, value, LANES)
#define FROM_INPUT(gate) (LOAD(step.inputs, gate) + LOAD(step.bias, gate))
#define GATE(gate) (FROM_INPUT(gate) + LOAD(step.products, gate))

static void simple_cell(const pck_recurrence* layer, const pck_step step) {
    const int64_t size = layer->hidden;
    FOR_EACH_CHUNK(size) {
        chunk hidden = activate(layer->candidate_activation, GATE(0));
        STORE(step.hidden, hidden);
        STORE(step.output, hidden);
    }
}

static void lstm_cell(const pck_recurrence* layer, const pck_step step) {
    const int64_t size = layer->hidden;
    const int input_at = layer->cell == PCK_SEQUENCE_LSTM_CELL, candidate_at = input_at ? 0 : 2;
    /* Two passes, since one would be a chain too long for the processor to overlap with the next. */
    FOR_EACH_CHUNK(size) {
        chunk input = GATE(input_at), forget = GATE(input_at + 1), cell = LOAD(step.cell, 0);
        if (layer->peepholes) {
            input += cell * LOAD(layer->peepholes, 0);
            forget += cell * LOAD(layer->peepholes, 1);
        }
        chunk admitted = activate(layer->gate_activation, input);
        chunk added = admitted * activate(layer->candidate_activation, GATE(candidate_at));
        STORE(step.cell, added + cell * activate(layer->gate_activation, forget));
    }
    FOR_EACH_CHUNK(size) {
        chunk output = GATE(3), cell = LOAD(step.cell, 0);
        if (layer->peepholes) output += cell * LOAD(layer->peepholes, 2);
        chunk hidden = activate(layer->gate_activation, output) * activate(layer->cell_activation, cell);
        STORE(step.hidden, hidden);
        STORE(step.output, hidden);
    }
}

static void reset_state(const pck_recurrence* layer, const pck_step step) {
    const int64_t size = layer->hidden;
    FOR_EACH_CHUNK(size) STORE(step.cell, activate(layer->gate_activation, GATE(1)) * LOAD(step.hidden, 0));
}

static void gru_cell(const pck_recurrence* layer, const pck_step step) {
    const int64_t size = layer->hidden;
    const int resets_product = layer->cell == PCK_GRU_CELL;
    FOR_EACH_CHUNK(size) {
        chunk from_state = resets_product ? activate(layer->gate_activation, GATE(0)) *
                                                (LOAD(step.products, 2) + LOAD(step.bias, 3))
                                          : LOAD(step.candidate_products, 0);
        chunk candidate = activate(layer->candidate_activation, FROM_INPUT(2) + from_state);
        chunk update = activate(layer->gate_activation, GATE(resets_product)), old = LOAD(step.hidden, 0);
        chunk hidden = layer->update_keeps ? candidate + update * (old - candidate) : old + update * (candidate - old);
        STORE(step.hidden, hidden);
        STORE(step.output, hidden);
    }
}

static void run_cell(const pck_recurrence* layer, const pck_step* step) {
    if (layer->cell == PCK_SIMPLE_CELL) {
        simple_cell(layer, *step);
    } else if (pck_activation_count(layer->cell) == 4) {
        lstm_cell(layer, *step);
    } else if (layer->cell == PCK_SEQUENCE_GRU_CELL && !step->candidate_products) {
        reset_state(layer, *step);
    } else {
        gru_cell(layer, *step);
    }
}
