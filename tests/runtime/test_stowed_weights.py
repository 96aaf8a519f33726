"""A packed weight stands for its original, which comes back bit for bit for whoever reads it."""

import copy
import pickle
import threading
from contextlib import contextmanager

import numpy as np
import pytest
from numpy.testing import assert_allclose

import paddle_core as pc
from paddle_core.core.memory import _fail_allocation, allocated
from paddle_core.runtime.stowing import _set_least_bytes
from tests.kernels.network import Network

RNG = np.random.default_rng(0)
ODD_BITS = np.uint32([0x80000000, 1, 0x807FFFFF, 0x00800000, 0x7F7FFFFF, 0x7F800000, 0x7FA00001, 0xFFC12345])


def normal(*shape):
    return RNG.normal(size=shape).astype("float32")


def same_bits(first, second):
    first, second = np.asarray(first), np.asarray(second)
    return first.shape == second.shape and first.tobytes() == second.tobytes()


class Layer:
    """One op with the weight "w", and then a factor for each channel, which is folded into the packed weight."""

    def __init__(self, type="matmul_v2", x=(3, 200), w=(200, 250), axis=1, **attrs):
        self.program, self.scope, self.executor = pc.Program(), pc.Scope(), pc.Executor()
        self.block = self.program.global_block()
        self.feed = {"x": normal(*x)}
        self.block.create_var(name="x", shape=[-1] * len(x), dtype="float32")
        self.original = self.weight("w", normal(*w))
        slots = ("X", "Y", "Out") if type == "matmul_v2" else ("Input", "Filter", "Output")
        self.op(type, dict(zip(slots, "xw", strict=False)), "sums", slots[2], **attrs)
        self.weight("factors", normal(w[axis] * (attrs.get("groups", 1) if "transpose" in type else 1)))
        self.op("elementwise_mul", {"X": "sums", "Y": "factors"}, "y", axis=-1 if type == "matmul_v2" else 1)

    def weight(self, name, value):
        self.block.create_var(name=name, shape=value.shape, dtype="float32", persistable=True)
        self.scope.var(name).get_tensor().set(value)
        return value

    def op(self, type, inputs, result, slot="Out", **attrs):
        self.block.append_op(type=type, inputs=inputs, outputs={slot: self.block.create_var(name=result)}, attrs=attrs)

    def tensor(self, name="w"):
        return self.scope.find_var(name).get_tensor()

    def run(self, *fetches):
        return self.executor.run(self.program, self.feed, list(fetches or "y"), scope=self.scope)[0]

    def is_stowed(self, name="w"):
        """A view of a stowed weight has memory of its own. Only a few reads leave it stowed."""
        before = allocated()[0]
        view = np.asarray(self.tensor(name))
        return allocated()[0] - before > view.nbytes // 2


def stowed_layer():
    layer = Layer()
    layer.result = layer.run()
    return layer


@contextmanager
def stowing_all_sizes(isa):
    least_bytes, usual = _set_least_bytes(0), pc.get_isa()
    try:
        pc.set_isa(isa)
        yield
    finally:
        _set_least_bytes(least_bytes)
        pc.set_isa(usual)


def convolution(x, w, type="conv2d", **attrs):
    return {"type": type, "x": x, "w": w, "axis": int("transpose" in type), **attrs}


MUST_BE_STOWED = [
    {"x": (3, 70), "w": (70, 37)},
    {"x": (3, 70), "w": (37, 70), "axis": 0, "trans_y": True},
    convolution((1, 40, 5, 5), (27, 40, 1, 1)),
    convolution((1, 20, 9, 9), (35, 20, 3, 3), strides=[2, 2]),
    convolution((1, 48, 6, 6), (60, 24, 2, 3), groups=2),
]
MAY_BE_STOWED = [
    convolution((1, 3, 20, 20), (24, 3, 7, 7)),
    convolution((1, 32, 18, 18), (24, 32, 3, 3)),
    convolution((1, 280, 18, 18), (264, 280, 3, 3)),
    convolution((1, 32, 9, 9), (32, 4, 3, 3), groups=8),
    convolution((1, 64, 9, 9), (64, 16, 3, 3), groups=4),
    convolution((1, 70, 9, 9), (70, 1, 5, 5), groups=70),
    convolution((1, 40, 16, 16), (40, 24, 4, 4), "conv2d_transpose", strides=[2, 2]),
    convolution((1, 40, 16, 16), (40, 24, 3, 3), "conv2d_transpose"),
    convolution((1, 40, 4, 4), (40, 2, 2, 2), "conv2d_transpose", strides=[2, 2]),
    convolution((1, 40, 4, 4), (40, 12, 3, 3), "conv2d_transpose", groups=2),
]


@pytest.mark.parametrize("isa", pc.available_isas())
@pytest.mark.parametrize("options", MUST_BE_STOWED + MAY_BE_STOWED, ids=lambda options: str(options["w"]))
@pytest.mark.parametrize("factors", ["ones", "normal", "extreme"])
def test_every_packing_gives_back_the_same_bits(options, factors, isa):
    layer = Layer(**options)
    weight = layer.original * np.exp2(RNG.integers(-80, 80, layer.original.shape)).astype("float32")
    weight.flat[RNG.choice(weight.size, len(ODD_BITS), replace=False)] = ODD_BITS.view("float32")
    layer.tensor().set(weight)
    values = layer.tensor("factors").numpy(writable=True)
    if factors == "ones":
        values[:] = 1
    elif factors == "extreme":
        values[:4] = [0, 2.0**32, -(2.0**-32), 1e-42][: len(values)]
    del values
    with stowing_all_sizes(isa):
        result = layer.run()
        assert layer.is_stowed() or options in MAY_BE_STOWED
        assert same_bits(layer.run(), result)
    assert same_bits(layer.tensor(), weight)


def check_random_filter(seed):
    """Whether it was stowed."""
    pick = Network(seed).pick
    groups, type = pick(1, 1, 1, 2, 5, 16), pick("conv2d", "conv2d_transpose")
    first, second = (pick(1, 3, 4, 8, 16) if groups > 2 else pick(1, 3, 17, 32, 100, 130) for _ in range(2))
    kernel, stride = pick((1, 1), (3, 3), (3, 3), (2, 2), (4, 4), (5, 5), (1, 7), (3, 2)), pick(1, 1, 2, 2, 3)
    attrs = {"strides": [stride] * 2, "paddings": [pick(0, 1, 2)] * 2, "dilations": [pick(1, 1, 2)] * 2}
    x = (1, groups * (second if type == "conv2d" else first), pick(13, 22), pick(13, 22))
    layer = Layer(**convolution(x, (groups * first, second, *kernel), type, groups=groups, **attrs))
    layer.original.flat[::7] = -0.0
    layer.tensor().set(layer.original)
    with stowing_all_sizes(pick(*pc.available_isas())):
        layer.run()
    assert same_bits(layer.tensor(), layer.original), seed
    return layer.is_stowed()


def test_random_filters_give_back_the_same_bits():
    assert sum(map(check_random_filter, range(60))) > 30


def test_the_weight_is_held_once():
    before = allocated()[0]
    layer = Layer(w=(200, 2000), x=(1, 200))
    layer.run()
    assert allocated()[0] - before < 1.25 * layer.original.nbytes


def test_weights_that_share_pages_go_one_by_one():
    layer = Layer(x=(1, 800), w=(800, 800))
    second = layer.weight("second", normal(800, 800))
    layer.op("matmul_v2", {"X": "y", "Y": "second"}, "z")
    result = layer.run("z")
    for _ in range(2):
        layer.tensor().set(layer.original)
        assert same_bits(layer.run("z"), result)
    del layer.program, layer.block, layer.executor
    assert same_bits(layer.tensor("second"), second)


READERS = {
    "view": lambda layer: layer.tensor().numpy(),
    "writable view": lambda layer: layer.tensor().numpy(writable=True),
    "buffer": lambda layer: memoryview(layer.tensor()),
    "copy": lambda layer: copy.copy(layer.tensor()),
    "pickle": lambda layer: pickle.loads(pickle.dumps(layer.tensor())),
    "pickled scope": lambda layer: pickle.loads(pickle.dumps(layer.scope)).find_var("w").get_tensor(),
    "fetch": lambda layer: layer.run("w"),
    "fetch beside the result": lambda layer: layer.run("w", "y"),
}


@pytest.mark.parametrize("reader", READERS)
def test_every_reader_gets_the_original(reader):
    stowed = stowed_layer()
    assert stowed.is_stowed()
    for _ in range(5):
        assert same_bits(READERS[reader](stowed), stowed.original)
        assert same_bits(stowed.run(), stowed.result)


def test_a_weight_that_is_read_often_stays_whole():
    stowed = stowed_layer()
    assert [stowed.is_stowed() for _ in range(5)] == [True] * 4 + [False]


def test_a_view_from_before_the_run_is_not_disturbed():
    layer = Layer()
    view = np.asarray(layer.tensor())
    layer.run()
    assert same_bits(view, layer.original)


def test_the_original_outlives_the_plan():
    stowed = stowed_layer()
    del stowed.program, stowed.block, stowed.executor
    assert same_bits(stowed.tensor(), stowed.original)


@pytest.mark.parametrize("name", ["w", "factors"])
def test_an_edit_changes_the_next_result_and_the_weight_is_stowed_once_it_settles(name):
    stowed = stowed_layer()
    stowed.tensor(name).numpy(writable=True)[...] *= 2
    assert same_bits(stowed.run(), 2 * stowed.result)
    assert not stowed.is_stowed()
    for _ in range(16):
        assert same_bits(stowed.run(), 2 * stowed.result)
    assert stowed.is_stowed()


def test_an_operand_with_a_live_view_is_folded_afresh():
    stowed = stowed_layer()
    factors = stowed.tensor("factors").numpy(writable=True)
    factors *= 2
    assert same_bits(stowed.run(), 2 * stowed.result)


def test_other_ops_read_it():
    stowed = stowed_layer()
    stowed.op("matmul_v2", {"X": "w", "Y": "y"}, "left", trans_y=True)
    stowed.op("elementwise_add", {"X": "w", "Y": "factors"}, "constant")
    assert_allclose(stowed.run("left"), stowed.original @ stowed.result.T, rtol=1e-4, atol=1e-2)
    assert same_bits(stowed.run("constant"), stowed.original + stowed.tensor("factors"))


def test_a_product_that_does_not_pack_reads_it():
    layer = Layer(x=(3, 200, 200), trans_x=True)
    layer.feed, batch = {"x": normal(200, 3)}, layer.feed
    layer.block.var("x").desc.set_shape([])
    layer.run("sums")
    assert layer.is_stowed()
    layer.feed = batch
    assert_allclose(layer.run("sums"), batch["x"].transpose(0, 2, 1) @ layer.original, rtol=1e-4, atol=1e-3)


def test_a_recurrent_layer_stows_its_matrices():
    layer, hidden = Layer(x=(3, 2, 200)), 200
    layer.weight("h", normal(1, 2, hidden))
    names = {"square": (hidden, hidden), "recurrent": (hidden, hidden), "bias": (hidden,), "more": (hidden,)}
    values = [layer.weight(name, normal(*shape) / 10) for name, shape in names.items()]
    inputs = {"Input": "x", "PreState": ["h"], "WeightList": list(names)}
    outputs = {"Out": layer.block.create_var(name="out"), "State": [layer.block.create_var(name="state")]}
    attrs = {"mode": "RNN_TANH", "hidden_size": hidden, "input_size": hidden, "is_test": True}
    layer.block.append_op(type="rnn", inputs=inputs, outputs=outputs, attrs=attrs)
    first = layer.run("out")
    assert layer.is_stowed("square") and layer.is_stowed("recurrent")
    assert same_bits(layer.run("out"), first)
    assert all(same_bits(layer.tensor(name), value) for name, value in zip(names, values, strict=True))


def test_a_volume_stows_its_filter():
    layer = Layer(**convolution((1, 40, 4, 4, 4), (36, 40, 3, 3, 3), "conv3d"))
    first = layer.run()
    assert layer.is_stowed()
    assert same_bits(layer.run(), first)
    assert same_bits(layer.tensor(), layer.original)


def test_a_weight_times_itself():
    layer = Layer(w=(200, 200))
    layer.op("matmul_v2", {"X": "w", "Y": "w"}, "square")
    assert_allclose(layer.run("square"), layer.original @ layer.original, rtol=1e-4, atol=1e-3)


def test_a_stowed_filter_is_also_a_piece_of_an_image():
    layer = Layer(**convolution((200, 200, 1, 1), (200, 200, 1, 1)))
    second = layer.weight("second", normal(8, 400, 1, 1))
    layer.op("concat", {"X": ["y", "w"]}, "joined", axis=1)
    layer.op("conv2d", {"Input": "joined", "Filter": "second"}, "z", "Output")
    joined = np.concatenate([layer.run(), layer.original], 1)
    assert layer.is_stowed()
    assert_allclose(layer.run("z")[..., 0, 0], joined[..., 0, 0] @ second[..., 0, 0].T, rtol=1e-4, atol=1e-2)


def test_a_convolution_changes_its_method_and_meets_a_nan():
    layer = Layer(**convolution((1, 96, 20, 20), (96, 96, 3, 3)))
    large, small = layer.feed, {"x": normal(1, 96, 3, 3)}
    first = layer.run()
    layer.feed = small
    layer.run()
    assert layer.is_stowed()
    layer.feed = large
    large["x"][0, 0, 0, 0] = np.nan
    result = layer.run()
    assert np.isnan(result).sum() == 96
    assert_allclose(result[:, :, 1:], first[:, :, 1:], rtol=1e-3, atol=1e-2)


def test_a_saved_model_has_the_original(tmp_path):
    stowed = stowed_layer()
    x, y = stowed.block.var("x"), stowed.block.var("y")
    with pc.framework.scope_guard(stowed.scope):
        pc.framework.save_inference_model(str(tmp_path / "first"), [x], [y], stowed.executor, program=stowed.program)
    model = pc.load(tmp_path / "first.pdmodel")
    assert same_bits(model.run(stowed.feed)[0], stowed.result)
    weights = (tmp_path / "first.pdiparams").read_bytes()
    (tmp_path / "first.pdiparams").write_bytes(b"")
    model.save(tmp_path / "second")
    assert stowed.original.tobytes() in weights
    assert (tmp_path / "second.pdiparams").read_bytes() == weights


def test_threads_run_read_and_replace_at_once():
    layer = Layer()
    result, wrong = layer.run(), []

    def work(action, expected):
        wrong.extend(action for _ in range(60) if not same_bits(action(), expected))

    def replace():
        layer.tensor().set(layer.original)
        return pc.Executor().run(layer.program.clone(), layer.feed, ["y"], scope=layer.scope)[0]

    jobs = [(layer.run, result), (layer.run, result), (replace, result), (layer.tensor().numpy, layer.original)]
    threads = [threading.Thread(target=work, args=job) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not wrong


@pytest.mark.parametrize("nth", [1, 2])
def test_nothing_is_lost_when_memory_runs_out(nth):
    stowed = stowed_layer()
    tensor = stowed.tensor()
    _fail_allocation(nth)
    try:
        with pytest.raises(MemoryError):
            tensor.numpy(writable=True)
    finally:
        _fail_allocation(0)
    assert same_bits(tensor, stowed.original)
