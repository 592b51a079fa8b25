"""A virtual experiment, from procedure to log."""

import operator
import os
import platform
import secrets
import warnings
from collections.abc import Callable, Mapping
from typing import TypedDict, Unpack

import numpy as np
import simpy

from chamber import __version__
from chamber.data.log import Log
from chamber.errors import ChamberWarning, Problem, mistake
from chamber.experiments.animals import Script, choose_model, describe, replay
from chamber.experiments.assemble import event_table
from chamber.experiments.subjects import run_subjects
from chamber.models.parameters import Model
from chamber.notation import limits, parse, procedure_text

MOST_SUBJECTS = 100_000
MOST_EVENTS = 200_000_000  # about 10 GB as a table


class Options(TypedDict, total=False):
    params: Mapping[str, object] | None
    set: Mapping[str, object] | None
    subjects: int
    seed: int | None
    jobs: int
    responses: Script | None
    progress: Callable[[int, int], None] | None


def run(procedure: str | os.PathLike[str], model: str | Model | None = None, **options: Unpack[Options]) -> Log:
    """Run a procedure file, or a bundled procedure by name. The options are those of `run_text`."""
    return run_text(procedure_text(procedure), model, name=os.fspath(procedure), **options)


def run_text(
    text: str,
    model: str | Model | None = None,
    *,
    params: Mapping[str, object] | None = None,
    set: Mapping[str, object] | None = None,
    subjects: int = 1,
    seed: int | None = None,
    jobs: int = 1,
    responses: Script | None = None,
    progress: Callable[[int, int], None] | None = None,
    name: str = "<procedure>",
) -> Log:
    """Run a procedure's text on `subjects` virtual animals in each group.

    `params` are the model's parameters and `set` the procedure's, as in `set={"fi": "60 s"}`. `responses` replays
    a script in every session in place of a model. Without a `seed` one is drawn; it is kept in the log's recipe.
    `jobs` is the number of processes, or -1 for one a core. `progress` is told the subjects done and their total.
    """
    settings = {key: _written(value) for key, value in (set or {}).items()}
    subjects = _whole("subjects", subjects, 1, MOST_SUBJECTS)
    seed = secrets.randbelow(10**9) if seed is None else _whole("seed", seed, 0, 2**128)
    jobs = jobs if jobs == -1 else _whole("jobs", jobs, 1, 1024)
    if responses is not None and (model or params):
        raise mistake("scripted responses take the place of a model", "give either the responses or the model")
    procedure = parse(text, name, settings)
    animal = choose_model(model, params) if responses is None else replay(responses, procedure)
    for problem in procedure.warnings:
        warnings.warn(str(problem), ChamberWarning, stacklevel=2)

    finished, events = [], 0
    for subject in run_subjects(procedure, animal, subjects, seed, jobs):
        finished.append(subject)
        events += len(subject[2].times)
        if events * max(subjects * len(procedure.groups) / (len(finished) + 2), 1) > MOST_EVENTS:
            raise mistake(f"this run would log more than {MOST_EVENTS:,} events", "run fewer subjects or sessions")
        if progress:
            progress(len(finished), subjects * len(procedure.groups))
    if timeouts := sum(record.timeouts for _, _, record in finished):
        message = f"{timeouts} session(s) had not ended after {limits.TIMEOUT_HOURS} hours, and were stopped there"
        remedy = "the animal may have stopped responding; if the session is meant to be longer, give it a time limit"
        warnings.warn(str(Problem(message, remedy, warning=True)), ChamberWarning, stacklevel=2)

    versions = {"chamber": __version__, "python": platform.python_version(), "numpy": np.__version__}
    recipe = {"procedure": name, "procedure_text": text, "set": settings, **describe(animal)}
    recipe |= {"subjects": subjects, "seed": seed, "versions": versions | {"simpy": simpy.__version__}}
    return Log(event_table(sorted(finished, key=operator.itemgetter(0))), recipe)


def _written(value: object) -> str:
    """A setting as the notation writes it, which has no exponents."""
    return np.format_float_positional(value, trim="0") if isinstance(value, float) else str(value)


def _whole(name: str, value: object, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not least <= int(value) <= most:
        raise mistake(f"{name} cannot be {value!r}", f"give a whole number from {least:,} to {most:,}")
    return int(value)
