"""A table of results as a CSV file."""

from pathlib import Path

import pandas as pd

from chamber.data.output import as_text, atomic


def save_table(table: pd.DataFrame, path: Path) -> None:
    """A missing value is an empty cell, numbers read back exactly, and text that looks like a formula stays text."""
    texts = table.select_dtypes(exclude=["number", "bool"])
    safe = {str(name): texts[name].map(lambda cell: as_text(str(cell)), na_action="ignore") for name in texts}
    with atomic(path) as scratch:
        table.assign(**safe).to_csv(scratch, index=False, lineterminator="\n")
