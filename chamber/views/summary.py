"""A log in a few lines of text: what was run, rates and food by cycle type, and the response gradients."""

from typing import Any

import numpy as np
import pandas as pd

from chamber.analysis.alignment import trials as cut_trials
from chamber.analysis.gradients import binned, rate
from chamber.analysis.rows import TICKS, Floats, Rows
from chamber.analysis.trial_set import Trials
from chamber.data.log import Log
from chamber.data.table import Kind
from chamber.views.conditions import mean_and_error, number, typical_length, with_conditions
from chamber.views.tables import as_columns

_BLOCKS = " ▁▂▃▄▅▆▇█"
_HEIGHT, _WIDTH = 4, 60
_MOST_ROWS, _MOST_CHARTS = 30, 6


def summary(log: Log) -> str:
    """What `chamber run` prints."""
    rows = Rows(log)
    parts = ["\n".join(overview(log, rows))]
    trials = with_conditions(cut_trials(rows))
    if len(trials):
        table = rates(trials)
        shown = table.tail(_MOST_ROWS)
        earlier = f"\n({len(table) - len(shown):,} earlier rows not shown)" if len(shown) < len(table) else ""
        parts.append(as_columns(shown, labels=2) + earlier)
    if trials.cut:
        parts.append(f"{_count(trials.cut, 'cycle')} cut short and left out{'' if len(trials) else '; none finished'}.")
    if len(trials.ticks):
        parts += _charts(trials)
    # Names come from users' files, and must not steer the terminal.
    return "".join(c if c.isprintable() or c == "\n" else " " for c in "\n\n".join(parts))


def overview(log: Log, rows: Rows) -> list[str]:
    """What was run, how much of it, and the totals over whole sessions."""
    sessions = rows.labels(rows.session_first, "subject", "group", "phase")
    sizes = [_count(sessions["subject"].nunique(), "subject")]
    sizes += [_count(n, name) for name in ("group", "phase") if (n := sessions[name].nunique()) > 1]
    sizes += [_count(len(sessions), "session"), _count(len(rows.events), "event")]
    lines = [f"{_source(log.recipe)}: {', '.join(sizes)}"]
    if not len(sessions):
        return lines
    minutes = (rows.clock[rows.session_last] - rows.session_zero).sum() / TICKS / 60
    totals = [f"{number(minutes / len(sessions))} min"]
    outcomes = np.bincount(rows.event[rows.of_kind(Kind.REINFORCER, Kind.SHOCK)])
    totals += [f"{number(n / len(sessions))} {rows.names[code]}" for code, n in enumerate(outcomes) if n] or ["no food"]
    totals += [
        f"{number(len(found) / len(sessions))} {name}" + (f" ({number(len(found) / minutes)}/min)" if minutes else "")
        for name, found in rows.responses.items()
    ] or ["no responses"]
    lines.append(f"A session, on average: {', '.join(totals)}")
    if timeouts := len(rows.named("session_timeout")):
        lines.append(f"{_count(timeouts, 'session')} never finished and had to be ended.")
    return lines


def rates(trials: Trials) -> pd.DataFrame:
    """A row of text for each condition: the mean rate over subjects, with its standard error."""
    each = rate(trials).groupby("condition")
    totals = each[["trials", "seconds", "reinforcers"]].sum()
    responses = trials.split("condition", "response").cells.groupby("condition")["response"]
    return pd.DataFrame(
        {
            "cycle type": totals.index.astype(str),
            "response": ["/".join(names) for _, names in responses],
            "trials": [f"{n:,}" for n in totals["trials"]],
            "mean length": [f"{number(seconds)} s" for seconds in totals["seconds"] / totals["trials"]],
            "food/trial": [f"{share:.2f}" for share in totals["reinforcers"] / totals["trials"]],
            "responses/min" + " ± SE" * bool(each.size().max() > 1): [mean_and_error(part) for _, part in each["rate"]],
        }
    )


def _source(recipe: dict[str, Any]) -> str:
    words = [str(recipe.get("procedure") or ("Imported log" if "codebook" in recipe else "Log"))]
    words += [f"{name} = {value}" for name, value in (recipe.get("set") or {}).items()]
    if recipe.get("responses") is not None:
        words.append("replayed responses")
    elif recipe.get("model"):
        words.append(f"model {recipe['model']}")
    if recipe.get("seed") is not None:
        words.append(f"seed {recipe['seed']}")
    return ", ".join(words)


def _charts(trials: Trials) -> list[str]:
    """The gradients of each group's last phase, up to where half of the trials have ended."""
    table = trials.table
    trials = trials.where(table["phase"] == table.groupby("group")["phase"].transform("max")).split("condition")
    reach = typical_length(trials)
    # Few responses get wide bins, so that the chart shows a shape and not noise.
    responses = trials.total(trials.counts)
    bins = np.select([responses >= 6000, responses >= 1000, responses >= 100], [60, 30, 15], 6)
    curves = binned(trials.clip(reach[trials.cell]), (reach / bins)[trials.cell])
    charts = []
    for place, (condition, curve) in enumerate(curves.groupby("condition")):
        values = np.nan_to_num(curve["rate"].to_numpy()[: bins[place]])
        if values.max() > 0:
            charts.append(_chart(str(condition), values.repeat(_WIDTH // bins[place]), reach[place]))
    if not charts:
        return []
    more = [f"({len(charts) - _MOST_CHARTS} more: see `chamber report`)"] * (len(charts) > _MOST_CHARTS)
    return [f"Responses a minute, by time in the trial\n\n{charts[0]}", *charts[1:_MOST_CHARTS], *more]


def _chart(title: str, values: Floats, seconds: float) -> str:
    eighths = np.rint(values / values.max() * 8 * _HEIGHT).astype(int)
    lines = [f"{'':8}{title}"]
    for level in reversed(range(_HEIGHT)):
        label = number(values.max()) if level == _HEIGHT - 1 else "" if level else "0"
        bars = "".join(_BLOCKS[n] for n in np.clip(eighths - 8 * level, 0, 8))
        lines.append(f"{label:>6} {'┤' if label else '│'}{bars}".rstrip())
    half = _WIDTH // 2
    lines.append(f"{'':8}{'0':<{half - 1}}{number(seconds / 2):<{half - 9}}{number(seconds) + ' s':>10}")
    return "\n".join(lines)


def _count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
