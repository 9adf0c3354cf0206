"""Random draws that are the same on every platform."""

from collections.abc import Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")


class Dice:
    """Built on `Random.random` and arithmetic alone: Python promises a stable sequence for no other method."""

    def __init__(self, seed: str) -> None:
        source = Random()
        source.seed(seed, version=2)
        self.roll = source.random

    def chance(self, probability: float) -> bool:
        return self.roll() < probability

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.roll()

    def around(self, mean: float, deviation: float) -> float:
        """Bell-shaped, and never more than three deviations from the mean."""
        return mean + deviation * (2 * (self.roll() + self.roll() + self.roll()) - 3)

    def pick(self, options: Sequence[T]) -> T:
        return options[int(self.roll() * len(options))]
