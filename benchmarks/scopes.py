"""Scopes from Python beside Paddle's, from Cython beside std::unordered_map, and on two threads."""

import copy
import importlib
import random
import shutil
import sys
from functools import partial
from typing import Any

from harness import peers
from harness.report import Report
from harness.scaling import two_threads_over_one
from harness.timing import best_time
from harness.worker import Worker, alternate

NAMES = [f"conv2d_{number}.tmp_{number % 3}" for number in range(10_000)]
TARGETS = {"find_var": 8, "var": 5, "new_scope": 4}


def time_from_python(library: str, work: str) -> float:
    """Seconds for one operation, the loop's own cost included."""
    full = importlib.import_module(f"{library}.core").Scope()
    for name in NAMES:
        full.var(name)

    def find_var() -> None:
        find = full.find_var
        for name in NAMES:
            find(name)

    def var() -> None:  # new names, and the end of their scope
        make = full.new_scope().var
        for name in NAMES:
            make(name)
        full.drop_kids()

    def new_scope() -> None:
        make = full.new_scope
        for _ in NAMES:
            make()
        full.drop_kids()

    return best_time({"find_var": find_var, "var": var, "new_scope": new_scope}[work], 0.05) / len(NAMES)


def build_native() -> Any:
    from Cython.Build import cythonize
    from setuptools import Distribution, Extension

    import paddle_core as pc

    folder = peers.work_folder("scopes")
    source = shutil.copy2(peers.BENCHMARKS / "sources" / "native_scopes.pyx", folder)
    extension = Extension("native_scopes", [str(source)], include_dirs=[pc.get_include()], extra_compile_args=["-O3"])
    command = Distribution({"ext_modules": cythonize([extension], quiet=True)}).get_command_obj("build_ext")
    command.build_lib = command.build_temp = str(folder)
    command.ensure_finalized()
    command.run()
    sys.path.insert(0, str(folder))
    return importlib.import_module("native_scopes")


def compare_lookups(report: Report, native: Any, rounds: int) -> None:
    names = [name.encode() for name in NAMES]
    lookups = native.Lookups(names, random.Random(0).sample(names, len(names)))
    assert lookups.in_scope() == lookups.in_unordered_map()
    timers = {"ours": lookups.in_scope, "peer": lookups.in_unordered_map}
    times = alternate({name: partial(best_time, loop, 0.05) for name, loop in timers.items()}, rounds)
    ours, peer = times["ours"] / len(names), times["peer"] / len(names)
    report.compare("lookup by string from Cython", ours, "std::unordered_map", peer, 1.5)


def small_network() -> tuple[Any, list[Any]]:
    """Three 64-wide layers, prepared once, and two child scopes of their weights with an input each."""
    import numpy as np

    import paddle_core as pc

    program, weights = pc.Program(), pc.Scope()
    block = program.global_block()
    hidden = block.create_var(name="x", shape=[8, 64], dtype="float32")
    for layer in range(3):
        weight = block.create_var(name=f"w{layer}", shape=[64, 64], dtype="float32", persistable=True)
        weights.var(weight.name).get_tensor().set(np.full((64, 64), 0.01, np.float32))
        product, output = block.create_var(), block.create_var()
        block.append_op(type="matmul_v2", inputs={"X": hidden, "Y": weight}, outputs={"Out": product})
        block.append_op(type="tanh", inputs={"X": product}, outputs={"Out": output})
        hidden = output
    scopes = [weights.new_scope(), weights.new_scope()]
    for scope in scopes:
        scope.var("x").get_tensor().set(np.ones((8, 64), np.float32))
    return pc.prepare(program, ["x"], [hidden]), scopes


def compare_threads(report: Report, native: Any, rounds: int) -> None:
    import paddle_core as pc

    (prepared, siblings), (_, others) = small_network(), small_network()
    pairs = {
        "own weights": [siblings[0], others[0]],
        "copied weights": [copy.deepcopy(scope) for scope in siblings],  # copies share their data until one is written
        "shared weights": siblings,
    }
    works = {work: [partial(native.run_many, prepared, scope, 200) for scope in pair] for work, pair in pairs.items()}
    works["scope edits"] = [partial(native.churn, pc.Scope(), 500) for _ in range(2)]
    threads = pc.get_num_threads()
    pc.set_num_threads(1)
    for work, ratio in two_threads_over_one(works, rounds).items():
        report.ratio(f"two threads over one, {work}", ratio, 1.7)
    pc.set_num_threads(threads)


def main(report: Report) -> None:
    rounds = 3 if report.quick else 9
    if wanted := [work for work in TARGETS if report.only in work]:
        with Worker(peers.OURS, __name__) as ours, Worker("paddle2", __name__) as paddle:
            for work in wanted:
                timers = {
                    "ours": partial(ours.call, "time_from_python", "paddle_core", work),
                    "peer": partial(paddle.call, "time_from_python", "paddle.base", work),
                }
                times = alternate(timers, rounds)
                report.compare(f"Scope.{work}", times["ours"], "Paddle 2.6.2", times["peer"], TARGETS[work])
    if report.only in "lookup":
        compare_lookups(report, build_native(), rounds)
    if report.only in "threads":
        compare_threads(report, build_native(), 10 * rounds)
