"""The instruction set and the thread count that runs use. The thread pool lives in this extension."""
from libc.stdint cimport int64_t

from paddle_core.core.op cimport PC_ISA_PORTABLE, pc_cpu, pc_task_fn

import operator
import os

from paddle_core.core.errors import InvalidArgumentError, UnsupportedError, WrongTypeError
from paddle_core.kernels.cores import usable_cores


cdef extern from "paddle_core/kernels/thread_pool.h" nogil:
    enum:
        PCK_MAX_THREADS
    void pck_pool_parallel_for(const pc_cpu* cpu, int64_t count, pc_task_fn task, void* argument) noexcept


cdef extern from "paddle_core/kernels/isa.h" nogil:
    bint pck_isa_is_native(int isa) noexcept
    bint pck_isa_can_run(int isa) noexcept


cdef extern from * nogil:
    """
    #define load_setting(setting) __atomic_load_n(setting, __ATOMIC_RELAXED)
    #define store_setting(setting, value) __atomic_store_n(setting, value, __ATOMIC_RELAXED)
    """
    int load_setting(int* setting) noexcept
    void store_setting(int* setting, int value) noexcept


cdef tuple ISA_NAMES = ("portable", "avx2", "avx512", "neon")  # in the order of pc_isa
cdef int current_isa = PC_ISA_PORTABLE
cdef int current_threads = 1


cdef void cpu_current(pc_cpu* cpu) noexcept nogil:
    cpu.isa = load_setting(&current_isa)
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
    return [name for isa, name in enumerate(ISA_NAMES) if pck_isa_can_run(isa)]


def set_isa(name):
    """Make later runs use one of `available_isas()`."""
    if not isinstance(name, str):
        raise WrongTypeError(f"an instruction set is named by a str, not {type(name).__name__}")
    if name not in available_isas():
        error = UnsupportedError if name in ISA_NAMES else InvalidArgumentError
        raise error(f"this processor has no instruction set {name!r}; it has {', '.join(available_isas())}")
    store_setting(&current_isa, ISA_NAMES.index(name))


def get_isa():
    """The name of the instruction set in use."""
    return ISA_NAMES[load_setting(&current_isa)]


cdef apply_environment(str variable, parse, setter):
    text = os.environ.get(variable, "").strip()
    if not text:
        return
    try:
        setter(parse(text))
    except (ValueError, UnsupportedError) as error:
        import warnings  # a bad setting must not make the package impossible to import

        warnings.warn(f"{variable}={text} is ignored: {error}", RuntimeWarning)


current_isa = max([isa for isa in range(len(ISA_NAMES)) if pck_isa_is_native(isa)])
current_threads = min(usable_cores(), PCK_MAX_THREADS)
apply_environment("PADDLE_CORE_ISA", str.lower, set_isa)
apply_environment("PADDLE_CORE_NUM_THREADS", int, set_num_threads)
