"""Edits random models at random, and compares what they then compute with the originals.

A long run: python -m tests.graph.random_edits FIRST_SEED COUNT
"""

import copy
import random
import sys
import tempfile
from collections import Counter

import numpy as np

import paddle_core as pc
from paddle_core.core.errors import InvalidArgumentError, NameInUseError
from paddle_core.graph.lowering import graph_of
from paddle_core.graph.verifier import verify
from tests.graph.random_models import SHAPE, random_model
from tests.switches import verify_every_pass

RUNS = 3
EDITS = ["clone", "prune", "rename", "rename_in_place", "extract", "cut", "reshape", "simplify", "save"]


class Trial:
    """An edited model, and what it should compute. Everything but the model goes by the original names."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.model, self.state, self.intermediates, self.overwritten = random_model(seed)
        self.inputs, self.outputs = self.model.feed_names, self.model.fetch_names
        self.names = {var.name: var.name for var in self.model.program.list_vars()}  # each one's present name
        self.batch = 1
        self.feeds, self.expected = [], []
        numbers, scope = np.random.default_rng(seed), copy.deepcopy(self.model.scope)
        dtype = self.model.weights["w_0"].dtype
        executor, watched = pc.Executor(optimize=False, eager_deletion=False), self.outputs + self.intermediates
        for _ in range(RUNS):
            self.feeds.append({name: numbers.uniform(-1, 1, SHAPE).astype(dtype) for name in self.inputs})
            results = executor.run(self.model.program, self.feeds[-1], watched, scope=scope)
            state = {name: np.array(scope[name].get_tensor()) for name in self.state}
            self.expected.append(dict(zip(watched, results, strict=True)) | state)

    def present(self, names):
        return [self.names[name] for name in names]

    def declares(self, name):
        return self.model.program.global_block().has_var(self.names[name])

    def forget_what_was_dropped(self):
        self.state = list(filter(self.declares, self.state))
        self.forget_last_values()

    def forget_last_values(self):
        """Pruning may drop the last write of a variable that is no output, and keep an earlier one."""
        self.intermediates = [name for name in self.intermediates if name not in self.overwritten]

    def clone(self):
        self.model = pc.Model(self.model.program.clone(), self.model.scope)

    def prune(self):
        self.outputs = self.outputs[: self.rng.randint(1, len(self.outputs))]
        ops = self.model.program.global_block().ops
        targets = [op for op in ops if op.type == "feed" or (op.type == "fetch" and op.attr("col") < len(self.outputs))]
        self.model = pc.Model(self.model.program.prune(targets), self.model.scope)
        self.forget_what_was_dropped()

    def _some_names(self, count):
        names = sorted({var.name for var in self.model.program.list_vars()} - {"feed", "fetch"})
        return self.rng.sample(names, min(count, len(names)))

    def _renamed(self, changes):
        self.names = {original: changes.get(name, name) for original, name in self.names.items()}

    def rename(self):
        """Some names go round in a circle, and the others are new."""
        old = self._some_names(self.rng.choice([2, 6, 30]))
        circle = [name for name in old[:3] if "@GRAD" not in name]
        changes = {name: f"n{self.rng.getrandbits(40)}" for name in old}
        changes |= dict(zip(circle, circle[1:] + circle[:1], strict=True))
        inner_gradients = {name for name in old if "@GRAD" in name} - set(self.model.program.global_block().vars)
        changes = {name: new for name, new in changes.items() if name not in inner_gradients or self.rng.random() < 0.2}
        self.model = self.model.rename(changes)
        self._renamed(changes)

    def rename_in_place(self):
        self.clone()
        block = self.rng.choice(self.model.program.blocks)
        if names := [name for name, var in block.vars.items() if not var.persistable]:
            old, new = self.rng.choice(names), f"n{self.rng.getrandbits(40)}"
            block.rename_var(old, new)
            self._renamed({old: new} if block.idx == 0 else {})

    def extract(self):
        choices = [*self.outputs, *(name for name in self.intermediates[-2:] if self.declares(name))]
        outputs = self.rng.sample(choices, self.rng.randint(1, len(choices)))
        self.model = self.model.extract(outputs=self.present(outputs))
        self.outputs = outputs
        self.forget_what_was_dropped()

    def cut(self):
        """An intermediate becomes an input, and is fed its last value."""
        if choices := [name for name in self.intermediates if self.declares(name) and name not in self.inputs]:
            name = self.rng.choice(choices)
            self.model = self.model.extract(inputs=self.present([*self.inputs, name]))
            self.inputs = [*self.inputs, name]
            for feed, expected in zip(self.feeds, self.expected, strict=True):
                feed[name] = expected[name]
            self.forget_what_was_dropped()

    def reshape(self):
        batch = self.rng.choice([-1, -1, 2])
        self.model = self.model.reshape({name: [batch, *SHAPE[1:]] for name in self.present(self.inputs)})
        self.batch = 2

    def simplify(self):
        self.model = self.model.simplify()
        self.forget_last_values()

    def save(self):
        with tempfile.TemporaryDirectory() as folder:
            self.model.save(f"{folder}/model", training=True)
            self.model = pc.load(f"{folder}/model")

    def check(self, **settings):
        """A larger batch repeats the one sample, so each of its results is the original's."""
        executor, scope = pc.Executor(**settings), copy.deepcopy(self.model.scope)
        for feed, expected in zip(self.feeds, self.expected, strict=True):
            fed = {self.names[name]: feed[name].repeat(self.batch, 0) for name in self.inputs}
            results = executor.run(self.model.program, fed, scope=scope)
            for name, result in zip(self.outputs, results, strict=True):
                _compare(result, expected[name].repeat(self.batch, 0), name)
            for name in self.state:
                _compare(np.array(scope[self.names[name]].get_tensor()), expected[name], name)


def _compare(actual, expected, name):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), name
    tolerance = 1e-4 if expected.dtype == np.float32 else 1e-9
    assert np.abs(actual - expected).max() <= tolerance * max(1, np.abs(expected).max()), name


def try_edits(seed):
    """Returns the edits that were tried, each with the reason for which it was refused, or None."""
    trial, outcomes = Trial(seed), []
    for edit in trial.rng.choices(EDITS, k=trial.rng.randint(2, 4)):
        try:
            getattr(trial, edit)()
        except (InvalidArgumentError, NameInUseError) as refusal:
            outcomes.append((edit, str(refusal)))
        else:
            outcomes.append((edit, None))
        findings = [finding.describe() for finding in verify(graph_of(trial.model.program.desc))]
        assert not findings, outcomes
    with verify_every_pass():  # the other settings make no other graphs
        trial.check(optimize=True, eager_deletion=True)
    for optimize, eager_deletion in [(True, False), (False, True), (False, False)]:
        trial.check(optimize=optimize, eager_deletion=eager_deletion)
    return outcomes


def main(first, count):
    tried, refused = Counter(), Counter()
    for seed in range(first, first + count):
        try:
            outcomes = try_edits(seed)
        except Exception as error:
            raise AssertionError(f"seed {seed}") from error
        tried.update(edit for edit, _ in outcomes)
        refused.update(edit for edit, reason in outcomes if reason)
    print(f"{count} programs hold. Refused: {refused.total()} of {tried.total()} edits, {dict(refused)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
