"""Fitting a model to a log, by simulation."""
