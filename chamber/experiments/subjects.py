"""Runs every subject of an experiment, here or in parallel. A subject's events do not depend on which."""

from collections.abc import Iterator

from chamber.data.table import NO_GROUP
from chamber.engine import Record, run_subject
from chamber.models.parameters import Model
from chamber.notation import Procedure


def run_subjects(
    procedure: Procedure, model: Model, subjects: int, seed: int, jobs: int
) -> Iterator[tuple[int, str, Record]]:
    """Each subject's number, group and record. Masters come with their yoked partners, so not always in order."""
    masters = [number for number, group in enumerate(procedure.groups) if group.master is None]
    work = [(procedure, master, index, model, seed) for master in masters for index in range(subjects)]
    if jobs == 1 or len(work) == 1:
        finished = (_yoked_set(*arguments) for arguments in work)
    else:
        import joblib

        parallel = joblib.Parallel(min(joblib.effective_n_jobs(jobs), len(work)), return_as="generator")
        finished = parallel(joblib.delayed(_yoked_set)(*arguments) for arguments in work)
    for records in finished:
        for group, index, record in records:
            yield group * subjects + index + 1, procedure.groups[group].name or NO_GROUP, record


def _yoked_set(procedure: Procedure, master: int, index: int, model: Model, seed: int) -> list[tuple[int, int, Record]]:
    record, name = run_subject(procedure, master, index, model, seed), procedure.groups[master].name
    partners = [number for number, group in enumerate(procedure.groups) if name and group.master == name]
    return [
        (master, index, record),
        *((n, index, run_subject(procedure, n, index, model, seed, record)) for n in partners),
    ]
