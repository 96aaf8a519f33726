/* Picks attention's kernel, lays out each thread's memory, and shares out heads and queries. */
#include "attention_parts.h"
#include "paddle_core/kernels/products/gemm_parts.h"

enum { LINE_BYTES = 64, LINE_FLOATS = LINE_BYTES / sizeof(float), TASKS_PER_THREAD = 4 };

/* In multiply-adds. The upper bound lets a run stop soon after Ctrl-C. */
static const double SMALLEST_TASK = 1 << 16, LARGEST_TASK = 1 << 27;

typedef struct schedule {
    const pc_cpu* cpu;
    const pck_attention* attention;
    pck_attention_sizes sizes;
    int64_t heads_per_task, parts_per_head; /* one of them is 1 */
    char* scratch;
    int64_t worker_bytes;
} schedule;

/* An odd number of lines, so that a column of packed rows uses every set of the cache. */
static int64_t pitch_for(int64_t floats) { return (pck_ceil_div(floats, LINE_FLOATS) | 1) * LINE_FLOATS; }

/* Whole rows, or whole columns that fill a vector. */
static int has_whole_lines(const pck_stack* stack, int64_t lanes) {
    const pck_stack_axis* axes = &stack->axes[stack->rank - 2];
    return axes[1].stride == sizeof(float) || (axes[0].stride == sizeof(float) && axes[0].length >= lanes);
}

/* A query that goes alone reads all keys and values again, and has a fixed cost that few keys do not repay. */
static int64_t most_lone_queries(const pck_attention_sizes* sizes) {
    enum { MANY_KEYS = 64, MOST_READINGS = 4 };
    return sizes->keys < MANY_KEYS ? sizes->lanes / 4 : pck_min(sizes->lanes / 2, MOST_READINGS);
}

static pck_attention_sizes measure(const pc_cpu* cpu, const pck_attention* attention) {
    const pck_stack *queries = &attention->queries, *values = &attention->values;
    pck_attention_sizes sizes = {
        .lanes = PCK_PICK(cpu, pck_attention_lanes)(),
        .heads = 1,
        .queries = queries->axes[queries->rank - 2].length,
        .depth = queries->axes[queries->rank - 1].length,
        .keys = values->axes[values->rank - 2].length,
        .width = values->axes[values->rank - 1].length,
    };
    for (int axis = 0; axis < queries->rank - 2; axis++) sizes.heads *= queries->axes[axis].length;
    sizes.by_rows = sizes.queries <= most_lone_queries(&sizes) && has_whole_lines(&attention->keys, sizes.lanes) &&
                    has_whole_lines(values, sizes.lanes);
    if (sizes.queries > PCK_QUERY_VECTORS * sizes.lanes && sizes.keys > PCK_KEY_BLOCK / 2) {
        sizes.key_pitch = pck_round_up(sizes.depth, 4);
        sizes.value_pitch = pitch_for(sizes.width);
    }
    return sizes;
}

static void* take(char* memory, int64_t* used, int64_t floats) {
    int64_t start = *used;
    *used += pck_round_up(floats, LINE_FLOATS) * (int64_t)sizeof(float);
    return memory ? memory + start : NULL;
}

/* Starts `memory` with a worker that points into the rest. Returns the bytes, and with NULL does nothing else. */
static int64_t lay_out_worker(const pck_attention_sizes* sizes, char* memory) {
    int64_t used = pck_round_up(sizeof(pck_attention_worker), LINE_BYTES);
    int64_t tile = sizes->by_rows ? 1 : PCK_QUERY_VECTORS * sizes->lanes;
    int64_t scores = sizes->by_rows ? sizes->keys : tile * pck_min(sizes->keys, PCK_KEY_BLOCK);
    pck_attention_worker worker = {0};
    worker.scores = take(memory, &used, scores);
    worker.queries = take(memory, &used, tile * sizes->depth);
    worker.sums = take(memory, &used, tile * sizes->width);
    worker.operand = take(memory, &used, scores);
    worker.region = take(memory, &used, scores);
    worker.turned = take(memory, &used, scores);
    worker.keys = take(memory, &used, sizes->keys * sizes->key_pitch);
    worker.values = take(memory, &used, sizes->keys * sizes->value_pitch);
    if (memory) *(pck_attention_worker*)memory = worker;
    return used;
}

/* In multiply-adds. Lanes without a query take their time too, and a lone query waits for memory. */
static double work_of_head(const pck_attention_sizes* sizes) {
    enum { EXPONENTIAL = 12 };
    double scores = (double)pck_round_up(sizes->queries, sizes->lanes) * sizes->keys;
    return scores * (sizes->depth + sizes->width + EXPONENTIAL);
}

static int count_threads(const pc_cpu* cpu, const pck_attention_sizes* sizes) {
    return pck_threads_for(cpu, work_of_head(sizes) * sizes->heads);
}

int64_t pck_attention_scratch_bytes(const pc_cpu* cpu, const pck_attention* attention) {
    pck_attention_sizes sizes = measure(cpu, attention);
    return count_threads(cpu, &sizes) * lay_out_worker(&sizes, NULL);
}

static void run_task(void* argument, int64_t task, int worker) {
    const schedule* plan = argument;
    const pck_attention_sizes* sizes = &plan->sizes;
    pck_attention_worker* memory = (pck_attention_worker*)(plan->scratch + worker * plan->worker_bytes);
    int64_t parts = plan->parts_per_head, first = task / parts * plan->heads_per_task;
    int64_t part = parts - 1 - task % parts; /* under a causal mask the last queries take longest, so they go first */
    int64_t lanes = sizes->lanes, vectors = pck_ceil_div(sizes->queries, lanes);
    int64_t begin = vectors * part / parts * lanes, end = pck_min(vectors * (part + 1) / parts * lanes, sizes->queries);
    for (int64_t head = first; head < pck_min(first + plan->heads_per_task, sizes->heads); head++) {
        if (sizes->by_rows) PCK_PICK(plan->cpu, pck_attend_by_rows)(plan->attention, sizes, memory, head, begin, end);
        else PCK_PICK(plan->cpu, pck_attend_by_tiles)(plan->attention, sizes, memory, head, begin, end);
    }
}

void pck_attend(const pc_cpu* cpu, const pck_attention* attention, void* scratch) {
    schedule plan = {cpu, attention, measure(cpu, attention), .scratch = scratch};
    const pck_attention_sizes* sizes = &plan.sizes;
    int threads = count_threads(cpu, sizes);
    plan.worker_bytes = lay_out_worker(sizes, NULL);
    for (int worker = 0; worker < threads; worker++) lay_out_worker(sizes, plan.scratch + worker * plan.worker_bytes);

    double work = work_of_head(sizes);
    double wanted = threads > 1 ? work * sizes->heads / (TASKS_PER_THREAD * threads) : LARGEST_TASK;
    double task = wanted < SMALLEST_TASK ? SMALLEST_TASK : wanted > LARGEST_TASK ? LARGEST_TASK : wanted;
    int64_t tiles = pck_ceil_div(sizes->queries, PCK_QUERY_VECTORS * sizes->lanes);
    plan.heads_per_task = pck_max(1, (int64_t)(task / work));
    plan.parts_per_head = work >= task * tiles ? tiles : work <= task ? 1 : (int64_t)(work / task) + 1;
    int64_t tasks = pck_ceil_div(sizes->heads, plan.heads_per_task) * plan.parts_per_head;
    pck_run_tasks(cpu, threads, tasks, run_task, &plan);
}
