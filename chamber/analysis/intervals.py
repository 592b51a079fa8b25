"""The fixed interval in force on each trial, read from the log alone."""

import numpy as np
import pandas as pd

from chamber.analysis.rows import Floats

_JITTER = 0.02  # of a real box's clock, as a share of the interval
_EDGE, _PILE = 0.03, 0.15  # with no primes, a tenth and a quarter of the food must come this soon after the earliest
_FEWEST = 5  # reinforced trials to see such a pile


def significant(values: Floats, digits: int = 3) -> Floats:
    scale = 10.0 ** (digits - 1 - np.floor(np.log10(np.where(values > 0, values, 1))))
    rounded: Floats = np.rint(values * scale) / scale
    return rounded


def intervals(table: pd.DataFrame) -> Floats:
    """Seconds from onset to prime, or to the earliest food; NaN where no one interval is in force.

    A trial with neither, such as a probe, takes the interval of the same animal's trials with the same signal.
    """
    grouped = table.groupby(["subject", "phase", "cycle_type", "signal", "response"], dropna=False)
    cell = grouped.ngroup().to_numpy()
    example = np.zeros(grouped.ngroups, dtype=np.int64)
    example[cell] = np.arange(len(table))
    cells = table[["subject", "phase", "signal", "response"]].iloc[example].reset_index(drop=True)
    cells["response"] = cells["response"].where(cells["signal"].isna())  # with no signal, the lever is the cue
    if not len(cells):
        return np.empty(0)

    def quantiles(name: str, *levels: float) -> Floats:
        found = table[name].groupby(cell).quantile(np.array(levels), interpolation="nearest")
        return found.to_numpy(dtype=float).reshape(-1, len(levels)).T

    low, middle, high = quantiles("prime", 0.02, 0.5, 0.98)
    earliest, tenth, quarter, latest = quantiles("food", 0.02, 0.1, 0.25, 0.98)
    primed, fed, size = grouped["prime"].count().to_numpy(), grouped["food"].count().to_numpy(), np.bincount(cell)
    from_primes = np.where(high - low <= _JITTER * middle, np.where(high == low, middle, significant(middle)), np.nan)
    piled = (fed >= _FEWEST) & (tenth <= (1 + _EDGE) * earliest) & (quarter <= (1 + _PILE) * earliest)
    # Food waits for a response, so even the earliest is a little late: 60.1 s means 60 s.
    round_number = significant(earliest, 2)
    inferred = np.where(np.abs(earliest - round_number) <= _JITTER * earliest, round_number, significant(earliest))
    from_food = np.where((fed > 1) & (latest == earliest), earliest, np.where(piled, inferred, np.nan))
    own = pd.Series(np.where(primed > 0, from_primes, from_food))
    own = own.where(own > 0)
    # A stray pellet does not make a cycle type a reinforced one.
    borrows = np.maximum(primed, fed) <= 0.02 * size
    interval = own.mask(borrows)
    lenders = own.fillna(np.inf).mask(borrows)  # a varying interval lends nothing, and vetoes the rest
    for keys in (["subject", "phase", "signal", "response"], ["subject", "phase", "signal"], ["subject", "signal"]):
        lent = lenders.groupby([cells[key] for key in keys], dropna=False)
        least, most = lent.transform("min"), lent.transform("max")
        interval = interval.mask(borrows & (most <= (1 + _JITTER) * least) & (most < np.inf), least)
        borrows &= least.isna().to_numpy()
    result: Floats = interval.to_numpy()[cell]
    return result
