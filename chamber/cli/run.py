"""chamber run"""

from pathlib import Path

import click

from chamber.cli import options
from chamber.cli.progress import progress_bar
from chamber.errors import mistake


@click.command("run")
@options.procedure
@options.model
@options.params
@options.settings
@options.subjects
@options.seed
@options.jobs
@click.option("--responses", type=Path, metavar="FILE.csv", help="Replay a time,event table in place of a model.")
@click.option("--out", type=Path, metavar="FILE", help="Save the log, as .parquet or .csv.")
def command(
    procedure: str,
    model: str | None,
    params: dict[str, str],
    settings: dict[str, str],
    subjects: int,
    seed: int | None,
    jobs: int,
    responses: Path | None,
    out: Path | None,
) -> None:
    """Run virtual animals on a procedure.

    PROCEDURE is a .brown file, or the name of a bundled one.
    """
    from chamber.data.formats import SUFFIXES
    from chamber.data.output import check_target
    from chamber.experiments.run import run
    from chamber.views.summary import summary

    if out:
        check_target(out, SUFFIXES)
        if out.resolve() in (Path(procedure).resolve(), responses and responses.resolve()):
            raise mistake(f"{out}: the log would overwrite an input of this run", "choose another name for --out")
    with progress_bar("subjects") as progress:
        log = run(
            procedure,
            model,
            params=params,
            set=settings,
            subjects=subjects,
            seed=seed,
            jobs=jobs,
            responses=responses,
            progress=progress,
        )
    if out:
        log.save(out)
    click.echo(summary(log))
    click.echo(f"\nSaved to {out}" if out else "\nNot saved; add --out log.parquet or --out log.csv to keep the log.")
