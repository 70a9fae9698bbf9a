"""Samples, graph, clusters, image and verdict; the result and its file."""
