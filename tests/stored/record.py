"""Writes what users of a release may have stored. Run it with that release installed: python record.py FOLDER

Use NumPy 1, since it cannot read the pickles of NumPy 2.
"""

import os
import pickle
import sys
from pathlib import Path

import numpy as np

import paddle_core as pc
from paddle_core import framework as F

FEED = {"x": np.float32([[1, 2, 3], [-1, 0, 2]])}


def network():
    program, startup = pc.Program(), pc.Program()
    with F.program_guard(program, startup), F.unique_name.guard():
        y = F.tanh(F.fc(F.data("x", [-1, 3]), 2, weight_attr=F.ParamAttr("w", regularizer=F.L2Decay(0.1))))
        F.Adam(0.1).minimize(F.mean(y))
    return program, startup, y.name


def tree():
    """A child with a sibling and a child of its own, whose root holds a variable of each kind."""
    root = pc.Scope()
    sibling, child = root.new_scope(), root.new_scope()
    root.var("dense").get_tensor().set(np.arange(3.0))
    root["dense"].get_tensor().set_lod([[0, 1, 3]])
    root.var("rows").get_selected_rows().set_rows([4])
    root["rows"].get_selected_rows().get_tensor().set(np.ones((1, 2)))
    root.var("array").get_dense_tensor_array().append(np.int32([5]))
    root.var("vocabulary").set_vocab({"a": 1})
    root.var("steps").set_scope(sibling)
    sibling.var("number").set_float(0.5)
    child.new_scope().var("raw").set_bytes(b"raw")
    return child


def main():
    program, startup, y = network()
    scope, executor = pc.Scope(), pc.Executor()
    pc.seed(1)
    executor.run(startup, scope=scope)
    executor.run(program, FEED, scope=scope)
    pc.save_state(program, "training.state", scope)
    model = pc.Model(program.clone(for_test=True), scope).extract(["x"], [y]).simplify()
    model.save("model")
    objects = {"model": pc.load("model"), "training": (program, scope, y), "child": tree()}
    Path("objects.pickle").write_bytes(pickle.dumps(objects, protocol=4))
    outputs = [model.run(FEED)[0]] + [executor.run(program, FEED, [y], scope=scope)[0] for _ in range(3)]
    np.save("outputs.npy", outputs)


if __name__ == "__main__":
    os.chdir(sys.argv[1])  # a pickled model remembers the path that it came from
    main()
