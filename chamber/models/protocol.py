"""What passes between the chamber and an animal. Times are in seconds since the session began."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.float64]
NO_TIMES: Times = np.empty(0)
TICK = 1e-6  # the chamber's clock is exact to this


@dataclass(frozen=True)
class Setting:
    """The chamber that an animal is put in."""

    responses: tuple[str, ...]  # all that it can record; a plan names a response by its index here
    wanted: tuple[str, ...]  # those that the procedure waits for or counts, offsets included; else head entry
    signalled: bool  # whether any cycle turns a stimulus on


@dataclass(frozen=True, eq=False)
class Percept:
    """All that changed at one instant. The same change is always the same object, so it can key a dict cheaply."""

    onsets: tuple[str, ...] = ()
    offsets: tuple[str, ...] = ()
    reinforcers: tuple[str, ...] = ()  # other than shock
    shock: bool = False
    withdrawn: tuple[str, ...] = ()  # reinforcers whose access ended, shock included
    session_start: bool = False
    impossible: frozenset[str] = frozenset()  # presses whose lever is now out
    amount: int = 0  # deliveries of `reinforcers`: 3 for three pellets at once

    def stimuli_after(self, before: frozenset[str]) -> frozenset[str]:
        """What is on now, given what was. A stimulus with both an onset and an offset is as it was."""
        return (frozenset() if self.session_start else before) ^ frozenset(self.onsets) ^ frozenset(self.offsets)


# The responses that an animal will make if it perceives nothing new: their times, ascending, of which any that are
# past are ignored; which response each is, or one index for all; and the time up to which the plan is complete.
Plan = tuple[Times, int | NDArray[np.int16], float]


def clipped(plan: Plan, until: float) -> Plan:
    """A plan that goes no further than `until`."""
    times, responses, horizon = plan
    if horizon <= until:
        return plan
    end = times.searchsorted(until, "right")
    return times[:end], responses if isinstance(responses, int) else responses[:end], until


class Animal(ABC):
    """One subject's behaviour and memory. It has made those planned responses that were possible and are past."""

    @abstractmethod
    def perceive(self, time: float, percept: Percept) -> None:
        """Take in a change. This is the only place to learn. Every session begins with one, at time 0."""

    @abstractmethod
    def plan(self, now: float) -> Plan:
        """Called after each percept, and when a plan runs out. Being asked more often must not change behaviour."""

    def end_session(self, time: float) -> None:  # noqa: B027 - most animals have nothing to do here
        """Be taken out of the chamber."""

    def state(self, times: Times, rng: np.random.Generator) -> Mapping[str, object]:
        """Inner variables at these times, which are all since the last call to `perceive` or `plan`.

        Each is one value, or one for each time. Anything left to chance is drawn from this `rng`, not the animal's.
        """
        return {}
