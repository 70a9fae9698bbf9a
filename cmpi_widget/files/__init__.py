"""Files, data frames and arrays become a `Cloud`. Libraries parse; we decide what columns mean."""
