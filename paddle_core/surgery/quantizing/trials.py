"""Tries choices of layers on the samples that calibration kept."""

from collections.abc import Callable, Sequence

import numpy as np

from paddle_core.surgery.quantizing.calibration import Probe
from paddle_core.surgery.quantizing.candidates import Candidates
from paddle_core.surgery.quantizing.choosing import Choice, Form, Option
from paddle_core.surgery.quantizing.gauge import Gauge
from paddle_core.surgery.quantizing.layers import Layer

Progress = Callable[[str, int, int | None], object]  # the stage, the steps done, and their number if it is known

# Measuring takes as many probes as fit in these many multiply-adds. One core does about 4e10 in a second.
_WORK_FOR_EFFECTS = 4e11
WORK_FOR_ONE_CHECK = 4e10
_MOST_PROBES_FOR_EFFECTS = 8


class Trials:
    def __init__(self, layers: Sequence[Layer], candidates: Candidates, gauge: Gauge, probes: Sequence[Probe]) -> None:
        self._layers, self._candidates, self._gauge, self._probes = layers, candidates, gauge, probes
        self._known: dict[tuple[frozenset[tuple[str, Form]], int | None], float] = {}

    def are_repeatable(self, tolerance: float) -> bool:
        return self._measure({}, 1) <= tolerance / 2

    def error(self, choice: Choice) -> float:
        """The layers after the decisions show only in a model whose decisions are left as they were."""
        late = {name: form for name, form in choice.items() if name not in self._gauge.before_decisions}
        return max(self._measure(choice), self._measure(late) if late else 0)

    def options(self, wanted: Choice, progress: Progress) -> dict[str, list[Option]]:
        """For each layer, from the most quantised form to the least."""
        trials = len(wanted) + list(wanted.values()).count(Form.INT8)
        probes = min(count_within(self._probes, _WORK_FOR_EFFECTS / trials), _MOST_PROBES_FOR_EFFECTS)
        size = sum(layer.weight.size for layer in self._layers)
        work = sum(self._candidates.multiply_adds(layer) for layer in self._layers)
        options = {}
        for done, layer in enumerate(self._layers, 1):
            own, loss = [], 0.0
            if wanted[layer.name] == Form.INT8:
                own.append(Option(Form.INT8, self._measure({layer.name: Form.INT8}, probes), 0))
                # A float32 layer among integer ones also costs conversions, however small it is.
                loss = self._candidates.multiply_adds(layer) / work + 1 / len(self._layers)
            own.append(Option(Form.WEIGHTS, self._measure({layer.name: Form.WEIGHTS}, probes), loss))
            options[layer.name] = [*own, Option(Form.FLOAT32, 0, loss + layer.weight.size / size)]
            progress("measuring", done, len(self._layers))
        return options

    def _measure(self, choice: Choice, probes: int | None = None) -> float:
        changed = {name: form for name, form in choice.items() if form != Form.FLOAT32}
        key = frozenset(changed.items()), probes
        if key not in self._known:
            self._known[key] = self._gauge.error(self._candidates.model(changed), changed, probes)
        return self._known[key]


def count_within(probes: Sequence[Probe], multiply_adds: float) -> int:
    """At least one."""
    return max(int((np.cumsum([probe.multiply_adds for probe in probes]) <= multiply_adds).sum()), 1)
