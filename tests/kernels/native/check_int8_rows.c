/* Compares the sums of the int8 rows that -DROWS names with a plain convolution in 64 bits. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "paddle_core/kernels/int8/layer.h"

extern const pck_int8_kernel ROWS;

static uint64_t state = 1;

static int draw(int low, int high) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return low + (int)((state >> 33) % (uint64_t)(high - low + 1));
}

/* Takes the place of the epilogue, to leave the sums as they are. */
void pck_requantize_part_portable(pck_requantization* whole, const pck_part* part) {
    for (int64_t row = 0; row < part->rows; row++) {
        memcpy(whole->values + part->offset + row * whole->stride,
               (const int32_t*)part->source.data + row * part->source_stride, (size_t)part->columns * 4);
    }
}

/* Gives the tasks to the workers in turn, last first. */
static void run_backwards(const pc_cpu* cpu, int64_t count, pc_task_fn task, void* argument) {
    while (count--) task(argument, count, (int)(count % cpu->threads));
}

enum { ANY, SMALL, EITHER_END, LOWEST, HIGHEST, PATTERNS };

static int draw_as(int pattern, int low, int high) {
    if (pattern == SMALL) return (low + high) / 2 + draw(-64, 64) * draw(0, 8) / 8 * (high - low) / 255;
    if (pattern == EITHER_END) return draw(0, 1) ? low : high;
    return pattern == LOWEST ? low : pattern == HIGHEST ? high : draw(low, high);
}

typedef struct levels {
    int dtype, low, high, zero_point, pattern;
} levels;

static int64_t plain_sum(const pck_int8_layer* l, const int* input, const int8_t* weights, int64_t at) {
    const int64_t output = at % l->outputs, pixel = at / l->outputs, inputs = l->inputs / l->groups;
    const int64_t x = pixel % l->x.output, y = pixel / l->x.output % l->y.output;
    const int64_t image = pixel / l->x.output / l->y.output;
    int64_t sum = 0;
    for (int64_t tap = 0; tap < l->y.kernel * l->x.kernel; tap++) {
        const int64_t row = y * l->y.stride + tap / l->x.kernel * l->y.dilation - l->y.padding;
        const int64_t column = x * l->x.stride + tap % l->x.kernel * l->x.dilation - l->x.padding;
        if (row < 0 || row >= l->y.input || column < 0 || column >= l->x.input) continue;
        const int* from = input + ((image * l->y.input + row) * l->x.input + column) * l->inputs;
        from += output / (l->outputs / l->groups) * inputs;
        for (int64_t i = 0; i < inputs; i++) {
            const int8_t weight = weights[output * l->output_stride + i * l->input_stride + tap];
            sum += (from[i] - (int)l->input.grid.zero_point) * weight;
        }
    }
    return sum;
}

static void* allocate(int64_t bytes) { return aligned_alloc(64, (size_t)(bytes + 63) / 64 * 64); }

static int inexact_packings;

static void check_row(pck_int8_layer layer, const int64_t* expected, int64_t count) {
    const pc_cpu cpu = {.threads = draw(1, 3), .parallel_for = run_backwards, .l1_bytes = 32768, .l2_bytes = 262144};
    void* packed = allocate(pck_int8_packed_bytes(&layer));
    pck_int8_pack(&cpu, &layer, packed);
    if (pck_int8_is_exact(&layer, packed)) {
        const int64_t scratch_bytes = pck_int8_scratch_bytes(&cpu, &layer);
        void* scratch = memset(allocate(scratch_bytes), 0xff, (size_t)scratch_bytes);
        pck_requantization result = {.values = malloc((size_t)count * 4), .stride = layer.outputs};
        pck_int8_run(&cpu, &layer, packed, &result, scratch);
        for (int64_t at = 0; at < count; at++) {
            int32_t sum;
            memcpy(&sum, result.values + at, sizeof sum);
            if (layer.input.dtype == PC_FP32) sum = (int32_t)result.values[at];
            if (sum == expected[at]) continue;
            printf("%d columns, bytes %d, method %d, dtype %d, %d to %d channels: sum %d is %d, not %lld\n",
                   layer.kernel->base.panel_columns, layer.kernel->bytes, layer.method, layer.input.dtype,
                   (int)layer.inputs, (int)layer.outputs, (int)at, sum, (long long)expected[at]);
            exit(1);
        }
        free(scratch), free(result.values);
    } else {
        inexact_packings++;
    }
    free(packed);
}

static void check(pck_int8_layer layer, levels kind, int weights_pattern) {
    const pck_int8_kernel rows[] = {ROWS};
    const int64_t taps = layer.y.kernel * layer.x.kernel, terms = layer.inputs / layer.groups * taps;
    const int64_t inputs = layer.batch * layer.y.input * layer.x.input * layer.inputs;
    const int64_t outputs = layer.batch * layer.y.output * layer.x.output * layer.outputs;
    const int is_by_column = taps == 1 && draw(0, 1);
    int* input = malloc((size_t)inputs * sizeof(int));
    void* data = malloc((size_t)inputs * pc_dtype_size(kind.dtype));
    int8_t* weights = malloc((size_t)(terms * layer.outputs));
    int64_t* expected = malloc((size_t)outputs * sizeof(int64_t));
    for (int64_t i = 0; i < inputs; i++) {
        input[i] = draw_as(kind.pattern, kind.low, kind.high);
        if (kind.dtype == PC_FP32) ((float*)data)[i] = (float)input[i];
        else ((uint8_t*)data)[i] = (uint8_t)input[i];
    }
    for (int64_t i = 0; i < terms * layer.outputs; i++) weights[i] = (int8_t)draw_as(weights_pattern, -128, 127);
    layer.input = (pck_operand){data, kind.dtype, {.zero_point = (float)kind.zero_point}};
    layer.weights = weights, layer.weights_dtype = PC_INT8;
    layer.output_stride = is_by_column ? 1 : terms, layer.input_stride = is_by_column ? layer.outputs : taps;
    for (int64_t at = 0; at < outputs; at++) expected[at] = plain_sum(&layer, input, weights, at);
    for (size_t row = 0; row < sizeof rows / sizeof *rows; row++) {
        layer.kernel = &rows[row];
        check_row(layer, expected, outputs);
    }
    free(input), free(data), free(weights), free(expected);
}

static pck_window_axis axis_of(int outputs, int kernel, int stride, int dilation, int padding) {
    const int input = (outputs - 1) * stride + (kernel - 1) * dilation + 1 - padding - draw(0, padding);
    return (pck_window_axis){input < 1 ? 1 : input, outputs, kernel, stride, dilation, padding};
}

static pck_window_axis any_axis(int most_outputs, int most_kernel) {
    return axis_of(draw(1, most_outputs), draw(1, most_kernel), draw(1, 2), draw(1, 2), draw(0, 2));
}

static levels any_levels(int allows_floats) {
    const int pattern = draw(0, 1) ? ANY : draw(0, PATTERNS - 1), is_shifted = draw(0, 2) == 0;
    switch (draw(0, 3 + allows_floats)) {
    case 0: return (levels){PC_INT8, -128, 127, is_shifted ? draw(-128, 127) : 0, pattern};
    case 1: return (levels){PC_UINT8, 0, 255, is_shifted ? draw(0, 255) : 0, pattern};
    case 2: return (levels){PC_INT8, 0, 127, is_shifted ? draw(-128, 127) : 0, pattern};
    case 3: return (levels){PC_UINT8, 0, 127, is_shifted ? draw(0, 127) : 0, pattern};
    default: return (levels){PC_FP32, -16, 16, 0, pattern};
    }
}

static int any_weights(void) { return draw(0, 1) ? SMALL : draw(0, PATTERNS - 1); }

static pck_int8_layer layer_of(int method, int groups, int inputs, int outputs, pck_window_axis y, pck_window_axis x) {
    const int batch = inputs < 100 ? draw(1, 2) : 1;
    return (pck_int8_layer){NULL, batch, groups * inputs, groups * outputs, groups, y, x, .method = method};
}

static pck_int8_layer product_of(int rows, int terms, int columns) {
    return layer_of(PCK_INT8_DIRECT, 1, terms, columns, axis_of(1, 1, 1, 1, 0), axis_of(rows, 1, 1, 1, 0));
}

static pck_int8_layer winograd_of(int inputs, int outputs, int height, int width, int padding) {
    const pck_window_axis y = axis_of(height, 3, 1, 1, padding), x = axis_of(width, 3, 1, 1, padding);
    return layer_of(PCK_INT8_WINOGRAD, 1, inputs, outputs, y, x);
}

static void check_random_shapes(void) {
    const int groups = draw(0, 1) ? 1 : draw(2, 6), inputs = draw(0, 2) ? draw(1, 5) : 16;
    const pck_int8_layer layers[] = {
        product_of(draw(1, 20), draw(1, 70), draw(1, 70)),
        layer_of(PCK_INT8_DIRECT, groups, inputs, draw(1, 9), any_axis(3, 3), any_axis(4, 3)),
        layer_of(PCK_INT8_DEPTHWISE, draw(2, 80), 1, 1, any_axis(4, 3), any_axis(10, 5)),
        winograd_of(draw(1, 20), draw(1, 20), draw(1, 6), draw(1, 9), draw(0, 2)),
    };
    for (int i = 0; i < 4; i++) check(layers[i], any_levels(layers[i].method == PCK_INT8_DIRECT), any_weights());
}

int main(void) {
    for (int round = 0; round < 25; round++) check_random_shapes();
    /* Several slices, tasks and chunks. */
    const levels kinds[] = {{PC_FP32, -16, 16, 0, ANY}, {PC_INT8, 0, 127, 0, ANY}, {PC_INT8, -128, 127, 5, ANY}};
    for (int i = 0; i < 3; i++) {
        check(product_of(1, 2100, 5), kinds[i], SMALL);
        check(product_of(7, 2100, 5), kinds[i], SMALL);
        check(product_of(110, 20, 70), kinds[i], SMALL);
    }
    check(winograd_of(3, 70, 21, 19, 1), any_levels(0), ANY);
    /* The largest sums that each method takes. */
    check(product_of(1, PCK_MOST_INT8_TERMS, 1), (levels){PC_UINT8, 0, 255, 0, HIGHEST}, LOWEST);
    check(product_of(1, PCK_MOST_INT8_TERMS, 1), (levels){PC_INT8, -128, 127, 127, LOWEST}, LOWEST);
    check(product_of(1, PCK_MOST_INT8_TERMS, 1), (levels){PC_INT8, 0, 127, 0, HIGHEST}, LOWEST);
    check(winograd_of(114, 1, 4, 4, 0), (levels){PC_UINT8, 0, 255, 0, HIGHEST}, LOWEST);
    check(winograd_of(227, 1, 4, 4, 0), (levels){PC_INT8, -128, 127, 0, LOWEST}, LOWEST);
    if (inexact_packings) return puts("Winograd's method refused weights with which it is exact"), 1;
    check(winograd_of(115, 1, 4, 4, 0), (levels){PC_UINT8, 0, 255, 0, HIGHEST}, LOWEST);
    check(winograd_of(228, 1, 4, 4, 0), (levels){PC_INT8, -128, 127, 0, LOWEST}, LOWEST);
    return 0;
}
