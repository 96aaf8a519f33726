"""Chooses how far to quantise each layer, so that as much as possible is gained within the tolerance."""

from collections.abc import Callable, Mapping
from enum import Enum
from typing import NamedTuple


class Form(Enum):
    INT8 = "int8"
    WEIGHTS = "int8 weights"
    FLOAT32 = "float32"


Choice = Mapping[str, Form]  # by the name of the layer's weight


class Option(NamedTuple):
    form: Form
    effect: float  # the error of the outputs when nothing else is quantised
    loss: float  # the shares of the model's bytes and of its arithmetic that stay in float32


def best_choice(options: Mapping[str, list[Option]], is_tolerable: Callable[[Choice], bool]) -> Choice:
    """Squared effects roughly add up. So at some price for a loss, each layer takes its cheapest option, and the
    highest price whose choice the real outputs can bear is found by bisection."""

    def at(price: float) -> Choice:
        return {
            name: min(own, key=lambda option: option.effect**2 + price * option.loss).form
            for name, own in options.items()
        }

    turning_points = {
        (first.effect**2 - second.effect**2) / (second.loss - first.loss)
        for own in options.values()
        for first in own
        for second in own
        if second.loss > first.loss and second.effect < first.effect < float("inf")
    }
    choices: list[Choice] = [dict.fromkeys(options, Form.FLOAT32)]
    for price in [1e-30, *sorted(turning_points)]:
        if (choice := at(price * (1 + 1e-9))) != choices[-1]:
            choices.append(choice)
    tolerable, too_far = 0, len(choices)
    while too_far - tolerable > 1:
        middle = (tolerable + too_far) // 2
        tolerable, too_far = (middle, too_far) if is_tolerable(choices[middle]) else (tolerable, middle)
    return choices[tolerable]
