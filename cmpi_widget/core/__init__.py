"""The engine: samples, tiles of pairs, the graph and its features. It gives a plain record."""
