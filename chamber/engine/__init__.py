"""Runs a procedure against an animal, on SimPy."""

from chamber.engine.record import Record
from chamber.engine.subject import run_subject

__all__ = ["Record", "run_subject"]
