"""Labs' files into the event table: a reader for each format, and one way from its records to a log."""
