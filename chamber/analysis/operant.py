"""Which response to measure when the user names none: the one that earns reinforcers."""

from collections.abc import Sequence

import numpy as np

from chamber.analysis.rows import TICKS, Ints, Rows
from chamber.analysis.spans import Spans
from chamber.data.table import Kind

_PROMPT = TICKS // 8  # a real box logs the pellet a tick or two after the response
_CONSUMMATORY = ("head", "lick")


def operants(rows: Rows, spans: Spans, made: Sequence[Ints]) -> Ints:
    """For each span, an index into `rows.responses`. `made` counts each response in each span."""
    if len(made) < 2:
        return np.zeros(len(spans.first), dtype=np.int64)
    _, subject = np.unique(rows.codes("subject")[spans.label], return_inverse=True)
    cycle_type = rows.codes("cycle_type")[spans.label].astype(np.int64) + 1
    shape = (subject.max(initial=0) + 1, cycle_type.max(initial=0) + 1, len(made))
    foods, owner = spans.owned(rows.of_kind(Kind.REINFORCER))
    when = rows.clock[foods]
    gaps = np.empty((len(made), len(foods)), dtype=np.int64)
    for gap, response in zip(gaps, rows.responses.values(), strict=True):
        times = np.append(-TICKS, rows.clock[response])
        gap[:] = when - times[np.searchsorted(times, when, side="right") - 1]
    earned, fed = np.zeros(shape), np.zeros((*shape[:2], 1))
    np.add.at(earned, (subject[owner], cycle_type[owner], gaps.argmin(axis=0)), gaps.min(axis=0) <= _PROMPT)
    np.add.at(fed, (subject[owner], cycle_type[owner], np.zeros_like(owner)), 1)
    # Where nearly all food follows some response at once, responses earn it; elsewhere they only coincide with it.
    earns = (earned.sum(axis=2, keepdims=True) > 0.75 * fed) & (earned > 0.2 * fed)
    frequency = np.stack([np.bincount(cycle_type, counts, minlength=shape[1]) for counts in made], axis=1)
    lever = np.array([name not in _CONSUMMATORY for name in rows.responses])
    # A lever that is hardly pressed in a cycle type where another is was not on offer there.
    offered = frequency >= 0.05 * (frequency * lever).max(axis=1, keepdims=True)
    head = np.array([name == "head" for name in rows.responses])
    # Narrowest evidence first: this animal in this cycle type, this animal, any animal, then the usual choice.
    allowed = earns
    for wider in (
        earns.any(axis=1, keepdims=True) & offered,
        earns.any(axis=(0, 1), keepdims=True) & offered,
        lever & (frequency >= 0.05 * frequency.max(axis=1, keepdims=True)),
        head,
        ~head,
    ):
        allowed = np.where(allowed.any(axis=2, keepdims=True), allowed, wider)
    chosen: Ints = np.where(allowed, frequency, -1).argmax(axis=2)[subject, cycle_type]
    return chosen
