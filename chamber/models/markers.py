"""From one trial to any procedure: the latest time marker drives responding, and is credited with the next food."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from chamber.models.choice import Responder
from chamber.models.parameters import Model, option
from chamber.models.protocol import Percept, Setting

Memory = TypeVar("Memory")


@dataclass(frozen=True, kw_only=True)
class TimingModel(Model):
    markers: str = option(("all", "onsets", "food"), "what restarts the clock, besides food and the session's start")


@dataclass(slots=True)
class Marker(Generic[Memory]):
    name: tuple[str, ...]
    memory: Memory | None = None  # None until it is credited with food


class TimingAnimal(Responder, Generic[Memory]):
    """Keeps a memory for each marker, and times from the latest one."""

    def __init__(self, model: TimingModel, setting: Setting, rng: np.random.Generator) -> None:
        super().__init__(setting, rng)
        self._sorts = model.markers
        self._signalled = setting.signalled and model.markers != "food"
        self._markers: dict[tuple[str, ...], Marker[Memory]] = {}
        self._marked_by: dict[Percept, Marker[Memory] | None] = {}
        self.marker: Marker[Memory] = Marker(())
        self.onset = 0.0

    @abstractmethod
    def trained(self) -> Memory | None:
        """The memory that the parameters give an animal before its first session, if any."""

    @abstractmethod
    def learn(self, memory: Memory | None, interval: float) -> Memory | None:
        """The current marker's memory after food has come `interval` seconds after it."""

    @abstractmethod
    def begin(self, memory: Memory | None, percept: Percept) -> None:
        """Start a trial at `self.onset`."""

    def perceive(self, time: float, percept: Percept) -> None:
        if percept.impossible is not self.impossible or percept.session_start:
            self.note_levers(percept)
        try:
            marker = self._marked_by[percept]
        except KeyError:
            marker = self._marked_by[percept] = self._marker(percept)
        if marker is not None:
            if percept.reinforcers and time > self.onset:
                self.marker.memory = self.learn(self.marker.memory, time - self.onset)
            self.marker, self.onset, self.until = marker, time, time
            self.begin(marker.memory, percept)

    def _marker(self, percept: Percept) -> Marker[Memory] | None:
        """Changes at one instant are one marker, named by its onsets, else by food, else by its offsets."""
        if percept.onsets and self._sorts != "food":
            name, trained = ("on", *sorted(percept.onsets)), self._signalled
        elif percept.reinforcers or percept.session_start:
            name, trained = ("after", *sorted(percept.reinforcers)), False
        elif percept.offsets and self._sorts == "all":
            name, trained = ("off", *sorted(percept.offsets)), False
        else:
            return None
        if name not in self._markers:
            self._markers[name] = Marker(name, self.trained() if trained or not self._signalled else None)
        return self._markers[name]
