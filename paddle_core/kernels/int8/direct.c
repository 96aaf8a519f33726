#include "direct.h"

enum { DEPTH = PCK_BLOCK_DEPTH, CHUNK = PCK_CHUNK_CHANNELS };

/* Which rows a worker's left factor holds, since its next task often needs the same. */
typedef struct held_rows {
    _Alignas(PCK_INT8_ALIGNMENT) int64_t bundle;
    int64_t row;
} held_rows;

typedef struct plan {
    const pck_int8_job* job;
    pck_bundles bundles;
    pck_partition partition;
    int64_t sums_stride;
    int64_t sums_at, patches_at, left_at, bytes_per_worker; /* a worker's scratch starts with its held_rows */
    int form;
    pck_byte_view view;
} plan;

static plan plan_for(const pc_cpu* cpu, const pck_int8_layer* layer) {
    plan p = {.bundles = pck_bundles_of(layer)};
    const pck_kernel* kernel = &layer->kernel->base;
    const int64_t pixels = pck_int8_pixels(layer), depth = p.bundles.blocks * DEPTH;
    pck_kernel blocked = *kernel;
    if (layer->input.dtype == PC_FP32) blocked.left_size = sizeof(float);
    p.partition = pck_partition_for(cpu, &blocked, pixels, p.bundles.outputs, depth);
    if (p.bundles.count > 1) {
        p.partition.threads = pck_int8_threads(cpu, layer, (double)pixels * (double)layer->outputs * (double)depth);
    }
    const int64_t rows = pck_round_up(pck_min(p.partition.most_rows, pixels), kernel->tile_rows);
    p.sums_at = sizeof(held_rows);
    p.sums_stride = pck_min(CHUNK, p.bundles.panels * kernel->panel_columns);
    p.patches_at = p.sums_at + pck_aligned_bytes(rows * p.sums_stride * (int64_t)sizeof(int32_t));
    p.left_at = p.patches_at + pck_aligned_bytes(pck_patches_bytes(layer, &p.bundles));
    const int widest_form = layer->input.dtype == PC_FP32 ? PCK_FLOATS_BY_BYTES : PCK_SHORTS_BY_BYTES;
    p.bytes_per_worker = p.left_at + pck_aligned_bytes(rows * depth * pck_left_size(widest_form));
    return p;
}

/* As after a ReLU. Signed levels give themselves away at once. */
static int has_seven_bits(const pck_int8_layer* layer) {
    enum { STRETCH = 1024 };
    const uint8_t* levels = layer->input.data;
    const int64_t count = layer->batch * layer->y.input * layer->x.input * layer->inputs;
    uint8_t bits = (uint8_t)(int)layer->input.grid.zero_point;
    for (int64_t begin = 0; begin < count && bits < 0x80; begin += STRETCH) {
        for (int64_t i = begin, end = pck_min(begin + STRETCH, count); i < end; i++) bits |= levels[i];
    }
    return bits < 0x80;
}

static void choose_form(plan* p, const pck_int8_layer* layer) {
    const int bytes = layer->kernel->bytes;
    p->form = PCK_BYTES_BY_BYTES;
    p->view = pck_view_bytes(layer);
    if (layer->input.dtype == PC_FP32) {
        p->form = PCK_FLOATS_BY_BYTES;
    } else if (bytes == PCK_SEVEN_BITS && has_seven_bits(layer)) {
        p->view = (pck_byte_view){0, (int)layer->input.grid.zero_point};
    } else if (bytes == PCK_SEVEN_BITS || bytes == PCK_NO_BYTES) {
        p->form = PCK_SHORTS_BY_BYTES;
    }
}

/* What takes the zero point and the biases out of a panel's sums. */
static void find_start(const plan* p, uint32_t* start, const uint32_t* header, int columns) {
    for (int i = 0; i < columns; i++) start[i] = 0;
    if (p->form != PCK_BYTES_BY_BYTES) return;
    for (int i = 0; i < columns; i++) start[i] -= (uint32_t)p->view.zero * header[i] + header[columns + i];
}

static void run_block(void* argument, int64_t task, int worker) {
    const plan* p = argument;
    const pck_bundles* bundles = &p->bundles;
    const pck_int8_kernel* kernel = p->job->layer->kernel;
    const int width = kernel->base.panel_columns;
    const int64_t bundle = task % bundles->count;
    const pck_block block = pck_block_at(&p->partition, task / bundles->count);
    char* scratch = p->job->scratch + worker * p->bytes_per_worker;
    held_rows* held = (held_rows*)scratch;
    if (held->bundle != bundle || held->row != block.row) {
        const pck_left_factor left = {p->form, p->view, bundle, block.row, block.rows, scratch + p->left_at};
        pck_make_left_factor(p->job->layer, bundles, &left, scratch + p->patches_at);
    }
    *held = (held_rows){bundle, block.row};

    uint32_t start[PCK_MOST_PANEL_COLUMNS], *sums = (uint32_t*)(scratch + p->sums_at);
    const pck_requantization* result = p->job->result;
    const float* addend = result->addend.dtype == PC_FP32 ? result->addend.data : NULL;
    const int64_t channel = bundle * bundles->outputs + block.column, offset = block.row * result->stride + channel;
    pck_panel_product product = {.form = p->form, .rows = block.rows, .blocks = bundles->blocks,
                                 .left = scratch + p->left_at, .right_block_bytes = bundles->block_bytes,
                                 .start = start, .sums_stride = p->sums_stride, .upcoming_stride = result->stride};
    const char* panel = p->job->packed + (bundle * bundles->panels + block.column / width) * bundles->panel_bytes;
    for (int64_t done = 0; done < block.columns; done += CHUNK) {
        const int64_t columns = pck_min(CHUNK, block.columns - done);
        for (int64_t column = 0; column < columns; column += width, panel += bundles->panel_bytes) {
            find_start(p, start, (const uint32_t*)panel, width);
            product.right = panel + bundles->header_bytes;
            product.sums = sums + column;
            product.upcoming[0] = pck_advance(addend, offset + done + column);
            product.upcoming[1] = pck_advance(result->values, offset + done + column);
            kernel->multiply_panel(&product);
        }
        pck_int8_finish(p->job, sums, p->sums_stride, block.row, channel + done, block.rows, columns);
    }
}

static int64_t scratch_bytes(const pc_cpu* cpu, const pck_int8_layer* layer) {
    const plan p = plan_for(cpu, layer);
    return p.partition.threads * p.bytes_per_worker;
}

static void run(const pck_int8_job* job) {
    plan p = plan_for(job->cpu, job->layer);
    p.job = job;
    choose_form(&p, job->layer);
    for (int worker = 0; worker < p.partition.threads; worker++) {
        *(held_rows*)(job->scratch + worker * p.bytes_per_worker) = (held_rows){-1, -1};
    }
    const int64_t tasks = p.bundles.count * p.partition.row_blocks * p.partition.column_blocks;
    pck_run_tasks(job->cpu, p.partition.threads, tasks, run_block, &p);
}

const pck_int8_steps pck_int8_direct = {pck_int8_direct_packed_bytes, pck_int8_direct_pack, scratch_bytes, run};
