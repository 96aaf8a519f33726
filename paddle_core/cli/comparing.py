"""paddle-core diff"""

from argparse import Namespace
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

import paddle_core as pc
from paddle_core.cli.inputs import Inputs
from paddle_core.cli.inspection import all_ops, op_counts, problem_with
from paddle_core.cli.running import named_arrays
from paddle_core.cli.terminal import Exit, printing_as_messages, shape_text, show, show_json
from paddle_core.cli.variables import as_numbers, declared
from paddle_core.core import OpDesc
from paddle_core.core.errors import PaddleCoreError
from paddle_core.core.op_attrs import Attr
from paddle_core.core.op_values import Array
from paddle_core.core.registry import find_op
from paddle_core.core.vartype import VarType
from paddle_core.graph.attributes import BOOKKEEPING_ATTRS

_MOST_SHOWN = 12


def diff(arguments: Namespace) -> Exit:
    first, second = pc.load(arguments.model, arguments.params), pc.load(arguments.other)
    structure = [*_interface_changes(first, second), *_op_changes(first, second)]
    weights = list(_weight_changes(first, second))
    results = _first_parting(first, second, arguments)
    same = not (structure or weights or _have_parted(results))
    if arguments.json:
        show_json({"same": same, "structure": structure, "weights": weights, "results": results})
    else:
        _show("Structure", structure)
        if first.weights or second.weights or not first.weights.missing():
            _show("Weights", weights)
        else:
            show("Weights: not compared: neither model has them")
        _show_results(results)
    return Exit.OK if same else Exit.FOUND


def _have_parted(results: dict[str, Any]) -> bool:
    return bool(results.get("first_difference") or results.get("outputs"))


def _first_parting(first: pc.Model, second: pc.Model, arguments: Namespace) -> dict[str, Any]:
    """The comparison of the first run in which the results differ, or else of the last."""
    inputs = Inputs(first, arguments, make_up=True)
    for sample in inputs.samples:
        feed = inputs.feed(sample)
        try:
            results = _result_changes(first, second, feed, arguments)
        except PaddleCoreError as error:
            return {"not_compared": str(error)}
        if _have_parted(results):
            return results | ({"input": sample.label} if len(inputs.samples) > 1 else {})
    return results


def _interface_changes(first: pc.Model, second: pc.Model) -> Iterator[str]:
    def described(model: pc.Model, names: list[str]) -> str:
        variables = [declared(model.program.desc.block(0), name) for name in names]
        return ", ".join(f"{each.name} {each.dtype} {shape_text(each.shape)}" for each in variables) or "none"

    for role, attribute in (("inputs", "feed_names"), ("outputs", "fetch_names")):
        old, new = (described(model, getattr(model, attribute)) for model in (first, second))
        if old != new:
            yield f"{role}: {old} -> {new}"


def _op_changes(first: pc.Model, second: pc.Model) -> Iterator[str]:
    counts = [op_counts(model.program.desc) for model in (first, second)]
    for op_type in sorted(counts[0].keys() | counts[1].keys()):
        if counts[0][op_type] != counts[1][op_type]:
            yield f"{op_type} ops: {counts[0][op_type]} -> {counts[1][op_type]}"
    ops = [
        [op for op in all_ops(model.program.desc) if op.type() not in ("feed", "fetch")] for model in (first, second)
    ]
    for position, (old, new) in enumerate(zip(*ops, strict=False)):
        before, after = _facts(old), _facts(new)
        changed = [key for key in {**before, **after} if repr(before.get(key)) != repr(after.get(key))]
        if changed:
            key = changed[0]
            yield f"first at op {position}, {old.type()}: {key} {before.get(key)!r:.80} -> {after.get(key)!r:.80}"
            return


def _facts(op: OpDesc) -> dict[str, Any]:
    """What decides an op's result. An attribute that is left out counts as its default."""
    definition, problem = find_op(op.type()), problem_with(op)
    attrs = {name: value for name, value in op.get_attr_map().items() if name not in BOOKKEEPING_ATTRS}
    if definition is not None:
        known = {
            name: _as_declared(name, attrs.get(name, attr.default), attr) for name, attr in definition.attrs.items()
        }
        # Only of an op that a kernel accepts is it certain that the other attributes do not matter.
        attrs = known if definition.kernel is not None and problem is None else attrs | known
    slots = {f"{role} {slot}": names for role, given in (("input", op.inputs()), ("output", op.outputs()))
             for slot, names in given.items() if names}  # fmt: skip
    named = {f"attribute {name}": value for name, value in attrs.items()}
    return {"type": op.type(), "refusal": problem and str(problem), **slots, **named}


def _as_declared(name: str, value: Any, attr: Attr) -> Any:
    """Old files store some attributes as another type, such as 1 for [1], to the same effect."""
    try:
        return attr.convert(name, value)
    except PaddleCoreError:
        return value


def _numbers(model: pc.Model, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {name: as_numbers(model.program.desc.block(0), name, array) for name, array in arrays.items()}


def _weight_changes(*models: pc.Model) -> Iterator[str]:
    first, second = (_numbers(model, model.weights) for model in models)
    for name in first:
        if name in second and (change := difference(first[name], second[name], 0)):
            yield f"{name}: {change}"
    yield from (f"{name}: only in the first" for name in first if name not in second)
    yield from (f"{name}: only in the second" for name in second if name not in first)


def difference(old: Array, new: Array, tolerance: float) -> str | None:
    if old.shape != new.shape or old.dtype != new.dtype:
        return f"{old.dtype} {list(old.shape)} -> {new.dtype} {list(new.shape)}"
    inexact = old.dtype.kind in "fc"
    largest = float(np.abs(old[np.isfinite(old)]).max(initial=0)) if inexact else 0
    with np.errstate(all="ignore"):
        apart = ~np.isclose(old, new, rtol=0, atol=tolerance * largest, equal_nan=True) if inexact else old != new
        if not apart.any():
            return None
        gap = np.abs(old[apart].astype(np.complex128) - new[apart]).max()
    return f"{int(apart.sum()):,} of {old.size:,} values differ, by up to {gap:.3g}"


def computed(model: pc.Model) -> dict[str, OpDesc]:
    """Block 0's tensors, in the order of the ops that write them last."""
    block = model.program.desc.block(0)
    writers: dict[str, OpDesc] = {}
    for op in block.all_ops():
        for name in op.output_arg_names() if op.type() != "feed" else ():
            desc = block.find_var(name)
            if desc is not None and desc.type() == VarType.DENSE_TENSOR and not desc.persistable():
                writers.pop(name, None)
                writers[name] = op
    return writers


def _result_changes(first: pc.Model, second: pc.Model, feed: dict[str, Any], arguments: Namespace) -> dict[str, Any]:
    writers, theirs = computed(first), computed(second)
    shared = [name for name in writers if name in theirs]
    # Inputs and outputs are matched by position where their names differ.
    renamed = dict(zip(first.feed_names, second.feed_names, strict=False))
    their_feed = {name if name in second.feed_names else renamed.get(name, name): value for name, value in feed.items()}
    count = min(len(first.fetch_names), len(second.fetch_names))
    (old_outputs, old), (new_outputs, new) = (
        _run(model, given, model.fetch_names[:count], shared, arguments.timeout)
        for model, given in ((first, feed), (second, their_feed))
    )
    compared = [name for name in shared if name in old and name in new]
    changes = ((name, difference(old[name], new[name], arguments.tolerance)) for name in compared)
    parted = ({"name": name, "op": writers[name].type(), "difference": change} for name, change in changes if change)
    outputs = {
        name: change
        for (name, before), after in zip(old_outputs.items(), new_outputs.values(), strict=False)
        if (change := difference(before, after, arguments.tolerance))
    }
    if len(old_outputs) != len(new_outputs):  # as when tensor arrays differ in length
        outputs["count"] = f"{len(old_outputs)} tensors -> {len(new_outputs)}"
    return {"tensors_compared": len(compared), "first_difference": next(parted, None), "outputs": outputs}


def _run(
    model: pc.Model, feed: dict[str, Any], outputs: list[str], others: list[str], timeout: float | None
) -> tuple[dict[str, Array], dict[str, Array]]:
    with printing_as_messages():
        results = model.run(feed, outputs + others, timeout=timeout)
    ends, inner = named_arrays(outputs, results[: len(outputs)]), named_arrays(others, results[len(outputs) :])
    return _numbers(model, ends), _numbers(model, inner)


def _show(title: str, changes: list[str]) -> None:
    show(f"{title}{'' if changes else ': same'}")
    for change in changes[:_MOST_SHOWN]:
        show(f"  {change}")
    if len(changes) > _MOST_SHOWN:
        show(f"  and {len(changes) - _MOST_SHOWN} more; --json lists them all")


def _show_results(results: dict[str, Any]) -> None:
    if "not_compared" in results:
        show(f"Results: not compared: {results['not_compared']}")
        return
    changes = [f"output {name}: {change}" for name, change in results["outputs"].items()]
    if parted := results["first_difference"]:
        changes = [f"first part at {parted['name']}, from {parted['op']}: {parted['difference']}", *changes]
        changes += ["the outputs agree"] * (len(changes) == 1)
    source = f" for {results['input']}" if "input" in results else ""
    _show(f"Results{source}, over the outputs and {results['tensors_compared']} shared tensors", changes)
