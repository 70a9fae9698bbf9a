"""Degree 0."""
