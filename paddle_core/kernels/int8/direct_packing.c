#include "direct.h"

enum { DEPTH = PCK_BLOCK_DEPTH, COLUMNS = PCK_MOST_PANEL_COLUMNS, GROUP = 8 }; /* panels are whole groups wide */

typedef int8_t block[DEPTH][COLUMNS];

/* Terms from `term` on, of `columns` outputs from `column` on in the bundle. The rest is zeros. */
static void read_block(const pck_int8_packing_job* job, const pck_bundles* bundles, block weights, int64_t bundle,
                       int64_t term, int64_t column, int columns) {
    const pck_int8_layer* layer = job->layer;
    const int64_t group_inputs = layer->inputs / layer->groups, group_outputs = layer->outputs / layer->groups;
    const int64_t stride = layer->output_stride, first = (bundle * bundles->outputs + column) * stride;
    const int is_merged = bundles->count < layer->groups;
    int64_t tap = term / bundles->inputs, input = term % bundles->inputs;
    memset(weights, 0, sizeof(block));
    for (int row = 0; row < pck_min(DEPTH, bundles->terms - term); row++) {
        const int64_t group = is_merged ? input / group_inputs : 0; /* a merged bundle has just one panel */
        const int64_t at = first + (input - group * group_inputs) * layer->input_stride + tap;
        const int64_t begin = group * group_outputs, end = is_merged ? begin + group_outputs : columns;
        if (layer->weights_dtype != PC_INT8) {
            for (int64_t i = begin; i < end; i++) weights[row][i] = pck_int8_weight(job, at + i * stride);
        } else if (stride == 1) {
            memcpy(&weights[row][begin], (const int8_t*)layer->weights + at + begin, (size_t)(end - begin));
        } else {
            const int8_t* source = (const int8_t*)layer->weights + at;
            for (int64_t i = begin; i < end; i++) weights[row][i] = source[i * stride];
        }
        if (++input == bundles->inputs) input = 0, tap++;
    }
}

typedef int8_t bytes __attribute__((vector_size(GROUP)));
typedef int16_t shorts __attribute__((vector_size(2 * GROUP)));
typedef uint16_t halves __attribute__((vector_size(2 * GROUP)));
typedef uint32_t words __attribute__((vector_size(4 * GROUP)));

/* Of the terms that the two halves of a word meet. */
typedef struct half_totals {
    int16_t weights[2][COLUMNS], magnitudes[2][COLUMNS];
} half_totals;

static void write_words(char* target, half_totals* totals, block weights, int columns) {
    for (int column = 0; column < columns; column += GROUP) {
        shorts sums[2] = {{0}}, magnitudes[2] = {{0}};
        for (int step = 0; step < DEPTH / 4; step++) {
            halves pairs[2] = {{0}};
            for (int i = 0; i < 4; i++) {
                bytes narrow;
                memcpy(&narrow, &weights[4 * step + i][column], GROUP);
                const shorts wide = __builtin_convertvector(narrow, shorts), sign = wide >> 15;
                sums[i / 2] += wide;
                magnitudes[i / 2] += (wide ^ sign) - sign;
                pairs[i / 2] |= ((halves)wide & 0xff) << (i % 2 * 8);
            }
            words both = __builtin_convertvector(pairs[1], words) << 16;
            both |= __builtin_convertvector(pairs[0], words);
            memcpy(target + (step * columns + column) * 4, &both, sizeof both);
        }
        for (int half = 0; half < 2; half++) {
            memcpy(&totals->weights[half][column], &sums[half], sizeof(shorts));
            memcpy(&totals->magnitudes[half][column], &magnitudes[half], sizeof(shorts));
        }
    }
}

static void write_biases(int16_t* biases, uint32_t* bias_totals, const half_totals* totals, int columns) {
    int fits = 1;
    for (int column = 0; column < columns; column++) {
        fits &= totals->magnitudes[0][column] <= PCK_MOST_MAGNITUDE;
        fits &= totals->magnitudes[1][column] <= PCK_MOST_MAGNITUDE;
    }
    for (int column = 0; column < columns; column++) {
        const int16_t low = (int16_t)(-127 * totals->weights[0][column] / 2);
        const int16_t high = (int16_t)(-127 * totals->weights[1][column] / 2);
        biases[2 * column] = fits ? low : PCK_NO_BIAS;
        biases[2 * column + 1] = high;
        bias_totals[column] += fits ? (uint32_t)(low + high) : 0;
    }
}

static void pack_panel(void* argument, int64_t panel, int worker) {
    (void)worker;
    const pck_int8_packing_job* job = argument;
    const pck_bundles bundles = pck_bundles_of(job->layer);
    const int columns = job->layer->kernel->base.panel_columns;
    const int64_t column = panel % bundles.panels * columns;
    char* target = job->packed + panel * bundles.panel_bytes;
    uint32_t* header = memset(target, 0, (size_t)bundles.header_bytes);
    target += bundles.header_bytes;
    for (int64_t term = 0; term < bundles.terms; term += DEPTH, target += bundles.block_bytes) {
        block weights;
        half_totals totals;
        read_block(job, &bundles, weights, panel / bundles.panels, term, column,
                   (int)pck_min(columns, bundles.outputs - column));
        write_words(target, &totals, weights, columns);
        for (int i = 0; i < columns; i++) header[i] += (uint32_t)(totals.weights[0][i] + totals.weights[1][i]);
        if (bundles.has_biases) write_biases((int16_t*)(target + DEPTH * columns), header + columns, &totals, columns);
    }
}

int64_t pck_int8_direct_packed_bytes(const pck_int8_layer* layer) {
    const pck_bundles bundles = pck_bundles_of(layer);
    return bundles.count * bundles.panels * bundles.panel_bytes;
}

void pck_int8_direct_pack(const pc_cpu* cpu, pck_int8_packing_job* job) {
    const pck_bundles bundles = pck_bundles_of(job->layer);
    pck_run_tasks(cpu, pck_int8_packing_threads(cpu, job->layer), bundles.count * bundles.panels, pack_panel, job);
}
