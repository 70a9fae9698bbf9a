"""gudhi is installed with this package only where it has a wheel."""

from importlib.util import find_spec


def require_gudhi(what: str) -> None:
    """Explain, before any work is done, that `what` cannot be had here."""
    if find_spec("gudhi") is None:
        raise ImportError(
            f"{what} needs gudhi, which is not installed. Try pip install gudhi or, if it has no "
            "wheel for this system and Python, conda install -c conda-forge gudhi."
        )
