"""Most of the package is imported on first use, which may come from any thread, and beside a fork."""

import pytest

from tests.systems import needs_fork

from .test_processes import output_of

RACE = """
import sys, threading
import paddle_core as pc

sys.setswitchinterval(1e-5)
names = ["Executor", "load", "prepare", "Scope", "inference", "seed"]
barrier, found = threading.Barrier(len(names)), []
use = lambda name: found.append((barrier.wait(), getattr(pc, name)))
threads = [threading.Thread(target=use, args=(name,)) for name in names]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(len(found))
"""

FORK = """
import os, signal, sys, threading, time, warnings
import numpy as np
import paddle_core as pc
from paddle_core.cli import digits

warnings.simplefilter("ignore", DeprecationWarning)
model, feed, importing = pc.load(digits.MODEL), [np.zeros((1, 1, 9, 8), "float32")], threading.Event()

class SlowFinder:
    def find_spec(name, *rest):
        if name == "paddle_core.planner.liveness":
            importing.set()
            time.sleep(0.2)

sys.meta_path.insert(0, SlowFinder)
threading.Thread(target=model.run, args=(feed,)).start()
importing.wait()
if os.fork() == 0:
    signal.alarm(60)
    model.run(feed)
    os._exit(0)
print(os.wait()[1])
"""

LOCK_ORDER = """
import importlib, importlib.util, pkgutil
import paddle_core._forks as forks
from paddle_core._bundle import COMPILED_MODULES

class Refusing:
    def __enter__(self):
        raise AssertionError("a module takes late_import while it is being imported")

    __exit__ = None

forks.late_import = Refusing()
left_out = ("._", ".cli") if importlib.util.find_spec("onnx") else ("._", ".cli", ".export")
for module in pkgutil.walk_packages(importlib.import_module("paddle_core").__path__, "paddle_core."):
    if not any(part in module.name for part in left_out):
        importlib.import_module(module.name)
for name in COMPILED_MODULES:
    importlib.import_module(name)
print("done")
"""

RANDOM = """
import os, sys
import paddle_core as pc
from paddle_core import framework as F

noise = F.uniform([1])
pc.seed(eval(sys.argv[1]))
for _ in range(2):
    if os.fork() == 0:
        print(pc.Executor().run(fetch_list=[noise])[0][0], flush=True)
        os._exit(0)
    os.wait()
"""


def test_threads_may_each_be_the_first_to_use_a_name():
    assert [output_of("-c", RACE) for _ in range(3)] == ["6\n"] * 3


@needs_fork
@pytest.mark.busy_fork
def test_a_child_forked_during_a_first_run_can_run():
    assert output_of("-c", FORK) == "0\n"


def test_no_module_takes_the_import_lock_as_it_is_imported():
    assert output_of("-c", LOCK_ORDER) == "done\n"


@needs_fork
@pytest.mark.parametrize(("seed", "different"), [(None, 2), (7, 1)])
def test_forked_children_draw_their_own_numbers_unless_seeded(seed, different):
    assert len(set(output_of("-c", RANDOM, seed).split())) == different
