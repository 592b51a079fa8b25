"""Scripted responses in place of a model."""

import math
from dataclasses import dataclass

import numpy as np

from chamber.models.parameters import Model
from chamber.models.protocol import Animal, Percept, Plan, Setting


@dataclass(frozen=True, kw_only=True)
class Replay(Model):
    """Makes the same responses in every session, whatever happens."""

    script: tuple[tuple[float, str], ...]  # times in order, and response names

    def animal(self, setting: Setting, rng: np.random.Generator) -> Animal:
        times = np.array([time for time, _ in self.script], float).round(6)
        responses = np.array([setting.responses.index(name) for _, name in self.script], np.int16)
        return _Animal((times, responses, math.inf))


class _Animal(Animal):
    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    def perceive(self, time: float, percept: Percept) -> None:
        """A script takes no notice."""

    def plan(self, now: float) -> Plan:
        return self._plan
