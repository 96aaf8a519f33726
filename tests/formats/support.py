"""Small models made without Paddle, and the rule for comparing results with Paddle's."""

import io
import json
import struct
import tarfile
import zipfile

import numpy as np

import paddle_core as pc
import paddle_core.framework.defaults  # makes the default programs before any test counts memory
from paddle_core import framework
from paddle_core.core.vartype import element_type
from paddle_core.surgery.parts import set_interface

X = np.arange(6, dtype="float32").reshape(2, 3) - 2
WEIGHTS = {"w": np.arange(12, dtype="float32").reshape(3, 4) / 4, "b": np.array([1, -2, 3, -40], "float32")}
EXPECTED = np.maximum(X @ WEIGHTS["w"] + WEIGHTS["b"], 0)

_ELEMENTS = {"float32": "0.t_f32", "int64": "0.t_i64", "int32": "0.t_i32", "bool": "0.t_bool"}
_KINDS = {bool: "0.a_bool", int: "0.a_i64", float: "0.a_f64", str: "0.a_str"}


def assert_matches(actual, expected, factor=1):
    """Shapes, dtypes and integers are equal, and floats are within 1e-3 of the value plus 1e-4 of the largest."""
    assert [(a.shape, a.dtype) for a in actual] == [(e.shape, e.dtype) for e in expected]
    for got, wanted in zip(actual, expected, strict=True):
        if wanted.dtype.kind in "fc":
            largest = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
            np.testing.assert_allclose(got, wanted, rtol=1e-3 * factor, atol=1e-4 * factor * largest)
        else:
            np.testing.assert_array_equal(got, wanted)


def numbered(arrays, stem):
    """The arrays of an .npz file that are called `stem`0, `stem`1 and so on."""
    return [arrays[f"{stem}{index}"] for index in range(len(arrays)) if f"{stem}{index}" in arrays]


def varint(value):
    value %= 1 << 64
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def record(array, lod=(), dims=None, dtype=None):
    """A dense tensor record, written from the format's description and not by the code under test."""
    levels = b"".join(struct.pack(f"<Q{len(level)}Q", 8 * len(level), *level) for level in lod)
    descriptor = b"\x08" + varint(dtype or element_type(array.dtype))
    descriptor += b"".join(b"\x10" + varint(dim) for dim in (array.shape if dims is None else dims))
    head = struct.pack("<IQ", 0, len(lod)) + levels + struct.pack("<Ii", 0, len(descriptor))
    return head + descriptor + array.tobytes()


def vocabulary_record(vocabulary):
    tokens = ((token.encode(), number) for token, number in vocabulary.items())
    entries = (struct.pack(f"<Q{len(text)}si", len(text), text, number) for text, number in tokens)
    return struct.pack("<Q", len(vocabulary)) + b"".join(entries)


def params_bytes(weights=WEIGHTS):
    return b"".join(record(weights[name]) for name in sorted(weights))


def safetensors_bytes(arrays):
    """With the header in another order than the data, and padded, as the format allows."""
    entries, data = {}, b""
    for name, array in arrays.items():
        code = "BOOL" if array.dtype == bool else f"{array.dtype.kind.upper()}{8 * array.itemsize}"
        entries[name] = {"dtype": code, "shape": array.shape, "data_offsets": [len(data), len(data) + array.nbytes]}
        data += array.tobytes()
    header = json.dumps(entries | {"__metadata__": {"format": "pd"}}, sort_keys=True, ensure_ascii=False).encode()
    header += b" " * (-len(header) % 8)
    return struct.pack("<Q", len(header)) + header + data


class Pir:
    """Writes PIR JSON. Values are their ids."""

    def __init__(self):
        self.ops = []
        self.count = 0

    def value(self, shape, dtype="float32", key="%"):
        self.count += 1
        description = {"#": "0.t_dtensor", "D": [{"#": _ELEMENTS[dtype]}, list(shape), "NCHW", [], 0]}
        return {key: self.count if key == "%" else -self.count, "TT": description}

    def op(self, kind, operands, like, dtype="float32", /, **attrs):
        result = self.value(like, dtype)
        self.add(kind, operands, [result], **attrs)
        return result["%"]

    def add(self, kind, operands, results, /, regions=None, **attrs):
        listed = [{"N": name, "AT": self.attribute(value)} for name, value in attrs.items()]
        self.ops.append({"#": kind, "I": [{"%": id} for id in operands], "O": results, "A": listed})
        if regions:
            self.ops[-1]["regions"] = regions

    def attribute(self, value):
        if isinstance(value, list):
            return {"#": "0.a_array", "D": [self.attribute(item) for item in value]}
        return value if isinstance(value, dict) else {"#": _KINDS[type(value)], "D": value}

    def data(self, name, shape, dtype="float32"):
        return self.op("1.data", [], shape, dtype, name=name)

    def parameter(self, name, shape):
        result = self.value(shape)
        self.ops.append({"#": "p", "A": [0, 1, 1, name], "O": result})
        return result["%"]

    def full(self, value, shape=(1,), dtype="float32"):
        return self.op("1.full", [], shape, dtype, shape=list(shape), value=value)

    def fetch(self, *values):
        for column, value in enumerate(values):
            self.op("1.fetch", [value], [], name=f"out{column}", col=column)
        return self

    def region(self, body, arguments=()):
        """`body` takes the ids of the block's arguments, and gives those to yield."""
        outer, self.ops = self.ops, []
        self.add("2.yield", body(*(argument["#"] for argument in arguments)), [])
        inner, self.ops = self.ops, outer
        return {"blocks": [{"args": list(arguments), "ops": inner}]}

    def document(self, version=4):
        program = {"regions": [{"blocks": [{"args": [], "ops": self.ops}]}]}
        return {"base_code": {"magic": "pir", "trainable": False, "version": version}, "program": program}

    def dumps(self):
        return json.dumps(self.document()).encode()


def dense_pir(names=("w", "b")):
    """relu(x @ w + b)"""
    pir = Pir()
    weight, bias, x = pir.parameter(names[0], [3, 4]), pir.parameter(names[1], [4]), pir.data("x", [-1, 3])
    product = pir.op("1.matmul", [x, weight], [-1, 4], transpose_x=False, transpose_y=False)
    return pir.fetch(pir.op("1.relu", [pir.op("1.add", [product, bias], [-1, 4])], [-1, 4]))


def dense_model():
    return pc.loads(dense_pir().dumps(), params_bytes())


def program_bytes(names=("w", "b")):
    return pc.loads(dense_pir(names).dumps()).program.desc.serialize_to_string()


def write(folder, files):
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents)
    return folder


def assert_is_dense_model(model):
    np.testing.assert_array_equal(model.run({"x": X}), [EXPECTED], strict=True)


def built(function):
    """The Model of the whole program that `function` builds. It returns the lists of inputs and outputs."""
    program, startup, scope = pc.Program(), pc.Program(), pc.Scope()
    with framework.program_guard(program, startup), framework.unique_name.guard():
        inputs, outputs = function()
    pc.Executor().run(startup, scope=scope)
    set_interface(program, [each.name for each in inputs], [each.name for each in outputs])
    return pc.Model(program, scope)


def parameter(name, array):
    return framework.create_parameter(
        array.shape, array.dtype, name, default_initializer=framework.initializer.Assign(array)
    )


def line(slope, intercept=None):
    """y = slope * x + w, with the slope in the program and the intercept in the weights, so that a mix-up shows."""

    def layers():
        y = framework.scale(x := framework.data("x", [1]), slope)
        return [x], [y if intercept is None else y + parameter("w", np.float32([intercept]))]

    return built(layers)


def at_one(model):
    return model.run({"x": [1.0]})[0].item()


def tar_bytes(files, compression=""):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode=f"w:{compression}") as archive:
        for name, contents in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(contents)
            archive.addfile(member, io.BytesIO(contents))
    return stream.getvalue()


def zip_bytes(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, contents in files.items():
            archive.writestr(zipfile.ZipInfo(name), contents, zipfile.ZIP_DEFLATED)
    return stream.getvalue()
