"""The event table and its files."""
