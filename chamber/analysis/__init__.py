"""Pure functions from an event table to tidy tables."""
