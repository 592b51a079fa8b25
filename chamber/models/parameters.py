"""A model is a frozen dataclass of parameters that can make animals. Parameters are checked once, here."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields, replace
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
    whole: bool = False
    source: str = "chosen"  # of the default: published, code (an author's or a colleague's), derived or recalled

    @property
    def allowed(self) -> str:
        return ", ".join(self.choices) or f"{self.low:g} to {self.high:g}"

    def cells(self, value: float | str | None) -> tuple[str, ...]:
        """For a table: the value, unit, range, source and meaning."""
        shown = "unset" if value is None else value if isinstance(value, str) else f"{value:g}"
        return shown, self.unit, self.allowed, "" if self.choices else self.source, self.meaning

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
        if not (self.low <= number <= self.high and math.isfinite(number)):
            return Problem(f"{name} cannot be {given}", remedy)
        if self.whole and not number.is_integer():
            return Problem(f"{name} cannot be {given}", "give a whole number")
        return int(number) if self.whole else number


def parameter(
    default: float | None, low: float, high: float, unit: str = "", meaning: str = "", source: str = "chosen"
) -> Any:
    """A numeric field of a model. A default of None means that it is not set."""
    return field(default=default, metadata={"parameter": Parameter(meaning, unit, low, high, source=source)})


def option(choices: tuple[str, ...], meaning: str) -> Any:
    """A field that is one of several words; the first is the default."""
    return field(default=choices[0], metadata={"parameter": Parameter(meaning, choices=choices)})


@dataclass(frozen=True, kw_only=True)
class Model(ABC):
    """A theory together with its parameter values."""

    def __new__(cls, *_: object, **__: object) -> Self:
        _declare(cls)
        return super().__new__(cls)

    @abstractmethod
    def animal(self, setting: Setting, rng: np.random.Generator) -> Animal:
        """A new subject. All of its randomness comes from `rng`."""

    @property
    def about(self) -> str:
        return (self.__doc__ or "").strip().partition("\n")[0]

    def adapt(self, animal: Animal) -> Animal:
        """The animal inside any parts that only some options or procedures need, and that cost the rest nothing."""
        return animal

    @classmethod
    def parameters(cls) -> dict[str, Parameter]:
        _declare(cls)
        return {item.name: kind for item in fields(cls) if (kind := item.metadata.get("parameter") or _plain(item))}

    def values(self) -> dict[str, float | str | None]:
        return {name: getattr(self, name) for name in self.parameters()}

    def having(self, values: Mapping[str, object]) -> Self:
        """This model with some values changed."""
        known = self.parameters()
        listed = f"the parameters are: {', '.join(known)}" if known else "this model takes no parameters"
        if unknown := [name for name in values if name not in known]:
            message = f"{type(self).__name__} has no parameter"
            raise ChamberError(*(Problem(f"{message} '{name}'", suggest(name, known, listed)) for name in unknown))
        return replace(self, **values) if values else self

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


def _declare(cls: type[Model]) -> None:
    """Make a user's class a dataclass if they have not, with or without annotations on its parameters."""
    if "__dataclass_fields__" not in vars(cls):
        bare = [name for name, value in vars(cls).items() if isinstance(value, Field) or type(value) in (int, float)]
        kinds = {name: int if type(vars(cls)[name]) is int else float for name in bare if name[0] != "_"}
        cls.__annotations__ = kinds | cls.__annotations__
        dataclass(frozen=True, kw_only=True)(cls)


def _plain(item: "Field[object]") -> Parameter | None:
    """A field with a plain number as its default is a parameter without bounds."""
    return Parameter("", whole=item.type in (int, "int")) if type(item.default) in (int, float) else None
