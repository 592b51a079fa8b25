"""A run together with what went on inside its animals."""

import math
import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from chamber.data.log import Log
from chamber.data.table import DTYPES, NO_GROUP
from chamber.errors import mistake
from chamber.experiments.animals import ModelChoice, choose_model
from chamber.experiments.run import Progress, prepare
from chamber.models.guard import make_animal
from chamber.models.parameters import Model
from chamber.models.protocol import TICK, Animal, Percept, Plan, Setting, Times
from chamber.notation import procedure_text

MOST_ROWS = 20_000_000
_KEYS = ("subject", "group", "session", "time")


class Recording(NamedTuple):
    log: Log  # as `chamber.run` gives it for the same seed
    states: pd.DataFrame  # subject, group, session, time, and a column for each of the model's variables


def record_state(
    procedure: str | os.PathLike[str],
    model: ModelChoice = None,
    *,
    every: float = 1.0,
    params: Mapping[str, object] | None = None,
    set: Mapping[str, object] | None = None,
    subjects: int = 1,
    seed: int | None = None,
    progress: Progress | None = None,
) -> Recording:
    """Run a procedure, and note each animal's inner variables `every` so many seconds, just before any event then."""
    if not 0.001 <= every < math.inf:
        raise mistake(f"the state cannot be recorded every {every} s", "give a time of at least 0.001 s")
    chosen, text, name = choose_model(model, params), procedure_text(procedure), os.fspath(procedure)
    run = prepare(text, chosen, name=name, set=set, subjects=subjects, seed=seed, progress=progress)
    watched = _Watched(model=chosen, every=every)
    events = replace(run, design=replace(run.design, model=watched)).log().events
    tables = []
    for (group, index), watcher in sorted(watched.watchers.items()):
        label = run.design.procedure.groups[group].name or NO_GROUP
        tables.append(watcher.table().assign(subject=group * subjects + index + 1, group=label))
    states = pd.concat(tables, ignore_index=True)
    if len(states) and len(states.columns) == len(_KEYS):
        remedy = "choose a model that learns; a plug-in's Animal can offer its variables in state()"
        raise mistake(f"{type(chosen).__name__} has no inner state to record", remedy)
    states = states[[*_KEYS, *states.columns.drop(list(_KEYS))]].astype({key: DTYPES[key] for key in _KEYS})
    return Recording(Log(events, run.recipe), states)


@dataclass(frozen=True, kw_only=True)
class _Watched(Model):
    model: Model
    every: float
    watchers: dict[tuple[int, ...], "_Watcher"] = field(default_factory=dict)  # by group and index

    def animal(self, setting: Setting, rng: np.random.Generator) -> Animal:
        seed = rng.bit_generator.seed_seq
        assert isinstance(seed, np.random.SeedSequence)
        own = np.random.default_rng(np.random.SeedSequence(seed.entropy, spawn_key=(*seed.spawn_key[:2], 1 << 20)))
        room = MOST_ROWS - sum(watcher.rows for watcher in self.watchers.values())
        watcher = _Watcher(make_animal(self.model, setting, rng), self.every, own, room)
        self.watchers[seed.spawn_key[:2]] = watcher
        return watcher


class _Watcher(Animal):
    """Asks about the time that has passed before each call that could change the animal, and never adds a call."""

    def __init__(self, animal: Animal, every: float, rng: np.random.Generator, room: int) -> None:
        self._animal, self._every, self._rng, self._room = animal, every, rng, room
        self._session = self._taken = self.rows = 0
        self._columns: defaultdict[str, list[tuple[int, int, object]]] = defaultdict(list)  # rows, and their values

    def perceive(self, time: float, percept: Percept) -> None:
        if percept.session_start:
            self._session, self._taken = self._session + 1, 0
        self._note(time)
        self._animal.perceive(time, percept)

    def plan(self, now: float) -> Plan:
        self._note(now)
        return self._animal.plan(now)

    def end_session(self, time: float) -> None:
        self._note(time)
        self._animal.end_session(time)

    def table(self) -> pd.DataFrame:
        columns = {"session": np.empty(0), "time": np.empty(0)}
        for name, stretches in self._columns.items():
            words = any(isinstance(value, str) for _, _, value in stretches)
            columns[name] = column = np.full(self.rows, np.nan, object if words else float)
            for start, stop, value in stretches:
                column[start:stop] = value
        return pd.DataFrame(columns)

    def _note(self, now: float) -> None:
        due = int((now + TICK / 2) / self._every)
        if due > self._taken:
            start, self.rows = self.rows, self.rows + due - self._taken
            if self.rows > self._room:
                remedy = "record less often, or run fewer subjects or sessions"
                raise mistake(f"the record would have more than {MOST_ROWS:,} rows", remedy)
            times = (np.arange(self._taken + 1, due + 1, dtype=np.float64) * self._every).round(6)
            self._taken = due
            for name, value in [("session", self._session), ("time", times), *self._variables(times)]:
                self._columns[name].append((start, self.rows, value))

    def _variables(self, times: Times) -> list[tuple[str, object]]:
        found: list[tuple[str, object]] = []
        for name, value in self._animal.state(times, self._rng).items():
            if value is None:
                continue
            numbers = np.array(value)
            if not isinstance(value, str) and (
                numbers.dtype.kind not in "biuf" or numbers.shape not in ((), times.shape)
            ):
                raise mistake(f"the state '{name}' cannot be recorded", "give a word, a number, or one for each time")
            found.append((f"model_{name}" if name in _KEYS else name, value if isinstance(value, str) else numbers))
        return found
