"""The shape of a network, released under edge differential privacy.

After Vishwanath and Hehir, "The Shape of Edge Differential Privacy" (2021).
"""

from cmpi_widget.files.edge_lists import read_graph
from cmpi_widget.privacy.diagrams import (
    ShiftedDistance,
    log_bottleneck,
    log_diagrams,
    shift_invariant_distance,
)
from cmpi_widget.privacy.embedding import Embedding, debias, spectral_embedding
from cmpi_widget.privacy.generators import block_model, dot_product_graph, flipped_positions
from cmpi_widget.privacy.graphs import adjacency_matrix
from cmpi_widget.privacy.mechanisms import PrivacyWarning, edge_flip, flip_probability, laplace_flip
from cmpi_widget.privacy.shape import Shape, graph_shape, tomato

__all__ = [
    "Embedding",
    "PrivacyWarning",
    "Shape",
    "ShiftedDistance",
    "adjacency_matrix",
    "block_model",
    "debias",
    "dot_product_graph",
    "edge_flip",
    "flip_probability",
    "flipped_positions",
    "graph_shape",
    "laplace_flip",
    "log_bottleneck",
    "log_diagrams",
    "read_graph",
    "shift_invariant_distance",
    "spectral_embedding",
    "tomato",
]
