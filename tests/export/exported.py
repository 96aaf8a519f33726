"""Saves a model as ONNX, and runs the file in ONNX Runtime. Importing this skips a test module that cannot."""

import os
import tempfile
from collections import Counter

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F
from paddle_core.surgery.parts import set_interface
from tests.formats.support import assert_matches

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")


def model_of(build, **inputs):
    """`build` gets a variable for each input, which is given as a shape or as a shape and a dtype."""
    program, scope = pc.Program(), pc.Scope()
    with F.program_guard(program, pc.Program()), F.unique_name.guard(), F.scope_guard(scope):
        declared = [F.data(name, *(spec if isinstance(spec, tuple) else [spec])) for name, spec in inputs.items()]
        results = build(*declared)
    results = results if isinstance(results, list | tuple) else [results]
    set_interface(program, list(inputs), [result.name for result in results])
    return pc.Model(program, scope)


def weight(value, dtype="float32"):
    value, root = np.asarray(value, dtype), F.default_main_program().global_block()
    variable = root.create_var(F.unique_name.generate("w"), value.shape, dtype, persistable=True)
    F.global_scope().var(variable.name).get_tensor().set(value)
    return variable


def op(op_type, outputs="Out", attrs=None, **inputs):
    """Appends any op, and gives a variable for each word of `outputs`; a slot may be named several times."""
    block, slots = F.default_main_program().current_block(), {}
    results = [block.create_var(F.unique_name.generate(op_type)) for _ in outputs.split()]
    for slot, variable in zip(outputs.split(), results, strict=True):
        slots.setdefault(slot, []).append(variable)
    block.append_op(op_type, inputs, slots, attrs or {})
    return results[0] if len(results) == 1 else results


def numbers(*shape, low=-1.0, high=1.0, seed=0):
    return np.random.default_rng([seed, *shape]).uniform(low, high, shape).astype("float32")


def session_of(path_or_bytes):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    return onnxruntime.InferenceSession(path_or_bytes, options, providers=["CPUExecutionProvider"])


def nodes_of(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes_of(attribute.g)


class Exported:
    def __init__(self, model, **options):
        self.model = model
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, "model.onnx")
            model.save(path, **options)
            onnx.checker.check_model(path, full_check=True)
            self.proto, self.session = onnx.load(path), session_of(path)
        self.ops = Counter(node.op_type for node in nodes_of(self.proto.graph))

    def run(self, *inputs):
        return self.session.run(None, dict(zip(self.model.feed_names, map(np.asarray, inputs), strict=True)))

    def check(self, *inputs):
        """Compares with paddle_core's own results, and gives them."""
        expected = self.model.run(list(map(np.asarray, inputs)))
        assert_matches(self.run(*inputs), expected)
        return expected

    def dims(self, side):
        infos = getattr(self.proto.graph, side)
        return [[dim.dim_param or dim.dim_value for dim in info.type.tensor_type.shape.dim] for info in infos]
