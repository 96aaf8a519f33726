"""Records Paddle's results for case tables. Run it with a Python that has Paddle 2.6.2:

    python tests/ops/record.py [--again] [FAMILY ...]

Only new and changed cases are run, unless --again is given.
"""

import argparse
import multiprocessing
import os
import sys
import zlib  # noqa: F401  (Paddle's own copy of zlib crashes Python's unless that is loaded first)
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parents[2])
os.environ.setdefault("GLOG_minloglevel", "2")

from tests.ops.case import families, load_family  # noqa: E402
from tests.ops.harness import on_paddle, recording  # noqa: E402

PATIENCE_SECONDS = 120


def serve(connection, cases):
    while (request := connection.recv()) is not None:
        function, case_id, *arguments = request
        try:
            connection.send((getattr(on_paddle, function)(cases[case_id], *arguments), None))
        except Exception as error:
            connection.send((None, " ".join(f"{type(error).__name__}: {error}".split())[-400:]))


class Worker:
    """Paddle in a forked process, which is replaced when a case kills it."""

    def __init__(self, cases):
        self.cases = cases
        self.start()

    def start(self):
        self.connection, other_end = multiprocessing.Pipe()
        context = multiprocessing.get_context("fork")
        self.process = context.Process(target=serve, args=(other_end, self.cases), daemon=True)
        self.process.start()
        other_end.close()

    def stop(self):
        self.process.kill()
        self.process.join()

    def call(self, *request):
        try:
            self.connection.send(request)
            if self.connection.poll(PATIENCE_SECONDS):
                return self.connection.recv()
        except (EOFError, OSError):
            pass
        self.stop()
        self.start()
        return None, "Paddle crashed or hung"


def record_case(worker, case_id, case):
    outputs, error = worker.call("run_forward", case_id)
    if error:
        return None, f"{error}\n    Correct the case, or give it expect=."
    entry = {"checksum": recording.checksum(case), "outputs": outputs}
    if case.grad and case.paddle_grad:
        entry["backward"], error = worker.call("run_backward", case_id, outputs)
        if error:
            return None, f"in the gradient: {error}\n    Correct the case, or give it paddle_grad=False."
    return entry, None


def record_family(family, again):
    cases = load_family(family)
    old = {} if again else recording.load(family)
    worker = Worker(cases)
    entries, failures, fresh = {}, 0, 0
    for case_id, key in recording.keys(cases).items():
        if recording.is_current(old.get(key), cases[case_id]):
            entries[key] = old[key]
            continue
        entry, error = record_case(worker, case_id, cases[case_id])
        if error:
            print(f"FAILED {family}/{case_id}: {error}", flush=True)
            failures += 1
        else:
            entries[key] = entry
            fresh += 1
    worker.stop()
    if fresh or entries.keys() != old.keys():
        recording.save(family, entries)
    print(f"{family}: {fresh} recorded, {len(entries) - fresh} kept, {failures} failed", flush=True)
    return failures


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("family", nargs="*", help="a file of tests/ops/cases, without .py; all by default")
    parser.add_argument("--again", action="store_true", help="also run the cases whose recordings are current")
    arguments = parser.parse_args()
    if on_paddle.paddle.__version__ != "2.6.2":
        parser.error(f"results are recorded from Paddle 2.6.2, not {on_paddle.paddle.__version__}")
    return int(sum(record_family(family, arguments.again) for family in arguments.family or families()) > 0)


if __name__ == "__main__":
    sys.exit(main())
