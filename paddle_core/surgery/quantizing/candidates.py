"""The quantised forms of a calibrated model's layers, and the model for any choice among them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Graph
from paddle_core.surgery.parts import Parts
from paddle_core.surgery.quantizing.choosing import Choice, Form
from paddle_core.surgery.quantizing.layers import Activation, Layer, Use
from paddle_core.surgery.quantizing.ranges import Range, choose_range
from paddle_core.surgery.quantizing.rewriting import Rewriter
from paddle_core.surgery.quantizing.rounding import RoundedWeight, round_weight
from paddle_core.surgery.quantizing.statistics import Statistics


class Candidates:
    def __init__(
        self, original: Parts, graph: Graph, layers: Sequence[Layer], statistics: Mapping[Activation, Statistics]
    ) -> None:
        self._original, self._flow = original, Dataflow(graph, graph.body)
        self._layers = {layer.name: layer for layer in layers}
        self._statistics = {activation: each for activation, each in statistics.items() if each.peaks.any()}
        self._readers: defaultdict[Activation, list[Layer]] = defaultdict(list)
        for layer in layers:
            for use in self._uses(layer):
                self._readers[use.activation].append(layer)
        self._weight_readers = {graph.names[var]: count for var, count in graph.reader_counts().items()}
        self._ranges: dict[Activation, Range] = {}
        self._rounded: dict[tuple[str, bool], RoundedWeight] = {}

    def multiply_adds(self, layer: Layer) -> float:
        """Those that could run on integers, over all samples."""
        return sum(use.multiply_adds * self._statistics[use.activation].rows for use in self._uses(layer))

    def multiply_adds_per_item(self) -> float:
        """Those of all layers, for one item of a batch."""
        items = min((each.items for each in self._statistics.values()), default=1)
        return sum(map(self.multiply_adds, self._layers.values())) / items

    def model(self, choice: Choice) -> Parts:
        """A layer that is left out stays in float32."""
        rewriter = Rewriter(self._original, self._flow)
        chosen = [(self._layers[name], form) for name, form in choice.items() if form != Form.FLOAT32]
        positions: defaultdict[Activation, list[int]] = defaultdict(list)
        for layer, form in chosen:
            for use in self._uses(layer) if form == Form.INT8 else ():
                positions[use.activation].append(use.position)
        for activation, own in positions.items():
            rewriter.quantize_activation(activation, self._range(activation), own)
        for layer, form in chosen:
            rewriter.quantize_weight(layer.name, layer.axis, self.rounded(layer, form))
        return rewriter.parts

    def rounded(self, layer: Layer, form: Form) -> RoundedWeight:
        uses = self._uses(layer)
        divisors = self._range(uses[0].activation).divisors if form == Form.INT8 else None
        key = layer.name, divisors is None
        if key not in self._rounded:
            self._rounded[key] = round_weight(layer, [self._statistics[use.activation] for use in uses], divisors)
        return self._rounded[key]

    def _uses(self, layer: Layer) -> list[Use]:
        """Without those whose input was always empty or zero, and so has no range."""
        return [use for use in layer.uses if use.activation in self._statistics]

    def _range(self, activation: Activation) -> Range:
        if activation not in self._ranges:
            layers = self._readers[activation]
            may_divide = all(self._weight_readers[layer.name] == 1 for layer in layers)  # it changes their weights
            self._ranges[activation] = choose_range(self._statistics[activation], layers, may_divide)
        return self._ranges[activation]
