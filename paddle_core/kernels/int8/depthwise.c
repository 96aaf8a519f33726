/* Depthwise convolutions, a chunk of channels at a time. Each input row is spread into words once, and kept in a ring
 * while windows meet it. */
#include "layer_parts.h"

enum { CHUNK = PCK_CHUNK_CHANNELS, CHUNK_BYTES = CHUNK * sizeof(uint32_t) };

static int64_t words_across(const pck_int8_layer* layer) {
    return pck_ceil_div(layer->x.kernel, pck_taps_in_word(layer->kernel->bytes));
}

/* The positions of a row of words, with those that only outputs past the end would meet. */
static int64_t padded_positions(const pck_int8_layer* layer) {
    return pck_span_of(&layer->x, pck_round_up(layer->x.output, PCK_DEPTHWISE_PIXELS));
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
    int64_t bands, positions, most_channels;
    int64_t slots;                                       /* the ring has one more, of padding */
    int64_t held_at, sums_at, ring_at, bytes_per_worker; /* a worker's scratch starts with the words' inputs */
} plan;

static plan plan_for(const pc_cpu* cpu, const pck_int8_layer* layer) {
    /* A tap costs several times what it does in a product. */
    const double work = 8.0 * (double)pck_int8_pixels(layer) * (double)layer->groups * (double)pck_int8_taps(layer);
    plan p = {.threads = pck_int8_threads(cpu, layer, work), .positions = padded_positions(layer)};
    p.bands = p.threads > 1 ? pck_min(pck_ceil_div(p.threads, layer->batch), layer->y.output) : 1;
    p.slots = pck_max(pck_min(pck_span_of(&layer->y, 1), layer->y.input), 1);
    const int fits_level_1 = (p.slots + 1) * p.positions * CHUNK_BYTES <= cpu->l1_bytes;
    p.most_channels = fits_level_1 ? CHUNK : CHUNK / 2;
    p.held_at = pck_aligned_bytes(layer->y.kernel * words_across(layer) * (int64_t)sizeof(void*));
    p.sums_at = p.held_at + pck_aligned_bytes((p.slots + 1) * (int64_t)sizeof(int64_t));
    p.ring_at = p.sums_at + pck_round_up(layer->x.output, PCK_DEPTHWISE_PIXELS) * CHUNK_BYTES;
    p.bytes_per_worker = p.ring_at + (p.slots + 1) * p.positions * CHUNK_BYTES;
    return p;
}

/* The channels that a worker convolves at once, in one image. */
typedef struct chunk {
    char* scratch;
    const uint8_t* levels;
    int64_t channels, width; /* the second is padded to whole vectors */
} chunk;

static uint32_t* slot_of(const plan* p, const chunk* c, int64_t slot) {
    return (uint32_t*)(c->scratch + p->ring_at) + slot * p->positions * c->width;
}

/* The words of an input row, which is spread unless the ring holds it. */
static const uint32_t* words_of(const plan* p, const chunk* c, int64_t row) {
    const pck_int8_layer* layer = p->job->layer;
    const int is_padding = row < 0 || row >= layer->y.input;
    const int64_t slot = is_padding ? p->slots : row % p->slots, label = is_padding ? 0 : row;
    int64_t* held = (int64_t*)(c->scratch + p->held_at) + slot;
    if (*held != label) {
        const uint8_t* levels = is_padding ? NULL : c->levels + row * layer->x.input * layer->inputs;
        PCK_PICK(p->job->cpu, pck_spread_taps)(layer, slot_of(p, c, slot), c->width, levels, c->channels);
    }
    *held = label;
    return slot_of(p, c, slot);
}

static void run_chunk(const plan* p, const chunk* c, int64_t first_row, int64_t begin, int64_t end, int64_t channel) {
    const pck_int8_layer* layer = p->job->layer;
    const int taps = pck_taps_in_word(layer->kernel->bytes);
    const int64_t across = words_across(layer), word_step = taps * layer->x.dilation * c->width;
    const uint32_t* totals = (const uint32_t*)(p->job->packed + channel / CHUNK * chunk_bytes(layer)) + channel % CHUNK;
    const uint32_t zero = taps == 4 ? (uint32_t)pck_view_bytes(layer).zero : 0; /* int16 are centred already */
    uint32_t start[CHUNK];
    for (int i = 0; i < c->width; i++) start[i] = 0 - zero * totals[i];
    const uint32_t** inputs = (const uint32_t**)c->scratch;
    const pck_depthwise_row row = {c->width, layer->x.output, layer->x.stride, layer->y.kernel * across,
                                   inputs,   totals + CHUNK,  start,           (uint32_t*)(c->scratch + p->sums_at)};
    memset(c->scratch + p->held_at, 0xff, (size_t)(p->slots + 1) * sizeof(int64_t));
    for (int64_t y = begin; y < end; y++) {
        for (int64_t down = 0; down < layer->y.kernel; down++) {
            const uint32_t* words = words_of(p, c, y * layer->y.stride + down * layer->y.dilation - layer->y.padding);
            for (int64_t i = 0; i < across; i++) inputs[down * across + i] = words + i * word_step;
        }
        layer->kernel->convolve_row(&row);
        pck_int8_finish(p->job, row.sums, c->width, (first_row + y) * row.outputs, channel, row.outputs, c->channels);
    }
}

static void run_band(void* argument, int64_t task, int worker) {
    const plan* p = argument;
    const pck_int8_layer* layer = p->job->layer;
    const int64_t image = task / p->bands, band = task % p->bands, rows = layer->y.output;
    const uint8_t* levels = (const uint8_t*)layer->input.data + image * layer->y.input * layer->x.input * layer->inputs;
    for (int64_t channel = 0; channel < layer->groups; channel += p->most_channels) {
        const int64_t channels = pck_min(p->most_channels, layer->groups - channel);
        const chunk c = {p->job->scratch + worker * p->bytes_per_worker, levels + channel, channels,
                         pck_round_up(channels, pck_int8_lanes(layer))};
        run_chunk(p, &c, image * rows, rows * band / p->bands, rows * (band + 1) / p->bands, channel);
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
