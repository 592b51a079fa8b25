"""The rows of a table, gathered by their values in some of its columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from chamber.analysis.rows import Floats, Ints


class Cells:
    """A *cell* is one combination of the `by` columns. `table` has a row for each, and `of` is each row's cell."""

    def __init__(self, rows: pd.DataFrame, by: Sequence[str]) -> None:
        self.of: Ints = np.zeros(len(rows), dtype=np.int64)
        if by:
            self.of = rows.groupby(list(by), dropna=False).ngroup().to_numpy(dtype=np.int64)
        example = np.zeros(self.of.max(initial=-1) + 1, dtype=np.int64)
        example[self.of] = np.arange(len(rows))
        self.table = rows[list(by)].iloc[example].reset_index(drop=True)

    def total(self, values: ArrayLike = 1) -> Floats:
        """The sum in each cell of a value for each row; by default, the number of rows."""
        weights = np.broadcast_to(np.asarray(values, dtype=float), len(self.of))
        return np.bincount(self.of, weights, minlength=len(self.table)).astype(float)

    def pooled(self, totals: ArrayLike, *by: str) -> Floats:
        """For each cell, the sum of `totals` over the cells that share its `by` columns."""
        wider, totals = Cells(self.table, by), np.asarray(totals, dtype=float)
        sums = np.zeros((len(wider.table), *totals.shape[1:]))
        np.add.at(sums, wider.of, totals)
        return sums[wider.of]
