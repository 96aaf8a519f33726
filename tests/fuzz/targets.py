"""What is done with untrusted bytes. Each target may raise a PaddleCoreError, and nothing else."""

import io
import math
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np

import paddle_core as pc
from paddle_core import core
from paddle_core.core.vartype import numpy_dtype
from paddle_core.formats import tensor_stream
from paddle_core.formats.files import from_bytes
from tests.formats.support import program_bytes
from tests.fuzz.seeds import Files

RUN_BYTES = 8 << 20
DEADLINE_SECONDS = 0.25
LARGEST_FEED = 20_000
DENSE, SPARSE, VOCABULARY, STATE_DICT = range(4)


@contextmanager
def memory_cap():
    original, pc.limits.run_bytes = pc.limits.run_bytes, RUN_BYTES
    try:
        yield
    finally:
        pc.limits.run_bytes = original


def assert_round_trip(desc):
    written = desc.serialize_to_string()
    try:
        again = core.ProgramDesc(written).serialize_to_string()
    except pc.PaddleCoreError as error:
        raise AssertionError("a program that was written cannot be read") from error
    assert again == written, "a program changed when it was read and written again"


def protobuf(data):
    desc = core.ProgramDesc(data)
    assert_round_trip(desc)
    program = pc.Program(desc)
    str(program.clone())
    program.clone(for_test=True)


_dense_program = cache(program_bytes)


def tensors(data):
    """The first byte says what follows: dense records, sparse records, a vocabulary or a state dict."""
    form = data[0] % 4 if data else DENSE
    if form == STATE_DICT:
        pc.loads(_dense_program(), data[1:])
        return
    source = from_bytes(data[1:], "the input")
    while source.remaining():
        if form == VOCABULARY:
            tensor_stream.write_vocabulary(io.BytesIO(), tensor_stream.read_vocabulary(source))
        elif form == SPARSE:
            tensor_stream.read_rows(source, tensor_stream.read_rows_header(source), core.SelectedRows())
        else:
            tensor = core.DenseTensor()
            tensor_stream.read_data(source, tensor_stream.read_dense_header(source), tensor)
            tensor_stream.write_dense(io.BytesIO(), tensor)


def pir(data):
    assert_round_trip(pc.loads(data).program.desc)


def archive(data):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model").write_bytes(data)
        pc.load(Path(folder, "model"))


def made_up_input(desc):
    """Zeros and ones, which are sound as data, indices and masks."""
    if desc is None:
        return np.zeros(1, "float32")
    shape = [4 if dim < 0 else min(dim, LARGEST_FEED) for dim in desc.shape()[:9]]
    if math.prod(dim or 1 for dim in shape) > LARGEST_FEED:
        shape = [min(dim, 2) for dim in shape]
    return (np.arange(math.prod(shape)) % 2).astype(numpy_dtype(desc.dtype())).reshape(shape)


def load_and_run(files):
    model = pc.loads(*files)
    block = model.program.desc.block(0)
    feed = {name: made_up_input(block.find_var(name)) for name in model.feed_names}
    with memory_cap():
        for _ in range(2):  # the second run uses what the first one cached
            model.run(feed, timeout=DEADLINE_SECONDS)


def run(data):
    load_and_run(Files.unpack(data))
