"""Interresponse times (IRTs), the local rate that they define, and the bouts that they fall into."""

import numpy as np
import pandas as pd

from chamber.analysis.rows import TICKS, Floats, Ints, ratio, to_ticks
from chamber.analysis.selection import positive
from chamber.analysis.trial_set import Trials
from chamber.errors import mistake

_FEWEST = 20  # IRTs, for a mode or a fit
_MODE_BINS, _PER_MEDIAN = 240, 40
_PER_DECADE, _DECADES = 20, 11  # logarithmic bins, from a microsecond to over a day
_MOST_BINS = 20_000_000


def interresponse_times(trials: Trials) -> pd.DataFrame:
    """A row for each IRT, with the time in the trial at which it ended."""
    gaps, ends = irt_ticks(trials)
    table = trials.identity().iloc[trials.trial[ends]].reset_index(drop=True)
    return table.assign(time=trials.ticks[ends] / TICKS, irt=gaps / TICKS)


def irt_distribution(trials: Trials, *, bin: float = 0.05, window: float = 5.0) -> pd.DataFrame:
    """The share of all IRTs in each bin up to `window` seconds."""
    gaps, cell = _by_cell(trials)
    width = int(to_ticks(positive("the bin", bin)))
    bins = -(-int(to_ticks(positive("the window", window))) // width)
    if bins * max(1, len(trials.cells)) > _MOST_BINS:
        raise mistake(f"that would make over {_MOST_BINS:,} bins", "choose wider bins or a shorter window")
    counts = _histogram(trials, cell, np.minimum(gaps // width, bins), bins + 1)
    return trials.expand(
        np.repeat(np.arange(len(counts)), bins),
        irt=np.tile(((np.arange(bins) + 0.5) * bin).round(7), len(counts)),
        count=counts[:, :-1].ravel().astype(int),
        share=ratio(counts[:, :-1], counts.sum(axis=1, keepdims=True)).ravel(),
    )


def irt_statistics(trials: Trials) -> pd.DataFrame:
    """The number of IRTs, their mean and median, and the mode of their histogram smoothed over 1/20 of the median."""
    gaps, cell = _by_cell(trials)
    seconds = pd.Series(gaps / TICKS).groupby(cell)
    n, mean, median = (seconds.agg(how).reindex(trials.cells.index).to_numpy() for how in ("size", "mean", "median"))
    width = np.where(median > 0, median, np.nan) / _PER_MEDIAN
    place = np.fmin(np.rint(gaps / TICKS / width[cell]), _MODE_BINS).astype(np.int64)
    counts = _histogram(trials, cell, place, _MODE_BINS + 1)[:, :-1]
    steps = np.arange(_MODE_BINS)
    kernel = np.exp(-0.5 * ((steps[:, None] - steps) / 2) ** 2)
    mode = (counts @ (kernel / kernel.sum(axis=0))).argmax(axis=1) * width
    return trials.cells.assign(
        irts=np.nan_to_num(n).astype(int),
        mean_irt=mean,
        median_irt=median,
        modal_irt=np.where(n >= _FEWEST, mode, np.nan),
    )


def local_rate(trials: Trials) -> pd.DataFrame:
    """Each trial as a step function: from `begin` to `end`, the rate is 60 over that stretch's length.

    The trial's onset and end stand in for the responses before its first and after its last.
    """
    edges, zero = trial_edges(trials)
    trial = np.repeat(np.arange(len(trials)), trials.counts + 2)
    steps = np.flatnonzero((trial[1:] == trial[:-1]) & (edges[1:] > edges[:-1]) & (trials.counts[trial[1:]] > 0))
    begin, end = (edges[steps] - zero[trial[steps]]) / TICKS, (edges[steps + 1] - zero[trial[steps]]) / TICKS
    table = trials.identity().iloc[trial[steps]].reset_index(drop=True)
    return table.assign(begin=begin, end=end, local_rate=60 / (end - begin))


def trial_edges(trials: Trials) -> tuple[Ints, Ints]:
    """Every trial's onset, responses and end on one clock, and each onset's reading of it."""
    window = to_ticks(trials.column("duration"))
    zero = np.cumsum(window + 1) - window - 1
    edges = np.repeat(zero, trials.counts + 2)
    edges[np.arange(len(trials.ticks)) + 2 * trials.trial + 1] += trials.ticks
    edges[np.cumsum(trials.counts + 2) - 1] += window
    return edges, zero


def log_survivor(trials: Trials) -> pd.DataFrame:
    """The share of IRTs longer than each of a ladder of times. On a log axis, bouts bend this line."""
    gaps, cell = _by_cell(trials)
    counts = _histogram(trials, cell, _log_bin(gaps), _PER_DECADE * _DECADES)
    longer = counts.sum(axis=1, keepdims=True) - counts.cumsum(axis=1)
    row, step = np.nonzero((counts > 0) & (longer > 0))
    share = longer[row, step] / counts.sum(axis=1)[row]
    return trials.expand(row, irt=10 ** (step / _PER_DECADE) / TICKS, survivors=share)


def bouts(trials: Trials) -> pd.DataFrame:
    """Two exponentials after the shortest IRT, fitted by maximum likelihood. NaN where one does as well, by BIC."""
    gaps, cell = _by_cell(trials)
    shortest = np.full(len(trials.cells), np.iinfo(np.int64).max)
    np.minimum.at(shortest, cell, gaps)
    gaps = gaps - shortest[cell]
    step, size = _log_bin(gaps), _PER_DECADE * _DECADES
    counts, sums = _histogram(trials, cell, step, size), _histogram(trials, cell, step, size, gaps / TICKS)
    fits = np.array([_mixture(n[n > 0], s[n > 0] / n[n > 0]) for n, s in zip(counts, sums, strict=True)]).reshape(-1, 3)
    within, fast, slow = fits.T
    return trials.cells.assign(
        irts=counts.sum(axis=1).astype(int),
        bout_length=1 / (1 - within),
        within_bout_rate=60 / (fast + shortest / TICKS),
        bout_rate=60 / (slow + shortest / TICKS),
    )


def _mixture(counts: Floats, gap: Floats) -> tuple[float, float, float]:
    """The share of quick gaps, and the mean of the quick and of the slow ones."""
    from scipy.optimize import minimize

    n, nothing = counts.sum(), (np.nan, np.nan, np.nan)
    if n < _FEWEST or len(gap) < 4:
        return nothing
    mean = counts @ gap / n

    def cost(shape: Floats) -> tuple[float, Floats]:
        share, means = 1 / (1 + np.exp([-shape[0], shape[0]])), np.exp(shape[1:])
        parts = np.log(share / means)[:, None] - gap / means[:, None]
        total = np.logaddexp(*parts)
        weights = np.exp(parts - total) * counts
        slopes = (weights * (gap / means[:, None] - 1)).sum(axis=1)
        return -counts @ total / n, -np.array([weights[0].sum() - n * share[0], *slopes]) / n

    # A coarse clock piles IRTs on the shortest, and a component that shrank onto them would have no bound.
    middle = gap[max(1, np.searchsorted(counts.cumsum(), n / 2))]
    limits = [(-12, 12), *[(np.log(max(gap[1], middle / 50)), np.log(gap[-1]))] * 2]
    fit = minimize(cost, [0, np.log(middle / 2), np.log(2 * mean)], jac=True, bounds=limits, method="L-BFGS-B")
    if 2 * n * (np.log(mean) + 1 - fit.fun) <= 2 * np.log(n):
        return nothing
    share, (first, second) = 1 / (1 + np.exp(-fit.x[0])), np.exp(fit.x[1:])
    if min(share, 1 - share) < max(0.005, 5 / n):  # a few stray gaps are not a second state
        return nothing
    return (share, first, second) if first < second else (1 - share, second, first)


def irt_ticks(trials: Trials) -> tuple[Ints, Ints]:
    """Each IRT, and the response that ends it. A first response ends one only if a response began the trial."""
    gaps, counted = np.diff(trials.ticks, prepend=0), np.ones(len(trials.ticks), dtype=bool)
    opening = trials.first[trials.counts > 0]
    gaps[opening], counted[opening] = trials.ticks[opening], trials.table["after_response"][trials.counts > 0]
    ends = np.flatnonzero(counted)
    return gaps[ends], ends


def _by_cell(trials: Trials) -> tuple[Ints, Ints]:
    gaps, ends = irt_ticks(trials)
    return gaps, trials.cell.repeat(trials.counts)[ends]


def _log_bin(gaps: Ints) -> Ints:
    steps = np.ceil(np.log10(np.maximum(gaps, 1)) * _PER_DECADE).astype(np.int64)
    capped: Ints = np.minimum(steps, _PER_DECADE * _DECADES - 1)
    return capped


def _histogram(trials: Trials, cell: Ints, place: Ints, bins: int, weights: Floats | None = None) -> Floats:
    return np.bincount(cell * bins + place, weights, len(trials.cells) * bins).reshape(-1, bins).astype(float)
