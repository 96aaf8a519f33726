"""Export every case with the Paddle of this interpreter, and record what Paddle computes from each export.

    python -m tests.exports.export CACHE [PATTERN ...]

A case lands in CACHE/paddle2/NAME or CACHE/paddle3/NAME, as the model and `io.npz`. One that this Paddle
cannot export or run leaves `refused.txt` there instead. Cases that are already in the cache are skipped.
"""

import argparse
import fnmatch
import itertools
import warnings
import zlib  # noqa: F401 - Paddle 2.6.2 aborts if it is the first to load zlib
from functools import partial
from pathlib import Path

import numpy as np
import paddle

from .cases import control_flow, detection, drift, indexing, networks, nn_layers, tensor_functions, vision_models  # noqa: F401
from .cases.table import CASES
from .run_on_paddle import predict, run_isolated


class Exported(paddle.nn.Layer):
    def __init__(self, body):
        super().__init__()
        self.body = body

    def forward(self, inputs):
        return paddle.utils.flatten(self.body(*inputs))


def vary_vectors(layer, rng):
    """Biases and statistics start as all 0 or all 1, which would hide a mix-up between them."""
    for parameter in layer.parameters():
        if len(parameter.shape) == 1:
            parameter.set_value(parameter.numpy() + rng.uniform(-0.2, 0.2, parameter.shape).astype("float32"))


def calibrate(layer, case, rng):
    """With the statistics that they start with, deep stacks of batch norms give outputs that ignore the input."""
    norms = [sublayer for sublayer in layer.sublayers() if isinstance(sublayer, paddle.nn.BatchNorm2D)]
    for norm in norms:
        norm._momentum = 0.0
    if len(norms) > 1:
        layer([paddle.to_tensor(np.concatenate([item.sample(rng) for _ in range(4)])) for item in case.inputs])


def export(case, folder, dynamic, eager):
    paddle.seed(0)
    rng = np.random.default_rng(0)
    layer = Exported(case.make())
    vary_vectors(layer, rng)
    calibrate(layer, case, rng)
    layer.eval()
    specs = [item.spec(f"in{index}", dynamic) for index, item in enumerate(case.inputs)]
    feed = {f"in{index}": item.sample(rng) for index, item in enumerate(case.inputs)}
    if eager:
        outputs = [output.numpy() for output in layer([paddle.to_tensor(array) for array in feed.values()])]
    paddle.jit.save(paddle.jit.to_static(layer, input_spec=[specs], full_graph=True), str(folder / "model"))
    if not eager:
        outputs = predict(folder / "model", feed)
    np.savez(folder / "io.npz", **feed, **{f"out{index}": output for index, output in enumerate(outputs)})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cache", type=Path)
    parser.add_argument("patterns", nargs="*", default=["*"])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for name, case in CASES.items():
        folder = arguments.cache / f"paddle{paddle.__version__[0]}" / name
        result, refusal = folder / "io.npz", folder / "refused.txt"
        if result.exists() or refusal.exists() or not any(fnmatch.fnmatch(name, p) for p in arguments.patterns):
            continue
        folder.mkdir(parents=True, exist_ok=True)
        # Some layers export only with every dim known. Where the predictor fails, eager mode gives the outputs.
        attempts = itertools.product(dict.fromkeys([case.dynamic, False]), [False, True])
        any(run_isolated(partial(export, case, folder, *attempt), refusal) for attempt in attempts)
        print(name, "exported" if result.exists() else "refused", flush=True)


if __name__ == "__main__":
    main()
