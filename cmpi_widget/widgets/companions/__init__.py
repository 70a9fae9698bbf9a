"""A widget for each companion method."""
