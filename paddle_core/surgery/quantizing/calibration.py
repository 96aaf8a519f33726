"""Runs the samples through the float32 model, once and one at a time."""

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from itertools import zip_longest
from math import prod
from typing import Any, NamedTuple

import numpy as np

from paddle_core.core.errors import InvalidArgumentError, PaddleCoreError
from paddle_core.core.tensor import DenseTensor
from paddle_core.framework.executor import Executor
from paddle_core.surgery.parts import Parts, unused_name
from paddle_core.surgery.quantizing.layers import Activation, Layer
from paddle_core.surgery.quantizing.statistics import Statistics

Feed = Mapping[str, Any]

_FETCHED_BYTES = 256 << 20  # a sample with more activations than this is run several times, each for some of them
_MOST_PROBES = 32
_PROBE_BYTES = 128 << 20
_WORK_FOR_A_PROBE = 2e8  # multiply-adds


class Probe(NamedTuple):
    """A sample that is kept, to measure errors on."""

    feed: Feed
    multiply_adds: float


class Calibration:
    def __init__(self, parts: Parts, layers: Sequence[Layer], timeout: float | None) -> None:
        self._timeout = timeout
        self._uses = [use for layer in layers for use in layer.uses]
        self.statistics = {use.activation: Statistics(use.activation) for use in self._uses}
        self.samples = 0
        self._kept: list[tuple[float, int, Probe]] = []  # each with its lot and its bytes
        self._random = random.Random(0)
        self._program, self._scope = parts.program.clone(), parts.scope.snapshot()
        self._shapes = [self._add_shape_op(activation.name) for activation in self.statistics]

    @property
    def probes(self) -> list[Probe]:
        """A fair choice among the samples, in a random order. Batches are split, if the model allows."""
        whole = [probe for _, _, probe in self._kept]
        items = [item for same_row in zip_longest(*map(self._items, whole)) for item in same_row if item]
        try:
            if len(items) > len(whole):
                Executor().run(self._program, items[-1].feed, scope=self._scope, timeout=self._timeout)
        except InvalidArgumentError:
            return whole
        return items[:_MOST_PROBES]

    def add_all(self, feeds: Iterable[Feed], on_sample: Callable[[int], object]) -> None:
        for feed in feeds:
            try:
                self._add(feed)
            except PaddleCoreError as error:
                raise type(error)(f"sample {self.samples}: {error}") from None
            self.samples += 1
            on_sample(self.samples)

    def _add(self, feed: Feed) -> None:
        # Finding the sizes first also leaves it to the executor to say what is wrong with a feed.
        sizes = dict(zip(self.statistics, (prod(dims.tolist()) for dims in self._run(feed, self._shapes)), strict=True))
        arrays = {name: np.asarray(value) for name, value in feed.items() if _is_dense(value)}
        for name, array in arrays.items():
            _require_finite(array, f"input {name!r} has")
        for group in _groups_that_fit(sizes):
            for activation, tensor in zip(group, self._run(feed, [each.name for each in group]), strict=True):
                _require_finite(tensor, f"the float32 model gives {activation.name!r}")
                self.statistics[activation].add(tensor)
        work = sum(use.multiply_adds * sizes[use.activation] / use.activation.channels for use in self._uses)
        self._keep(Probe(feed, work), sum(array.nbytes for array in arrays.values()))

    def _items(self, probe: Probe) -> list[Probe]:
        """A batch that takes long, in parts. Each layer's effect is measured on one part at least."""
        block = self._program.desc.block(0)
        lengths = {
            len(value) if isinstance(value, np.ndarray) and value.ndim and block.var(name).shape()[:1] == [-1] else 1
            for name, value in probe.feed.items()
        }
        count = min(*lengths, _MOST_PROBES, int(probe.multiply_adds // _WORK_FOR_A_PROBE)) if len(lengths) == 1 else 1
        if count <= 1:
            return [probe]
        parts = zip(*(np.array_split(value, count) for value in probe.feed.values()), strict=True)
        return [Probe(dict(zip(probe.feed, part, strict=True)), probe.multiply_adds / count) for part in parts]

    def _run(self, feed: Feed, names: list[str]) -> list[Any]:
        return Executor().run(self._program, feed, names, scope=self._scope, use_prune=True, timeout=self._timeout)

    def _add_shape_op(self, name: str) -> str:
        block = self._program.global_block()
        shape = block.create_var(unused_name(self._program.desc, f"{name}.shape"), dtype="int32")
        block.append_op("shape", {"Input": name}, {"Out": shape})
        return shape.name

    def _keep(self, probe: Probe, size: int) -> None:
        """Those with the lowest lots stay. Each is copied, since a generator may fill its arrays again."""
        self._kept.append((self._random.random(), size, probe._replace(feed=deepcopy(probe.feed))))
        self._kept.sort(key=lambda kept: kept[0])
        del self._kept[_MOST_PROBES:]
        while len(self._kept) > 1 and sum(kept[1] for kept in self._kept) > _PROBE_BYTES:
            self._kept.pop()


def _is_dense(value: object) -> bool:
    return isinstance(value, np.ndarray | DenseTensor | list | tuple | float) or hasattr(value, "__array__")


def _require_finite(array: Any, subject: str) -> None:
    if array.dtype.kind in "fc" and not np.isfinite(array).all():
        raise InvalidArgumentError(f"{subject} a NaN or an infinity, and calibration needs finite values")


def _groups_that_fit(sizes: Mapping[Activation, int]) -> Iterator[list[Activation]]:
    group: list[Activation] = []
    for activation, size in sizes.items():
        if group and 4 * (size + sum(map(sizes.__getitem__, group))) > _FETCHED_BYTES:
            yield group
            group = []
        group.append(activation)
    if group:
        yield group
