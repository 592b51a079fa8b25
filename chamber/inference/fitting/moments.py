"""How far simulated trials are from an animal's: differences in mean features, in the animal's standard errors."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from chamber.analysis.features import trial_features
from chamber.analysis.rows import Floats, Ints
from chamber.analysis.trial_set import Trials

_SPREAD = ("responses (", "responses in sixth", "responses at", "time of", "IRT, median", "IRT, 25", "IRT, 75")
_LEAST_SD = 0.05  # features are on scales where less than this is no difference that matters
_LEAST_SHRINKAGE = 0.15
_FEWEST_SESSIONS = 5  # to see how much they differ
_ABSENT = 3.0  # SDs by which every feature is off, if the model never finishes a trial of some condition


@dataclass(frozen=True)
class _Cell:
    """The animal's trials of one condition."""

    name: str
    rows: Ints
    columns: Ints
    centre: Floats
    scale: Floats
    spread: Ints

    def scores(self, features: Floats) -> Floats:
        """Standard scores and, for some, a bounded measure of their size: so spreads are matched as well as means."""
        z = np.nan_to_num((features[:, self.columns] - self.centre) / self.scale)
        return np.hstack([z, 3 * np.exp(-0.5 * z[:, self.spread] ** 2)])


class Moments:
    """The target of a fit. Trials have a `condition` column, and `overrun`: the seconds from due to food."""

    def __init__(self, animal: Trials) -> None:
        table = _features(animal)
        self._names, features = table.columns, table.to_numpy()
        self._cells: list[tuple[_Cell, Floats, Floats]] = []
        self._sessions = animal.table.groupby(["subject", "session"]).ngroup().to_numpy()
        self._shares: list[Floats] = []  # each trial's part in each residual
        for name, found in animal.table.groupby("condition").indices.items():
            rows = np.asarray(found)
            columns = np.flatnonzero(np.isfinite(features[rows]).sum(axis=0) > 1)
            own = features[rows][:, columns]
            spread = np.flatnonzero(self._names[columns].str.startswith(_SPREAD))
            scale = np.hypot(np.nanstd(own, axis=0), _LEAST_SD + 1 / len(rows))
            cell = _Cell(str(name), rows, columns, np.nanmean(own, axis=0), scale, spread)
            scores = cell.scores(features[rows])
            mean, size = scores.mean(axis=0), scores.shape[1]
            # A covariance from few trials is too unsure to invert, so it is drawn towards the identity.
            shrinkage = max(size / (size + len(rows)), _LEAST_SHRINKAGE)
            covariance = (1 - shrinkage) * np.cov(scores.T) + shrinkage * np.eye(size)
            whiten = np.linalg.inv(np.linalg.cholesky(covariance / len(rows))).T
            self._cells.append((cell, mean, whiten))
            self._shares.append((scores - mean) @ whiten / len(rows))
        self.trials = len(animal)
        self.noise = max(sum(float(np.sum(share**2)) for share in self._shares), 1.0)  # a true model's sum of squares

    def residuals(self, model: Trials) -> Floats:
        features = _features(model).reindex(columns=self._names).to_numpy()
        rows, found = model.table.groupby("condition").indices, []
        for cell, mean, whiten in self._cells:
            apart = cell.scores(features[rows[cell.name]]).mean(axis=0) - mean if cell.name in rows else None
            found.append((np.full(len(mean), _ABSENT) if apart is None else apart) @ whiten)
        return np.concatenate(found)

    def variances(self, influence: Floats) -> Floats:
        """The sampling variance of `influence @ residuals`. Whole sessions vary more than their trials suggest."""
        by_trial, start = np.zeros((self.trials, len(influence))), 0
        for (cell, _, _), share in zip(self._cells, self._shares, strict=True):
            by_trial[cell.rows] = share @ influence[:, start : start + share.shape[1]].T
            start += share.shape[1]
        variances: Floats = np.sum(by_trial**2, axis=0)
        by_session = pd.DataFrame(by_trial).groupby(self._sessions).sum().to_numpy()
        if len(by_session) >= _FEWEST_SESSIONS:
            variances = np.maximum(variances, len(by_session) * by_session.var(axis=0, ddof=1))
        return variances


def _features(trials: Trials) -> pd.DataFrame:
    table = trial_features(trials)
    table["length"], table["overrun"] = np.log(trials.column("duration") + 0.1), np.log1p(trials.column("overrun"))
    return table
