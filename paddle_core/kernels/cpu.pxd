from paddle_core.core.op cimport pc_cpu

# The instruction set, the thread count and the pool, as they are set now.
cdef void cpu_current(pc_cpu* cpu) noexcept nogil
