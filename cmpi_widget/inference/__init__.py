"""Tests and confidence intervals for the features of a record."""
