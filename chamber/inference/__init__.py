"""Models held against data and against the papers."""
