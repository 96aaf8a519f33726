"""The instruction set and the thread count that runs use. The thread pool lives in this extension."""
from libc.stdint cimport int64_t, uint32_t

from paddle_core.core.op cimport (
    PC_CPU_AVX2,
    PC_CPU_AVX512,
    PC_CPU_AVX512_BF16,
    PC_CPU_AVX512_VNNI,
    PC_CPU_AVX_VNNI,
    PC_CPU_NEON,
    PC_CPU_NEON_DOT,
    PC_ISA_AVX2,
    PC_ISA_AVX512,
    PC_ISA_NEON,
    PC_ISA_PORTABLE,
    pc_cpu,
    pc_task_fn,
)
from paddle_core.kernels.precision cimport PCK_BFLOAT16_MODEL

import operator
import os

from paddle_core.core.errors import InvalidArgumentError, UnsupportedError, WrongTypeError
from paddle_core.platform.cores import usable_cores


cdef extern from "paddle_core/kernels/thread_pool.h" nogil:
    enum:
        PCK_MAX_THREADS
    void pck_pool_parallel_for(const pc_cpu* cpu, int64_t count, pc_task_fn task, void* argument) noexcept


cdef extern from "paddle_core/platform/cpu.h" nogil:
    void pc_probe_cpu(pc_cpu* cpu) noexcept
    int pc_best_isa(uint32_t features) noexcept
    bint pc_can_run_isa(uint32_t features, int isa) noexcept
    uint32_t pc_required_features(int isa) noexcept
    uint32_t pc_capped_features(uint32_t features, int isa) noexcept
    uint32_t pc_default_features(uint32_t features, int isa) noexcept


cdef extern from "paddle_core/platform/atomics.h" nogil:
    int load_setting "pc_relaxed_load"(int* setting) noexcept
    void store_setting "pc_relaxed_store"(int* setting, int value) noexcept


cdef dict ISAS = {"portable": PC_ISA_PORTABLE, "avx2": PC_ISA_AVX2, "avx512": PC_ISA_AVX512, "neon": PC_ISA_NEON}
cdef dict FEATURES = {
    "avx2": PC_CPU_AVX2,
    "avx_vnni": PC_CPU_AVX_VNNI,
    "avx512": PC_CPU_AVX512,
    "avx512_vnni": PC_CPU_AVX512_VNNI,
    "avx512_bf16": PC_CPU_AVX512_BF16,
    "neon": PC_CPU_NEON,
    "neon_dot": PC_CPU_NEON_DOT,
    "bf16_model": PCK_BFLOAT16_MODEL,
}
cdef pc_cpu probed
cdef int current_features = 0  # they imply the instruction set, so that one store changes both
cdef int current_threads = 1


cdef void cpu_current(pc_cpu* cpu) noexcept nogil:
    cpu[0] = probed
    cpu.features = load_setting(&current_features)
    cpu.isa = pc_best_isa(cpu.features)
    cpu.threads = load_setting(&current_threads)
    cpu.parallel_for = pck_pool_parallel_for


def set_num_threads(count):
    """Set how many threads one run may use, the calling thread included."""
    try:
        count = operator.index(count)
    except TypeError:
        raise WrongTypeError(f"the number of threads must be an integer, not {type(count).__name__}") from None
    if not 1 <= count <= PCK_MAX_THREADS:
        raise InvalidArgumentError(f"the number of threads must be from 1 to {PCK_MAX_THREADS}, not {count}")
    store_setting(&current_threads, count)


def get_num_threads():
    """How many threads one run may use."""
    return load_setting(&current_threads)


def available_isas():
    """The names of the instruction sets that this processor can run, slowest first."""
    return [name for name, isa in ISAS.items() if pc_can_run_isa(probed.features, isa)]


def set_isa(name):
    """Make later runs use one of `available_isas()`."""
    if not isinstance(name, str):
        raise WrongTypeError(f"an instruction set is named by a str, not {type(name).__name__}")
    if name not in available_isas():
        error = UnsupportedError if name in ISAS else InvalidArgumentError
        raise error(f"this processor has no instruction set {name!r}; it has {', '.join(available_isas())}")
    store_setting(&current_features, pc_default_features(probed.features, ISAS[name]))


def get_isa():
    """The name of the instruction set in use."""
    cdef int current = pc_best_isa(load_setting(&current_features))
    return [name for name, isa in ISAS.items() if isa == current][0]


def available_features():
    """The names of the processor's features, with those that are too slow to be used by default."""
    return [name for name, bit in FEATURES.items() if probed.features & bit]


def get_features():
    """The names of the processor's features that kernels may use."""
    return [name for name, bit in FEATURES.items() if load_setting(&current_features) & bit]


def set_features(names):
    """Use just these of the current instruction set's optional features, until the next `set_isa`.

    This lets a test reach each row of the kernel table that the processor can run. Every processor can
    run "bf16_model", which does the work of the bfloat16 instructions in software.
    """
    cdef int isa = pc_best_isa(load_setting(&current_features))
    cdef uint32_t features = pc_required_features(isa)
    for name in names:
        if not FEATURES.get(name, 0) & (pc_capped_features(probed.features, isa) | PCK_BFLOAT16_MODEL):
            raise UnsupportedError(f"this processor has no feature {name!r} in the instruction set {get_isa()}")
        features |= FEATURES[name]
    store_setting(&current_features, features)


def cache_sizes():
    """The bytes in the data caches of levels 1, 2 and 3."""
    return probed.l1_bytes, probed.l2_bytes, probed.l3_bytes


cdef apply_environment(str variable, parse, setter):
    text = os.environ.get(variable, "").strip()
    if not text:
        return
    try:
        setter(parse(text))
    except (ValueError, UnsupportedError) as error:
        import warnings  # a bad setting must not make the package impossible to import

        warnings.warn(f"{variable}={text} is ignored: {error}", RuntimeWarning)


pc_probe_cpu(&probed)
current_features = pc_default_features(probed.features, probed.isa)
current_threads = min(usable_cores(), PCK_MAX_THREADS)
apply_environment("PADDLE_CORE_ISA", str.lower, set_isa)
apply_environment("PADDLE_CORE_NUM_THREADS", int, set_num_threads)
