"""Lists of values, as people type them, and every combination of them."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import product

from chamber.errors import mistake
from chamber.experiments import limits

_NUMBER = r"\s*(-?(?:\d{1,18}\.?\d{0,18}|\.\d{1,18}))\s*"
_RANGE = re.compile(rf"{_NUMBER}:{_NUMBER}:{_NUMBER}([a-z]*)")
_TOKEN = re.compile(r'"[^"]*"|.', re.DOTALL)


def items(text: str) -> list[str]:
    """What commas separate, outside brackets and quotation marks."""
    found, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth += (token in "([") - (token in ")]")
        if token == "," and depth <= 0:
            found.append("")
        else:
            found[-1] += token
    return [item.strip() for item in found]


def values(name: str, given: object, most: int = limits.CELLS) -> list[object]:
    """A list, one value, or text such as "15 s, 30 s" or "10:10:60 s", which is first, step and last."""
    found: list[object] = []
    if isinstance(given, str):
        for item in items(given):
            found += _range(name, item, most) if re.fullmatch(r"[^(]*\d\s*:\s*[-.\d][^(]*", item) else [item]
            limits.check_count(len(found), "cells", most)
    elif isinstance(given, Iterable):
        limits.check_count(len(given := given if isinstance(given, Sequence) else list(given)), "cells", most)
        found += given
    else:
        found.append(given)
    if not found or "" in found:
        raise mistake(f"a value of {name} is missing", "separate values by single commas, as in 1,2,4")
    if len({str(value) for value in found}) < len(found):
        raise mistake(f"{name} has the same value twice", "give each value once; a decimal needs a point, not a comma")
    return found


def _range(name: str, item: str, most: int) -> list[str]:
    remedy = "write first:step:last, as in 10:10:60 s, with steps that land on the last"
    if not (found := _RANGE.fullmatch(item)):
        raise mistake(f"{name}={item} is not a range", remedy)
    first, step, last = map(Decimal, found.groups()[:3])
    if not step or (steps := (last - first) / step) < 0 or steps != steps.to_integral_value():
        raise mistake(f"the range {name}={item} never reaches {last}", remedy)
    limits.check_count(int(steps) + 1, "cells", most)
    return [f"{(first + n * step).normalize():f} {found[4]}".strip() for n in range(int(steps) + 1)]


def axes(given: Mapping[str, object] | None, most: int) -> dict[str, list[object]]:
    return {name: values(name, listed, most) for name, listed in (given or {}).items()}


def size(axes: Mapping[str, Sequence[object]]) -> int:
    return math.prod(map(len, axes.values()))


def combinations(axes: Mapping[str, Sequence[object]]) -> list[dict[str, object]]:
    """The last name turns fastest."""
    return [dict(zip(axes, chosen, strict=True)) for chosen in product(*axes.values())]
