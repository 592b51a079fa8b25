"""Limits on a procedure, all far above real use. docs/notation.md states them."""

FILE_BYTES = 150_000
MISTAKES = 200  # reported at once
BRACKETS = 30  # one inside another, in one statement
DEPTH = 100  # brackets, operators and uses of names together
ELEMENTS = 100_000  # with every name written out in full
NUMBER = 1_000_000_000
COUNT = 1_000_000
SESSIONS = 100_000  # for one subject
SESSION_HOURS = 10_000
SESSION_STEPS = 10_000_000  # waits and events of the procedure in one session
PASSES_AT_AN_INSTANT = 10_000
TIMEOUT_HOURS = 24
