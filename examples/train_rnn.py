"""Trains a small recurrent network on sequences of varying length, then saves, loads and runs it.

The task needs memory: say which of two marker tokens came last, in a sequence that is mostly noise.
Usage: python examples/train_rnn.py [FOLDER]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

import paddle_core as pc
from paddle_core import framework as F

TOKENS, MARKERS, HIDDEN = 8, 2, 32


def make_batch(rng, size):
    """Padded tokens, each sequence's length, and its label. The padding holds markers too, which must not count."""
    lengths = rng.integers(2, rng.integers(4, 20), size)
    tokens = rng.integers(0, TOKENS, (size, lengths.max()))
    tokens[:, 0] = rng.integers(0, MARKERS, size)
    labels = [
        [token for token in row[:length] if token < MARKERS][-1] for row, length in zip(tokens, lengths, strict=True)
    ]
    return {"tokens": tokens, "lengths": lengths}, np.array(labels)


def network(tokens, lengths):
    """A gated recurrent layer, and scores for the two markers."""
    table = F.create_parameter([TOKENS, HIDDEN], "float32")
    steps = lengths.max()

    def step(t, state):
        both = F.concat([F.embedding(tokens[:, t], table, is_sparse=True), state], axis=1)
        gate, candidate = F.split(F.fc(both, 2 * HIDDEN), 2, axis=1)
        running = (t < lengths).astype("float32").unsqueeze(1)
        return t + 1, state + running * F.sigmoid(gate) * (F.tanh(candidate) - state)

    start = F.zeros([F.shape(tokens)[0], HIDDEN])
    _, state = F.while_loop(lambda t, state: t < steps, step, [0, start])
    return F.fc(F.dropout(state, 0.1), MARKERS)


def main(folder):
    pc.seed(1)
    rng = np.random.default_rng(1)
    program, startup = pc.Program(), pc.Program()
    with F.program_guard(program, startup):
        scores = network(F.data("tokens", [None, None], "int64"), F.data("lengths", [None], "int64"))
        loss = F.cross_entropy(scores, F.data("labels", [None], "int64"))
        F.Adam(0.01, grad_clip=F.ClipGradByGlobalNorm(1.0)).minimize(loss)

    executor, scope = pc.Executor(), pc.Scope()
    executor.run(startup, scope=scope)
    for step in range(301):
        feed, labels = make_batch(rng, 32)
        (value,) = executor.run(program, feed | {"labels": labels}, [loss], scope=scope)
        if step % 50 == 0:
            print(f"step {step:3}: loss {value:.4f}")
    pc.save_state(program, folder / "rnn.state", scope)  # to go on training later

    trained = pc.Model(program.clone(for_test=True), scope)
    trained.extract(inputs=["tokens", "lengths"], outputs=[scores.name]).save(folder / "rnn")

    feed, labels = make_batch(rng, 1000)
    (predicted,) = pc.load(folder / "rnn").run(feed)
    print(f"accuracy of the loaded model on new sequences: {np.mean(predicted.argmax(1) == labels):.3f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else temporary))
