"""Degree 2."""
