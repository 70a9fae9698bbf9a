"""Which loops and voids in a noisy point cloud are real, and where they lie."""

import lazy_loader

# Names load on first use, so that the import and a worker's start are quick.
# __init__.pyi lists them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
