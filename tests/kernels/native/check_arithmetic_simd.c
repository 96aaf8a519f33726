/* Compares one instruction set's kernels with float64 arithmetic, over random shapes. It needs no
 * Python, so it can run under an emulator. CHECKED_ISA names the pc_isa. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "paddle_core/kernels/convolution/conv.h"
#include "paddle_core/kernels/products/gemm.h"
#include "paddle_core/kernels/simd_math.h"
#include "paddle_core/kernels/thread_pool.h"
#include "paddle_core/platform/cpu.h"

static pc_cpu cpu;
static int failures;

static int64_t between(int64_t least, int64_t most) { return least + rand() % (most - least + 1); }

/* The same random numbers in both precisions. */
typedef struct numbers {
    float* single;
    double* twice;
} numbers;

static numbers draw(int64_t count) {
    numbers drawn = {calloc((size_t)count + 1, sizeof(float)), calloc((size_t)count + 1, sizeof(double))};
    for (int64_t at = 0; at < count; at++) drawn.twice[at] = drawn.single[at] = (float)between(-999, 999) / 999;
    return drawn;
}

static void release(numbers drawn) {
    free(drawn.single);
    free(drawn.twice);
}

static void compare(const char* what, int trial, numbers result, int64_t count, double tolerance) {
    for (int64_t at = 0; at < count; at++) {
        if (fabs(result.single[at] - result.twice[at]) <= tolerance) continue;
        printf("%s, trial %d: element %lld is %g, not %g\n", what, trial, (long long)at, result.single[at],
               result.twice[at]);
        failures++;
        return;
    }
}

static void check_product(int trial) {
    int64_t m = between(1, 40), n = between(1, 70), k = between(1, trial % 16 ? 40 : 700);
    int64_t a_row = trial & 1 ? 1 : k, a_column = trial & 1 ? m : 1, b_row = trial & 2 ? 1 : n,
            b_column = trial & 2 ? k : 1;
    numbers a = draw(m * k), b = draw(k * n), c = draw(m * n);
    pck_gemm_f32(&cpu, m, n, k, 1.0f, a.single, a_row, a_column, b.single, b_row, b_column, c.single, n, trial & 4);
    pck_gemm_f64(&cpu, m, n, k, 1.0, a.twice, a_row, a_column, b.twice, b_row, b_column, c.twice, n, trial & 4);
    compare("matrix product", trial, c, m * n, 1e-5 * sqrt((double)k));
    release(a), release(b), release(c);
}

static pck_window_axis draw_axis(int64_t kernel, int64_t stride, int transposed) {
    int64_t dilation = between(0, 5) ? 1 : 2, span = (kernel - 1) * dilation + 1;
    int64_t input = between(span, span + 28), padding = between(0, (span - 1) / 2);
    int64_t output = transposed ? (input - 1) * stride + span - 2 * padding : (input + 2 * padding - span) / stride + 1;
    return (pck_window_axis){input, output, kernel, stride, dilation, padding};
}

static void check_convolution(int trial, int* methods_seen) {
    int64_t kernel = trial % 3 ? between(1, 5) : 3, stride = between(1, 2);
    pck_conv_layer layer = {{1, between(1, trial % 5 ? 40 : 3), between(1, 50), 1, .transposed = trial % 4 == 0}};
    pck_conv* conv = &layer.conv;
    conv->y = draw_axis(kernel, stride, conv->transposed);
    conv->x = draw_axis(kernel, stride, conv->transposed);
    if (trial % 8 == 1) conv->groups = conv->outputs = conv->inputs;
    if (trial % 8 >= 4 && trial % 8 <= 5) {
        conv->groups = between(2, 5);
        conv->inputs = conv->groups << between(0, 4);
        conv->outputs = between(0, 1) ? conv->inputs : conv->groups * between(1, 12);
    }
    pck_conv_choose(conv, 1, 1);
    *methods_seen |= 1 << conv->method;

    int64_t pixels = conv->y.output * conv->x.output, count = pixels * conv->outputs;
    int64_t depth = conv->inputs / conv->groups * kernel * kernel;
    numbers input = draw(conv->y.input * conv->x.input * conv->inputs), filter = draw(conv->outputs * depth);
    numbers scales = draw(conv->outputs), bias = draw(conv->outputs + PCK_SLACK), output = draw(count),
            sums = draw(count);
    numbers packed = draw(pck_conv_packed_bytes(&cpu, conv) / sizeof(float) + PCK_SLACK),
            scratch = draw(pck_conv_scratch_bytes(&cpu, conv) / sizeof(float));
    pck_conv_pack(&cpu, conv, packed.single, filter.single, scales.single);
    layer.packed = packed.single;
    layer.epilogue = (pck_epilogue){.bias = bias.single, .activation = trial % 2 ? PCK_ACT_RELU : PCK_ACT_TANH};
    pck_conv_run(&cpu, &layer, output.single, input.single, scratch.single);

    int is_planar = conv->method == PCK_CONV_PLANAR;
    pck_conv_f64(&cpu, conv, !is_planar, sums.twice, input.twice, filter.twice);
    for (int64_t at = 0; at < count; at++) {
        int64_t channel = at % conv->outputs, from = is_planar ? channel * pixels + at / conv->outputs : at;
        double sum = sums.twice[from] * scales.twice[channel] + bias.twice[channel];
        output.twice[at] = trial % 2 ? fmax(sum, 0) : tanh(sum);
    }
    compare("convolution", trial, output, count, 1e-5 * sqrt((double)depth));
    release(input), release(filter), release(scales), release(bias);
    release(output), release(sums), release(packed), release(scratch);
}

static void check_functions(int trial) {
    numbers x = draw(VF_LANES), y = draw(4 * VF_LANES);
    vf wide = vf_load(x.single) * 8.0f;
    vf results[] = {vf_exp(wide - 8.0f), vf_log(vf_abs(wide) + 0.5f), vf_tanh(wide), vf_erf(wide)};
    memcpy(y.single, results, sizeof results);
    for (int lane = 0; lane < VF_LANES; lane++) {
        double exact[] = {exp(wide[lane] - 8.0f), log(fabsf(wide[lane]) + 0.5f), tanh(wide[lane]), erf(wide[lane])};
        for (int function = 0; function < 4; function++) y.twice[function * VF_LANES + lane] = exact[function];
    }
    compare("exp, log, tanh and erf", trial, y, 4 * VF_LANES, 1e-6);
    release(x), release(y);
}

int main(void) {
    pc_probe_cpu(&cpu);
    cpu.isa = CHECKED_ISA;
    cpu.features = pc_capped_features(cpu.features, CHECKED_ISA);
    cpu.threads = 2;
    cpu.parallel_for = pck_pool_parallel_for;
    int methods_seen = 0;
    for (int trial = 0; trial < 400; trial++) {
        check_product(trial);
        check_convolution(trial, &methods_seen);
        check_functions(trial);
    }
    if (methods_seen != (2 << PCK_CONV_TRANSPOSED) - 1) printf("a convolution method was not tried\n"), failures++;
    printf("%d failures\n", failures);
    return failures != 0;
}
