"""A model is a frozen dataclass of parameters that can make animals. Parameters are checked once, here."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from chamber.errors import ChamberError, Problem, suggest
from chamber.models.protocol import Animal, Setting


@dataclass(frozen=True)
class Parameter:
    meaning: str
    unit: str = ""
    low: float = -math.inf
    high: float = math.inf
    choices: tuple[str, ...] = ()

    @property
    def allowed(self) -> str:
        return ", ".join(self.choices) or f"{self.low:g} to {self.high:g}"

    def read(self, name: str, given: object) -> float | str | Problem:
        if self.choices:
            if str(given).lower() in self.choices:
                return str(given).lower()
            return Problem(f"{name} cannot be '{given}'", suggest(str(given), self.choices))
        remedy = f"give a plain number from {self.allowed}" + (f", in units of {self.unit}" if self.unit else "")
        try:
            top, _, bottom = str(given).partition("/")  # drift=1/30
            number = float(top) / float(bottom or 1)
        except (ValueError, ZeroDivisionError):
            return Problem(f"{name} must be a number, not '{given}'", remedy)
        return number if self.low <= number <= self.high else Problem(f"{name} cannot be {given}", remedy)


def parameter(default: float | None, low: float, high: float, unit: str, meaning: str) -> Any:
    """A numeric field of a model. A default of None means that it is not set."""
    return field(default=default, metadata={"parameter": Parameter(meaning, unit, low, high)})


def option(choices: tuple[str, ...], meaning: str) -> Any:
    """A field that is one of several words; the first is the default."""
    return field(default=choices[0], metadata={"parameter": Parameter(meaning, choices=choices)})


@dataclass(frozen=True, kw_only=True)
class Model(ABC):
    """A theory together with its parameter values."""

    @abstractmethod
    def animal(self, setting: Setting, rng: np.random.Generator) -> Animal:
        """A new subject. All of its randomness comes from `rng`."""

    @classmethod
    def parameters(cls) -> dict[str, Parameter]:
        return {item.name: item.metadata["parameter"] for item in fields(cls) if "parameter" in item.metadata}

    def values(self) -> dict[str, float | str | None]:
        return {name: getattr(self, name) for name in self.parameters()}

    def having(self, values: Mapping[str, object]) -> Self:
        """This model with some values changed."""
        known = self.parameters()
        listed = f"the parameters are: {', '.join(known)}" if known else "this model takes no parameters"
        if unknown := [name for name in values if name not in known]:
            message = f"{type(self).__name__} has no parameter"
            raise ChamberError(*(Problem(f"{message} '{name}'", suggest(name, known, listed)) for name in unknown))
        return replace(self, **values)

    def conflicts(self) -> list[Problem]:
        """Values that are each allowed but cannot go together."""
        return []

    def __post_init__(self) -> None:
        problems = []
        for name, kind in self.parameters().items():
            given = getattr(self, name)
            if given is not None or getattr(type(self), name) is not None:
                value = kind.read(name, given)
                problems += [value] if isinstance(value, Problem) else []
                object.__setattr__(self, name, value)
        if problems := problems or self.conflicts():
            raise ChamberError(*problems)
