/* Dense 3x3 convolutions by Winograd's F(4x4, 3x3): 36 small matrix products for a block of tiles,
 * with a quarter of the multiplications. */
#include <math.h>
#include <string.h>

#include "conv_parts.h"

enum {
    SPAN = PCK_WINOGRAD_SPAN,
    POSITIONS = PCK_WINOGRAD_POSITIONS,
    MIN_TILES = 9,              /* with fewer, reading a filter four times the size costs more than is saved */
    CACHED_CHANNEL_PAIRS = 8192, /* a larger filter is read once for many tiles, by all threads together */
    SHARED_BLOCK_TILES = 96
};

static int64_t tiles_along(const pck_window_axis* axis) { return pck_ceil_div(axis->output, PCK_WINOGRAD_TILE); }
static int64_t tiles_of(const pck_conv* conv) { return conv->batch * tiles_along(&conv->y) * tiles_along(&conv->x); }
static int fits(const pck_window_axis* axis) { return axis->kernel == 3 && axis->stride == 1 && axis->dilation == 1; }

int pck_winograd_pays(const pck_conv* conv) {
    if (conv->groups != 1 || !fits(&conv->y) || !fits(&conv->x) || conv->inputs < PCK_SLACK || conv->outputs < 8) {
        return 0;
    }
    int64_t tiles = tiles_of(conv);
    return tiles >= MIN_TILES && pck_conv_pixels(conv) >= 8 * tiles;
}

static int64_t position_floats(const pc_cpu* cpu, const pck_conv* conv) {
    return pck_packed_floats(cpu, conv->inputs, conv->outputs);
}

/* The packed filter ends with a row of zeros, which stands in for the padding, and room for packing. */
static int64_t packed_floats(const pc_cpu* cpu, const pck_conv* conv) {
    return POSITIONS * (position_floats(cpu, conv) + conv->outputs) + conv->inputs;
}

/* Evaluates a polynomial of three coefficients at the six points, with the interpolation's divisors. */
static inline void transform_taps(double* points, int stride, double first, double second, double third) {
    points[0] = first;
    points[stride] = (first + PCK_SQRT_HALF * second + 0.5 * third) * (-2.0 / 3);
    points[2 * stride] = (first - PCK_SQRT_HALF * second + 0.5 * third) * (-2.0 / 3);
    points[3 * stride] = (first + PCK_SQRT_TWO * second + 2 * third) * (1.0 / 6);
    points[4 * stride] = (first - PCK_SQRT_TWO * second + 2 * third) * (1.0 / 6);
    points[5 * stride] = third;
}

static void pack(const pc_cpu* cpu, const pck_conv* conv, float* packed, const float* filter, const float* scales) {
    int64_t k = conv->inputs, n = conv->outputs, stride = position_floats(cpu, conv);
    float *zeros = packed + POSITIONS * stride, *rows = zeros + k;
    memset(zeros, 0, (size_t)k * sizeof(float));
    for (int64_t input = 0; input < k; input++) {
        for (int64_t output = 0; output < n; output++) {
            const float* taps = filter + (output * k + input) * 9;
            double half[SPAN][3], whole[POSITIONS];
            for (int x = 0; x < 3; x++) transform_taps(&half[0][x], 3, taps[x], taps[3 + x], taps[6 + x]);
            for (int y = 0; y < SPAN; y++) transform_taps(whole + y * SPAN, 1, half[y][0], half[y][1], half[y][2]);
            for (int position = 0; position < POSITIONS; position++) {
                rows[position * n + output] = (float)whole[position];
            }
        }
        for (int position = 0; position < POSITIONS; position++) {
            pck_pack_rows(cpu, packed + position * stride, k, n, input, 1, rows + position * n, n, 1, scales);
        }
    }
}

typedef struct place {
    int64_t image, y, x;
} place;

typedef struct block_job {
    pck_conv_job job;
    int threads;
    int shared;          /* the threads work on one block together, rather than each on its own */
    int64_t block_tiles; /* the most in a block */
    int64_t input_row, input_stride, output_row, output_stride; /* from tile to tile, and position to position */
    int64_t first, count; /* the current block */
    place next;           /* the first tile of the next one */
} block_job;

static block_job plan_blocks(const pc_cpu* cpu, const pck_conv* conv) {
    int64_t tiles = tiles_of(conv), pairs = conv->inputs * conv->outputs;
    block_job plan = {.threads = pck_threads_for(cpu, (double)tiles * POSITIONS * (double)pairs)};
    plan.block_tiles = pck_panel_columns(cpu) == 2 * pck_lanes(cpu) ? 12 : conv->outputs > 3 * pck_lanes(cpu) ? 24 : 16;
    plan.shared = pairs > CACHED_CHANNEL_PAIRS || tiles < plan.block_tiles * plan.threads;
    if (plan.shared) plan.block_tiles = pck_ceil_div(tiles, pck_ceil_div(tiles, SHARED_BLOCK_TILES));
    plan.input_row = pck_round_up(conv->inputs, PCK_SLACK);
    plan.output_row = pck_round_up(conv->outputs, pck_lanes(cpu));
    /* An odd number of cache lines keeps the 36 positions in different cache sets. */
    plan.input_stride = (pck_ceil_div(plan.block_tiles * plan.input_row, PCK_SLACK) | 1) * PCK_SLACK;
    plan.output_stride = (pck_ceil_div(plan.block_tiles * plan.output_row, PCK_SLACK) | 1) * PCK_SLACK;
    return plan;
}

static int64_t block_floats(const block_job* plan) { return POSITIONS * (plan->input_stride + plan->output_stride); }

static int64_t scratch_floats(const pc_cpu* cpu, const pck_conv* conv) {
    block_job plan = plan_blocks(cpu, conv);
    return block_floats(&plan) * (plan.shared ? 1 : plan.threads);
}

static float* products_of(const block_job* plan) { return plan->job.scratch + POSITIONS * plan->input_stride; }

static place place_of(const pck_conv* conv, int64_t tile) {
    int64_t row = tile / tiles_along(&conv->x);
    return (place){row / tiles_along(&conv->y), row % tiles_along(&conv->y) * PCK_WINOGRAD_TILE,
                   tile % tiles_along(&conv->x) * PCK_WINOGRAD_TILE};
}

static void transform_input(void* argument, int64_t tile, int worker) {
    (void)worker;
    const block_job* plan = argument;
    const pck_conv_job* job = &plan->job;
    const pck_conv* conv = &job->layer->conv;
    place at = place_of(conv, plan->first + tile);
    PCK_PICK(job->cpu, pck_winograd_input)(conv, job->scratch + tile * plan->input_row, plan->input_stride,
                                           job->input + at.image * conv->y.input * conv->x.input * conv->inputs,
                                           job->layer->packed + POSITIONS * position_floats(job->cpu, conv), at.y,
                                           at.x);
}

/* Spreads over the 36 products the input of the next block: of each tile, the 4 by 4 pixels that are new. */
static void fetch_next_tile(const block_job* plan, int64_t position, pck_upcoming* upcoming) {
    enum { PARTS = POSITIONS / PCK_WINOGRAD_TILE };
    const pck_conv* conv = &plan->job.layer->conv;
    int64_t row_floats = conv->x.input * conv->inputs, floats = conv->batch * conv->y.input * row_floats;
    if (!pck_exceeds_cache(floats)) return;
    place at = plan->next;
    int64_t part_floats = pck_ceil_div(plan->block_tiles * PCK_WINOGRAD_TILE * conv->inputs, PARTS);
    int64_t y = at.image * conv->y.input + at.y + 2 - conv->y.padding + position / PARTS;
    int64_t offset = (at.x + 2 - conv->x.padding) * conv->inputs + position % PARTS * part_floats;
    if (offset >= row_floats) offset += (PCK_WINOGRAD_TILE - 1) * row_floats;
    offset += y * row_floats;
    if (!pck_is_inside(offset, floats - part_floats)) return;
    upcoming->data[0] = plan->job.input + offset;
    upcoming->floats[0] = part_floats;
}

static void multiply_position(void* argument, int64_t position, int worker) {
    (void)worker;
    const block_job* plan = argument;
    const pck_conv_job* job = &plan->job;
    const pck_conv* conv = &job->layer->conv;
    pck_product product = {plan->count, plan->output_row, conv->inputs, job->scratch + position * plan->input_stride,
                           plan->input_row, 1, job->layer->packed + position * position_floats(job->cpu, conv),
                           products_of(plan) + position * plan->output_stride, plan->output_row, {0}, plan->shared};
    pck_upcoming upcoming = {0};
    if (!plan->shared) fetch_next_tile(plan, position, &upcoming);
    pck_multiply_block(job->cpu, &product, upcoming.floats[0] ? &upcoming : NULL);
}

/* Along each axis, every pixel of a tile enters the point 0, the first positive point, or infinity; and every input
 * channel enters every output channel. So nine products show whether any of the tile's input was not finite. */
static int is_finite_tile(const float* products, int64_t stride) {
    const int points[] = {0, 1, SPAN - 1};
    float sum = 0;
    for (int y = 0; y < 3; y++) {
        for (int x = 0; x < 3; x++) sum += products[(points[y] * SPAN + points[x]) * stride];
    }
    return isfinite(sum);
}

static void transform_output(void* argument, int64_t tile, int worker) {
    (void)worker;
    const block_job* plan = argument;
    const pck_conv_job* job = &plan->job;
    const pck_conv* conv = &job->layer->conv;
    place at = place_of(conv, plan->first + tile);
    int64_t offset = ((at.image * conv->y.output + at.y) * conv->x.output + at.x) * conv->outputs;
    pck_epilogue epilogue = pck_epilogue_at(&job->layer->epilogue, offset, 0);
    const float* products = products_of(plan) + tile * plan->output_row;
    PCK_PICK(job->cpu, pck_winograd_output)(conv, &epilogue, job->output + offset, products, plan->output_stride, at.y,
                                            at.x);
    if (!is_finite_tile(products, plan->output_stride)) *job->met_non_finite = 1;
}

static void run_block(void* argument, int64_t block, int worker) {
    block_job plan = *(const block_job*)argument;
    plan.first = block * plan.block_tiles;
    plan.count = pck_min(plan.block_tiles, tiles_of(&plan.job.layer->conv) - plan.first);
    plan.next = place_of(&plan.job.layer->conv, plan.first + plan.count);
    plan.job.scratch += worker * block_floats(&plan);
    void (*loop)(const pc_cpu*, int, int64_t, pc_task_fn, void*) = plan.shared ? pck_run_conv_tasks : pck_run_tasks;
    int threads = plan.shared ? plan.threads : 1;
    loop(plan.job.cpu, threads, plan.count, transform_input, &plan);
    loop(plan.job.cpu, threads, POSITIONS, multiply_position, &plan);
    loop(plan.job.cpu, threads, plan.count, transform_output, &plan);
}

static void run(const pck_conv_job* job) {
    block_job plan = plan_blocks(job->cpu, &job->layer->conv);
    plan.job = *job;
    int64_t blocks = pck_ceil_div(tiles_of(&job->layer->conv), plan.block_tiles);
    pck_run_conv_tasks(job->cpu, plan.shared ? 1 : plan.threads, blocks, run_block, &plan);
}

const pck_conv_algorithm pck_winograd_algorithm = {packed_floats, pack, scratch_floats, run};
