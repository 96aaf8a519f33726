/* Depthwise convolutions, a chunk of channels at a time. Each input row is spread into words once, and kept in a ring
 * while windows meet it. */
#include "layer_parts.h"

enum { CHUNK = PCK_CHUNK_CHANNELS, CHUNK_BYTES = CHUNK * sizeof(uint32_t) };

static int64_t words_across(const pck_int8_layer* layer) {
    return pck_ceil_div(layer->x.kernel, pck_taps_in_word(layer->kernel->bytes));
}

static int64_t span_of(const pck_window_axis* axis, int64_t outputs) {
    return (outputs - 1) * axis->stride + (axis->kernel - 1) * axis->dilation + 1;
}

/* The positions of a row of words, with those that only outputs past the end would meet. */
static int64_t padded_positions(const pck_int8_layer* layer) {
    return span_of(&layer->x, pck_round_up(layer->x.output, PCK_DEPTHWISE_PIXELS));
}

int pck_int8_depthwise_suits(const pck_int8_layer* layer) {
    const int is_depthwise = layer->groups > 1 && layer->inputs == layer->groups && layer->outputs == layer->groups;
    return is_depthwise && padded_positions(layer) <= 4 * (layer->x.input + layer->x.output) + 256;
}

/* For each chunk: the totals of its channels' weights, and then the words of their filters. */
static int64_t chunk_bytes(const pck_int8_layer* layer) {
    return (1 + layer->y.kernel * words_across(layer)) * CHUNK_BYTES;
}

static int64_t packed_bytes(const pck_int8_layer* layer) {
    return pck_ceil_div(layer->groups, CHUNK) * chunk_bytes(layer);
}

static void pack(const pc_cpu* cpu, pck_int8_packing_job* job) {
    (void)cpu;
    const pck_int8_layer* layer = job->layer;
    const int taps = pck_taps_in_word(layer->kernel->bytes), bits = 32 / taps;
    memset(job->packed, 0, (size_t)packed_bytes(layer));
    for (int64_t channel = 0; channel < layer->groups; channel++) {
        uint32_t* total = (uint32_t*)(job->packed + channel / CHUNK * chunk_bytes(layer)) + channel % CHUNK;
        for (int64_t y = 0; y < layer->y.kernel; y++) {
            uint32_t* words = total + (1 + y * words_across(layer)) * CHUNK;
            for (int64_t x = 0; x < layer->x.kernel; x++) {
                const int64_t index = channel * layer->output_stride + y * layer->x.kernel + x;
                const uint32_t weight = (uint32_t)pck_int8_weight(job, index);
                *total += weight;
                words[x / taps * CHUNK] |= (weight & ((1u << bits) - 1)) << (x % taps * bits);
            }
        }
    }
}

typedef struct plan {
    const pck_int8_job* job;
    int threads;
    int64_t bands, slots, row_bytes;                       /* the ring has one more row, of padding */
    int64_t held_at, sums_at, ring_at, bytes_per_worker; /* a worker's scratch starts with the words' inputs */
} plan;

static plan plan_for(const pc_cpu* cpu, const pck_int8_layer* layer) {
    /* A tap costs several times what it does in a product. */
    const double work = 8.0 * (double)pck_int8_pixels(layer) * (double)layer->groups * (double)pck_int8_taps(layer);
    plan p = {.threads = pck_int8_threads(cpu, layer, work)};
    p.bands = p.threads > 1 ? pck_min(pck_ceil_div(p.threads, layer->batch), layer->y.output) : 1;
    p.slots = pck_max(pck_min(span_of(&layer->y, 1), layer->y.input), 1);
    p.row_bytes = padded_positions(layer) * CHUNK_BYTES;
    p.held_at = pck_aligned_bytes(layer->y.kernel * words_across(layer) * (int64_t)sizeof(void*));
    p.sums_at = p.held_at + pck_aligned_bytes(p.slots * (int64_t)sizeof(int64_t));
    p.ring_at = p.sums_at + pck_round_up(layer->x.output, PCK_DEPTHWISE_PIXELS) * CHUNK_BYTES;
    p.bytes_per_worker = p.ring_at + (p.slots + 1) * p.row_bytes;
    return p;
}

/* The words of an input row, which is spread unless the ring holds it. */
static const uint32_t* words_of(const plan* p, char* scratch, const uint8_t* image, int64_t row, int64_t channels) {
    const pck_int8_layer* layer = p->job->layer;
    if (row < 0 || row >= layer->y.input) return (const uint32_t*)(scratch + p->ring_at + p->slots * p->row_bytes);
    const int64_t slot = row % p->slots;
    int64_t* held = (int64_t*)(scratch + p->held_at) + slot;
    uint32_t* words = (uint32_t*)(scratch + p->ring_at + slot * p->row_bytes);
    if (*held != row) {
        PCK_PICK(p->job->cpu, pck_spread_taps)(layer, words, image + row * layer->x.input * layer->inputs,
                                               span_of(&layer->x, layer->x.output), channels);
    }
    *held = row;
    return words;
}

static void run_chunk(const plan* p, char* scratch, int64_t image, int64_t begin, int64_t end, int64_t channel) {
    const pck_int8_layer* layer = p->job->layer;
    const int taps = pck_taps_in_word(layer->kernel->bytes);
    const int64_t across = words_across(layer), channels = pck_min(CHUNK, layer->groups - channel);
    const uint32_t* totals = (const uint32_t*)(p->job->packed + channel / CHUNK * chunk_bytes(layer));
    const uint32_t zero = taps == 4 ? (uint32_t)pck_view_bytes(layer).zero : 0; /* int16 are centred already */
    uint32_t start[CHUNK];
    for (int i = 0; i < CHUNK; i++) start[i] = 0 - zero * totals[i];
    const uint32_t** inputs = (const uint32_t**)scratch;
    const pck_depthwise_row row = {channels, layer->x.output, layer->x.stride, layer->y.kernel * across,
                                   inputs,   totals + CHUNK,  start,           (uint32_t*)(scratch + p->sums_at)};
    const uint8_t* levels = layer->input.data;
    levels += image * layer->y.input * layer->x.input * layer->inputs + channel;
    memset(scratch + p->held_at, 0xff, (size_t)p->slots * sizeof(int64_t));
    for (int64_t y = begin; y < end; y++) {
        for (int64_t down = 0; down < layer->y.kernel; down++) {
            const int64_t from = y * layer->y.stride + down * layer->y.dilation - layer->y.padding;
            const uint32_t* words = words_of(p, scratch, levels, from, channels);
            for (int64_t i = 0; i < across; i++) {
                inputs[down * across + i] = words + i * taps * layer->x.dilation * CHUNK;
            }
        }
        layer->kernel->convolve_row(&row);
        pck_int8_finish(p->job, row.sums, (image * layer->y.output + y) * row.outputs, channel, row.outputs, channels);
    }
}

static void run_band(void* argument, int64_t task, int worker) {
    const plan* p = argument;
    const pck_int8_layer* layer = p->job->layer;
    const int64_t band = task % p->bands, rows = layer->y.output;
    char* scratch = p->job->scratch + worker * p->bytes_per_worker;
    PCK_PICK(p->job->cpu, pck_spread_taps)(layer, (uint32_t*)(scratch + p->ring_at + p->slots * p->row_bytes), NULL,
                                           span_of(&layer->x, layer->x.output), pck_min(CHUNK, layer->groups));
    for (int64_t channel = 0; channel < layer->groups; channel += CHUNK) {
        run_chunk(p, scratch, task / p->bands, rows * band / p->bands, rows * (band + 1) / p->bands, channel);
    }
}

static int64_t scratch_bytes(const pc_cpu* cpu, const pck_int8_layer* layer) {
    const plan p = plan_for(cpu, layer);
    return p.threads * p.bytes_per_worker;
}

static void run(const pck_int8_job* job) {
    plan p = plan_for(job->cpu, job->layer);
    p.job = job;
    pck_run_tasks(job->cpu, p.threads, job->layer->batch * p.bands, run_band, &p);
}

const pck_int8_steps pck_int8_depthwise = {packed_bytes, pack, scratch_bytes, run};
