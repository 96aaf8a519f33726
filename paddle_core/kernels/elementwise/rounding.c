#include "rounding.h"

#include "paddle_core/kernels/dispatch.h"
#include "paddle_core/kernels/vision/spatial.h"

PCK_DECLARE(void, pck_round_range, (const void* job, int64_t begin, int64_t end, int worker));

void pck_round_to_levels(const pc_cpu* cpu, const pck_rounding* rounding, int64_t count) {
    pck_for_rows(cpu, count, count, PCK_PICK(cpu, pck_round_range), rounding);
}
