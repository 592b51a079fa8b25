"""How well a model's mean response curves agree with an animal's, over all conditions at once."""

import pandas as pd

from chamber import analysis
from chamber.analysis import Trials


def curve_scores(animal: Trials, model: Trials, parameters: int) -> dict[str, float]:
    """ω², ICC and AICc of the response rate in 1-s bins, as the two source papers bin it."""

    def points(trials: Trials) -> pd.DataFrame:
        table = analysis.gradient(trials.split("condition"))
        return table[table["coverage"] >= 0.5]

    both = points(animal).merge(points(model), on=["condition", "time"], suffixes=("", "_model"))
    x, y = both["rate"], both["rate_model"]
    return {
        "omega_squared": analysis.omega_squared(x, y),
        "icc": analysis.icc(x, y),
        "aicc": analysis.aicc(x, y, parameters),
    }
