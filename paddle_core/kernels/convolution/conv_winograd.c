/* Convolutions by Winograd's F(4x4, 3x3), which needs a quarter of the multiplications for a dense 3x3 filter: when it
 * pays, and how blocks of tiles are run. */
#include "paddle_core/platform/atomics.h"
#include "winograd_layout.h"

enum {
    SPAN = PCK_WINOGRAD_SPAN,
    POINTS = PCK_WINOGRAD_POINTS,
    CHANNELS = PCK_WINOGRAD_CHANNELS,
    LEAST_CHANNELS = 8,
    /* A transformed filter is four times as large. It is kept only if it is small, and enough tiles use it that
     * reading it costs less than making it. */
    MOST_KEPT_SUBFILTERS = 8192,
    LEAST_TILES_TO_KEEP = 32,
    LEAST_BLOCK_TILES = 24, /* unless the image has fewer. A kept filter needs no more to share it. */
    MOST_BLOCK_TILES = 96,
    MOST_BLOCK_FLOATS = 1 << 21
};

int pck_winograd_keeps_filter(const pck_conv* conv) {
    shape s = shape_of(conv);
    return s.tiles >= LEAST_TILES_TO_KEEP && s.inputs * conv->outputs * s.parts * s.phases <= MOST_KEPT_SUBFILTERS;
}

/* Costs are in multiply-adds. They are the same for every instruction set, so that the choice of method is too. */
int pck_winograd_pays(const pck_conv* conv) {
    const double tile_transform = 340, point_overhead = 4, filter_point = 4, gathered_tap = 8, margin = 1.2;
    shape s = shape_of(conv);
    if (s.tiles == 0 || s.inputs < LEAST_CHANNELS || s.outputs < LEAST_CHANNELS) return 0;
    double inputs = (double)s.inputs, outputs = (double)s.outputs, tiles = (double)pck_round_up(s.tiles, 2);
    double points = (double)(points_along(&s.y) * points_along(&s.x));
    double cost = tiles * points * (inputs + point_overhead) * outputs;
    cost += tiles * tile_transform * ((double)s.parts * inputs + (double)s.phases * outputs);
    if (!pck_winograd_keeps_filter(conv)) {
        cost += (double)pck_ceil_div(s.tiles, MOST_BLOCK_TILES) * filter_point * points * inputs * outputs;
    }
    double taps = (double)pck_conv_pixels(conv) * (double)pck_conv_taps(conv) / (double)s.phases;
    return margin * cost < taps * inputs * (outputs + gathered_tap);
}

/* A block is some tiles of one group. */
typedef struct block_job {
    pck_conv_job job;
    shape s;
    int lanes, threads;
    int is_shared;               /* the threads work on one block together, rather than each on its own */
    int64_t blocks, panels;      /* of one group */
    int64_t stride, part_floats; /* of a block's transformed input: for one point, and for a whole part */
    int64_t sum_floats, spare_floats;
    int64_t group, first, tiles; /* the current block */
    float* points;
} block_job;

static block_job plan_blocks(const pc_cpu* cpu, const pck_conv* conv) {
    block_job plan = {.s = shape_of(conv), .lanes = pck_lanes(cpu)};
    const shape* s = &plan.s;
    const int64_t rows = pck_ceil_div(s->inputs, CHANNELS), tile_floats = s->parts * rows * POINTS * CHANNELS;
    double points = (double)(points_along(&s->y) * points_along(&s->x));
    plan.threads = pck_conv_threads(cpu, (double)s->tiles * points * (double)s->inputs * (double)conv->outputs);
    plan.panels = s->phases * panels_in_phase(s, plan.lanes);
    int64_t fitting = pck_max(pck_min(MOST_BLOCK_FLOATS / tile_floats, MOST_BLOCK_TILES), LEAST_BLOCK_TILES);
    plan.blocks = pck_ceil_div(s->tiles, s->is_transformed ? LEAST_BLOCK_TILES : fitting);
    if (plan.threads > 1 && plan.blocks * conv->groups < 8 * plan.threads) {
        /* A thread's own block stays in its cache, but each block transforms the filter again. */
        int is_small = s->tiles * conv->groups < LEAST_BLOCK_TILES * plan.threads && conv->groups < plan.threads;
        plan.is_shared = is_small && !s->is_transformed && plan.panels >= 2 * plan.threads;
        if (!plan.is_shared && conv->groups < plan.threads) plan.blocks = pck_round_up(plan.blocks, plan.threads);
        plan.blocks = pck_min(plan.blocks, pck_ceil_div(s->tiles, PCK_WINOGRAD_TILE_UNIT));
    }
    int64_t tiles = pck_ceil_div(pck_ceil_div(s->tiles, PCK_WINOGRAD_TILE_UNIT), plan.blocks) * PCK_WINOGRAD_TILE_UNIT;
    int64_t width = pck_round_up(PCK_WINOGRAD_MOST_VECTORS * plan.lanes, PCK_SLACK);
    plan.stride = (tiles + 1) * CHANNELS; /* an odd number of cache lines keeps the points in different sets */
    plan.part_floats = rows * POINTS * plan.stride;
    plan.sum_floats = POINTS * (tiles + 1) * width;
    plan.spare_floats = SPAN * (SLICE * width + PCK_SLACK);
    return plan;
}

/* Scratch memory has each worker's sums and spare room, and then the transformed input of each block in progress. */
static int64_t worker_floats(const block_job* plan) { return plan->sum_floats + plan->spare_floats; }
static int64_t block_floats(const block_job* plan) { return plan->s.parts * plan->part_floats; }

static int64_t scratch_bytes(const pc_cpu* cpu, const pck_conv* conv) {
    block_job plan = plan_blocks(cpu, conv);
    int64_t floats = plan.threads * worker_floats(&plan) + (plan.is_shared ? 1 : plan.threads) * block_floats(&plan);
    return floats * (int64_t)sizeof(float);
}

/* A tile's number and first window along one axis. */
typedef struct position {
    int64_t tile, window, residue;
} position;

typedef struct place {
    int64_t image;
    position y, x;
} place;

static position position_of(const axis* a, int64_t tile) {
    int64_t residue = tile % a->spacing;
    return (position){tile, (tile - residue) * TILE + residue, residue};
}

static place place_of(const shape* s, int64_t tile) {
    int64_t row = tile / s->x.tiles;
    return (place){row / s->y.tiles, position_of(&s->y, row % s->y.tiles), position_of(&s->x, tile % s->x.tiles)};
}

/* Returns whether it went back to the start. */
static int advance_along(const axis* a, position* at, int tiles) {
    if ((at->tile += tiles) == a->tiles) *at = (position){0};
    else if (++at->residue < a->spacing) at->window++;
    else *at = (position){at->tile, at->tile * TILE, 0};
    return at->tile == 0;
}

static void advance(const shape* s, place* at, int tiles) {
    if (advance_along(&s->x, &at->x, tiles) && advance_along(&s->y, &at->y, 1)) at->image++;
}

/* How many of the next `left` tiles can be transformed together. */
static int run_length(const shape* s, const place* at, int64_t left) {
    return s->x.spacing > 1 ? 1 : (int)pck_min(pck_min(left, s->x.tiles - at->x.tile), PCK_WINOGRAD_TILE_UNIT);
}

static void clip(int* first, int* end, int count, int64_t start, int64_t step, int64_t size) {
    for (*first = 0; *first < count && start + *first * step < 0;) ++*first;
    for (*end = count; *end > *first && start + (*end - 1) * step >= size;) --*end;
}

static pck_winograd_run input_run(const shape* s, const place* at, int tiles, int64_t y_part, int64_t x_part,
                                  int64_t channels) {
    int64_t y = s->y.origin + at->y.window * s->y.stride + y_part * s->y.part_step;
    int64_t x = s->x.origin + at->x.window * s->x.stride + x_part * s->x.part_step;
    pck_winograd_run run = {tiles, .offset = ((at->image * s->y.input + y) * s->x.input + x) * channels,
                            .row_step = s->y.pixel_step * s->x.input * channels,
                            .column_step = s->x.pixel_step * channels};
    clip(&run.first_row, &run.end_row, SPAN, y, s->y.pixel_step, s->y.input);
    clip(&run.first_column, &run.end_column, tiles * TILE + SPAN - TILE, x, s->x.pixel_step, s->x.input);
    return run;
}

static pck_winograd_run output_run(const shape* s, const place* at, int tiles, int64_t y_phase, int64_t x_phase,
                                   int64_t channels) {
    int64_t y = at->y.window * s->y.phases + y_phase, y_step = s->y.spacing * s->y.phases;
    int64_t x = at->x.window * s->x.phases + x_phase, x_step = s->x.spacing * s->x.phases;
    pck_winograd_run run = {tiles, .offset = ((at->image * s->y.output + y) * s->x.output + x) * channels,
                            .row_step = y_step * s->x.output * channels, .column_step = x_step * channels};
    clip(&run.first_row, &run.end_row, TILE, y, y_step, s->y.output);
    clip(&run.first_column, &run.end_column, tiles * TILE, x, x_step, s->x.output);
    return run;
}

/* The first `channels` of a piece. */
static void transform_run(const block_job* plan, float* points, const place* at, int tiles, const pck_piece* piece,
                          int64_t channels) {
    const shape* s = &plan->s;
    for (int64_t y = 0; y < s->y.parts; y++) {
        for (int64_t x = 0; x < s->x.parts; x++, points += plan->part_floats) {
            pck_winograd_run run = input_run(s, at, tiles, y, x, piece->channels);
            PCK_PICK(plan->job.cpu, pck_winograd_input)(points, plan->stride, &run, piece->data, channels);
        }
    }
}

static int64_t units_of(int64_t tiles) { return pck_ceil_div(tiles, PCK_WINOGRAD_TILE_UNIT); }

static void transform_tiles(void* argument, int64_t unit, int worker) {
    (void)worker;
    const block_job* plan = argument;
    const pck_joined* joined = plan->job.joined;
    const int64_t first = unit * PCK_WINOGRAD_TILE_UNIT, end = pck_min(first + PCK_WINOGRAD_TILE_UNIT, plan->tiles);
    place at = place_of(&plan->s, plan->first + first);
    for (int64_t tile = first, tiles; tile < end; tile += tiles, advance(&plan->s, &at, tiles)) {
        tiles = run_length(&plan->s, &at, end - tile);
        float* points = plan->points + tile * CHANNELS;
        if (!joined) {
            pck_piece own = {plan->job.input + plan->group * plan->s.inputs, plan->job.layer->conv.inputs};
            transform_run(plan, points, &at, tiles, &own, plan->s.inputs);
            continue;
        }
        for (const pck_piece* piece = joined->pieces; piece < joined->pieces + joined->count; piece++) {
            transform_run(plan, points, &at, tiles, piece, piece->channels);
            points += piece->channels / CHANNELS * POINTS * plan->stride;
        }
    }
}

static int64_t joined_scratch_bytes(const pc_cpu* cpu, const pck_conv* conv, const pck_joined* joined) {
    for (int64_t index = 0; index < joined->count - 1; index++) {
        if (joined->pieces[index].channels % CHANNELS) return -1;
    }
    return conv->groups == 1 && pck_only_joins(joined) ? scratch_bytes(cpu, conv) : -1;
}

static void multiply_panel(const block_job* plan, const panel* p, float* sums) {
    const shape* s = &plan->s;
    const float *zeros = plan->job.layer->packed, *weights = zeros + p->offset;
    for (int64_t part = 0; part < s->parts; part++) {
        pck_winograd_filter filter = subfilter_of(s, p->phase + part);
        filter.zeros = zeros, filter.vectors = p->vectors;
        for (int64_t first = 0; first < s->depth; first += filter.depth) {
            const float* points = plan->points + part * plan->part_floats + first / CHANNELS * POINTS * plan->stride;
            filter.weights = weights, filter.depth = pck_min(slice_of(s), s->depth - first);
            PCK_PICK(plan->job.cpu, pck_winograd_multiply)(sums, part || first, points, plan->stride, plan->tiles,
                                                           &filter, sums + plan->sum_floats);
            weights += planes_of(&filter) * filter.depth * p->vectors * plan->lanes;
        }
    }
}

static void run_panel(void* argument, int64_t index, int worker) {
    const block_job* plan = argument;
    const pck_conv_job* job = &plan->job;
    const shape* s = &plan->s;
    const panel p = panel_of(s, plan->lanes, plan->group, index);
    const int64_t channel = plan->group * s->outputs + p.column;
    const int64_t y_phase = p.phase / s->x.phases, x_phase = p.phase % s->x.phases;
    const pck_epilogue epilogue = pck_epilogue_at(&job->layer->epilogue, channel, channel);
    float* sums = (float*)job->scratch + worker * worker_floats(plan);
    const int64_t stride = pck_winograd_sum_stride(plan->stride, p.vectors, plan->lanes);
    multiply_panel(plan, &p, sums);
    place at = place_of(s, plan->first);
    for (int64_t left = plan->tiles, tiles; left; left -= tiles, advance(s, &at, tiles)) {
        tiles = run_length(s, &at, left);
        pck_winograd_run run = output_run(s, &at, tiles, y_phase, x_phase, job->layer->conv.outputs);
        const float* own = sums + (plan->tiles - left) * p.vectors * plan->lanes;
        if (!PCK_PICK(job->cpu, pck_winograd_output)(job->output + channel, p.columns, &run, &epilogue, own, stride)) {
            pc_relaxed_store(job->met_non_finite, 1);
        }
    }
}

static void run_block(void* argument, int64_t index, int worker) {
    block_job plan = *(const block_job*)argument;
    const int64_t block = index / plan.job.layer->conv.groups, units = units_of(plan.s.tiles);
    plan.group = index % plan.job.layer->conv.groups;
    plan.first = block * units / plan.blocks * PCK_WINOGRAD_TILE_UNIT;
    plan.tiles = pck_min((block + 1) * units / plan.blocks * PCK_WINOGRAD_TILE_UNIT, plan.s.tiles) - plan.first;
    plan.points = (float*)plan.job.scratch + plan.threads * worker_floats(&plan) + worker * block_floats(&plan);
    if (plan.is_shared) {
        pck_run_conv_tasks(plan.job.cpu, plan.threads, units_of(plan.tiles), transform_tiles, &plan);
        pck_run_conv_tasks(plan.job.cpu, plan.threads, plan.panels, run_panel, &plan);
        return;
    }
    for (int64_t unit = 0; unit < units_of(plan.tiles); unit++) transform_tiles(&plan, unit, worker);
    for (int64_t each = 0; each < plan.panels; each++) run_panel(&plan, each, worker);
}

static void run(const pck_conv_job* job) {
    block_job plan = plan_blocks(job->cpu, &job->layer->conv);
    plan.job = *job;
    int64_t blocks = job->layer->conv.groups * plan.blocks;
    pck_run_conv_tasks(job->cpu, plan.is_shared ? 1 : plan.threads, blocks, run_block, &plan);
}

const pck_conv_algorithm pck_winograd_algorithm = {pck_winograd_packed_bytes, pck_winograd_pack, scratch_bytes, run,
                                                   joined_scratch_bytes};
