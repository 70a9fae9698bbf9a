"""A checked cloud, the distances between its rows, and its positions in the plane."""
