"""Virtual animals."""
