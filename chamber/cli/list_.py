"""chamber list"""

import click


@click.command("list")
@click.argument("what", required=False, metavar="[models | procedures | MODEL]")
def command(what: str | None) -> None:
    """Show the models with their parameters, and the bundled procedures."""
    from rich.console import Console
    from rich.padding import Padding
    from rich.table import Table

    from chamber.models import MODELS, find_model
    from chamber.notation import bundled

    console = Console(markup=False, highlight=False, width=None if Console().is_terminal else 160)
    for name in MODELS if what in (None, "models") else [] if what == "procedures" else [str(what)]:
        model = find_model(name)
        console.print(f"{name}: {(model.__doc__ or '').splitlines()[0]}", style="bold")
        table = Table("parameter", "default", "unit", "range", "meaning", box=None, header_style="dim")
        table.columns[0].no_wrap, table.columns[3].max_width = True, 20
        for key, parameter in model.parameters().items():
            default = model.values()[key]
            shown = f"{default:g}" if isinstance(default, float) else default or "unset"
            table.add_row(key, shown, parameter.unit, parameter.allowed, parameter.meaning)
        console.print(Padding(table, (0, 0, 1, 1), expand=False))
    if what in (None, "procedures"):
        console.print("Bundled procedures", style="bold")
        table = Table(box=None, show_header=False)
        table.add_column(no_wrap=True)
        for name, path in bundled().items():
            table.add_row(name, path.read_text("utf-8").splitlines()[0].lstrip("% "))
        console.print(Padding(table, (0, 0, 0, 1), expand=False))
