"""Measures of a classifier, as in `paddle.static`."""

from paddle_core.core.errors import UnsupportedError
from paddle_core.framework.defaults import program_guard
from paddle_core.framework.op_building import append, block_for, converted
from paddle_core.framework.tensor_creation import create_global_var
from paddle_core.framework.tensor_manipulation import reshape, topk
from paddle_core.framework.variable import Variable

__all__ = ["accuracy", "auc"]


def accuracy(
    input: Variable, label: Variable, k: int = 1, correct: Variable | None = None, total: Variable | None = None
) -> Variable:
    """The share of rows whose label is among the `k` highest scores. `correct` and `total` get the two counts."""
    scores, indices = topk(input, k)
    inputs = {"Out": scores, "Indices": indices, "Label": converted(reshape(label, [-1, 1]), "int64")}
    counts = {"Correct": 1 if correct is None else correct, "Total": 1 if total is None else total}
    return append("accuracy", inputs, {"Accuracy": 1} | counts)["Accuracy"][0]


def auc(
    input: Variable, label: Variable, curve: str = "ROC", num_thresholds: int = 4095, *, slide_steps: int = 1
) -> tuple[Variable, Variable, list[Variable]]:
    """The area under the ROC curve of all batches so far, and of the last `slide_steps`; and the counts behind them.

    `input` has the probabilities of the two classes. Running the startup program again clears the counts.
    """
    if curve != "ROC":
        raise UnsupportedError(f"the curve is {curve!r}; only 'ROC' is supported")
    areas, counts = [], []
    with program_guard(block_for([input, label]).program):
        for steps in (slide_steps, 0):
            size = (1 + steps) * (num_thresholds + 1) + bool(steps)
            positive, negative = (create_global_var([1, size], 0, "int64", persistable=True) for _ in range(2))
            inputs = {"Predict": input, "Label": converted(label, "int64"), "StatPos": positive, "StatNeg": negative}
            outputs: dict[str, int | Variable] = {"AUC": 1, "StatPosOut": positive, "StatNegOut": negative}
            areas += append("auc", inputs, outputs, {"num_thresholds": num_thresholds, "slide_steps": steps})["AUC"]
            counts += [positive, negative]
    return areas[1], areas[0], counts
