"""A log: the event table together with the recipe that made it."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from chamber.data import formats


@dataclass(frozen=True, eq=False)
class Log:
    """The events of one or more animals, and where they came from."""

    events: pd.DataFrame
    recipe: dict[str, Any] = field(default_factory=dict)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the log, with its recipe, as .parquet or .csv."""
        formats.write(Path(path), self.events, self.recipe)


def load(path: str | os.PathLike[str]) -> Log:
    """Open a log saved as .parquet or .csv."""
    return Log(*formats.read(Path(path)))
