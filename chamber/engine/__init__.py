"""Runs a procedure against an animal, on SimPy."""
