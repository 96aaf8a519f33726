"""Calls a module's functions in a process of its own, in a peer's environment or in ours.

Between calls the process is stopped, so that an engine's spinning threads cannot slow another.
"""

import importlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import traceback
import zlib  # noqa: F401  (Paddle 2.6.2 aborts on compressed files unless this comes first)
from collections.abc import Callable, Mapping
from typing import Any

from harness import peers


class WorkerError(RuntimeError):
    pass


class Worker:
    """`with Worker("paddle2", "scopes") as paddle: paddle.call("time_find_var", 10_000)`; values travel as JSON."""

    def __init__(self, peer: str, module: str, environment: Mapping[str, str] | None = None) -> None:
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self._process = subprocess.Popen(
            [peers.python_of(peer), "-m", "harness.worker", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
            cwd=peers.BENCHMARKS,
            env={**peers.environment(), **(environment or {})},
        )

    def call(self, function: str, *arguments: Any) -> Any:
        assert self._process.stdin is not None and self._process.stdout is not None
        self._process.send_signal(signal.SIGCONT)
        print(json.dumps([function, arguments]), file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        self._process.send_signal(signal.SIGSTOP)
        if not line:
            self._log.seek(0)
            raise WorkerError(f"the process died in {function}: {self._log.read()[-2000:]}")
        succeeded, result = json.loads(line)
        if not succeeded:
            raise WorkerError(result)
        return result

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.kill()
        self._process.communicate()
        self._log.close()


def alternate(timers: Mapping[str, Callable[[], float]], rounds: int = 5) -> dict[str, float]:
    """Each timer's best result. They take turns, so that a slow spell of the machine hits all."""
    results = [{name: timer() for name, timer in timers.items()} for _ in range(rounds)]
    return {name: min(result[name] for result in results) for name in timers}


def _serve(module_name: str) -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever an engine prints must not mix with the replies
    module = importlib.import_module(module_name)
    for line in sys.stdin:
        function, arguments = json.loads(line)
        try:
            reply = json.dumps([True, getattr(module, function)(*arguments)])
        except Exception:
            reply = json.dumps([False, traceback.format_exc()[-2000:]])
        print(reply, file=replies, flush=True)


if __name__ == "__main__":
    _serve(sys.argv[1])
