"""Small, sound model files to start from. The project makes them all itself."""

import math
import pickle
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

import paddle_core as pc
from paddle_core import framework
from paddle_core.core.vartype import VarType
from tests.formats.recorded import recorded_cases
from tests.formats.support import (
    WEIGHTS,
    dense_model,
    params_bytes,
    program_bytes,
    record,
    safetensors_bytes,
    tar_bytes,
    vocabulary_record,
    zip_bytes,
)
from tests.ops.case import Lod, data_of, families, load_family
from tests.ops.harness import on_core
from tests.runtime.test_random_images import random_network

LARGEST_SEED = 40_000


class Files(NamedTuple):
    program: bytes
    params: bytes

    def pack(self):
        """Both as one fuzzer input."""
        return len(self.program).to_bytes(4, "little") + self.program + self.params

    @classmethod
    def unpack(cls, data):
        end = 4 + int.from_bytes(data[:4], "little")
        return cls(data[4:end], data[end:])


def with_fetches(desc, names):
    block = desc.block(0)
    block.var("fetch").set_type(VarType.FETCH_LIST)
    for column, name in enumerate(names):
        on_core.append_op(block, "fetch", {"X": [name]}, {"Out": ["fetch"]}, {"col": column})
    return desc.serialize_to_string()


@cache
def json_models():
    """Paddle 3's exports of the project's small layers and functions."""
    exports = [Files(case["model.json"], case.get("model.pdiparams", b"")) for case in recorded_cases().values()]
    return [export for export in exports if len(export.pack()) < LARGEST_SEED]


def translated_models():
    return [Files(pc.loads(text).program.desc.serialize_to_string(), params) for text, params in json_models()]


def one_op_models():
    """For each op, the first of its test cases whose inputs can all be stored as weights."""
    models = {}
    for case in (case for family in families() for case in load_family(family).values()):
        storable = all(isinstance(value, np.ndarray | Lod) for value in case.feed.values())
        if storable and case.op not in models and case.refused is None:
            desc = on_core.build(case)
            for name in case.feed:
                desc.block(0).var(name).set_persistable(True)
            records = [record(data_of(value), getattr(value, "lod", ())) for _, value in sorted(case.feed.items())]
            models[case.op] = Files(with_fetches(desc, case.compared_names), b"".join(records))
    return [model for model in models.values() if len(model.pack()) < LARGEST_SEED]


def differentiated_loop():
    """A branch and a tensor array inside a loop, with their gradient blocks."""
    program = framework.Program()
    with framework.program_guard(program, framework.Program()):
        x = framework.full([2, 2], 0.5, "float32")
        x.stop_gradient = False
        history = framework.create_array("float32")

        def step(count, state):
            framework.array_write(state, count, history)
            return count + 1, framework.cond(count < 1, lambda: framework.tanh(state @ x), lambda: state * x)

        _, state = framework.while_loop(lambda count, _: count < 3, step, [framework.full([1], 0, "int64"), x * 2])
        loss = framework.mean(state + framework.array_read(history, framework.full([1], 1, "int64")))
        (gradient,) = framework.gradients([loss], [x])
    return Files(with_fetches(program.desc, [loss.name, gradient.name]), b"")


def demo_model():
    folder = files("paddle_core.cli") / "digits"
    return Files((folder / "reader.pdmodel").read_bytes(), (folder / "reader.pdiparams").read_bytes())


def files_of(model):
    records = [record(np.asarray(model.weights[name])) for name in sorted(model.weights)]
    return Files(model.program.desc.serialize_to_string(), b"".join(records))


def image_models():
    """Chains of layers for the planner to fuse, each also quantised so that it runs on integers."""
    models = []
    for network in map(random_network, range(12)):
        network.block.var("input0").set_shape(network.feed["input0"].shape)
        model = network.model()
        if any(op.type == "conv2d" for op in model.program.global_block().ops):
            models += [files_of(model), files_of(model.quantize([network.feed], tolerance=math.inf))]
    return [model for model in models if len(model.pack()) < LARGEST_SEED]


def state_dict_models():
    pickles = [pickle.dumps(WEIGHTS, protocol) for protocol in (2, 4, 5)]
    halves = {name: array.astype("float16") for name, array in WEIGHTS.items()}
    return [Files(program_bytes(), params) for params in (*pickles, *map(safetensors_bytes, (WEIGHTS, halves)))]


def model_with_vocabulary():
    """The vocabulary's name sorts first, so its record starts the file."""
    model = dense_model()
    model.program.global_block().create_var(name="alphabet", type=VarType.VOCAB, persistable=True)
    return Files(model.program.desc.serialize_to_string(), vocabulary_record({"[UNK]": 0, "字": 1}) + params_bytes())


def weights_models():
    """One for each parser of weights but that of tensor records, which most other seeds have."""
    return [*state_dict_models(), model_with_vocabulary()]


def archives():
    """The long name gives a tar file an extended header."""
    files = {f"{'模型' * 20}/m.pdmodel": program_bytes(), f"{'模型' * 20}/m.pdiparams": params_bytes()}
    return [zip_bytes(files), tar_bytes(files)[:5120], tar_bytes(files, "gz")]


@cache
def protobuf_models():
    # Control flow and fusions have the most to go wrong, so those seeds are there many times.
    often = [differentiated_loop()] * 40 + image_models() * 4
    return [*translated_models(), *one_op_models(), *weights_models(), demo_model(), *often]
