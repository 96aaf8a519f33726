#include "requantize.h"

#include "paddle_core/kernels/row_split.h"

typedef struct tensor_job {
    const pc_cpu* cpu;
    pck_requantization* whole;
    const pck_operand* source;
} tensor_job;

static void requantize_from(const tensor_job* job, int64_t offset, int64_t rows, int64_t columns) {
    pck_part part = {*job->source, job->whole->stride, offset, 0, rows, columns};
    part.source.data = (const char*)part.source.data + offset * (int64_t)pc_dtype_size(part.source.dtype);
    PCK_PICK(job->cpu, pck_requantize_part)(job->whole, &part);
}

static void requantize_rows(void* argument, int64_t begin, int64_t end) {
    const tensor_job* job = argument;
    requantize_from(job, begin * job->whole->stride, end - begin, job->whole->stride);
}

static void requantize_elements(void* argument, int64_t begin, int64_t end) {
    requantize_from(argument, begin, 1, end - begin);
}

void pck_requantize(const pc_cpu* cpu, pck_requantization* whole, const pck_operand* source, int64_t rows) {
    tensor_job job = {cpu, whole, source};
    const int64_t count = rows * whole->stride;
    if (whole->factors || whole->epilogue.scale || whole->epilogue.slopes) {
        pck_split_rows(cpu, rows, count, requantize_rows, &job);
    } else {
        pck_split_rows(cpu, count, count, requantize_elements, &job);
    }
}

int pck_byte_type_for(const float* values, int64_t count) {
    int fits_unsigned = 1, fits_signed = 1;
    for (int64_t i = 0; i < count; i++) {
        fits_unsigned &= (values[i] >= 0) & (values[i] <= UINT8_MAX);
        fits_signed &= (values[i] >= INT8_MIN) & (values[i] <= INT8_MAX);
    }
    return fits_unsigned ? PC_UINT8 : fits_signed ? PC_INT8 : PC_EMPTY;
}
