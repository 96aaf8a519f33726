"""Whatever is done to a file, loading it gives a model or a PaddleCoreError."""

import json
import pickle
import random

import paddle_core as pc

from .recorded import recorded_cases
from .support import WEIGHTS, params_bytes, program_bytes

ODD_VALUES = [
    None,
    True,
    0,
    -1,
    1,
    2,
    7,
    2**31,
    2**63,
    -(2**70),
    0.5,
    1e300,
    float("nan"),
    "",
    "x",
    "\ud800",
    [],
    [[]],
    {},
]


def loads_or_refuses(*files):
    try:
        pc.loads(*files)
    except pc.PaddleCoreError:
        return False
    return True


def damaged_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data))
        data[start : start + rng.choice([0, 1, 1, 1, 8])] = rng.randbytes(rng.choice([0, 1, 1, 1, 4]))
    return data


def places(node):
    """Each (container, key) of a JSON document."""
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def damaged_json(text, rng):
    document = json.loads(text)
    everywhere = list(places(document))
    container, key = rng.choice(everywhere)
    other, other_key = rng.choice([place for place in everywhere if place[1] == key])
    if rng.random() < 0.2:
        del container[key]
    else:
        container[key] = rng.choice([rng.choice(ODD_VALUES), json.loads(json.dumps(other[other_key]))])
    return json.dumps(document).encode()


def test_damaged_weights():
    rng, program = random.Random(0), program_bytes()
    for params in (params_bytes(), pickle.dumps(WEIGHTS, 2), pickle.dumps(WEIGHTS, 4), pickle.dumps(WEIGHTS, 5)):
        assert {loads_or_refuses(program, damaged_bytes(params, rng)) for _ in range(500)} == {True, False}


def test_damaged_protobuf():
    rng, program, params = random.Random(0), program_bytes(), params_bytes()
    assert {loads_or_refuses(damaged_bytes(program, rng), params) for _ in range(1000)} == {True, False}


def test_damaged_json():
    rng = random.Random(0)
    texts = [files["model.json"] for files in recorded_cases().values() if len(files["model.json"]) < 12_000]
    assert {loads_or_refuses(damaged_json(text, rng)) for text in texts * 2} == {True, False}
