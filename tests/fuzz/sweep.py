"""Loads and runs many damaged models: python -m tests.fuzz.sweep [COUNT] [--first N]

Model N is the same on every run over the same seeds, so `sweep 1 --first N` repeats a finding.
"""

import argparse
import gc
import mmap
import os
import random
import signal
import sys
import traceback
from collections import Counter

import numpy as np

import paddle_core as pc
from paddle_core.core.memory import allocated
from tests.fuzz import seeds
from tests.fuzz.damage import damaged_files
from tests.fuzz.targets import load_and_run

HANG_CPU_SECONDS = 5
OUTCOMES = ("ran", "refused", "other exception", "crash", "hang", "leak")


def damaged_model(number):
    rng = random.Random(number)
    original = rng.choice(seeds.json_models() if rng.random() < 0.25 else seeds.protobuf_models())
    while (files := damaged_files(original, rng)) == original:
        pass
    return files


def outcome_of(number):
    try:
        load_and_run(damaged_model(number))
    except pc.PaddleCoreError:
        return "refused"
    return "ran"


def work(numbers, outcomes):
    """Runs in a child process, and marks each model's outcome in shared memory."""
    before = allocated()
    for index, number in enumerate(numbers):
        signal.setitimer(signal.ITIMER_PROF, HANG_CPU_SECONDS)
        try:
            outcomes[index] = OUTCOMES.index(outcome_of(number))
        except Exception:
            outcomes[index] = OUTCOMES.index("other exception")
            print(f"model {number}: {traceback.format_exc(limit=-2)}", flush=True)
    gc.collect()
    if allocated() != before:
        outcomes[-1] = OUTCOMES.index("leak")
        print(f"models {numbers[0]} to {numbers[-1]}: leak", flush=True)


def sweep(numbers):
    outcomes = np.frombuffer(mmap.mmap(-1, len(numbers)), np.int8)
    outcomes[:] = -1
    while (outcomes < 0).any():
        start = int(np.argmax(outcomes < 0))
        if (child := os.fork()) == 0:
            work(numbers[start:], outcomes[start:])
            os._exit(0)
        if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
            index = int(np.argmax(outcomes < 0))
            fault = "hang" if status == -signal.SIGPROF else "crash"
            outcomes[index] = OUTCOMES.index(fault)
            print(f"model {numbers[index]}: {fault} (status {status})", flush=True)
    return Counter(OUTCOMES[outcome] for outcome in outcomes)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("count", type=int, nargs="?", default=100_000)
    parser.add_argument("--first", type=int, default=0)
    arguments = parser.parse_args()
    seeds.protobuf_models()
    gc.collect()
    gc.freeze()
    counts = sweep(range(arguments.first, arguments.first + arguments.count))
    print(", ".join(f"{outcome}: {counts[outcome]}" for outcome in OUTCOMES))
    return int(bool(counts.keys() - {"ran", "refused"}))


if __name__ == "__main__":
    sys.exit(main())
