"""Packet theory, version 2a (Church and Guilhardi, 2005)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chamber.models.blocks import one_by_one
from chamber.models.markers import TimingAnimal, TimingModel
from chamber.models.packets import PacketQueue
from chamber.models.parameters import parameter
from chamber.models.protocol import NO_TIMES, Animal, Percept, Setting, Times

_LONGEST = 86_400  # bins in a memory
_BINS = np.arange(_LONGEST + 2.0)
_FAR = 1e9  # seconds; past the latest interval the state is high


@dataclass(frozen=True, kw_only=True)
class Packet(TimingModel):
    """Packet theory 2a: starts packets of responses faster once the expected time to food is below a threshold."""

    threshold_mean: float = parameter(0.37, 0, 1, "", "mean share b of the interval spent in the high state")
    threshold_cv: float = parameter(0.44, 0, 5, "", "coefficient of variation of b over trials")
    learning_rate: float = parameter(0.0125, 0, 1, "", "α of eq. 6; 0 holds the memory")
    interval: float | None = parameter(None, 0.1, _LONGEST, "s", "starting memory; unset, it starts naive")
    initial_mean: float = parameter(400.0, 0, 1e5, "s", "mean of a new memory's expected times")
    initial_sd: float = parameter(280.0, 0, 1e5, "s", "SD of a new memory's expected times")
    rate_intercept: float = parameter(2.0, 0, 100, "1/s", "intercept of eq. 7, the packet rate in the high state")
    rate_slope: float = parameter(-0.8, -100, 0, "1/s", "slope of eq. 7 on log10 of the expected time to food")
    operant_rate: float = parameter(0.01, 0, 100, "1/s", "packet rate that is always added")
    packet_size: float = parameter(5.0, 0.01, 1000, "", "mean responses in a packet")
    irt_mean: float = parameter(0.54, 0.01, 100, "s", "mean of the Wald interresponse times in a packet")
    irt_shape: float = parameter(0.71, 0.01, 1e6, "s", "shape λ of the Wald interresponse times")

    def animal(self, setting: Setting, rng: np.random.Generator) -> Animal:
        return _Animal(self, setting, rng)


@dataclass(slots=True)
class _Memory:
    expected: NDArray[np.float64]  # E(t), in 1-s bins
    latest: NDArray[np.float64]  # a view of the bins wholly within the latest interval


class _Animal(TimingAnimal[_Memory]):
    def __init__(self, model: Packet, setting: Setting, rng: np.random.Generator) -> None:
        super().__init__(model, setting, rng)
        self._model = model
        self._queue = PacketQueue(model.packet_size, model.irt_mean, model.irt_shape, rng)
        self._operant = model.operant_rate * self._queue.filled
        mean, sd = model.threshold_mean, model.threshold_mean * model.threshold_cv
        self._threshold = one_by_one(lambda count: rng.normal(mean, sd, count).clip(0, 1))
        self._exponential = one_by_one(rng.standard_exponential)
        self._stream, self._used = np.zeros(1), 0  # a Poisson stream of rate 1
        self._axes: dict[int, tuple[Times, Times]] = {}
        self._rest = NO_TIMES  # of the packet that a marker found in progress
        self._batch = 0  # packets in a plan; 0 while only the operant rate applies
        self._next_operant: float | None = None

    def trained(self) -> _Memory | None:
        if self._model.interval is None:
            return None
        expected = self._model.interval - _BINS[: math.ceil(self._model.interval)]
        return _Memory(expected, expected)

    def learn(self, memory: _Memory | None, interval: float) -> _Memory | None:
        model = self._model
        if not model.learning_rate:
            return memory
        bins = min(math.ceil(interval - 1e-9), _LONGEST)
        perceived = interval - _BINS[:bins]
        if memory is None:
            expected = self.rng.normal(model.initial_mean, model.initial_sd, bins)
            memory = _Memory(expected, expected)
        elif bins > len(memory.expected):
            memory.expected = np.concatenate([memory.expected, perceived[len(memory.expected) :]])
        updated = memory.expected[:bins]
        perceived -= updated
        perceived *= model.learning_rate
        updated += perceived
        memory.latest = updated[: int(interval + 1e-9) or 1]
        return memory

    def begin(self, memory: _Memory | None, percept: Percept) -> None:
        cut = bool(percept.reinforcers) or percept.session_start
        if cut or memory or self._batch:  # otherwise nothing has changed for the animal
            self._rest = self._queue.interrupt(self.onset, finish=not cut)
            self._next_operant, self._batch = None, 0
        else:
            self._rest = self._queue.planned
        if memory:
            self._decide(memory.latest)

    def respond(self, now: float) -> tuple[Times, float]:
        times, self._rest = self._rest, NO_TIMES
        if len(times) and times[-1] > now:
            return times, times.item(-1)
        if self._batch:
            start, end = self._used + 1, self._used + 1 + self._batch
            if end > len(self._stream):
                start, end = self._extend_stream()
            self._used = end - 1
            times = self._queue.add(np.interp(self._stream[start:end], self._hazard, self._seconds), self.onset)
            return times, times.item(-1)
        if not self._operant:
            return NO_TIMES, math.inf
        if self._next_operant is None:
            self._next_operant = self.onset + self._exponential() / self._operant
        if now < self._next_operant - 2e-6:  # most trials end before it, so do not build it yet
            return NO_TIMES, self._next_operant - 1e-6
        times = self._queue.add(np.array([self._next_operant]), 0.0)
        self._next_operant += self._exponential() / self._operant
        return times, times.item(-1)

    def _decide(self, expected: NDArray[np.float64]) -> None:
        """Draw this trial's threshold, and tabulate the cumulative rate at which packets are initiated."""
        model, bins = self._model, len(expected)
        rate = model.rate_intercept + model.rate_slope * math.log10(max(expected.item(0), 1))
        high = max(rate, 0) * self._queue.filled + self._operant
        if not high:
            return
        rank = int(self._threshold() * (bins - 1))
        ranked = expected.copy()
        ranked.sort()
        if bins not in self._axes:
            self._axes = self._axes if len(self._axes) < 200 else {}
            self._axes[bins] = np.append(_BINS[: bins + 1], bins + _FAR), np.empty(bins + 2)
        self._seconds, hazard = self._axes[bins]
        hazard.fill(self._operant)
        hazard[1:-1][expected <= ranked[rank]] = high
        hazard[0], hazard[-1] = self._stream[self._used], high * _FAR
        self._hazard = np.add.accumulate(hazard)
        self._batch = 6 + min(rank // 2, 200)

    def _extend_stream(self) -> tuple[int, int]:
        gaps = self.rng.standard_exponential(2048)
        gaps[0] = self._stream[self._used]
        self._stream = gaps.cumsum()
        return 1, 1 + self._batch
