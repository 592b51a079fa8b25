"""Packets of responses, which queue behind one another."""

from bisect import bisect_left, bisect_right

import numpy as np

from chamber.models.blocks import growing
from chamber.models.protocol import NO_TIMES, Times


class PacketQueue:
    """Turns the times at which packets are initiated into response times.

    A packet has a Poisson number of responses, the first at its onset, each followed by a Wald interval. One that
    is initiated during another follows it. Empty packets are left out, so initiate only `filled` of the packets.
    """

    def __init__(self, size: float, irt_mean: float, irt_shape: float, rng: np.random.Generator) -> None:
        self._size, self._irt, self._rng = size, (irt_mean, irt_shape), rng
        self.filled = -float(np.expm1(-size))
        self._blocks = growing(128, 2048)
        self._firsts = [0]  # the index of each packet's first response
        self._from = self._to = 0  # the packets last planned
        self.planned = NO_TIMES
        self._free = 0.0  # when the last of them is over

    def add(self, initiations: Times, origin: float) -> Times:
        """The responses of packets initiated at these times after `origin`. The array given is overwritten."""
        start, end = self._to, self._to + len(initiations)
        if end >= len(self._firsts):
            self._draw(len(initiations))
            start, end = 0, len(initiations)
        # With all packets laid end to end on one clock, queueing is a running maximum of their shifts.
        shifts = initiations
        shifts -= self._onsets[start:end]
        shifts += origin
        if self._free > origin:
            shifts[0] = max(shifts[0], self._free - self._onsets[start])
        times = np.maximum.accumulate(shifts).repeat(self._sizes[start:end])
        last = self._firsts[end] - 1
        times += self._clock[self._firsts[start] : last + 1]
        self._from, self._to, self.planned = start, end, times
        self._free = times.item(-1) + self._gaps.item(last)
        return times

    def interrupt(self, now: float, *, finish: bool) -> Times:
        """Drop the packets that have not begun. Returns the rest of the one in progress, if it may `finish`."""
        times, first = self.planned, self._firsts[self._from]
        if self._free <= now or not len(times):
            self._free = min(self._free, now)
            return NO_TIMES
        made = bisect_right(times, now + 5e-7)
        # No one has seen the dropped packets, so they serve as the next ones.
        self._to = bisect_left(self._firsts, first + made, self._from, self._to)
        if not (finish and made):
            self.planned, self._free = NO_TIMES, now
            return NO_TIMES
        self.planned = times[: self._firsts[self._to] - first]
        self._free = self.planned.item(-1) + self._gaps.item(self._firsts[self._to] - 1)
        return self.planned[made:]

    def _draw(self, least: int) -> None:
        rng, count = self._rng, least + next(self._blocks)
        # A Poisson count given that it is not 0: one response, and those after the first in a unit of time.
        self._sizes = 1 + rng.poisson(self._size + np.log1p(-self.filled * rng.random(count)))
        firsts = np.concatenate([[0], self._sizes.cumsum()])
        self._gaps = rng.wald(*self._irt, firsts[-1])
        self._clock = np.concatenate([[0], self._gaps.cumsum()])
        self._onsets, self._firsts = self._clock[firsts], firsts.tolist()
