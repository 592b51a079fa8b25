"""Packet theory, version 2a (Church and Guilhardi, 2005)."""

import math
from dataclasses import dataclass

import numpy as np

from chamber.models.blocks import one_by_one
from chamber.models.markers import TimingAnimal, TimingModel
from chamber.models.packets import Packets
from chamber.models.parameters import parameter
from chamber.models.protocol import Animal, Percept, Setting, Times

_LONGEST = 86_400  # bins in a memory
_BINS = np.arange(float(_LONGEST))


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


class _Memory:
    """E(t) in 1-s bins, kept as E(t) + t, the expected time of food. Eq. 6 then moves every bin towards d."""

    __slots__ = ("food_times", "latest", "starts", "updated")

    def __init__(self, food_times: Times, interval: float) -> None:
        self.food_times = food_times
        self.cover(interval)

    def cover(self, interval: float) -> None:
        """Extend the memory to an interval, and take views of the bins that it reaches and wholly holds."""
        reached, whole = math.ceil(interval), int(interval) or 1
        if reached > len(self.food_times):
            self.food_times = np.append(self.food_times, np.full(reached - len(self.food_times), interval))
        self.updated, self.latest, self.starts = self.food_times[:reached], self.food_times[:whole], _BINS[:whole]


class _Animal(TimingAnimal[_Memory]):
    def __init__(self, model: Packet, setting: Setting, rng: np.random.Generator) -> None:
        super().__init__(model, setting, rng)
        self._model = model
        self._packets = Packets(model.operant_rate, model.packet_size, model.irt_mean, model.irt_shape, rng)
        self.respond = self._packets.plan
        mean, sd = model.threshold_mean, model.threshold_mean * model.threshold_cv
        self._threshold = one_by_one(lambda count: rng.normal(mean, sd, count).clip(0, 1))
        # NumPy takes half the time over a 0-d array that it takes over a float.
        self._retained, self._added = np.array(1 - model.learning_rate), np.array(0.0)

    def trained(self) -> _Memory | None:
        interval = self._model.interval
        return None if interval is None else _Memory(np.full(math.ceil(interval), interval), interval)

    def learn(self, memory: _Memory | None, interval: float) -> _Memory | None:
        model = self._model
        if not model.learning_rate:
            return memory
        interval = round(interval * 1e6) / 1e6 if interval < _LONGEST else _LONGEST  # so that 30 s is 30 whole bins
        if memory is None:
            bins = math.ceil(interval)
            memory = _Memory(self.rng.normal(model.initial_mean, model.initial_sd, bins) + _BINS[:bins], interval)
        elif not len(memory.latest) < interval < len(memory.updated):
            memory.cover(interval)
        self._added[()] = model.learning_rate * interval
        memory.updated *= self._retained
        memory.updated += self._added
        return memory

    def begin(self, memory: _Memory | None, percept: Percept) -> None:
        cut = percept.reinforcers or percept.session_start
        if cut or memory or self._packets.added < math.inf:  # otherwise nothing has changed for the animal
            self._packets.interrupt(self.onset, not cut)
        if memory is None:
            return
        model, bins, at_onset = self._model, len(memory.latest), memory.food_times.item(0)
        rate = model.rate_intercept + (model.rate_slope * math.log10(at_onset) if at_onset > 1 else 0)
        if rate > 0:
            expected = memory.latest - memory.starts
            ranked = expected.copy()
            ranked.sort()
            high = expected <= ranked[int(self._threshold() * (bins - 1)), ...]
            self._packets.add_rate(rate, self.onset, high.nonzero()[0].tolist(), bins)
