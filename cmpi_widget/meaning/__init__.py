"""Where a record's features lie in the data."""
