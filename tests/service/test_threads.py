from concurrent.futures import ThreadPoolExecutor
from itertools import count
from unittest import mock

import numpy as np
import pytest

import paddle_core as pc
from paddle_core.cli import digits
from paddle_core.planner import passes
from tests.service.support import repeating, together

WORKERS = 6


def test_each_thread_gets_its_own_result():
    model = pc.load(digits.MODEL)

    def work(seed):
        random = np.random.RandomState(seed)
        for _ in range(30):
            drawn = random.randint(10, size=random.randint(1, 40))
            (chances,) = model.run([digits.draw(drawn, random)])
            assert chances.argmax(axis=1).tolist() == drawn.tolist()

    with ThreadPoolExecutor(WORKERS) as pool:
        list(pool.map(work, range(WORKERS)))


def run_while_editing(model, edit, versions, tolerated=None):
    """Every result is that of one of `versions`, and each of them is seen. Only a `tolerated` error may occur."""
    pictures = digits.draw(np.arange(3), np.random.RandomState(0))
    allowed = [version.run([pictures])[0] for version in versions]
    seen, steps = set(), count()

    def run(_):
        for attempt in range(20_000):
            try:
                (chances,) = model.run([pictures])
            except pc.PaddleCoreError as error:
                if tolerated is None or tolerated not in str(error):
                    raise
                continue
            (version,) = [index for index, each in enumerate(allowed) if np.allclose(chances, each, atol=1e-6)]
            seen.add(version)
            if attempt >= 10 and len(seen) == len(versions):
                return
        pytest.fail(f"only the versions {seen} were seen")

    with repeating(lambda: edit(next(steps))):
        together(run, 3)


def test_a_run_sees_a_weight_before_or_after_an_edit_and_never_in_between():
    model, before, after = (pc.load(digits.MODEL) for _ in range(3))
    name = "conv2d_1.w_0"
    after.weights[name] = before.weights[name] * 0.01

    def edit(step):
        if step % 7 == 0:
            model.scope.erase([name])
        model.weights[name] = (before, after)[step % 2].weights[name]
        model.scope.drop_kids()

    run_while_editing(model, edit, [before, after], tolerated=f"variable '{name}' has no value")


def test_a_run_sees_a_program_before_or_after_an_edit():
    model, before, after = (pc.load(digits.MODEL) for _ in range(3))

    def set_pooling(target, kind):
        next(op for op in target.program.global_block().ops if op.type == "pool2d")._set_attr("pooling_type", kind)

    def edit(step):
        set_pooling(model, ("max", "avg")[step % 2])
        model.program.global_block().create_var(name=f"unused_{step % 50}")

    set_pooling(after, "avg")
    run_while_editing(model, edit, [before, after])


def test_a_run_ends_although_the_program_is_edited_whenever_it_is_planned():
    model, plans, plan = pc.load(digits.MODEL), [], passes.plan

    def plan_and_edit(*arguments, **options):
        plans.append(model.program.global_block().create_var())
        assert len(plans) == 1, "the run started again"
        return plan(*arguments, **options)

    with mock.patch.object(passes, "plan", plan_and_edit):
        (chances,) = model.run([digits.draw(np.arange(3), np.random.RandomState(0))])
    assert (len(plans), chances.argmax(axis=1).tolist()) == (1, [0, 1, 2])
