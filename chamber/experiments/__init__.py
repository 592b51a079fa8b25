"""Subjects, seeds and parallel runs."""
