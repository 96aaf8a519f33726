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
    int64_t element_size;                                /* of the input */
    int64_t sums_at, patch_at, left_at, bytes_per_worker; /* a worker's scratch starts with its held_rows */
    int form;
    pck_byte_view view;
} plan;

static plan plan_for(const pc_cpu* cpu, const pck_int8_layer* layer) {
    plan p = {.bundles = pck_bundles_of(layer), .element_size = (int64_t)pc_dtype_size(layer->input.dtype)};
    const pck_kernel* kernel = &layer->kernel->base;
    const int64_t pixels = pck_int8_pixels(layer), depth = p.bundles.blocks * DEPTH;
    p.partition = pck_partition_for(cpu, kernel, pixels, p.bundles.outputs, depth);
    if (p.bundles.count > 1) {
        p.partition.threads = pck_int8_threads(cpu, layer, (double)pixels * (double)layer->outputs * (double)depth);
    }
    const int64_t rows = pck_round_up(pck_min(p.partition.most_rows, pixels), kernel->tile_rows);
    p.sums_at = sizeof(held_rows);
    p.patch_at = p.sums_at + rows * CHUNK * (int64_t)sizeof(int32_t);
    p.left_at = p.patch_at + pck_aligned_bytes(depth * p.element_size);
    p.bytes_per_worker = p.left_at + pck_aligned_bytes(rows * depth * pck_max(p.element_size, 2));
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

/* Puts whole blocks of the input into a row of a tile, and returns where that row goes on. */
static char* put_blocks(const plan* p, char* target, const char* source, int64_t blocks) {
    typedef uint16_t block __attribute__((vector_size(DEPTH), aligned(1), may_alias));
    const int64_t step = p->job->layer->kernel->base.tile_rows * pck_left_size(p->form);
    const block flip = (block){0} + (uint16_t)(p->view.flip * 0x0101), zero = (block){0} + (uint16_t)p->view.zero;
    const block* from = (const block*)source;
    block* to = (block*)target;
    if (p->form == PCK_BYTES_BY_BYTES) {
        for (; blocks; blocks--, to += step) *to = *from++ ^ flip;
    } else if (p->form == PCK_SHORTS_BY_BYTES) {
        for (; blocks; blocks--, to += step) {
            const block levels = *from++ ^ flip;
            to[0] = (levels & 0xff) - zero;
            to[1] = (levels >> 8) - zero;
        }
    } else {
        for (; blocks; blocks--, to += step, from += sizeof(float)) memcpy(to, from, DEPTH * sizeof(float));
    }
    return (char*)to;
}

/* Puts the patch that starts at (top, left) into a row of a tile. Unless its taps are whole blocks, they are first
 * gathered in `patch`. */
static void put_patch(const plan* p, char* target, char* patch, const char* image, int64_t top, int64_t left) {
    const pck_int8_layer* layer = p->job->layer;
    const pck_window_axis y = layer->y, x = layer->x;
    const int64_t pixel_bytes = layer->inputs * p->element_size, tap_bytes = p->bundles.inputs * p->element_size;
    const int padding = layer->input.dtype == PC_FP32 ? 0 : (int)layer->input.grid.zero_point;
    const int is_joined = tap_bytes == pixel_bytes && x.dilation == 1 && left >= 0 && left + x.kernel <= x.input;
    const int64_t taps = is_joined ? x.kernel : 1, run_bytes = taps * tap_bytes;
    const int gathers = p->bundles.inputs % DEPTH != 0;
    char* next = patch;
    for (int64_t down = 0, row = top; down < y.kernel; down++, row += y.dilation) {
        for (int64_t across = 0, column = left; across < x.kernel; across += taps, column += x.dilation) {
            const int is_inside = row >= 0 && row < y.input && column >= 0 && column < x.input;
            const char* run = is_inside ? image + (row * x.input + column) * pixel_bytes
                                        : memset(next, padding, (size_t)run_bytes);
            if (!gathers) {
                target = put_blocks(p, target, run, taps * p->bundles.inputs / DEPTH);
                continue;
            }
            if (is_inside) memcpy(next, run, (size_t)run_bytes);
            next += run_bytes;
        }
    }
    if (gathers) put_blocks(p, target, patch, p->bundles.blocks);
}

static void put_rows(const plan* p, char* scratch, int64_t bundle, int64_t first, int64_t rows) {
    const pck_int8_layer* layer = p->job->layer;
    const int64_t tile_rows = layer->kernel->base.tile_rows, row_bytes = DEPTH * pck_left_size(p->form);
    const int64_t image_bytes = layer->y.input * layer->x.input * layer->inputs * p->element_size;
    int64_t x = first % layer->x.output, y = first / layer->x.output % layer->y.output;
    const char* image = (const char*)layer->input.data + bundle * p->bundles.inputs * p->element_size;
    int64_t image_at = first / layer->x.output / layer->y.output * image_bytes;
    char *tile = scratch + p->left_at, *patch = scratch + p->patch_at;
    /* What fills the last block meets weights of zero, but a float there must be finite. */
    memset(patch + p->bundles.terms * p->element_size, 0,
           (size_t)((p->bundles.blocks * DEPTH - p->bundles.terms) * p->element_size));
    for (int64_t row = 0; rows; rows--) {
        put_patch(p, tile + row * row_bytes, patch, image + image_at, y * layer->y.stride - layer->y.padding,
                  x * layer->x.stride - layer->x.padding);
        if (++row == tile_rows) row = 0, tile += p->bundles.blocks * tile_rows * row_bytes;
        if (++x < layer->x.output) continue;
        x = 0;
        if (++y == layer->y.output) y = 0, image_at += image_bytes;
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
    if (held->bundle != bundle || held->row != block.row) put_rows(p, scratch, bundle, block.row, block.rows);
    *held = (held_rows){bundle, block.row};

    uint32_t start[PCK_MOST_PANEL_COLUMNS], *sums = (uint32_t*)(scratch + p->sums_at);
    pck_panel_product product = {p->form, block.rows,           bundles->blocks, scratch + p->left_at,
                                 NULL,    bundles->block_bytes, start,           NULL,
                                 CHUNK};
    const char* panel = p->job->packed + (bundle * bundles->panels + block.column / width) * bundles->panel_bytes;
    for (int64_t done = 0; done < block.columns; done += CHUNK) {
        const int64_t columns = pck_min(CHUNK, block.columns - done);
        for (int64_t column = 0; column < columns; column += width, panel += bundles->panel_bytes) {
            find_start(p, start, (const uint32_t*)panel, width);
            product.right = panel + bundles->header_bytes;
            product.sums = sums + column;
            kernel->multiply_panel(&product);
        }
        pck_int8_finish(p->job, sums, block.row, bundle * bundles->outputs + block.column + done, block.rows, columns);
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
