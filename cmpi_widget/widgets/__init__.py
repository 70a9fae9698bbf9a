"""The live widgets. Each view draws one state model and forwards gestures to it."""

import lazy_loader

# Names load on first use, so that no widget waits for another's imports. __init__.pyi lists them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
