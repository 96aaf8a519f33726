"""Trains the small network behind `paddle-core demo`, with paddle_core alone.

python examples/train_demo.py [PREFIX] writes PREFIX.pdmodel and PREFIX.pdiparams; by default, the package's own.
"""

import sys

import numpy as np

import paddle_core as pc
from paddle_core import framework as F
from paddle_core.cli import digits

STEPS, BATCH = 1500, 64


def train(steps: int = STEPS) -> pc.Model:
    pc.seed(0)
    main, startup = F.Program(), F.Program()
    with F.program_guard(main, startup):
        picture = F.data("picture", [-1, 1, digits.HEIGHT, digits.WIDTH], "float32")
        label = F.data("label", [-1, 1], "int64")
        features = F.conv2d(F.conv2d(picture, 16, 3, act="relu"), 32, 5, act="relu")
        scores = F.fc(F.max_pool2d(features, [3, 2]), 10)
        chances = F.softmax(scores)
        F.Adam(learning_rate=0.003).minimize(F.mean(F.softmax_with_cross_entropy(scores, label)))

    executor, scope, random = pc.Executor(), pc.Scope(), np.random.RandomState(1)
    executor.run(startup, scope=scope)
    for _ in range(steps):
        labels = random.randint(10, size=BATCH)
        executor.run(main, {"picture": digits.draw(labels, random), "label": labels[:, None]}, scope=scope)
    model = pc.Model(main.clone(for_test=True), scope).extract(inputs=["picture"], outputs=[chances.name])
    return model.rename({chances.name: "chances"})


def accuracy(model: pc.Model, count: int = 5000) -> float:
    random = np.random.RandomState(2)
    labels = random.randint(10, size=count)
    (chances,) = model.run({"picture": digits.draw(labels, random)})
    return float(np.mean(chances.argmax(axis=1) == labels))


if __name__ == "__main__":
    trained = train()
    print(f"accuracy on new pictures: {accuracy(trained):.2%}")
    trained.save(sys.argv[1] if len(sys.argv) > 1 else digits.MODEL)
