"""The steps from a float32 model to a quantised one, in order."""

from collections.abc import Iterable, Sequence
from math import inf
from numbers import Real
from typing import NamedTuple

import numpy as np

from paddle_core.core.errors import (
    DeadlineError,
    InvalidArgumentError,
    OutOfMemoryError,
    PaddleCoreError,
    PreconditionError,
)
from paddle_core.formats.versions import ops_of
from paddle_core.graph.nodes import Graph
from paddle_core.surgery.parts import Parts, copy_weights
from paddle_core.surgery.quantizing.calibration import Calibration, Feed
from paddle_core.surgery.quantizing.candidates import Candidates
from paddle_core.surgery.quantizing.choosing import Choice, Form, best_choice
from paddle_core.surgery.quantizing.gauge import Gauge
from paddle_core.surgery.quantizing.layers import Layer, find_layers
from paddle_core.surgery.quantizing.made_up import made_up_feeds
from paddle_core.surgery.quantizing.trials import WORK_FOR_ONE_CHECK, Progress, Trials, count_within
from paddle_core.surgery.simplifying import graph_with_weights, simplify

# Real inputs show larger errors than made-up ones, to which the rounding is fitted, and which belong to no class.
_CAUTION, _CAUTION_WITH_CLASSES = 2, 4
_BYTES_FOR_A_CHANNEL, _BYTES_FOR_A_LAYER = 8, 500  # what scales, zero points and the op add to a file
# Below this, rounding a layer's values costs more than AVX2's integers save. That is so of any depthwise convolution.
_LEAST_INTENSITY = 32
_LEAST_WORK_TO_TIME = 8e6  # multiply-adds. A model with fewer takes about 0.2 ms either way, and is quantised whole.


class LayerReport(NamedTuple):
    weight: str
    op_type: str
    form: str  # "int8", "int8 weights" or "float32"
    reason: str  # why it is not quantised further; "" if it went as far as was asked
    effect: float | None  # the error that quantising it fully, and nothing else, would give; None if not measured


class QuantizationReport(NamedTuple):
    samples: int  # 0 if the weights alone were quantised
    error: float | None  # of the outputs; None if it was not measured
    layers: tuple[LayerReport, ...]


def quantize(
    parts: Parts, samples: Iterable[Feed] | None, tolerance: float, progress: Progress, timeout: float | None
) -> tuple[Parts, QuantizationReport]:
    if not isinstance(tolerance, Real) or not tolerance > 0:
        raise InvalidArgumentError(f"tolerance must be a positive number, such as 0.02, not {tolerance!r}")
    if found := next((op.type() for op in ops_of(parts.program.desc) if "quantize" in op.type()), None):
        raise PreconditionError(f"the model is quantised already: it has a {found!r} op")
    parts = simplify(parts)
    graph = graph_with_weights(parts.program, parts.scope)
    layers = find_layers(graph, parts.scope)
    if not layers:
        raise PreconditionError("the model has no convolution, product or embedding with float32 weights to quantise")
    reasons = {layer.name: _why_not(layer, has_samples=samples is not None) for layer in layers}
    usable = [layer for layer in layers if not reasons[layer.name]]

    calibration = _calibrate(parts, graph, usable, samples, progress, timeout)
    candidates = Candidates(parts, graph, usable, calibration.statistics)
    wanted = dict.fromkeys((layer.name for layer in usable), Form.WEIGHTS)
    if samples is not None:
        minds_speed = tolerance < inf and candidates.multiply_adds_per_item() >= _LEAST_WORK_TO_TIME
        for layer in usable:
            reasons[layer.name] = _why_not_its_input(layer, candidates, minds_speed)
            if not reasons[layer.name]:
                wanted[layer.name] = Form.INT8
            elif not _gets_smaller(layer):
                del wanted[layer.name]
        usable = [layer for layer in usable if layer.name in wanted]
    for done, layer in enumerate(usable, 1):
        candidates.rounded(layer, wanted[layer.name])
        progress("rounding", done, len(usable))

    choice: Choice = wanted
    error, options = None, {}
    if probes := calibration.probes:
        probes = probes[: count_within(probes, WORK_FOR_ONE_CHECK)]
        gauge = Gauge(parts, graph, wanted.keys(), [probe.feed for probe in probes], timeout)
        if samples is None:
            tolerance /= _CAUTION_WITH_CLASSES if gauge.watches_classes() else _CAUTION
        trials = Trials(usable, candidates, gauge, probes)
        if tolerance < inf and not trials.are_repeatable(tolerance):
            raise PreconditionError(
                "the model's outputs change from run to run, so the effect of quantising it cannot be measured. "
                "With an infinite tolerance, every layer is quantised."
            )
        if trials.error(wanted) > tolerance:
            options = trials.options(wanted, progress)
            choice = best_choice(options, lambda choice: trials.error(choice) <= tolerance)
        error = trials.error(choice)

    def report(layer: Layer) -> LayerReport:
        form, reason = choice.get(layer.name, Form.FLOAT32), reasons[layer.name]
        if form != wanted.get(layer.name, form):
            reason = "it would spoil the outputs"
        effect = options[layer.name][0].effect if layer.name in options else None
        return LayerReport(layer.name, layer.op_type, form.value, reason, effect)

    result = candidates.model(choice)
    result = result._replace(scope=copy_weights(result.program, result.scope))
    return result, QuantizationReport(0 if samples is None else calibration.samples, error, tuple(map(report, layers)))


def _why_not(layer: Layer, has_samples: bool) -> str:
    if not np.isfinite(layer.weight).all():
        return "its weight is not finite"
    return "" if (has_samples and layer.uses) or _gets_smaller(layer) else "it would get no smaller"


def _gets_smaller(layer: Layer) -> bool:
    added = _BYTES_FOR_A_LAYER + _BYTES_FOR_A_CHANNEL * layer.weight.shape[layer.axis]
    return bool(layer.weight.size + added < layer.weight.nbytes)


def _why_not_its_input(layer: Layer, candidates: Candidates, minds_speed: bool) -> str:
    if not candidates.multiply_adds(layer):
        return "it has no input to calibrate"
    return "integers would be slower" if minds_speed and layer.intensity() < _LEAST_INTENSITY else ""


def _calibrate(
    parts: Parts,
    graph: Graph,
    layers: Sequence[Layer],
    samples: Iterable[Feed] | None,
    progress: Progress,
    timeout: float | None,
) -> Calibration:
    calibration = Calibration(parts, layers, timeout)
    if samples is not None:
        calibration.add_all(samples, lambda done: progress("calibrating", done, None))
        if not calibration.samples:
            raise InvalidArgumentError(
                "there are no samples to calibrate on; a generator can be used only once. "
                "To quantise the weights alone, leave the samples out."
            )
        if calibration.statistics and not any(each.rows for each in calibration.statistics.values()):
            raise InvalidArgumentError("every sample is an empty batch, so there is nothing to calibrate on")
        return calibration
    try:
        calibration.add_all(made_up_feeds(parts, graph), lambda _: None)
    except (DeadlineError, OutOfMemoryError):
        raise
    except PaddleCoreError:  # it needs real inputs, or has an op that only Paddle runs
        return Calibration(parts, [], timeout)
    return calibration
