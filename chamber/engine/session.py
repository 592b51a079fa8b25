"""Runs one session: steps SimPy through the procedure's events, and lets the animal respond in between."""

from collections.abc import Callable

from chamber.engine.box import Box
from chamber.engine.groups import Race
from chamber.engine.process import Body, Process, Step
from chamber.engine.waits import Timer
from chamber.notation import limits
from chamber.notation.tokens import UNITS

_LONGEST = 2 * limits.SESSION_HOURS * UNITS["h"]


def run_session(box: Box, body: Callable[[], Body], timeout: float) -> None:
    env, responses, conditions, seen = box.env, box.responses, box.conditions, box.seen
    stalled = Timer(box, (), lambda: int(min(timeout, _LONGEST)), Step.TIMEOUT.priority())
    over: list[object] = []
    session = Race([stalled.arm, lambda: Process(env, body())])
    session.callbacks.append(over.append)
    session.arm()
    peek, step, advance, percept = env.peek, env.step, responses.advance, box.senses.percept
    first_test, instants = Step.CONDITIONS, 0
    while not over:
        due = int(peek())
        if due > box.now:
            if seen and not responses.due_now():
                responses.perceive(percept())
            conditions.step = first_test
            response = advance(due)
            if response is not None:
                due = max(response, box.now)
                responses.alarm.set(env, due - box.now)
            box.now = due
            instants += 1
            if not instants & 1023:
                box.spend(1024)
        step()
    box.end_session(timed_out=session.value == 0)
