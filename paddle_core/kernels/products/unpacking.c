#include <string.h>

#include "unpacking_parts.h"

enum { FIRST_NUMBER = 1 << 23 }; /* as a float's bits, the least that no processor flushes to zero */

typedef struct outlier {
    uint32_t index, bits;
} outlier;

static int64_t words_of(const pck_survey* survey) {
    return survey->is_scaled ? (survey->count + PCK_BLOCK_WEIGHTS - 1) / PCK_BLOCK_WEIGHTS * PCK_BLOCK_WORDS : 0;
}

static int is_wild_channel(const pck_packed_weights* form, int64_t channel) {
    return !pck_is_within(((const pck_float_bits*)form->scales)[channel], PCK_SCALE_EXPONENT);
}

static int64_t next_channel(const pck_packed_weights* form, int64_t channel) {
    return channel + 1 < form->channels ? channel + 1 : 0;
}

pck_survey pck_survey_weights(const pc_cpu* cpu, const pck_packed_weights* form, const float* weights, int64_t count) {
    pck_survey survey = {.count = count};
    PCK_PICK(cpu, pck_scan_weights)(&survey, (const pck_float_bits*)weights);
    for (int64_t channel = 0; channel < form->channels; channel++) {
        survey.is_scaled |= form->scales[channel] != 1;
        if (is_wild_channel(form, channel)) survey.outliers += count / form->channels;
    }
    return survey;
}

size_t pck_remainder_bytes(const pck_survey* survey) {
    return (size_t)words_of(survey) * sizeof(uint32_t) + (size_t)survey->outliers * sizeof(outlier);
}

static void keep_last_bits(const pc_cpu* cpu, uint32_t* words, const pck_float_bits* weights, int64_t count) {
    int64_t blocks = count / PCK_BLOCK_WEIGHTS;
    pck_float_bits rest[PCK_BLOCK_WEIGHTS] = {0};
    PCK_PICK(cpu, pck_gather_last_bits)(words, weights, blocks);
    if (count % PCK_BLOCK_WEIGHTS == 0) return;
    memcpy(rest, weights + blocks * PCK_BLOCK_WEIGHTS, (size_t)(count % PCK_BLOCK_WEIGHTS) * sizeof(float));
    PCK_PICK(cpu, pck_gather_last_bits)(words + blocks * PCK_BLOCK_WORDS, rest, 1);
}

static void keep_outliers(const pck_packed_weights* form, const pck_survey* survey, outlier* next,
                          const pck_float_bits* weights) {
    const outlier* end = next + survey->outliers;
    for (int64_t index = 0, channel = 0; index < survey->count; channel = next_channel(form, channel)) {
        int is_wild = is_wild_channel(form, channel);
        for (int64_t stop = index + form->channel_stride; index < stop; index++) {
            if (is_wild || pck_is_outlier(weights[index])) *next++ = (outlier){(uint32_t)index, weights[index]};
        }
    }
    while (next < end) *next++ = (outlier){0, weights[0]};
}

void pck_keep_remainder(const pc_cpu* cpu, const pck_packed_weights* form, const pck_survey* survey, void* remainder,
                        const float* weights) {
    uint32_t* words = remainder;
    const pck_float_bits* bits = (const pck_float_bits*)weights;
    if (survey->is_scaled) keep_last_bits(cpu, words, bits, survey->count);
    if (survey->outliers) keep_outliers(form, survey, (outlier*)(words + words_of(survey)), bits);
}

static void return_to_places(const pc_cpu* cpu, const pck_packed_weights* form, pck_float_bits* weights, int64_t count,
                             float* zeros) {
    float* ones = zeros + form->packed_floats;
    for (int64_t channel = 0; channel < form->channels; channel++) ones[channel] = 1;
    for (int64_t index = 0; index < count; index++) weights[index] = FIRST_NUMBER + (uint32_t)index;
    form->pack(cpu, zeros, (const float*)weights, ones, form->geometry);
    /* Backward, so that a weight's first place counts, and not the working room at a packed form's end. */
    for (int64_t place = form->packed_floats - 1; place >= 0; place--) {
        uint32_t index = ((const pck_float_bits*)zeros)[place] - FIRST_NUMBER;
        if (index < count) weights[index] = ((const pck_float_bits*)form->packed)[place];
    }
}

static void undo_scales(const pck_packed_weights* form, const uint32_t* words, float* weights, int64_t count) {
    pck_float_bits* bits = (pck_float_bits*)weights;
    for (int64_t index = 0, channel = 0; index < count; channel = next_channel(form, channel)) {
        for (int64_t stop = index + form->channel_stride; index < stop; index++) {
            uint32_t word = words[index / PCK_BLOCK_WEIGHTS * PCK_BLOCK_WORDS + index % PCK_BLOCK_WORDS];
            uint32_t last_bits = word >> 2 * (index / PCK_BLOCK_WORDS % PCK_WEIGHTS_PER_WORD);
            weights[index] /= form->scales[channel];
            bits[index] += ((last_bits - bits[index] + 1) & 3) - 1;
        }
    }
}

int pck_unpack_weights(const pc_cpu* cpu, const pck_packed_weights* form, const pck_survey* survey,
                       const void* remainder, float* weights, float* zeros) {
    const uint32_t* words = remainder;
    const outlier* outliers = (const outlier*)(words + words_of(survey));
    pck_float_bits* bits = (pck_float_bits*)weights;
    pck_survey result = *survey;
    return_to_places(cpu, form, bits, survey->count, zeros);
    if (survey->is_scaled) undo_scales(form, words, weights, survey->count);
    for (int64_t each = 0; each < survey->outliers; each++) bits[outliers[each].index] = outliers[each].bits;
    PCK_PICK(cpu, pck_scan_weights)(&result, bits);
    return result.checksum == survey->checksum;
}
