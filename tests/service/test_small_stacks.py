"""In a new process, so that an overflow fails only the test."""

from tests.service.test_processes import output_of

SCRIPT = """
import os, threading
from concurrent.futures import ThreadPoolExecutor
import numpy as np
import paddle_core as pc
from paddle_core import framework as F
from paddle_core.cli import digits

def nest(depth, h):
    return F.tanh(h) if depth == 0 else F.cond(F.sum(h) > 0, lambda: nest(depth - 1, h), lambda: h)

program, startup, scope = pc.Program(), pc.Program(), pc.Scope()
with F.program_guard(program, startup):
    x = F.data("x", [2, 32, 24, 24])
    h = F.conv2d(F.conv2d(x, 32, 3, padding=1), 32, 3, groups=32)
    y = nest(40, F.abs(F.matmul(h, h, transpose_y=True)))
pc.Executor().run(startup, scope=scope)
pictures = digits.draw(np.arange(10), np.random.RandomState(0))

def run():
    return pc.Executor().run(program, {"x": np.ones(x.shape, "float32")}, [y], scope=scope)[0]

threading.stack_size(max(64 << 10, os.sysconf("SC_THREAD_STACK_MIN") if hasattr(os, "sysconf") else 0))
with ThreadPoolExecutor(1) as pool:
    print(np.array_equal(pool.submit(run).result(), run()))
    print(*pool.submit(lambda: pc.load(digits.MODEL).run([pictures])[0].argmax(axis=1)).result())
    print(type(pool.submit(pc.Executor().run, program, {"x": 1}, [y]).exception()).__name__)
"""


def test_a_thread_with_a_stack_of_64_kilobytes_plans_and_runs():
    lines = output_of("-c", SCRIPT).splitlines()
    assert lines == ["True", "0 1 2 3 4 5 6 7 8 9", "InvalidArgumentError"]
