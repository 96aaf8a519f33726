"""The ways in which Paddle saves a case, and where the expected outputs come from."""

import shutil

import numpy as np
import paddle

from .run_on_paddle import make_config, predict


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


def save_translated(body, specs, prefix, feed):
    """As Paddle 3 turns a .pdmodel into JSON. With a feed, gives the outputs of the .pdmodel."""
    with paddle.pir_utils.OldIrGuard():
        paddle.enable_static()
        program = paddle.static.Program()
        with paddle.static.program_guard(program):
            inputs = [paddle.static.data(spec.name, spec.shape, spec.dtype) for spec in specs]
            outputs = paddle.utils.flatten(body(*inputs))
        translated = paddle.pir.translate_to_pir(paddle.static.normalize_program(program, inputs, outputs).desc)
        paddle.core.serialize_pir_program(translated, f"{prefix}.json")
        return feed and [np.array(x) for x in paddle.static.Executor().run(program, feed, outputs, return_numpy=False)]


def run_onednn_passes(prefix):
    """Replace the files by those that the predictor saves after its passes."""
    config = make_config(prefix, passes=True, onednn=True)
    optimized = prefix.parent / "optimized"
    config.set_optim_cache_dir(str(optimized))
    config.enable_save_optim_model(True)
    paddle.inference.create_predictor(config)
    for path in optimized.iterdir():
        path.replace(prefix.with_suffix(path.suffix))
    shutil.rmtree(optimized)


def export(case, folder, dynamic, oracle):
    """`oracle` is "predictor", which runs the saved files; "source", which is what they were saved from; or the
    case's "reference"."""
    paddle.seed(0)
    rng = np.random.default_rng(0)
    prefix = folder / "model"
    layer = Exported(case.make())
    vary_vectors(layer, rng)
    calibrate(layer, case, rng)
    layer.eval()
    specs = [item.spec(f"in{index}", dynamic) for index, item in enumerate(case.inputs)]
    feed = {f"in{index}": item.sample(rng) for index, item in enumerate(case.inputs)}
    tensors = [paddle.to_tensor(array) for array in feed.values()]
    if oracle == "reference":
        outputs = [output.numpy() for output in Exported(case.reference)(tensors)]
    if case.route == "translated" and oracle == "source":
        outputs = save_translated(layer.body, specs, prefix, feed)
    elif case.route == "translated":
        save_translated(layer.body, specs, prefix, None)
    else:
        if oracle == "source":
            outputs = [output.numpy() for output in layer(tensors)]
        paddle.jit.save(paddle.jit.to_static(layer, input_spec=[specs], full_graph=True), str(prefix))
    if oracle == "predictor":
        outputs = predict(prefix, feed)
    if case.route == "onednn":
        run_onednn_passes(prefix)
    np.savez(folder / "io.npz", **feed, **{f"out{index}": output for index, output in enumerate(outputs)})
