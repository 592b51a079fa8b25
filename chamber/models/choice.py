"""Which response is made, for models that say only when."""

from abc import abstractmethod

import numpy as np
from numpy.typing import NDArray

from chamber.models.protocol import NO_TIMES, Animal, Percept, Plan, Setting, Times

MEAN_HOLD = 0.5  # seconds from a press or head entry to its offset, where a procedure waits for that


class Responder(Animal):
    """Makes the responses that the procedure wants, choosing uniformly among those that are possible."""

    def __init__(self, setting: Setting, rng: np.random.Generator) -> None:
        self.rng = rng
        self._names = setting.responses
        self._wanted = list(dict.fromkeys(name.removesuffix("_off") for name in setting.wanted))
        self._holds = _Holds(setting, rng) if any(name.endswith("_off") for name in setting.wanted) else None
        self._impossible: frozenset[str] | None = None
        self._options: list[int] = []
        self._times, self._until = NO_TIMES, 0.0
        self._plan: Plan | None = None

    @abstractmethod
    def notice(self, time: float, percept: Percept) -> bool:
        """Learn from a percept, and say whether it changes when the animal will respond."""

    @abstractmethod
    def respond(self, now: float) -> tuple[Times, float]:
        """The times of the next responses, and the time up to which they are complete."""

    def perceive(self, time: float, percept: Percept) -> None:
        if self.notice(time, percept):
            self._until = time
        if percept.impossible is not self._impossible:
            self._impossible, self._plan = percept.impossible, None
            self._options = [self._names.index(name) for name in self._wanted if name not in percept.impossible]
        if self._holds and percept.session_start:
            self._holds.forget()

    def plan(self, now: float) -> Plan:
        if now >= self._until:
            self._times, self._until = self.respond(now)
        elif self._plan:
            return self._plan
        options, times = self._options, self._times
        if len(options) == 1:
            plan = Plan(times, options[0], self._until)
        elif options:
            chosen = (self.rng.random(len(times)) * len(options)).astype(np.intp)
            plan = Plan(times, np.array(options, np.int16)[chosen], self._until)
        else:
            plan = Plan(NO_TIMES, 0, self._until)
        self._plan = self._holds.release(plan, now) if self._holds else plan
        return self._plan


class _Holds:
    """Adds offsets to a plan. A response is held for an exponential time, or until the next one begins."""

    def __init__(self, setting: Setting, rng: np.random.Generator) -> None:
        self._rng = rng
        offsets = [f"{name}_off" for name in setting.responses]
        self._offset = np.array([setting.responses.index(x) if x in setting.wanted else -1 for x in offsets], np.int16)
        self.forget()

    def forget(self) -> None:
        self._onsets = self._ends = NO_TIMES
        self._responses: NDArray[np.int16] = np.empty(0, np.int16)

    def release(self, plan: Plan, now: float) -> Plan:
        made = int(self._onsets.searchsorted(now + 5e-7))
        held = slice(max(made - 1, 0), made)  # the latest response may still be down
        coming = plan.times >= now + 5e-7
        holds = self._rng.exponential(MEAN_HOLD, np.count_nonzero(coming))
        self._onsets = np.concatenate([self._onsets[held], plan.times[coming]])
        self._ends = np.concatenate([self._ends[held], plan.times[coming] + holds])
        responses = np.broadcast_to(np.asarray(plan.responses, np.int16), plan.times.shape)[coming]
        self._responses = np.concatenate([self._responses[held], responses])
        ends = np.minimum(self._ends, np.append(self._onsets[1:], np.inf)[: len(self._ends)])
        times = np.column_stack([self._onsets, ends]).ravel()
        responses = np.column_stack([self._responses, self._offset[self._responses]]).ravel()
        keep = (responses >= 0) & (times <= plan.until)
        return Plan(times[keep], responses[keep], plan.until)
