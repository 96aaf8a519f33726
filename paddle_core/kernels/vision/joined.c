#include "joined.h"

#include "paddle_core/kernels/tasks.h"
#include "spatial.h"

enum { CACHED_FLOATS = 4096 }; /* are written at a time, since an epilogue may take a second pass */

typedef struct write_job {
    const pc_cpu* cpu;
    const pck_joined* joined;
    float* target;
} write_job;

static void write_pixels(const void* argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const write_job* job = argument;
    const int64_t channels = job->joined->channels, step = pck_ceil_div(CACHED_FLOATS, channels);
    for (; begin < end; begin += step) {
        PCK_PICK(job->cpu, pck_read_joined)(job->joined, job->target + begin * channels, channels, begin,
                                            pck_min(step, end - begin));
    }
}

void pck_write_joined(const pc_cpu* cpu, const pck_joined* joined, float* target, int64_t pixels) {
    pck_for_rows(cpu, pixels, pixels * joined->channels, write_pixels, &(write_job){cpu, joined, target});
}
