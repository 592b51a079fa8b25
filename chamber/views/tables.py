"""Result tables as CSV and as plain text."""

from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from chamber.data.output import as_text, atomic


def write_csv(table: pd.DataFrame, file: BinaryIO | Path) -> None:
    """A missing value is an empty cell, and text that looks like a formula stays text."""
    texts = table.select_dtypes(exclude=["number", "bool"])
    safe = {
        str(name): texts[name].astype("category").cat.rename_categories(lambda text: as_text(str(text)))
        for name in texts
    }
    columns = pa.Table.from_pandas(table.assign(**safe), preserve_index=False)
    pyarrow.csv.write_csv(columns, file, pyarrow.csv.WriteOptions(quoting_header="none"))


def save_csv(table: pd.DataFrame, path: Path) -> None:
    with atomic(path) as scratch:
        write_csv(table, scratch)


def as_columns(table: pd.DataFrame, labels: int) -> str:
    """A table of text for the terminal, with the first `labels` columns flush left."""
    cells = [list(table.columns), *table.to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(n) if i < labels else cell.rjust(n) for i, (cell, n) in enumerate(zip(row, widths, strict=True))
        )
        for row in cells
    )
