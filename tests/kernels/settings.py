from contextlib import contextmanager

from paddle_core.kernels import cpu


@contextmanager
def running_on(isa=None, threads=None):
    before = cpu.get_isa(), cpu.get_num_threads()
    cpu.set_isa(isa or before[0])
    cpu.set_num_threads(threads or before[1])
    try:
        yield
    finally:
        cpu.set_isa(before[0])
        cpu.set_num_threads(before[1])
