"""chamber state"""

from pathlib import Path

import click

from chamber.cli import options
from chamber.cli.progress import progress_bar
from chamber.errors import mistake


@click.command("state")
@options.procedure
@options.model
@options.params
@options.settings
@options.subjects
@options.seed
@click.option("--every", type=float, default=1.0, show_default=True, help="Seconds from one row to the next.")
@click.option("--out", type=Path, required=True, metavar="FILE.csv", help="Save the table of inner states.")
@click.option("--log", type=Path, metavar="FILE", help="Also save the run's log, as .parquet or .csv.")
def command(
    procedure: str,
    model: str | None,
    params: dict[str, str],
    settings: dict[str, str],
    subjects: int,
    seed: int | None,
    every: float,
    out: Path,
    log: Path | None,
) -> None:
    """Record a model's inner state, such as its accumulator, memory or strength, through a run.

    The responses are those that `chamber run` gives with the same seed.
    """
    from chamber.data.formats import SUFFIXES
    from chamber.data.output import check_not_input, check_target
    from chamber.experiments.inner_state import record_state
    from chamber.views.tables import save_csv

    for path, suffixes in [(out, (".csv",)), (log, SUFFIXES)]:
        if path:
            check_target(path, suffixes)
            check_not_input(path, [Path(procedure)])
    if log and log.resolve() == out.resolve():
        raise mistake(f"{out}: the log would overwrite the states", "give --log and --out different names")
    with progress_bar("subjects") as progress:
        made, states = record_state(
            procedure, model, every=every, params=params, set=settings, subjects=subjects, seed=seed, progress=progress
        )
    save_csv(states, out)
    if log:
        made.save(log)
    click.echo(f"Seed {made.recipe['seed']}: {len(states):,} rows of {', '.join(states.columns)}\nSaved to {out}")
