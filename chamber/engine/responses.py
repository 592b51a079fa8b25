"""Follows the animal's plans, skipping ahead over the responses that change nothing."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection
from operator import attrgetter
from typing import TYPE_CHECKING

from chamber.engine.process import Alarm, Step
from chamber.models.protocol import NO_TIMES, Animal, Percept, Plan
from chamber.notation.tokens import SECOND

if TYPE_CHECKING:
    from chamber.engine.box import Box
    from chamber.engine.waits import ResponseWait

_NO_PLAN = Plan(NO_TIMES, 0, 0.0)
_RANK = attrgetter("rank")


class Responses:
    def __init__(self, box: "Box", animal: Animal) -> None:
        self.box, self.animal, self.recorder = box, animal, box.recorder
        self.senses = box.senses
        self.waits: list[ResponseWait] = []
        self.watched: Collection[int] = ()  # responses that could change a condition
        self.alarm = Alarm(self._offer, Step.RESPONSE.priority())
        self.begin_session()

    def begin_session(self) -> None:
        self._plan, self._times = _NO_PLAN, NO_TIMES.data
        self._logged = self._next = 0  # indices into the plan: of the first not yet in a slice, and not yet made
        self._where: dict[int, list[int]] = {}
        self._dropped: set[int] = set()

    def perceive(self, percept: Percept) -> None:
        now = self.box.now
        self.animal.perceive(now / SECOND, percept)
        plan = self.animal.plan(now / SECOND)
        if plan is not self._plan:
            self._follow(plan, -1.0 if percept.session_start else (now + 0.5) / SECOND)

    def due_now(self) -> bool:
        """Whether a planned response is still to come at this instant."""
        return self._next < len(self._times) and self._times[self._next] < (self.box.now + 0.5) / SECOND

    def advance(self, limit: float) -> int | None:
        """Make the responses before `limit` that change nothing. Returns the time of one to offer, up to `limit`."""
        before = (limit - 0.5) / SECOND
        while True:
            times, start = self._times, self._next
            stop = bisect_left(times, before, start)
            if stop > start:
                if self.waits or self.watched or self.senses.guarded:
                    stop = self._first_that_matters(stop)
                if stop > start:
                    self._skip(stop)
            if stop < len(times):
                tick = round(times[stop] * SECOND)
                return tick if tick <= limit else None
            until = self._plan.until
            if until * SECOND >= limit:
                return None
            self.box.spend(1 + len(times) // 5)
            self._follow(self.animal.plan(until), until)

    def flush(self) -> None:
        """Hand the responses made so far to the recorder."""
        start, stop, recorder = self._logged, self._next, self.recorder
        if stop > start:
            recorder.slices.append(self._plan.times[start:stop])
            responses = self._plan.responses
            if not isinstance(responses, int):
                recorder.mixed.append(responses[start:stop])
                responses = -1
            recorder.slice_events += (responses, stop - start)
            self._logged = stop

    def _follow(self, plan: Plan, past: float) -> None:
        if self._next > self._logged:
            self.flush()
        self._plan, self._times = plan, plan.times.data
        self._logged = self._next = bisect_right(self._times, past)
        if self._where or self._dropped:
            self._where, self._dropped = {}, set()

    def _indices(self, response: int) -> list[int]:
        """Where a response stands in a plan that mixes several."""
        if response not in self._where:
            assert not isinstance(self._plan.responses, int)
            self._where[response] = (self._plan.responses == response).nonzero()[0].tolist()
        return self._where[response]

    def _first_that_matters(self, stop: int) -> int:
        start, only = self._next, self._plan.responses
        if isinstance(only, int):
            if only in self.watched or only in self.senses.guarded:
                return start
            for wait in self.waits:
                if wait.response == only and not wait.frozen and start + wait.left <= stop:
                    stop = start + wait.left - 1
            return stop
        wanted = [(wait.response, wait.left) for wait in self.waits if not wait.frozen]
        for response, nth in wanted + [(response, 1) for response in (*self.watched, *self.senses.guarded)]:
            indices = self._indices(response)
            at = bisect_left(indices, start) + nth - 1
            if at < len(indices) and indices[at] < stop:
                stop = indices[at]
        return stop

    def _skip(self, stop: int) -> None:
        start, only, box = self._next, self._plan.responses, self.box
        self._next = stop
        self.recorder.made += stop - start
        if not (self.waits or box.tracked_responses):
            return
        for response in {*box.tracked_responses, *(wait.response for wait in self.waits)}:
            if isinstance(only, int):
                count, latest = (stop - start) * (response == only), stop - 1
            else:
                indices = self._indices(response)
                end = bisect_left(indices, stop)
                count, latest = end - bisect_left(indices, start), indices[end - 1] if end else 0
            if count:
                box.counts[response] += count
                box.latest[response] = round(self._times[latest] * SECOND)
                for wait in self.waits:
                    if wait.response == response and not wait.frozen:
                        wait.left -= count

    def _releases_a_press(self, response: int) -> bool:
        """A lever that goes out while it is down can still be released."""
        if response not in self.senses.presses or isinstance(self._plan.responses, int):
            return False
        press, release = (
            indices[at - 1] if (at := bisect_left(indices, self._next)) else -1
            for indices in (self._indices(self.senses.presses[response]), self._indices(response))
        )
        return press > release and press not in self._dropped

    def _offer(self, _: object) -> None:
        """Log the next response, and give every wait for it a turn, in written order."""
        box, responses = self.box, self._plan.responses
        response = responses if isinstance(responses, int) else responses.item(self._next)
        if response in self.senses.guarded and not self._releases_a_press(response):
            self.flush()
            self._dropped.add(self._next)
            self._logged = self._next = self._next + 1
            return
        self._next += 1
        self.recorder.made += 1
        box.conditions.step = Step.CONDITIONS_AGAIN
        if response in box.tracked:
            box.note(response)
        waits = self.waits
        if len(waits) > 1:
            waits = sorted([wait for wait in waits if wait.response == response], key=_RANK)
            for wait in waits[1:]:
                wait.turn.set(box.env)
        if waits and waits[0].response == response:
            waits[0].take_turn(None)
