"""What passes between the chamber and an animal. Times are in seconds since the session began."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.float64]
NO_TIMES: Times = np.empty(0)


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


# The responses that an animal will make if it perceives nothing new: their times, ascending, of which any that are
# past are ignored; which response each is, or one index for all; and the time up to which the plan is complete.
Plan = tuple[Times, int | NDArray[np.int16], float]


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
