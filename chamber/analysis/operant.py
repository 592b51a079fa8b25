"""Which response to measure when the user names none: the one that earns reinforcers."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from chamber.analysis import spans as cutting
from chamber.analysis.rows import TICKS, Ints, Rows
from chamber.analysis.spans import Spans
from chamber.data.table import Kind

_PROMPT = TICKS // 8  # a real box logs the pellet a tick or two after the response
_CONSUMMATORY = ("head", "lick")


def cycles_operants(rows: Rows, spans: Spans, low: Ints, high: Ints) -> tuple[dict[str, Ints], Ints]:
    """The rows of each response, and which of them is each span's. A span's trial is the rows from low to high."""
    if len(rows.responses) < 2:
        return rows.responses or {"none": rows.named()}, np.zeros(len(low), dtype=np.int64)
    made = [np.searchsorted(found, high) - np.searchsorted(found, low) for found in rows.responses.values()]
    return rows.responses, _operants(rows, spans, made)


def animals_operants(rows: Rows, spans: Spans) -> tuple[dict[str, Ints], Ints]:
    """The same for spans that cross cycles, and so levers: all of an animal's operants, pooled."""
    cycles = cutting.cycles(rows)
    cycles = cycles if len(cycles.first) else cutting.sessions(rows)
    named, which = cycles_operants(rows, cycles, cycles.first, cycles.last)
    subjects = np.unique(rows.codes("subject")[rows.session_first])
    uses = np.zeros((len(subjects), len(named)), dtype=bool)
    uses[np.searchsorted(subjects, rows.codes("subject")[cycles.label]), which] = True
    uses |= ~uses.any(axis=1, keepdims=True) & uses.any(axis=0)
    sets, choice = np.unique(uses, axis=0, return_inverse=True)
    pooled = {"+".join(names): rows.named(*names) for one in sets for names in [list(compress(named, one))]}
    return pooled or named, choice[np.searchsorted(subjects, rows.codes("subject")[spans.label])]


def _operants(rows: Rows, spans: Spans, made: Sequence[Ints]) -> Ints:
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
