/* A convolution as one matrix product for each group. Each block of output pixels gathers its own
 * patches just before it multiplies them; a pointwise convolution reads the input as it lies. */
#include "conv_parts.h"

static int64_t depth_of(const pck_conv* conv) { return conv->inputs / conv->groups * pck_conv_taps(conv); }

static int64_t group_bytes(const pc_cpu* cpu, const pck_conv* conv) {
    return pck_packed_bytes(pck_packed_kernel(cpu), depth_of(conv), conv->outputs / conv->groups);
}

static int64_t packed_bytes(const pc_cpu* cpu, const pck_conv* conv) { return conv->groups * group_bytes(cpu, conv); }

static void pack(const pc_cpu* cpu, const pck_conv* conv, void* packed, const float* filter, const float* scales) {
    int64_t k = depth_of(conv), n = conv->outputs / conv->groups, taps = pck_conv_taps(conv), run = k / taps;
    for (int64_t group = 0; group < conv->groups; group++) {
        void* matrix = (char*)packed + group * group_bytes(cpu, conv);
        for (int64_t tap = 0; tap < taps; tap++) {
            pck_pack_rows(cpu, matrix, k, n, tap * run, run, filter + group * n * k + tap, taps, k, scales + group * n);
        }
    }
}

static pck_partition partition_of(const pc_cpu* cpu, const pck_conv* conv) {
    int64_t m = pck_conv_pixels(conv), n = conv->outputs / conv->groups, k = depth_of(conv);
    /* With few pixels, the time goes on reading the filter, and more threads read it faster. */
    int threads = m < PCK_ROW_UNIT && conv->groups == 1
                      ? cpu->threads
                      : pck_conv_threads(cpu, (double)m * (double)conv->outputs * (double)(k + 8));
    pc_cpu for_group = *cpu;
    for_group.threads = conv->groups == 1 ? threads : 1;
    pck_partition partition = pck_partition_product(&for_group, m, n, k);
    if (conv->groups > 1) partition.threads = threads;
    return partition;
}

/* An odd number of cache lines keeps joined pixels out of each other's cache sets. */
static int64_t row_floats(const pck_conv* conv) {
    return conv->method == PCK_CONV_POINTWISE ? pck_round_up(conv->inputs, PCK_SLACK) | PCK_SLACK : depth_of(conv);
}

/* A worker's scratch memory. Blocks that differ only in their columns multiply the same rows. */
typedef struct gathered {
    int64_t row, group, rest_of_line[6];
    float rows[];
} gathered;

static int64_t worker_bytes(const pck_conv* conv, const pck_partition* partition) {
    return (int64_t)sizeof(gathered) + pck_bytes_of((double)partition->most_rows * (double)row_floats(conv));
}

static int64_t gathering_bytes(const pc_cpu* cpu, const pck_conv* conv) {
    pck_partition partition = partition_of(cpu, conv);
    return partition.threads * worker_bytes(conv, &partition);
}

static int64_t scratch_bytes(const pc_cpu* cpu, const pck_conv* conv) {
    return conv->method == PCK_CONV_POINTWISE ? 0 : gathering_bytes(cpu, conv);
}

static int64_t joined_scratch_bytes(const pc_cpu* cpu, const pck_conv* conv, const pck_joined* input) {
    (void)input;
    return conv->method == PCK_CONV_POINTWISE && conv->groups == 1 ? gathering_bytes(cpu, conv) : -1;
}

typedef struct patch_job {
    pck_conv_job job;
    pck_partition partition;
    pck_product first_group;
} patch_job;

static int gathers(const pck_conv_job* job) { return job->joined || job->layer->conv.method == PCK_CONV_PATCHES; }

static gathered* gathered_by(const patch_job* patches, int worker) {
    return (gathered*)((char*)patches->job.scratch +
                       worker * worker_bytes(&patches->job.layer->conv, &patches->partition));
}

static const float* gather(const pck_conv_job* job, gathered* own, int64_t group, int64_t row, int64_t count) {
    const pck_conv* conv = &job->layer->conv;
    if (own->row == row && own->group == group) return own->rows;
    own->row = row, own->group = group;
    if (job->joined) {
        PCK_PICK(job->cpu, pck_read_joined)(job->joined, own->rows, row_floats(conv), row, count);
    } else {
        const float* input = job->input + group * (conv->inputs / conv->groups);
        PCK_PICK(job->cpu, pck_gather_patches)(conv, own->rows, input, row, count);
    }
    return own->rows;
}

static void multiply_block(void* argument, int64_t index, int worker) {
    const patch_job* patches = argument;
    const pc_cpu* cpu = patches->job.cpu;
    const pck_conv* conv = &patches->job.layer->conv;
    const float* input = patches->job.input;
    int64_t row, group = conv->groups > 1 ? index % conv->groups : 0;
    if (conv->groups > 1) index /= conv->groups;
    pck_product part = pck_product_part(cpu, &patches->first_group, &patches->partition, index, &row);
    if (group) {
        int64_t channel = group * patches->first_group.n;
        part.packed = (const char*)part.packed + group * group_bytes(cpu, conv);
        part.c += channel;
        part.epilogue = pck_epilogue_at(&part.epilogue, channel, channel);
    }
    if (gathers(&patches->job)) {
        part.a = gather(&patches->job, gathered_by(patches, worker), group, row, part.m);
        part.a_row_stride = row_floats(conv);
    } else {
        part.a = input + row * conv->inputs + group * part.k;
        part.a_row_stride = conv->inputs;
    }
    pck_upcoming upcoming = {0};
    int64_t pixels = patches->first_group.m, next = row + part.m, next_rows = pck_min(part.m, pixels - next);
    int is_whole_rows = part.n == conv->outputs;
    if (is_whole_rows && !gathers(&patches->job) && pck_exceeds_cache(pixels * conv->inputs)) {
        upcoming.data[0] = input + next * conv->inputs;
        upcoming.floats[0] = next_rows * conv->inputs;
    }
    if (is_whole_rows && pck_exceeds_cache(pixels * conv->outputs)) {
        upcoming.data[1] = (part.epilogue.addend ? part.epilogue.addend : part.c) + part.m * conv->outputs;
        upcoming.floats[1] = next_rows * conv->outputs;
    }
    pck_multiply_block(cpu, &part, upcoming.floats[0] || upcoming.floats[1] ? &upcoming : NULL);
}

static void run(const pck_conv_job* job) {
    const pck_conv* conv = &job->layer->conv;
    int64_t k = depth_of(conv);
    patch_job patches = {*job, partition_of(job->cpu, conv),
                         {pck_conv_pixels(conv), conv->outputs / conv->groups, k, NULL, k, 1, job->layer->packed,
                          job->output, conv->outputs, job->layer->epilogue, 0}};
    for (int worker = 0; gathers(job) && worker < patches.partition.threads; worker++) {
        gathered_by(&patches, worker)->row = -1;
    }
    int64_t blocks = conv->groups * patches.partition.row_blocks * patches.partition.column_blocks;
    pck_run_conv_tasks(job->cpu, patches.partition.threads, blocks, multiply_block, &patches);
}

const pck_conv_algorithm pck_patch_algorithm = {packed_bytes, pack, scratch_bytes, run, joined_scratch_bytes};
