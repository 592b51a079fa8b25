"""chamber check"""

import click

from chamber.cli import options
from chamber.errors import ChamberError


@click.command("check")
@click.argument("procedures", nargs=-1, required=True)
@options.settings
def command(procedures: tuple[str, ...], settings: dict[str, str]) -> None:
    """Find every mistake in procedures, without running them."""
    from chamber.notation import load_procedure
    from chamber.notation.forecast import forecast

    failed = False
    for name in procedures:
        try:
            procedure = load_procedure(name, settings)
        except ChamberError as error:
            click.echo(f"{error}\n", err=True)
            failed = True
            continue
        for warning in procedure.warnings:
            click.echo(f"{warning}\n", err=True)
        click.echo(f"{name}: no mistakes")
        for session in forecast(procedure):
            click.echo(f"  {session}")
    if failed:
        raise click.exceptions.Exit(2)
