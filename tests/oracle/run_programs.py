"""Runs each FOLDER/*.pdmodel on Paddle with the arrays in its .npz, and prints the failures as JSON.

The variables that the .npz names as `fetch` are written to a .out.npz beside it.
"""

import json
import multiprocessing
import sys
import zlib  # noqa: F401  (Paddle's own copy of zlib crashes Python's unless that is loaded first)
from pathlib import Path

import numpy as np
import paddle
from paddle.base import core


def run(path):
    arrays, scope, place = dict(np.load(path.with_suffix(".npz"))), core.Scope(), core.Place()
    fetch = arrays.pop("fetch").tolist()
    for name, array in arrays.items():
        scope.var(name).get_tensor().set(array, core.CPUPlace())
    place.set_place(core.CPUPlace())
    try:
        core.Executor(place).run(core.ProgramDesc(path.read_bytes()), scope, 0, False, True, [*arrays, *fetch])
        np.savez(path.with_suffix(".out.npz"), **{name: np.array(scope.find_var(name).get_tensor()) for name in fetch})
    except Exception as error:
        path.with_suffix(".error").write_text(" ".join(str(error).split())[-300:])


if __name__ == "__main__":
    paddle.enable_static()
    failures = {}
    for path in sorted(Path(sys.argv[1]).glob("*.pdmodel")):
        child = multiprocessing.get_context("fork").Process(target=run, args=(path,))  # Paddle may crash
        child.start()
        child.join()
        if not path.with_suffix(".out.npz").exists():
            error = path.with_suffix(".error")
            failures[path.stem] = error.read_text() if error.exists() else "a crash"
    print(json.dumps(failures))
