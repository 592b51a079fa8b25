"""Faults that showed only when real procedures were written, or damaged at random."""

import pytest

from chamber.notation import parse
from chamber.notation.forecast import forecast


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C = /~60 s ▲▼/", "S: lasts about 60 min; at most 60 food"),
        ("C = /~60 s ↓▲▼/", "S: lasts about 60 min, plus any wait for the animal; at most 60 food"),
        ("C = /60 s/", "S: lasts 60 min; no food"),
        ("C = /u(1:59 s) ↓▲▼/\nS = 30 m C", "S: lasts 30 min; at most 1,800 food (about 60 if none is missed)"),
        (
            "C = /↓ 2 s (if since(food) >= 10 m: ▲▼)/\nS = C until count(food) >= 6 or 90 m",
            "S: lasts at most 90 min; at most 6 food",
        ),
    ],
)
def test_a_forecast_says_only_what_is_so(text, expected):
    assert list(map(str, forecast(parse(text)))) == [expected]
