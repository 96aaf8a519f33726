"""Programs that Paddle 2.6.2 built: differentiated here, and run as Paddle differentiated them. See record.py."""

import base64
import gzip
import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

from paddle_core import framework as F
from paddle_core.core.scope import Scope
from tests.training.support import W, X, check_program, finite_differences, run, run_every_way

RECORDS = json.loads(gzip.decompress(Path(__file__).with_name("recorded.json.gz").read_bytes()))
FEED = {"x": X, "w": W}
PADDLE_IS_WRONG = {
    "stacked array",
    "overwritten slot",
    "overwritten variable",
    "zero steps",
    "branch in the body",
    "old state unused",
    "computed initial value",
    "read before the loop",
    "from zeros",
    "from zeros, with copied flags",
    "swap",
}


def parse(text):
    return F.Program.parse_from_string(base64.b64decode(text))


@pytest.mark.parametrize("name", RECORDS["loops"])
def test_forward_programs_run_as_written_and_get_true_gradients(name):
    record = RECORDS["loops"][name]
    program = parse(record["forward"])
    value, _ = check_program(program, program.global_block().var(record["loss"]), FEED)
    assert value == pytest.approx(record["value"], rel=1e-12)


@pytest.mark.parametrize("name", RECORDS["loops"])
def test_paddles_gradient_ops_give_its_results_where_it_is_right(name):
    record = RECORDS["loops"][name]
    forward = parse(record["forward"])
    true = list(finite_differences(lambda feed: run(forward, feed, [record["loss"]])[0], FEED).values())
    is_right = "gradients" in record and np.allclose(record["gradients"], true, atol=1e-6)
    assert is_right == (name not in PADDLE_IS_WRONG)
    if is_right:
        results = run_every_way(parse(record["program"]), FEED, record["names"])
        np.testing.assert_allclose(results, record["gradients"], rtol=1e-10, atol=1e-14)


@pytest.mark.parametrize("name", ["overwritten slot", "overwritten variable", "computed initial value"])
def test_paddles_gradient_ops_give_the_true_gradient_of_what_is_overwritten(name):
    record = RECORDS["loops"][name]
    true = finite_differences(lambda feed: run(parse(record["forward"]), feed, [record["loss"]])[0], FEED)
    results = run_every_way(parse(record["program"]), FEED, record["names"])
    np.testing.assert_allclose(results, [*true.values()], atol=1e-7)


@pytest.mark.parametrize("minimized_by", ["paddle", "paddle_core"])
@pytest.mark.parametrize(("name", "arguments"), [("SGD", [0.125]), ("Momentum", [0.125, 0.5])])
def test_training_follows_paddles(name, arguments, minimized_by):
    record, scope = RECORDS["training"][name], Scope()
    program, startup = parse(record["program"]), parse(record["startup"])
    if minimized_by == "paddle_core":
        program, startup = parse(record["forward"]), F.Program()
        getattr(F, name)(*arguments).minimize(program.global_block().var(record["loss"]), startup)
    run(startup, {}, [], scope)
    for weight, value in record["before"].items():
        scope.var(weight).get_tensor().set(np.float32(value))

    feed = {key: np.array(value, "int64") for key, value in record["feed"].items()}
    losses = [run(program, feed, [record["loss"]], scope)[0] for _ in range(3)]
    np.testing.assert_allclose(losses, record["losses"], rtol=1e-4)
    for weight, value in record["after"].items():
        np.testing.assert_allclose(np.array(scope.find_var(weight).get_tensor()), value, atol=1e-5, err_msg=weight)


def test_the_records_are_current():
    recorder = Path(__file__).with_name("record.py").read_text("utf-8")
    assert RECORDS["recorder"] == hashlib.sha256(recorder.encode()).hexdigest(), "run record.py again"
    assert RECORDS["paddle"] == "2.6.2"
