"""The log's two file formats. Each holds the recipe inside the file, so the two cannot be parted."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from chamber.data.output import as_text, atomic, check_target, from_text
from chamber.data.table import conform
from chamber.errors import mistake

FORMAT_VERSION = 1
SUFFIXES = (".parquet", ".csv")
_KEY = b"chamber"
_COLUMN = "recipe"  # in a CSV file: filled in the first row only
_LABELS = ("subject", "group", "cycle_type", "event", "kind")


def write(path: Path, events: pd.DataFrame, recipe: dict[str, Any]) -> None:
    check_target(path, SUFFIXES)
    named = not pd.api.types.is_integer_dtype(events["subject"])
    header = json.dumps({"format": FORMAT_VERSION, "named_subjects": named, "recipe": recipe})
    with atomic(path) as scratch:
        (_write_csv if path.suffix.lower() == ".csv" else _write_parquet)(scratch, events, header)


def read(path: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    if path.suffix.lower() not in SUFFIXES:
        raise mistake(f"{path}: this is not a log", "give a .parquet or .csv file; `chamber import` reads lab files")
    if not path.is_file():
        raise mistake(f"{path}: there is no such file", "check the path")
    try:
        events, header = (_read_csv if path.suffix.lower() == ".csv" else _read_parquet)(path)
        return conform(events), header.get("recipe", {})
    except (OSError, ValueError) as error:
        raise mistake(
            f"{path}: cannot be read as a log: {error}", "give a file that chamber saved, unchanged"
        ) from None


def _header(path: Path, text: str | bytes) -> dict[str, Any]:
    header: dict[str, Any] = json.loads(text)
    if header.get("format", FORMAT_VERSION) > FORMAT_VERSION:
        raise mistake(
            f"{path}: the log has format version {header['format']}, and this chamber reads up to {FORMAT_VERSION}",
            "upgrade chamber to open it",
        )
    return header


def _write_parquet(path: Path, events: pd.DataFrame, header: str) -> None:
    table = pa.Table.from_pandas(events, preserve_index=False)
    table = table.replace_schema_metadata({**table.schema.metadata, _KEY: header})
    pyarrow.parquet.write_table(table, path, use_dictionary=[name for name in events if name != "time"])


def _read_parquet(path: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    with pyarrow.parquet.ParquetFile(path) as file:
        header = _header(path, (file.schema_arrow.metadata or {}).get(_KEY, "{}"))
        return file.read().to_pandas(), header


def _write_csv(path: Path, events: pd.DataFrame, header: str) -> None:
    texts = events.select_dtypes(exclude=["number", "bool", "datetime"])
    safe = events.assign(**{name: _relabel(texts[name], as_text) for name in texts.columns})
    # An empty table still needs a row to hold the recipe.
    table = pa.Table.from_pandas(safe if len(safe) else pd.DataFrame([dict.fromkeys(safe)]), preserve_index=False)
    first_row = pa.DictionaryArray.from_arrays(np.zeros(len(table), "int8"), [header], np.arange(len(table)) > 0)
    pyarrow.csv.write_csv(
        table.append_column(_COLUMN, first_row), path, pyarrow.csv.WriteOptions(quoting_header="none")
    )


def _read_csv(path: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    types = dict.fromkeys((*_LABELS, _COLUMN), pa.dictionary(pa.int32(), pa.string()))
    events = pyarrow.csv.read_csv(
        path,
        read_options=pyarrow.csv.ReadOptions(block_size=1 << 24),
        convert_options=pyarrow.csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
    ).to_pandas()
    headers = events.pop(_COLUMN).cat.categories if _COLUMN in events else []
    if len(headers) > 1:
        raise ValueError("it holds several logs, whose subjects would be mixed up")
    header = _header(path, headers[0] if len(headers) else "{}")
    events = events.dropna(how="all")
    for name in events.select_dtypes(["category", "str"]):
        events[name] = _relabel(events[name], from_text)
    if "subject" in events and not header.get("named_subjects"):
        subjects = events["subject"].cat.categories
        if all(subject.isdecimal() and subject == str(int(subject)) for subject in subjects):
            events["subject"] = _relabel(events["subject"], int).astype("int32")
    return events, header


def _relabel(column: "pd.Series[Any]", change: Any) -> "pd.Series[Any]":
    return column.astype("category").cat.rename_categories(lambda label: change(str(label)))
