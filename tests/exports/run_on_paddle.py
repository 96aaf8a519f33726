"""Run saved models on the Paddle of this interpreter.

    python -m tests.exports.run_on_paddle FOLDER ...

Each folder holds `model.pdmodel` or `model.json`, and `feed.npz`, and gets `outputs.npz` or `error.txt`.
"""

import multiprocessing
import os
import resource
import sys
import traceback
import zlib  # noqa: F401 - Paddle 2.6.2 aborts if it is the first to load zlib
from functools import partial
from pathlib import Path

import numpy as np
from paddle import inference

CPU_SECONDS = 120


def make_config(prefix, passes, onednn=False):
    program = next(path for path in (prefix.with_suffix(".json"), prefix.with_suffix(".pdmodel")) if path.exists())
    weights = prefix.with_suffix(".pdiparams")
    config = inference.Config(str(program), str(weights) if weights.exists() else "")
    config.disable_glog_info()
    config.switch_ir_optim(passes)
    config.delete_pass("self_attention_fuse_pass")  # its kernel needs AVX-512, whatever the CPU
    if onednn:
        config.enable_mkldnn()
    elif hasattr(config, "disable_mkldnn"):
        config.disable_mkldnn()
    return config


def predict(prefix, feed):
    """The outputs of Paddle's predictor. Its graph passes are off unless PADDLE_CORE_PADDLE_PASSES is set."""
    predictor = inference.create_predictor(make_config(prefix, "PADDLE_CORE_PADDLE_PASSES" in os.environ))
    for name in predictor.get_input_names():
        predictor.get_input_handle(name).copy_from_cpu(feed[name])
        if len(lod := feed.get(f"{name}:lod", ())):
            predictor.get_input_handle(name).set_lod(lod.tolist())
    predictor.run()
    return [predictor.get_output_handle(name).copy_to_cpu() for name in predictor.get_output_names()]


def run_isolated(work, error_file, cpu_seconds=CPU_SECONDS):
    """Call `work` in a child, since Paddle may crash or hang. If it fails, `error_file` says how."""

    def child_main():
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))
        try:
            work()
            error_file.unlink()
        except Exception:
            error_file.write_text(traceback.format_exc())

    error_file.write_text("Paddle crashed, or did not finish")
    child = multiprocessing.get_context("fork").Process(target=child_main)
    child.start()
    child.join()
    return not error_file.exists()


def run_folder(folder):
    np.savez(folder / "outputs.npz", *predict(folder / "model", dict(np.load(folder / "feed.npz"))))


if __name__ == "__main__":
    for folder in map(Path, sys.argv[1:]):
        run_isolated(partial(run_folder, folder), folder / "error.txt")
