"""What responds in a run: a model with its parameters, or a script."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from chamber.data.script import read_script
from chamber.errors import Place, mistake, suggest
from chamber.models import DEFAULT_MODEL, MODELS, find_model
from chamber.models.parameters import Model
from chamber.models.replay import Replay
from chamber.notation import Procedure
from chamber.notation.vocabulary import SYMBOLS

Script = str | os.PathLike[str] | Iterable[tuple[float, str]]


def choose_model(model: str | Model | None, params: Mapping[str, object] | None) -> Model:
    return (model if isinstance(model, Model) else find_model(model or DEFAULT_MODEL)).having(params or {})


def replay(script: Script, procedure: Procedure) -> Replay:
    """A script, from a file or from (time, event) pairs, checked against the procedure's responses."""
    rows: list[tuple[float, str, Place | None]]
    if isinstance(script, str | os.PathLike):
        rows = [*read_script(Path(script))]
    else:
        rows = [(float(time), event, None) for time, event in script]
    names = {name.lower(): name for press in procedure.responses for name in (press, f"{press}_off")}
    checked: list[tuple[float, str]] = []
    for time, written, place in rows:
        event = written if written in names.values() else names.get(SYMBOLS.get(written, written.lower()))
        if event is None:
            remedy = suggest(written, names.values(), f"list only responses: {', '.join(procedure.responses)}")
            raise mistake(f"'{written}' is not a response of this procedure", remedy, place)
        if not time >= (checked[-1][0] if checked else 0):
            remedy = "list one session's responses in order, in seconds since it began"
            raise mistake(f"the response at {time:g} s is out of order", remedy, place)
        checked.append((time, event))
    return Replay(script=tuple(checked))


def describe(model: Model) -> dict[str, object]:
    """The part of a recipe that says what responded."""
    if isinstance(model, Replay):
        return {"responses": [list(row) for row in model.script]}
    name = next((name for name, kind in MODELS.items() if kind is type(model)), type(model).__name__)
    return {"model": name, "params": model.values()}
