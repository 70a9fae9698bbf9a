"""Samples from a multimodal density, by repelling-attracting Hamiltonian Monte Carlo.

After Vishwanath and Tak.
"""

from cmpi_widget.hmc import targets
from cmpi_widget.hmc.result import Chains
from cmpi_widget.hmc.sampler import Trajectory, sample, trajectory

__all__ = ["Chains", "Trajectory", "sample", "targets", "trajectory"]
