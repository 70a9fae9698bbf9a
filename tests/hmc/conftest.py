import pytest

from cmpi_widget import hmc


@pytest.fixture(scope="session")
def mixture():
    return hmc.targets.gaussian_mixture([[4, 4], [-4, -4]], [0.7, 0.3])
