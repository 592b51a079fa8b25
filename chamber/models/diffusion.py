"""The drift-diffusion clock that PRDDM and TDDM share: its parameters, its paths and how it learns.

Paths are in scaled time, drift × seconds, where the drift is 1 and the noise is c. They need no time step:
a first passage is a Wald draw, and on the way to it the distance left is a three-dimensional Bessel bridge.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chamber.errors import Problem
from chamber.models.blocks import PoissonStream, one_by_one
from chamber.models.markers import TimingAnimal, TimingModel
from chamber.models.parameters import parameter
from chamber.models.protocol import Percept, Setting, Times

SHORTEST, LONGEST = 0.1, 14_400.0  # bounds on 1/drift, in seconds
_LEAST_X = 0.1  # A/x would explode, or turn negative, when food comes at once
_DEFAULT_NOISE = 0.15


@dataclass(frozen=True, kw_only=True)
class DiffusionModel(TimingModel):
    drift: float | None = parameter(None, 1 / LONGEST, 1 / SHORTEST, "1/s", "starting drift A; unset, it starts naive")
    diffusion: float | None = parameter(None, 0, 4, "1/√s", "noise m at the given drift")
    clock_noise: float | None = parameter(None, 0, 1, "", f"noise c = m/√A; {_DEFAULT_NOISE} unless diffusion is set")
    learning_rate: float = parameter(0.1, 0, 1, "", "share of the drift's error corrected at food; 0 holds the drift")
    base_rate: float = parameter(0.02, 0, 100, "1/s", "response rate that is always added")

    @property
    def noise(self) -> float:
        """The scale-free c."""
        if self.diffusion is not None and self.drift:
            return max(self.diffusion / math.sqrt(self.drift), 1e-7)
        return max(_DEFAULT_NOISE if self.clock_noise is None else self.clock_noise, 1e-7)

    def conflicts(self) -> list[Problem]:
        if self.diffusion is not None and self.clock_noise is not None:
            return [Problem("diffusion and clock_noise both set the clock's noise", "give only one of them")]
        if self.diffusion is not None and self.drift is None:
            return [Problem("diffusion is the noise at a given drift", "also set drift, or use clock_noise instead")]
        if self.noise > 1:
            message = f"this diffusion gives timed intervals a coefficient of variation of {self.noise:.3g}"
            return [Problem(message, "give a diffusion of at most √drift")]
        return []


@dataclass(frozen=True)
class Path:
    """One probe trial of a trained animal, for figures."""

    times: Times
    accumulator: NDArray[np.float64]
    responses: Times
    thresholds: tuple[float, ...]


class DiffusionAnimal(TimingAnimal[float]):
    """A marker's memory is the interval 1/A."""

    def __init__(self, model: DiffusionModel, setting: Setting, rng: np.random.Generator) -> None:
        super().__init__(model, setting, rng)
        self._drift, self._learning_rate, self.noise = model.drift, model.learning_rate, model.noise
        self._normal = one_by_one(rng.standard_normal)
        self.base = PoissonStream(model.base_rate, rng, most=128)
        self.interval: float | None = None
        self.passage = 0.0  # when this trial's x first reaches 1, in scaled time

    @abstractmethod
    def start_trial(self, interval: float) -> None:
        """Draw a trial, and set `passage`."""

    @abstractmethod
    def accumulator(self, when: float) -> float:
        """This trial's x, at a scaled time before `passage`."""

    def trained(self) -> float | None:
        return self._drift and 1 / self._drift

    def begin(self, memory: float | None, percept: Percept) -> None:
        if percept.session_start:
            self.base.restart()
        self.interval = memory
        if memory:
            self.start_trial(memory)

    def learn(self, memory: float | None, interval: float) -> float | None:
        if not self._learning_rate:
            return memory
        if memory:
            when = interval / memory
            # What 1/A should have been, as a share of what it is.
            share = max(self.accumulator(when), _LEAST_X) if when < self.passage else 1 + when - self.passage
            interval = memory / (1 + self._learning_rate * (1 / share - 1))
        return min(max(interval, SHORTEST), LONGEST)

    def distance(self, start: Sequence[float], end: Sequence[float], since: float, until: float) -> float:
        """The length of a 3-D Brownian bridge that left `start` a time `since` ago and reaches `end` after `until`."""
        share, normal = since / (since + until), self._normal
        spread = self.noise * math.sqrt(share * until)
        return math.hypot(*[a + share * (b - a) + spread * normal() for a, b in zip(start, end, strict=True)])


def passages(rng: np.random.Generator, climbs: NDArray[np.float64], noise: float) -> NDArray[np.float64]:
    """The scaled time that x takes to first rise by each amount."""
    climbs = np.maximum(climbs, 1e-9)
    return rng.wald(climbs, (climbs / noise) ** 2)


def bridges(
    rng: np.random.Generator, lengths: NDArray[np.float64], density: float, noise: float, dimensions: int
) -> tuple[NDArray[np.intp], Times, NDArray[np.float64]]:
    """Brownian bridges from (1, 0, …) to the origin, each seen at the points of a Poisson stream.

    Returns how many points each bridge has and, for all bridges end to end, their times and coordinates.
    """
    ends = lengths.cumsum()
    clock = rng.standard_exponential(rng.poisson(density * ends[-1]) + 1).cumsum()
    clock = clock[:-1] * (ends[-1] / clock[-1])
    bounds = np.concatenate([[0], clock.searchsorted(ends)])
    bounds[-1] = len(clock)
    counts, firsts = np.diff(bounds), bounds[:-1]
    left = np.maximum(ends.repeat(counts) - clock, 1e-12)
    length = lengths.repeat(counts)
    # A bridge is the time left, times a Brownian motion whose clock is 1/left - 1/length.
    steps = np.diff(1 / left, prepend=0.0)
    opening = firsts[counts > 0]
    steps[opening] = 1 / left[opening] - 1 / length[opening]
    walks = np.zeros((dimensions, len(clock) + 1))
    moves = rng.standard_normal((dimensions, len(clock)))
    moves *= noise * np.sqrt(np.abs(steps))
    moves.cumsum(axis=1, out=walks[:, 1:])
    origins = walks[:, firsts]
    origins[0] -= 1 / lengths
    points = walks[:, 1:] - origins.repeat(counts, axis=1)
    points *= left
    return counts, length - left, points
