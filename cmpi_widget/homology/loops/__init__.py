"""Degree 1."""
