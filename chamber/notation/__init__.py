"""Procedure text to a checked, frozen Procedure."""
