/* Winograd's F(4x4, 3x3) in integers, at the points 0, 1, -1, 2, -2 and infinity. With its fractions cleared, both
 * transformed factors fit int16, and the result is 576 times the convolution's, modulo 2^32. That gives the sum itself
 * modulo 2^26, and so exactly, as long as the weights keep it below 2^25. */
#include "layer_parts.h"

enum {
    TILE = PCK_INT8_TILE,
    SPAN = PCK_INT8_SPAN,
    POINTS = PCK_INT8_POINTS,
    DEPTH = PCK_BLOCK_DEPTH,
    CHUNK = PCK_CHUNK_CHANNELS,
    ROW_BYTES = DEPTH * sizeof(int16_t), /* of a block */
    EXACT_BELOW = 1 << 25,
    MOST_FILTERS = 512 * 512, /* since each takes eight times its bytes */
    MOST_TILES = 24           /* in a task: a multiple of every row's tile */
};

static int64_t tiles_across(const pck_int8_layer* layer) { return pck_ceil_div(layer->x.output, TILE); }
static int64_t tiles_down(const pck_int8_layer* layer) { return pck_ceil_div(layer->y.output, TILE); }
static int64_t tiles_of(const pck_int8_layer* layer) { return layer->batch * tiles_down(layer) * tiles_across(layer); }
static int64_t blocks_of(const pck_int8_layer* layer) { return pck_ceil_div(layer->inputs, DEPTH); }

static int64_t panels_of(const pck_int8_layer* layer) {
    return pck_ceil_div(layer->outputs, layer->kernel->base.panel_columns);
}

/* A panel has the blocks of each point in turn. */
static int64_t point_bytes_of(const pck_int8_layer* layer) {
    return blocks_of(layer) * ROW_BYTES * layer->kernel->base.panel_columns;
}

static int is_plain(const pck_window_axis* axis) {
    return axis->kernel == 3 && axis->stride == 1 && axis->dilation == 1;
}

int pck_int8_winograd_pays(const pck_int8_layer* layer) {
    if (layer->groups > 1 || !is_plain(&layer->y) || !is_plain(&layer->x)) return 0;
    if (layer->inputs * layer->outputs > MOST_FILTERS) return 0;
    /* In cycles. A transformed filter takes about 14 to arrive from memory. */
    const double tiles = (double)tiles_of(layer), inputs = (double)layer->inputs, outputs = (double)layer->outputs;
    const double filter = tiles * POINTS / layer->kernel->short_rate;
    const double products = (filter > 14 ? filter : 14) * (double)(blocks_of(layer) * DEPTH) * outputs;
    const double transforms = tiles * (50 * inputs + 90 * outputs) / pck_int8_lanes(layer);
    const double direct = 9 * (double)pck_int8_pixels(layer) * inputs * outputs / layer->kernel->byte_rate;
    return products + transforms < 0.9 * direct;
}

static int64_t packed_bytes(const pck_int8_layer* layer) { return panels_of(layer) * POINTS * point_bytes_of(layer); }

/* 24 times the usual transform, but for half of that at infinity, which the output's transform makes up for. */
static void transform_filter(int* points, int step, int first, int middle, int last) {
    points[0] = 6 * first;
    points[step] = -4 * (first + middle + last);
    points[2 * step] = -4 * (first - middle + last);
    points[3 * step] = first + 2 * middle + 4 * last;
    points[4 * step] = first - 2 * middle + 4 * last;
    points[5 * step] = 12 * last;
}

static void pack_panel(void* argument, int64_t panel, int worker) {
    (void)worker;
    const pck_int8_packing_job* job = argument;
    const pck_int8_layer* layer = job->layer;
    const int64_t width = layer->kernel->base.panel_columns, point_bytes = point_bytes_of(layer);
    const int64_t columns = pck_min(width, layer->outputs - panel * width);
    char* packed = memset(job->packed + panel * POINTS * point_bytes, 0, (size_t)(POINTS * point_bytes));
    int64_t magnitudes[PCK_MOST_PANEL_COLUMNS] = {0};
    for (int64_t input = 0; input < layer->inputs; input += 2) { /* a step */
        int16_t words[POINTS][PCK_MOST_PANEL_COLUMNS][2] = {{{0}}};
        for (int64_t i = 0; i < columns * 2; i++) {
            const int64_t column = i / 2, channel = input + i % 2;
            if (channel == layer->inputs) continue;
            const int64_t first = (panel * width + column) * layer->output_stride + channel * layer->input_stride;
            int taps[9], half[SPAN * 3], points[POINTS];
            for (int tap = 0; tap < 9; tap++) {
                taps[tap] = pck_int8_weight(job, first + tap);
                magnitudes[column] += taps[tap] < 0 ? -taps[tap] : taps[tap];
            }
            for (int x = 0; x < 3; x++) transform_filter(half + x, 3, taps[x], taps[3 + x], taps[6 + x]);
            for (int y = 0; y < SPAN; y++) {
                transform_filter(points + y * SPAN, 1, half[3 * y], half[3 * y + 1], half[3 * y + 2]);
            }
            for (int point = 0; point < POINTS; point++) words[point][column][i % 2] = (int16_t)points[point];
        }
        for (int point = 0; point < POINTS; point++) {
            memcpy(packed + point * point_bytes + input * width * 2, words[point], (size_t)width * 4);
        }
    }
    for (int64_t column = 0; column < columns; column++) {
        if (magnitudes[column] * 128 >= EXACT_BELOW) pc_relaxed_store(&job->findings->inexact_from_128, 1);
        if (magnitudes[column] * 255 >= EXACT_BELOW) pc_relaxed_store(&job->findings->inexact_from_255, 1);
    }
}

static void pack(const pc_cpu* cpu, pck_int8_packing_job* job) {
    pck_run_tasks(cpu, pck_int8_packing_threads(cpu, job->layer), panels_of(job->layer), pack_panel, job);
}

typedef struct plan {
    const pck_int8_job* job;
    int threads;
    int64_t tiles, tiles_per_task, row_blocks, column_blocks;
    int64_t left_point_bytes, product_point_bytes; /* a line more than they need, to spread them over the cache */
    int64_t products_at, sums_at, bytes_per_worker;
} plan;

static plan plan_for(const pc_cpu* cpu, const pck_int8_layer* layer) {
    const pck_kernel* kernel = &layer->kernel->base;
    plan p = {.tiles = tiles_of(layer)};
    p.threads = pck_int8_threads(cpu, layer, (double)p.tiles * POINTS * (double)(layer->inputs * layer->outputs));
    p.tiles_per_task = pck_round_up(pck_ceil_div(p.tiles, pck_ceil_div(p.tiles, MOST_TILES)), kernel->tile_rows);
    p.row_blocks = pck_ceil_div(p.tiles, p.tiles_per_task);
    p.column_blocks = p.row_blocks < 2 * p.threads ? pck_min(p.threads, panels_of(layer)) : 1;
    p.left_point_bytes = pck_aligned_bytes(p.tiles_per_task * blocks_of(layer) * ROW_BYTES) | PCK_INT8_ALIGNMENT;
    p.product_point_bytes = pck_aligned_bytes(p.tiles_per_task * kernel->panel_columns * 4) | PCK_INT8_ALIGNMENT;
    p.products_at = POINTS * p.left_point_bytes;
    p.sums_at = p.products_at + POINTS * p.product_point_bytes;
    p.bytes_per_worker = p.sums_at + p.tiles_per_task * TILE * TILE * CHUNK * (int64_t)sizeof(int32_t);
    return p;
}

typedef struct corner {
    int64_t image, y, x;
} corner;

static corner corner_of(const pck_int8_layer* layer, int64_t tile) {
    const int64_t row = tile / tiles_across(layer);
    return (corner){row / tiles_down(layer), row % tiles_down(layer) * TILE, tile % tiles_across(layer) * TILE};
}

static void transform_inputs(const plan* p, char* left, const corner* corners, int64_t count) {
    const pck_int8_layer* layer = p->job->layer;
    const int64_t rows = layer->kernel->base.tile_rows, image_bytes = layer->y.input * layer->x.input * layer->inputs;
    for (int64_t i = 0; i < count; i++) {
        PCK_PICK(p->job->cpu, pck_int8_winograd_input)(
            layer, left + (i / rows * rows * blocks_of(layer) + i % rows) * ROW_BYTES, p->left_point_bytes,
            (const uint8_t*)layer->input.data + corners[i].image * image_bytes, corners[i].y - layer->y.padding,
            corners[i].x - layer->x.padding);
    }
}

/* The sums of a task lie in TILE lines, each of which has a row of every tile. */
static void sum_panel(const plan* p, char* scratch, uint32_t* sums, int64_t panel, int64_t count) {
    static const uint32_t zeros[PCK_MOST_PANEL_COLUMNS];
    const pck_int8_layer* layer = p->job->layer;
    const int64_t width = layer->kernel->base.panel_columns, point_bytes = point_bytes_of(layer);
    pck_panel_product product = {.form = PCK_SHORTS_BY_SHORTS, .rows = count, .blocks = blocks_of(layer),
                                 .right_block_bytes = ROW_BYTES * width, .start = zeros, .sums_stride = width};
    for (int point = 0; point < POINTS; point++) {
        product.left = scratch + point * p->left_point_bytes;
        product.right = p->job->packed + (panel * POINTS + point) * point_bytes;
        product.sums = scratch + p->products_at + point * p->product_point_bytes;
        layer->kernel->multiply_panel(&product);
    }
    for (int64_t i = 0; i < count; i++) {
        PCK_PICK(p->job->cpu, pck_int8_winograd_output)(sums + i * TILE * CHUNK, count * TILE * CHUNK,
                                                        (const uint32_t*)(scratch + p->products_at) + i * width,
                                                        p->product_point_bytes / 4, width);
    }
}

static void finish_tiles(const plan* p, const uint32_t* sums, const corner* corners, int64_t count, int64_t channel,
                         int64_t channels) {
    const pck_int8_layer* layer = p->job->layer;
    for (int64_t i = 0, neighbours; i < count; i += neighbours) {
        const corner at = corners[i];
        neighbours = pck_min(count - i, tiles_across(layer) - at.x / TILE);
        for (int64_t line = 0; line < pck_min(TILE, layer->y.output - at.y); line++) {
            pck_int8_finish(p->job, sums + (line * count + i) * TILE * CHUNK, CHUNK,
                            (at.image * layer->y.output + at.y + line) * layer->x.output + at.x, channel,
                            pck_min(neighbours * TILE, layer->x.output - at.x), channels);
        }
    }
}

static void run_tiles(void* argument, int64_t task, int worker) {
    const plan* p = argument;
    const pck_int8_layer* layer = p->job->layer;
    const int64_t first = task / p->column_blocks * p->tiles_per_task, across = task % p->column_blocks;
    const int64_t count = pck_min(p->tiles_per_task, p->tiles - first), width = layer->kernel->base.panel_columns;
    const int64_t begin = panels_of(layer) * across / p->column_blocks * width;
    const int64_t end = pck_min(panels_of(layer) * (across + 1) / p->column_blocks * width, layer->outputs);
    char* scratch = p->job->scratch + worker * p->bytes_per_worker;
    uint32_t* sums = (uint32_t*)(scratch + p->sums_at);
    corner corners[MOST_TILES];
    for (int64_t i = 0; i < count; i++) corners[i] = corner_of(layer, first + i);
    transform_inputs(p, scratch, corners, count);
    for (int64_t channel = begin; channel < end; channel += CHUNK) {
        const int64_t channels = pck_min(CHUNK, end - channel);
        for (int64_t i = 0; i < channels; i += width) sum_panel(p, scratch, sums + i, (channel + i) / width, count);
        finish_tiles(p, sums, corners, count, channel, channels);
    }
}

static int64_t scratch_bytes(const pc_cpu* cpu, const pck_int8_layer* layer) {
    const plan p = plan_for(cpu, layer);
    return p.threads * p.bytes_per_worker;
}

static void run(const pck_int8_job* job) {
    plan p = plan_for(job->cpu, job->layer);
    p.job = job;
    pck_run_tasks(job->cpu, p.threads, p.row_blocks * p.column_blocks, run_tiles, &p);
}

const pck_int8_steps pck_int8_winograd = {packed_bytes, pack, scratch_bytes, run};
