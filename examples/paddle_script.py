"""A script for Paddle 2.6 that knows nothing of paddle_core. It trains, resumes, exports and predicts in a worker.

    paddle-core exec python examples/paddle_script.py FOLDER EPOCHS

Run it again with more epochs, here or on Paddle, and it goes on from the checkpoint in FOLDER.
"""

import json
import multiprocessing
import os
import sys

import numpy as np
import paddle
from paddle import nn, static


def stripes(count, seed):
    """Noisy pictures with one bright row (class 0) or column (class 1)."""
    random = np.random.RandomState(seed)
    pictures, labels = random.normal(0, 0.3, (count, 1, 8, 8)).astype("float32"), random.randint(0, 2, (count, 1))
    for picture, (label,) in zip(pictures, labels, strict=True):
        (picture[0].T if label else picture[0])[random.randint(8)] += 1.5
    return pictures, labels.astype("int64")


def train(folder, epochs):
    paddle.enable_static()
    paddle.seed(1)
    picture, label = static.data("picture", [None, 1, 8, 8]), static.data("label", [None, 1], "int64")
    features = nn.Sequential(nn.Conv2D(1, 4, 3, padding=1), nn.BatchNorm2D(4), nn.ReLU(), nn.MaxPool2D(2))
    hidden = static.nn.conv2d(features(picture), 8, 3, act="relu")
    logits = nn.Linear(32, 2)(paddle.flatten(hidden, 1))
    loss = nn.functional.cross_entropy(logits, label)
    schedule = paddle.optimizer.lr.StepDecay(0.05, step_size=2, gamma=0.5)
    paddle.optimizer.Momentum(schedule, 0.9, weight_decay=paddle.regularizer.L2Decay(1e-4)).minimize(loss)

    program, executor = static.default_main_program(), static.Executor(paddle.CPUPlace())
    executor.run(static.default_startup_program())
    checkpoint, losses = os.path.join(folder, "checkpoint"), []
    if os.path.exists(checkpoint + ".pdparams"):
        static.load(program, checkpoint, executor)
        schedule.set_state_dict(paddle.load(checkpoint + ".schedule"))
    for epoch in range(schedule.last_epoch, epochs):
        for batch in range(8):
            feed = dict(zip(("picture", "label"), stripes(16, epoch * 8 + batch), strict=True))
            losses.append(float(executor.run(static.CompiledProgram(program), feed, [loss])[0]))
        schedule.step()
        static.save(program, checkpoint)
        paddle.save(schedule.state_dict(), checkpoint + ".schedule")
    if losses:
        static.save_inference_model(os.path.join(folder, "model"), [picture], [logits], executor)
    return losses


def predict(folder):
    paddle.enable_static()
    executor = static.Executor(paddle.CPUPlace())
    program, inputs, outputs = static.load_inference_model(os.path.join(folder, "model"), executor)
    pictures, labels = stripes(50, 1000)
    (logits,) = executor.run(program, {inputs[0]: pictures}, outputs)
    accuracy = float(np.mean(logits.argmax(1) == labels[:, 0]))
    return {"output": outputs[0].name, "accuracy": accuracy, "logits": logits[:3].tolist()}


if __name__ == "__main__":
    report = {"losses": train(sys.argv[1], int(sys.argv[2]))}
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        report |= pool.apply(predict, [sys.argv[1]])
    print(json.dumps(report))
