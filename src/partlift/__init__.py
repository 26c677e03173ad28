"""Learn an object's 3D shape from 2D landmarks, then find it in new photos with its viewpoint."""

import lazy_loader

# The public names are listed in __init__.pyi and imported on first use, so that `--help` is instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
