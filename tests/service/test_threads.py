from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np

import paddle_core as pc
from paddle_core.cli import digits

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


def run_while_editing(model, edit, allowed):
    """Every result is one of `allowed`, or an error that is ours."""
    pictures, done = digits.draw(np.arange(3), np.random.RandomState(0)), Event()

    def run():
        succeeded = 0
        while not done.is_set() or not succeeded:
            try:
                (chances,) = model.run([pictures])
            except pc.PaddleCoreError:
                continue
            assert any(np.allclose(chances, each, atol=1e-6) for each in allowed(pictures))
            succeeded += 1

    with ThreadPoolExecutor(3) as pool:
        runs = [pool.submit(run) for _ in range(3)]
        try:
            for step in range(200):
                edit(step)
        finally:
            done.set()
        for each in runs:
            each.result()


def results_of(*models):
    known = []

    def allowed(pictures):
        known[:] = known or [model.run([pictures])[0] for model in models]
        return list(known)

    return allowed


def test_a_run_sees_a_weight_before_or_after_an_edit_and_never_in_between():
    model, before, after = (pc.load(digits.MODEL) for _ in range(3))
    name = "conv2d_1.w_0"
    after.weights[name] = before.weights[name] * 0.01

    def edit(step):
        if step % 7 == 0:
            model.scope.erase([name])
        model.weights[name] = (before, after)[step % 2].weights[name]
        model.scope.drop_kids()

    run_while_editing(model, edit, results_of(before, after))


def test_a_run_sees_a_program_before_or_after_an_edit():
    model, before, after = (pc.load(digits.MODEL) for _ in range(3))

    def set_pooling(target, kind):
        next(op for op in target.program.global_block().ops if op.type == "pool2d")._set_attr("pooling_type", kind)

    def edit(step):
        set_pooling(model, ("max", "avg")[step % 2])
        model.program.global_block().create_var(name=f"unused_{step}")

    set_pooling(after, "avg")
    run_while_editing(model, edit, results_of(before, after))
