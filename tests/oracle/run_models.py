"""Run by Paddle's Python: runs each PREFIX.pdmodel of a folder on PREFIX.in.npz, and writes PREFIX.out.npz."""

import json
import sys
import zlib  # noqa: F401  (Paddle 2.6.2 brings a clashing copy)
from pathlib import Path

import numpy as np
import paddle


def run(prefix):
    executor = paddle.static.Executor(paddle.CPUPlace())
    program, feed_names, fetches = paddle.static.load_inference_model(prefix, executor)
    feed = {}
    with np.load(prefix + ".in.npz") as arrays:
        for name in feed_names:
            feed[name] = paddle.base.core.LoDTensor()
            feed[name].set(arrays[name], paddle.CPUPlace())
            feed[name].set_lod(json.loads(str(arrays[name + ".lod"])))
    results = executor.run(program, feed=feed, fetch_list=fetches, return_numpy=False)
    np.savez(prefix + ".out.npz", *map(np.array, results))


if __name__ == "__main__":
    paddle.enable_static()
    errors = {}
    for path in sorted(Path(sys.argv[1]).glob("*.pdmodel")):
        try:
            with paddle.static.scope_guard(paddle.static.Scope()):
                run(str(path.with_suffix("")))
        except Exception as error:
            errors[path.stem] = str(error)[-1000:]
    print(json.dumps(errors))
