"""What the executor itself costs, on programs whose arithmetic is next to nothing, against ONNX Runtime.

In the chain neither engine may fuse, so that every op is really dispatched. Otherwise both have their defaults.

A virtual core runs such code at half speed while the host gives the other thread of its physical core to someone else,
and a process tends to stay on its core. So the engines take short turns on the same core, and the figures are those of
the pair of turns with the median ratio.
"""

import os
from collections.abc import Callable
from typing import Any

from harness.report import Report
from harness.timing import best_time
from harness.worker import Worker

CHAIN = STEPS = 1000
WORK = {  # by name: the title, how many things one run does, and the target
    "chain": (f"one op in a chain of {CHAIN:,}, on 4 floats", CHAIN, 8),
    "loop": ("one while step (add, tanh, compare)", STEPS, 8),
    "single": ("one run of a one-op program", 1, 2),
}
_CORES = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
_runs: dict[str, Callable[[], Any]] = {}


def _chain(length: int) -> list[str]:
    return [("add", "relu")[index % 2] for index in range(length)]


def _ours(work: str, x: Any) -> Callable[[], Any]:
    import paddle_core as pc
    from paddle_core import framework

    program = framework.Program()
    with framework.program_guard(program):
        value = start = framework.data("x", [4], "float32")
        if work == "loop":
            count = framework.full([1], STEPS, "int64")
            _, value = framework.while_loop(
                lambda step, _: step < count,
                lambda step, state: [step + 1, framework.tanh(state + start)],
                [framework.zeros([1], "int64"), value],
            )
        for op in _chain({"chain": CHAIN, "single": 1, "loop": 0}[work]):
            value = value + start if op == "add" else framework.relu(value)
    executor, scope, feed, fetch = pc.Executor(optimize=work != "chain"), pc.Scope(), {"x": x}, [value.name]
    return lambda: executor.run(program, feed, fetch, scope=scope)


def _onnx_loop() -> list[Any]:
    from onnx import TensorProto, helper

    def scalar(name: str, value: int, dtype: int = TensorProto.INT64) -> Any:
        return helper.make_node("Constant", [], [name], value=helper.make_tensor(name, dtype, [], [value]))

    info = helper.make_tensor_value_info
    body = helper.make_graph(
        [
            helper.make_node("Add", ["state", "x"], ["sum"]),
            helper.make_node("Tanh", ["sum"], ["next"]),
            helper.make_node("Less", ["step", "last"], ["again"]),
        ],
        "body",
        [info("step", TensorProto.INT64, []), info("on", TensorProto.BOOL, []), info("state", TensorProto.FLOAT, [4])],
        [info("again", TensorProto.BOOL, []), info("next", TensorProto.FLOAT, [4])],
    )
    loop = helper.make_node("Loop", ["", "true", "x"], ["y"], body=body)
    return [scalar("last", STEPS - 1), scalar("true", 1, TensorProto.BOOL), loop]


def _onnxruntime(work: str, x: Any) -> Callable[[], Any]:
    import onnxruntime
    from onnx import TensorProto, helper

    nodes = _onnx_loop() if work == "loop" else []
    for index, op in enumerate(_chain({"chain": CHAIN, "single": 1, "loop": 0}[work])):
        source = nodes[-1].output[0] if nodes else "x"
        nodes.append(helper.make_node(op.title(), [source, "x"] if op == "add" else [source], [f"v{index}"]))
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, [4])] for name in ("x", nodes[-1].output[0])]
    model = helper.make_model(
        helper.make_graph(nodes, work, *ends), opset_imports=[helper.make_opsetid("", 16)], ir_version=8
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    if work == "chain":
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session, feed = onnxruntime.InferenceSession(model.SerializeToString(), options), {"x": x}
    return lambda: session.run(None, feed)


def prepare(peer: str, work: str) -> list[float]:
    import numpy as np

    _runs[work] = (_ours if peer == "ours" else _onnxruntime)(work, np.array([-1, -0.5, 0.5, 1], np.float32))
    return [round(float(value), 4) for value in _runs[work]()[0]]


def time_run(work: str, turn: int) -> float:
    if _CORES:
        os.sched_setaffinity(0, {_CORES[turn % len(_CORES)]})
    return best_time(_runs[work], 0.01)


def main(report: Report) -> None:
    with Worker("ours", __name__) as ours, Worker("onnxruntime", __name__) as peer:
        for work, (title, count, target) in WORK.items():
            results = ours.call("prepare", "ours", work), peer.call("prepare", "onnxruntime", work)
            assert results[0] == results[1], f"the engines disagree on {work}: {results}"
            turns = range(15 if report.quick else 61)
            pairs = [(ours.call("time_run", work, turn), peer.call("time_run", work, turn)) for turn in turns]
            our_time, peer_time = sorted(pairs, key=lambda pair: pair[1] / pair[0])[len(pairs) // 2]
            report.compare(title, our_time / count, "ONNX Runtime", peer_time / count, target)
