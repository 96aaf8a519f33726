/* The passes over weights that come before they are dropped. The compiler vectorises them. */
#include "paddle_core/kernels/simd.h"
#include "unpacking_parts.h"

void PCK_NAME(pck_scan_weights)(pck_survey* survey, const pck_float_bits* weights) {
    uint32_t checksum = 0, outliers = 0;
    for (int64_t index = 0, count = survey->count; index < count; index++) {
        checksum += weights[index] * (2 * (uint32_t)index + 1);
        outliers += (uint32_t)pck_is_outlier(weights[index]);
    }
    survey->checksum = checksum;
    survey->outliers = outliers;
}

void PCK_NAME(pck_gather_last_bits)(uint32_t* words, const pck_float_bits* weights, int64_t blocks) {
    for (int64_t block = 0; block < blocks; block++, words += PCK_BLOCK_WORDS, weights += PCK_BLOCK_WEIGHTS) {
        for (int lane = 0; lane < PCK_BLOCK_WORDS; lane += VF_LANES) {
            typedef uint32_t vu __attribute__((vector_size(sizeof(vf))));
            vu bits = {0};
            PCK_UNROLL for (int row = 0; row < PCK_WEIGHTS_PER_WORD; row++) {
                bits |= ((vu)vf_load((const float*)weights + row * PCK_BLOCK_WORDS + lane) & 3) << 2 * row;
            }
            memcpy(words + lane, &bits, sizeof bits);
        }
    }
}
