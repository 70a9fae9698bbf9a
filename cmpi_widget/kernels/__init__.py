"""What every numba kernel is built from: the decorators, their cache, vector lanes and bits."""
