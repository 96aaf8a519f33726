/* A convolution as one matrix product for each group. Each block of output pixels gathers its own
 * patches just before it multiplies them; a pointwise convolution reads the input as it lies. */
#include "conv_parts.h"

static int64_t depth_of(const pck_conv* conv) { return conv->inputs / conv->groups * pck_conv_taps(conv); }

static int64_t group_floats(const pc_cpu* cpu, const pck_conv* conv) {
    return pck_packed_floats(cpu, depth_of(conv), conv->outputs / conv->groups);
}

static int64_t packed_floats(const pc_cpu* cpu, const pck_conv* conv) { return conv->groups * group_floats(cpu, conv); }

static void pack(const pc_cpu* cpu, const pck_conv* conv, float* packed, const float* filter, const float* scales) {
    int64_t k = depth_of(conv), n = conv->outputs / conv->groups;
    int64_t taps = conv->method == PCK_CONV_PLANAR_PATCHES ? 1 : pck_conv_taps(conv), run = k / taps;
    for (int64_t group = 0; group < conv->groups; group++) {
        for (int64_t tap = 0; tap < taps; tap++) {
            pck_pack_rows(cpu, packed + group * group_floats(cpu, conv), k, n, tap * run, run,
                          filter + group * n * k + tap, taps, k, scales + group * n);
        }
    }
}

static pck_partition partition_of(const pc_cpu* cpu, const pck_conv* conv) {
    int64_t m = pck_conv_pixels(conv), n = conv->outputs / conv->groups, k = depth_of(conv);
    if (conv->groups == 1) return pck_partition_product(cpu, m, n, k);
    pc_cpu alone = *cpu;
    alone.threads = 1;
    pck_partition partition = pck_partition_product(&alone, m, n, k);
    partition.threads = pck_threads_for(cpu, (double)m * (double)conv->outputs * (double)k);
    return partition;
}

/* An odd number of cache lines keeps the rows of planar patches out of each other's cache sets. */
static int64_t patch_rows(const pck_partition* partition) { return partition->most_rows | PCK_SLACK; }

static int64_t worker_floats(const pck_conv* conv, const pck_partition* partition) {
    if (conv->method == PCK_CONV_POINTWISE) return 0;
    return patch_rows(partition) * depth_of(conv);
}

static int64_t scratch_floats(const pc_cpu* cpu, const pck_conv* conv) {
    if (conv->method == PCK_CONV_POINTWISE) return 0;
    pck_partition partition = partition_of(cpu, conv);
    return partition.threads * worker_floats(conv, &partition);
}

typedef struct patch_job {
    pck_conv_job job;
    pck_partition partition;
    pck_product first_group;
} patch_job;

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
        input += group * (conv->inputs / conv->groups);
        part.packed = (const float*)part.packed + group * group_floats(cpu, conv);
        part.c += channel;
        part.epilogue = pck_epilogue_at(&part.epilogue, channel, channel);
    }
    if (conv->method == PCK_CONV_POINTWISE) {
        part.a = input + row * conv->inputs;
        part.a_row_stride = conv->inputs;
    } else {
        float* own = patches->job.scratch + worker * worker_floats(conv, &patches->partition);
        part.a = own;
        if (conv->method == PCK_CONV_PATCHES) {
            PCK_PICK(cpu, pck_gather_patches)(conv, own, input, row, part.m);
        } else {
            part.a_row_stride = 1;
            part.a_column_stride = patch_rows(&patches->partition);
            PCK_PICK(cpu, pck_gather_planar_patches)(conv, own, part.a_column_stride, input, row, part.m);
        }
    }
    pck_upcoming upcoming = {0};
    int64_t pixels = patches->first_group.m, next = row + part.m, next_rows = pck_min(part.m, pixels - next);
    int is_whole_rows = part.n == conv->outputs;
    if (is_whole_rows && conv->method == PCK_CONV_POINTWISE && pck_exceeds_cache(pixels * conv->inputs)) {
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
    int64_t blocks = conv->groups * patches.partition.row_blocks * patches.partition.column_blocks;
    pck_run_conv_tasks(job->cpu, patches.partition.threads, blocks, multiply_block, &patches);
}

const pck_conv_algorithm pck_patch_algorithm = {packed_floats, pack, scratch_floats, run};
