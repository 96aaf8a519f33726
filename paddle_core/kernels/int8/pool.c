#include "pool.h"

#include "paddle_core/kernels/row_split.h"

void pck_int8_pool(const pc_cpu* cpu, pck_int8_pooling* pooling) {
    const int64_t levels = pooling->batch * pooling->y.input * pooling->x.input * pooling->channels;
    pck_split_rows(cpu, pooling->batch * pooling->y.output, levels, PCK_PICK(cpu, pck_int8_pool_rows), pooling);
}
