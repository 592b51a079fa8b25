"""Options that mean the same in every command."""

from collections.abc import Sequence

import click


def _pairs(ctx: click.Context, param: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in given:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not (name and equals and value):
            raise click.BadParameter(f"write NAME=VALUE, with quotes around it if it has spaces, not '{text}'")
        if name in pairs:
            raise click.BadParameter(f"'{name}' is given twice; remove one of the two")
        pairs[name] = value
    return pairs


procedure = click.argument("procedure")
model = click.option(
    "--model", metavar="MODEL", help="The virtual animal; `chamber list` shows them.  [default: packet]"
)
params = click.option(
    "--param", "params", metavar="NAME=VALUE", multiple=True, callback=_pairs, help="Set a parameter of the model."
)
settings = click.option(
    "--set", "settings", metavar="NAME=VALUE", multiple=True, callback=_pairs, help="Set a parameter of the procedure."
)
subjects = click.option("--subjects", type=int, default=1, show_default=True, help="Animals in each group.")
seed = click.option("--seed", type=int, help="The same seed gives the same result.  [default: drawn, and shown]")
jobs = click.option("--jobs", type=int, default=1, show_default=True, help="Processes to use; -1 for one a core.")
