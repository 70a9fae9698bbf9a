"""From a record to the scores of its features, and the answer."""
