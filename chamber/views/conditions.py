"""Which trials belong on one curve, and what to call it."""

import numpy as np
import pandas as pd

from chamber.analysis.trial_set import Trials


def with_conditions(trials: Trials) -> Trials:
    """Trials split by subject and `condition`: the group, phase and cycle type, named by what tells them apart.

    Animals that had different intervals under one cycle type are never averaged into one curve.
    """
    keys = ["group", "phase", "cycle_type", "interval"]
    kinds = trials.split(*keys)
    cells = kinds.cells
    timed = cells["interval"].notna()
    # One animal too slow to show its interval does not make a second condition.
    mixed = cells.groupby(keys[:3], dropna=False)["interval"].transform("nunique") > 1

    pairs = trials.split("subject", "phase", "interval", "cycle_type").cells
    crossed = mixed.any() and timed.all() and not pairs.duplicated(["subject", "phase", "interval"]).any()
    groups, phases = cells["group"].nunique() > 1, cells["phase"].nunique() > 1
    names = []
    for (group, phase, cycle_type, interval), differs in zip(cells.itertuples(index=False), mixed, strict=True):
        name = "no cycle" if pd.isna(cycle_type) else str(cycle_type)
        if crossed:  # cues were paired with intervals differently for each animal
            name = f"{interval:g} s"
        elif differs:
            name += " (interval unknown)" if np.isnan(interval) else f" ({interval:g} s)"
        names.append(", ".join([str(group)] * groups + [f"phase {phase}"] * phases + [name]))
    order = cells.assign(name=names).sort_values(["group", "phase", "interval"] if crossed else keys)["name"].unique()
    condition = pd.Categorical(names, categories=order).take(kinds.cell)
    return trials.assign(condition=condition).split("condition", "subject")
